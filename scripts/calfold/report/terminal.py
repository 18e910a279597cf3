"""summary.txt, which a run prints at its end."""

from collections.abc import Iterator, Sequence

from calfold.base.wording import printable
from calfold.report import tables
from calfold.report.advice import with_advice
from calfold.report.answer import answer_in_brief
from calfold.report.designs.answer import surface_answer
from calfold.report.designs.best_setting import best_setting
from calfold.report.formats import aligned, wrapped
from calfold.report.parts import PageElement, PageTable
from calfold.results.results import Results
from calfold.results.tables.records import Record
from calfold.results.verdict.findings import Findings, all_findings, study_notes


def brief(results: Results) -> Iterator[str]:
    """Yield the lines of the summary: first about the whole study, and then about each response."""
    yield from wrapped(f"{results.study.name}, version {results.version}")
    yield from _warning_lines(study_notes(results, worrying=True))
    for element in best_setting(results):
        yield from _element_lines(element)
    for findings in all_findings(results):
        yield ""
        yield from _response_lines(findings)


def _response_lines(findings: Findings) -> Iterator[str]:
    surface = surface_answer(findings)
    if surface:
        yield from _headed_lines(surface.label, surface.paragraphs)
    headline, *details = answer_in_brief(findings)
    yield from _headed_lines(headline, details)
    yield from _element_lines(tables.summary(findings))
    yield ""
    warnings = findings.notes(worrying=True)
    if warnings:
        yield from _warning_lines(warnings)
    else:
        yield f"  No warning about {printable(findings.response)}."


def _headed_lines(heading: str, paragraphs: Sequence[str]) -> Iterator[str]:
    """Yield a heading, with paragraphs indented under it."""
    yield from wrapped(heading)
    for paragraph in paragraphs:
        yield from wrapped(paragraph, "  ")


def _element_lines(element: PageElement) -> Iterator[str]:
    """Yield a paragraph or a table, after an empty line. A terminal shows no other kind of element."""
    if isinstance(element, str):
        yield ""
        yield from wrapped(element)
    elif isinstance(element, PageTable) and element.rows:
        yield ""
        for line in aligned(element):
            yield f"  {line}"


def _warning_lines(notes: list[Record]) -> Iterator[str]:
    for worry in with_advice(notes):
        yield from wrapped(f"{worry.text} {worry.advice}", "  ! ")
