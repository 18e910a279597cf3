"""report.html: its first screen, a chapter for each response, and the sections that close it."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from calfold.base.rounding import UNDEFINED, estimate
from calfold.base.wording import count, labelled
from calfold.figures.gallery import ALL_DRAWN, ALL_SHOWN, Exhibit, load_exhibits
from calfold.methods.surface import Surface
from calfold.report import tables
from calfold.report.acceptance import acceptance_table
from calfold.report.advice import with_advice
from calfold.report.answer import calibrated_range, error_answer, stated_margin
from calfold.report.bounds import stated_bound
from calfold.report.designs.answer import surface_answer
from calfold.report.designs.best_setting import best_setting
from calfold.report.for_service import describe_file_to_use, describe_files
from calfold.report.glossary import glossary
from calfold.report.methods import MethodsText, software
from calfold.report.page import render_elements
from calfold.report.parts import (
    AnswerPanel,
    Banner,
    Bullets,
    Chapter,
    Code,
    Definitions,
    Downloads,
    Folded,
    PageElement,
    PageSection,
    PageTable,
)
from calfold.report.sections import response_sections
from calfold.report.suspects import describe_exclude_block, exclude_block, suspect_lists
from calfold.report.verdict import describe_verdict
from calfold.results.files import write_csv
from calfold.results.results import Results
from calfold.results.verdict.findings import Findings, study_notes
from calfold.results.verdict.verdict import reach_verdict

_SHORT_NAMES = {"prediction": "RMSEP", "double-cv": "double CV", "cv": "CV, optimistic"}  # of each source


def render_report(
    responses: Sequence[Findings], methods: MethodsText, folders: Sequence[Path], files: Mapping[str, bytes]
) -> str:
    """Return the HTML of a study's report, with the figures in `folders`, and `files` to download."""
    results = responses[0].results
    title = results.study.name
    subtitle = _subtitle(results)
    exhibits = load_exhibits(folders)
    lead: list[PageElement] = list(best_setting(results))
    closing = _closing_sections(results, methods, files)
    if len(responses) == 1:
        only = _chapter(responses[0], exhibits, "")
        banner, panel, *rest = only.lead
        lead = [banner, *lead, panel, _excluding(results), *rest]
        return render_elements(title, subtitle, lead, [*only.sections, *closing])

    many = len(responses) > ALL_SHOWN
    formats = ["pdf", "csv"]
    if many:
        exhibits = [exhibit for exhibit in exhibits if exhibit.main]
        formats = ["csv"]
    chapters = [_chapter(findings, exhibits, f"-{place}") for place, findings in enumerate(responses, 1)]
    lead = [
        _overview(responses, chapters),
        Bullets(list(map(_in_a_sentence, responses))),
        *lead,
        _excluding(results),
    ]
    warnings = study_notes(results, worrying=True)
    if warnings:
        lead.append(AnswerPanel([], with_advice(warnings, "-1")))  # their evidence is in the first chapter
    if many:
        others = "The version's folder has the others." if len(responses) <= ALL_DRAWN else ""
        lead.append(f"With over {ALL_SHOWN} responses, this page shows the main figures of each. {others}")
    return render_elements(title, subtitle, lead, closing, chapters, formats)


def _excluding(results: Results) -> Folded:
    """Offer the block that excludes the faulty samples. It is empty if there are none."""
    lines = exclude_block(results)
    elements: list[PageElement] = [describe_exclude_block(results), Code(lines)] if lines else []
    return Folded("Exclude the faulty samples", elements)


def _subtitle(results: Results) -> str:
    facts = [
        count(results.tables.samples["row"].max(), "row"),
        count(len(results.all_predictors.names), "predictor"),
        count(len(results.study.models), "model"),
        f"version {results.version}",
    ]
    return " · ".join(facts)


def _overview(responses: Sequence[Findings], chapters: Sequence[Chapter]) -> PageTable:
    """Tabulate the verdict and the error of each response, with a link to its chapter."""
    note = (
        "The bound holds for 95 samples in 100, if they are like those of the calibration. The typical error "
        "is the root mean square error of samples that the model was not fitted on: those kept aside "
        "as a test (RMSEP), or those left out in turn (CV). Both are in the response's unit. "
        "A response's name leads to its warnings and evidence."
    )
    return PageTable(
        "Which responses are usable, and how far a result may be off",
        ["Response", "Verdict", "Calibrated range", "One result may be off by", "Typical error"],
        [_overview_line(findings) for findings in responses],
        text_columns=2,
        notes=[note],
        links=[chapter.name for chapter in chapters],
    )


