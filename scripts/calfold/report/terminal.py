"""summary.txt, which a run prints at its end."""

from collections.abc import Iterator

from calfold.report import tables
from calfold.report.acceptance import acceptance_table
from calfold.report.advice import with_advice
from calfold.report.answer import answer_in_brief
from calfold.report.contributions import describe_contributions
from calfold.report.designs.answer import surface_answer
from calfold.report.designs.best_setting import best_setting
from calfold.report.for_service import describe_file_to_use
from calfold.report.formats import aligned, wrapped
from calfold.report.parts import PageElement, PageTable
from calfold.report.suspects import describe_exclude_block, exclude_block, suspect_lists
from calfold.report.verdict import describe_verdict
from calfold.results.results import Results
from calfold.results.verdict.findings import Findings, all_findings
from calfold.results.verdict.verdict import reach_verdict

_LONGEST_BLOCK = 25  # lines


def brief(results: Results) -> Iterator[str]:
    """Yield the lines of the summary: first about the whole study, and then about each response."""
    responses = all_findings(results)
    yield from wrapped(f"{results.study.name}, version {results.version}")
    if len(responses) > 1:
        for findings in responses:
            yield from wrapped(_verdict_line(findings), "  ")
    for element in best_setting(results):
        yield from _element_lines(element)
    for findings in responses:
        yield ""
        yield from _response_lines(findings)
    yield from _exclude_lines(results)


def _exclude_lines(results: Results) -> Iterator[str]:
    """Yield the block that excludes what was set aside, unless it would push all else off the screen."""
    lines = exclude_block(results)
    if not lines:
        return
    yield ""
    if len(lines) > _LONGEST_BLOCK:
        yield "The report has an exclude: block to paste, for what was set aside."
    else:
        yield from wrapped(describe_exclude_block(results))
        yield from lines


def _verdict_line(findings: Findings) -> str:
    return f"{findings.response}: {describe_verdict(reach_verdict(findings))}."


def _response_lines(findings: Findings) -> Iterator[str]:
    """Yield a response's verdict and its reasons, and then the answer."""
    verdict = reach_verdict(findings)
    yield from wrapped(_verdict_line(findings))
    for worry in with_advice(verdict.warnings):
        yield from wrapped(f"{worry.text} {worry.advice}", "  ! ")
    for suspects in suspect_lists(findings, verdict):
        yield from wrapped(f"{suspects.title}:", "  ")
        for line in suspects.lines:
            yield from wrapped(line, "    - ")
        yield from wrapped(suspects.remark, "    ")
    yield ""
    surface = surface_answer(findings)
    for paragraph in [*(surface.paragraphs if surface else ()), *answer_in_brief(findings)]:
        yield from wrapped(paragraph, "  ")
    yield from wrapped(describe_contributions(findings), "  ")
    yield from wrapped(describe_file_to_use(findings), "  ")
    if not findings.is_design:
        yield from _element_lines(tables.summary(findings))
    yield from _acceptance_lines(acceptance_table(findings))


def _acceptance_lines(table: PageTable) -> Iterator[str]:
    """Yield the table of limits with its caption and notes, if the response has one."""
    if not table.rows:
        return
    yield ""
    yield from wrapped(f"{table.caption}.", "  ")
    yield from (f"  {line}" for line in aligned(table))
    for note in table.notes:
        yield from wrapped(note, "  ")


def _element_lines(element: PageElement) -> Iterator[str]:
    """Yield a paragraph or a table, after an empty line. A terminal shows no other kind of element."""
    if isinstance(element, str):
        yield ""
        yield from wrapped(element)
    elif isinstance(element, PageTable) and element.rows:
        yield ""
        for line in aligned(element):
            yield f"  {line}"
