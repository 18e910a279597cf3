"""The report's sections about one response: what each holds, and in which order."""

from collections.abc import Callable, Iterator, Sequence

from calfold.figures.gallery import Exhibit
from calfold.report import evidence, tables
from calfold.report.acceptance import merit_table
from calfold.report.blend import blend_elements
from calfold.report.contributions import contributions_table, describe_contributions
from calfold.report.designs.sections import model_section, surface_section
from calfold.report.parts import Bullets, Figures, PageElement, PageSection, fold
from calfold.report.samples import sample_finder
from calfold.report.suspects import suspect_table
from calfold.results.verdict.findings import Findings, study_notes


def response_sections(findings: Findings, exhibits: Sequence[Exhibit], suffix: str) -> list[PageSection]:
    """Return a response's sections, each with its share of the figures. `suffix` ends their names."""
    own = [exhibit for exhibit in exhibits if exhibit.response == findings.response]
    sections = []
    for name, (title, fill) in SECTIONS.items():
        figures = Figures([exhibit for exhibit in own if exhibit.section == name])
        sections.append(PageSection(name + suffix, title, list(fill(findings, figures))))
    return sections


def _performance_section(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    yield evidence.describe_interval(findings)
    yield figures
    yield tables.metrics_by(findings)
    yield tables.metrics(findings, findings.model)
    yield merit_table(findings)
    for model in findings.summary:
        if model != findings.model:
            yield fold(tables.metrics(findings, model))


def _samples_section(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    yield suspect_table(findings)
    yield sample_finder(findings)
    yield figures


def _data_section(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    yield " ".join(note["text"] for note in study_notes(findings.results, worrying=False))
    yield tables.blocks(findings)
    yield fold(tables.excluded(findings))
    yield evidence.more_samples(findings)
    yield figures


def _selection_section(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    if len(findings.rows("candidates")) == 1:
        yield "There was a single candidate, so nothing was chosen."
    yield evidence.describe_checks(findings)
    yield describe_contributions(findings)
    yield contributions_table(findings)
    yield from blend_elements(findings)
    yield figures
    yield fold(tables.comparisons(findings))
    yield fold(tables.rules(findings))
    yield fold(tables.stability(findings))


def _notes_section(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    remarks = []
    for note in findings.notes(worrying=False):
        remarks.append(f"{note['model']}: {note['text']}" if note["model"] else note["text"])
    predictors = findings.results.predictors
    if predictors.kind == "wavelengths" and not predictors.unit:
        remarks.append("The headers give the wavelengths no unit. Set data.axis_unit.")
    yield Bullets(remarks)


# By name: a section's title, and what fills it. A figure appears in the section whose name it has in
# figures/catalogue.py. A page leaves out a section that holds nothing.
SECTIONS: dict[str, tuple[str, Callable[[Findings, Figures], Iterator[PageElement]]]] = {
    "surface": ("Effects and surface", surface_section),
    "performance": ("Accuracy", _performance_section),
    "samples": ("Samples", _samples_section),
    "data": ("Data", _data_section),
    "selection": ("Selection", _selection_section),
    "model": ("Model", model_section),
    "notes": ("Notes", _notes_section),
}