def _in_a_sentence(findings: Findings) -> str:
    """Give a response's verdict, its model, and the first thing to do about it."""
    verdict = reach_verdict(findings)
    text = f"For {findings.response}, the model {findings.model} is {describe_verdict(verdict)}."
    for worry in with_advice(verdict.warnings)[:1]:
        text += f" {worry.text} {worry.advice}"
    return text


def _overview_line(findings: Findings) -> list[str]:
    verdict = describe_verdict(reach_verdict(findings))
    margin = stated_margin(findings)
    bound = stated_bound(findings, margin) if margin else UNDEFINED
    error = findings.headline
    typical = UNDEFINED
    if findings.is_design:
        error = findings.rmse(findings.model, "cv")
    if error:
        source = "CV" if findings.is_design else _SHORT_NAMES[error["source"]]
        typical = f"{estimate(error)} ({source}, n={error['n']:,})"
    return [labelled(findings.response, findings.unit), verdict, calibrated_range(findings), bound, typical]


def _chapter(findings: Findings, exhibits: Sequence[Exhibit], suffix: str) -> Chapter:
    """Gather all that the page says of one response. `suffix` ends the names of its sections."""
    verdict = reach_verdict(findings)
    words = describe_verdict(verdict)
    error = error_answer(findings)
    surface = surface_answer(findings)
    answers = [surface, error] if surface else [error]
    panel = AnswerPanel(
        answers, with_advice(verdict.warnings, suffix), list(suspect_lists(findings, verdict))
    )
    banner = Banner(f"The model for {findings.response} is {words}.", verdict.status.value)
    lead: list[PageElement] = [banner, panel]
    if file_to_use := describe_file_to_use(findings):
        lead.append(file_to_use)
    lead.append(acceptance_table(findings))
    if not findings.is_design:
        lead.append(tables.summary(findings))
    return Chapter(
        name=f"response{suffix}",
        title=findings.response,
        gist=" · ".join(filter(None, [words, error.value])),
        lead=lead,
        sections=response_sections(findings, exhibits, suffix),
    )


def _closing_sections(
    results: Results, methods: MethodsText, files: Mapping[str, bytes]
) -> list[PageSection]:
    references = Folded("References", [Bullets([paper.reference() for paper in methods.papers])])
    downloads = Downloads({**files, **_main_tables(results)})
    others = "The version's folder also holds the models, the settings, every other table, and tables.xlsx."
    sharing = Folded("Before you share a model file", [Bullets(describe_files(results))])
    return [
        PageSection("methods", "Methods", [*methods.paragraphs, references]),
        PageSection("terms", "Terms", [glossary(results.study.conventions)]),
        PageSection("files", "Files", [downloads, others, sharing, _origin(results)]),
    ]


def _main_tables(results: Results) -> dict[str, bytes]:
    """Return the CSV files that download from the page, by name."""
    wanted = {
        "verdicts.csv": results.tables.verdicts,
        "suspects.csv": results.tables.suspects,
        "summary.csv": results.tables.summary,
        "metrics.csv": results.tables.metrics,
        "notes.csv": results.tables.notes,
    }
    cited = ["acceptance", "members", "aliases", "samples"]  # a mailed page must hold what it names
    if any(model.least_squares or isinstance(model, Surface) for model in results.study.models.values()):
        cited.append("coefficients")
    tables = results.tables.by_name()
    wanted |= {f"{name}.csv": tables[name] for name in cited if len(tables[name])}
    if len(results.study.data.responses) <= ALL_SHOWN:
        wanted["predictions.csv"] = results.tables.predictions
    files = {}
    for name, table in wanted.items():
        text = io.StringIO()
        write_csv(table, text)
        files[name] = text.getvalue().encode()
    return files


def _origin(results: Results) -> Definitions:
    """Say which data, seed and software the version came from."""
    releases = [f"{name}\N{NO-BREAK SPACE}{release}" for name, release in software(results.libraries).items()]
    return Definitions(
        {
            "Version": f"{results.version}, a digest of the data, the settings, the code and the libraries",
            "Data": results.study.data.path.name,
            "Seed": str(results.study.seed),
            "Software": ", ".join(releases),
        }
    )
