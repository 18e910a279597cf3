"""report.html: what it says, and in which order."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from calfold.base.rounding import UNDEFINED, estimate
from calfold.base.wording import count, labelled
from calfold.figures.gallery import ALL_DRAWN, ALL_SHOWN, Exhibit, load_exhibits
from calfold.report import blend, design, tables, verdict
from calfold.report.advice import explain
from calfold.report.glossary import glossary
from calfold.report.methods import Methods, software
from calfold.report.page import render_parts
from calfold.report.parts import (
    AnswerPanel,
    Bullets,
    Chapter,
    Definitions,
    Downloads,
    Figures,
    Folded,
    PageElement,
    PageSection,
    PageTable,
    fold,
)
from calfold.report.samples import sample_list
from calfold.results.files import write_csv
from calfold.results.results import Results
from calfold.results.tables.records import Record
from calfold.results.verdict.findings import Findings, study_notes
from calfold.results.verdict.margin import error_margin


def render_report(
    responses: Sequence[Findings], methods: Methods, folders: Sequence[Path], files: Mapping[str, bytes]
) -> str:
    results, few = responses[0].results, len(responses) <= ALL_SHOWN
    exhibits = [each for each in load_exhibits(folders) if few or each.main]
    study, worries = results.study, study_notes(results, worrying=True)
    sizes = [
        count(results.tables.samples["row"].max(), "row"),
        count(len(results.predictors.names), "predictor"),
        count(len(study.models), "model"),
    ]
    subtitle = " · ".join([*sizes, f"version {results.version}"])
    closing = list(_closing(results, methods, files))
    if len(responses) == 1:
        only = _chapter(responses[0], exhibits, "", worries)
        lead = [*design.study_parts(results), *only.lead]
        return render_parts(study.name, subtitle, lead, [*only.sections, *closing])
    chapters = [_chapter(each, exhibits, f"-{index}", []) for index, each in enumerate(responses, 1)]
    lead = [*design.study_parts(results), _overview(responses, chapters)]
    lead += [AnswerPanel([], explain(worries, "-1"))] * bool(worries)
    if not few:
        rest = "The version's folder has the others." if len(responses) <= ALL_DRAWN else ""
        lead.append(f"With over {ALL_SHOWN} responses, this page shows the main figures of each. {rest}")
    return render_parts(study.name, subtitle, lead, closing, chapters, ("pdf", "csv") if few else ("csv",))


def _overview(responses: Sequence[Findings], chapters: Sequence[Chapter]) -> PageTable:
    lines = []
    for findings in responses:
        row, margin = findings.headline, error_margin(findings)
        topics = [note["topic"] for note in findings.notes(worrying=True)]
        lines.append(
            [
                labelled(findings.response, findings.unit),
                verdict.calibrated_range(findings),
                f"±{verdict.bound(margin)}" if margin else UNDEFINED,
                f"{estimate(row)} ({verdict.MEASURES[row['source']]}, n={row['n']:,})" if row else UNDEFINED,
                f"{len(topics)} ({', '.join(dict.fromkeys(topics))})" if topics else "none",
            ]
        )
    note = (
        "The bound holds for 95 samples in 100, if they are like those of the calibration. The typical error "
        "is the root mean square error of samples that the model was not fitted on: those kept aside "
        "as a test (RMSEP), or those left out in turn (CV). Both are in the response's unit. "
        "A response's name leads to its warnings and evidence."
    )
    header = ["Response", "Calibrated range", "One result may be off by", "Typical error", "Warnings"]
    links = [each.name for each in chapters]
    return PageTable("How far a result may be off", header, lines, 1, [note], links=links)


def _chapter(findings: Findings, exhibits: Sequence[Exhibit], suffix: str, notes: list[Record]) -> Chapter:
    own = [each for each in exhibits if each.response == findings.response]
    sections = [
        PageSection(
            name + suffix, title, list(parts(findings, Figures([e for e in own if e.section == name])))
        )
        for name, (title, parts) in SECTIONS.items()
    ]
    answer = verdict.answer(findings)
    worries = explain([*notes, *findings.notes(worrying=True)], suffix)
    lead: list[PageElement] = [AnswerPanel(list(filter(None, [design.answer(findings), answer])), worries)]
    gist = " · ".join(filter(None, [answer.value, count(len(worries), "warning") * bool(worries)]))
    return Chapter(f"response{suffix}", findings.response, gist, [*lead, tables.summary(findings)], sections)


def _performance(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    yield verdict.single_sample(findings)
    yield figures
    yield tables.metrics_by(findings)
    yield tables.metrics(findings, findings.model)
    yield from (fold(tables.metrics(findings, each)) for each in findings.summary if each != findings.model)


def _samples(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    yield sample_list(findings)
    yield figures


def _data(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    yield " ".join(note["text"] for note in study_notes(findings.results, worrying=False))
    yield tables.blocks(findings)
    yield fold(tables.excluded(findings))
    yield verdict.more_samples(findings)
    yield figures


def _selection(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    if len(findings.rows("candidates")) == 1:
        yield "There was a single candidate, so nothing was chosen."
    yield " ".join(verdict.evidence(findings))
    for model in blend.blends(findings):
        yield from (blend.explain(findings, model), blend.members(findings, model))
    yield figures
    yield from map(fold, (tables.comparisons(findings), tables.rules(findings), tables.stability(findings)))


def _model(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    yield figures
    yield from design.named_parts(findings)


def _notes(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    notes, predictors = findings.notes(worrying=False), findings.results.predictors
    if predictors.kind == "wavelengths" and not predictors.unit:
        notes.append({"model": "", "text": "The headers give the wavelengths no unit. Set data.axis_unit."})
    yield Bullets([f"{note['model']}: " * bool(note["model"]) + note["text"] for note in notes])


# A figure appears in the section whose name it has in figures/draw.py.
SECTIONS: dict[str, tuple[str, Callable[[Findings, Figures], Iterator[PageElement]]]] = {
    "surface": ("Effects and surface", design.parts),
    "performance": ("Accuracy", _performance),
    "samples": ("Samples", _samples),
    "data": ("Data", _data),
    "selection": ("Selection", _selection),
    "model": ("Model", _model),
    "notes": ("Notes", _notes),
}


def _closing(results: Results, methods: Methods, files: Mapping[str, bytes]) -> Iterator[PageSection]:
    study, files = results.study, dict(files)
    references = Folded("References", [Bullets([paper.reference() for paper in methods.papers])])
    yield PageSection("methods", "Methods", [*methods.paragraphs, references])
    yield PageSection("terms", "Terms", [glossary(study.conventions)])
    for name in ["summary", "metrics", "notes", *["predictions"] * (len(study.data.responses) <= ALL_SHOWN)]:
        write_csv(results.tables.by_name()[name], text := io.StringIO())
        files[f"{name}.csv"] = text.getvalue().encode()
    origin = {
        "Version": f"{results.version}, a digest of the data, the settings, the code and the libraries",
        "Data": study.data.path.name,
        "Seed": str(study.seed),
        "Software": ", ".join(map("\N{NO-BREAK SPACE}".join, software(results.libraries).items())),
    }
    rest = "The version's folder also holds the models, the settings, every other table, and tables.xlsx."
    yield PageSection("files", "Files", [Downloads(files), rest, Definitions(origin)])
