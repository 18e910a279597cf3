"""Write the files that a person reads."""

from collections.abc import Iterator
from pathlib import Path

from calfold.base.wording import printable
from calfold.report import design, formats, tables, verdict
from calfold.report.advice import explain
from calfold.report.methods import describe_methods
from calfold.report.parts import PageElement, PageTable
from calfold.report.sections import render_report
from calfold.results.results import Results
from calfold.results.tables.records import Record
from calfold.results.verdict.findings import all_findings, study_notes


def write_report(results: Results, figures: list[Path], folder: Path) -> None:
    responses = all_findings(results)
    methods, summaries = describe_methods(responses), list(map(tables.summary, responses))
    references = [f"- {formats.markdown_text(paper.reference())}" for paper in methods.papers]
    paragraphs = map(formats.markdown_text, methods.paragraphs)
    prose = ["# Methods", *paragraphs, "## References", "\n".join(references)]
    files = {
        "summary.md": "\n".join(map(formats.markdown, summaries)),
        "summary.tex": "\n".join([r"% Needs \usepackage{booktabs}.", *map(formats.latex, summaries)]),
        "summary.txt": "\n".join(brief(results)),
        "methods.md": "\n\n".join(prose),
        "references.bib": "\n".join(paper.bibtex() for paper in methods.papers),
    }
    written = {name: f"{text.rstrip()}\n".encode() for name, text in files.items()}
    written["report.html"] = render_report(responses, methods, figures, written).encode()
    for name, content in written.items():
        (folder / name).write_bytes(content)


def brief(results: Results) -> Iterator[str]:
    """What a run prints at its end."""
    yield from formats.wrapped(f"{results.study.name}, version {results.version}")
    yield from _warnings(study_notes(results, worrying=True))
    for part in design.study_parts(results):
        yield from _in_text(part)
    for findings in all_findings(results):
        yield ""
        if found := design.answer(findings):
            yield from formats.wrapped(" ".join(filter(None, [found.label, found.value, found.beside])))
            yield from (line for text in found.paragraphs for line in formats.wrapped(text, "  "))
        first, *more = verdict.in_brief(findings)
        yield from formats.wrapped(first)
        yield from (line for text in more for line in formats.wrapped(text, "  "))
        yield from _in_text(tables.summary(findings))
        yield ""
        warnings = list(_warnings(findings.notes(worrying=True)))
        yield from warnings or [f"  No warning about {printable(findings.response)}."]


def _in_text(part: PageElement) -> Iterator[str]:
    if isinstance(part, str):
        yield from ("", *formats.wrapped(part))
    elif isinstance(part, PageTable) and part.rows:
        yield from ("", *(f"  {line}" for line in formats.aligned(part)))


def _warnings(notes: list[Record]) -> Iterator[str]:
    for each in explain(notes):
        yield from formats.wrapped(f"{each.text} {each.advice}", "  ! ")
