"""Write the files that a person reads."""

from collections.abc import Iterator
from pathlib import Path

from calfold.report import formats, tables, verdict
from calfold.report.methods import describe_methods
from calfold.report.page import render_page
from calfold.results.findings import all_findings, study_notes
from calfold.results.results import Results


def write_report(results: Results, figures: list[Path], folder: Path) -> None:
    responses = all_findings(results)
    methods, summaries = describe_methods(responses), list(map(tables.summary, responses))
    references = [f"- {formats.markdown_text(paper.reference())}" for paper in methods.papers]
    prose = [
        "# Methods",
        *map(formats.markdown_text, methods.paragraphs),
        "## References",
        "\n".join(references),
    ]
    files = {
        "report.html": render_page(responses, methods, figures),
        "summary.md": "\n".join(map(formats.markdown, summaries)),
        "summary.tex": "\n".join([r"% Needs \usepackage{booktabs}.", *map(formats.latex, summaries)]),
        "summary.txt": "\n".join(brief(results)),
        "methods.md": "\n\n".join(prose),
        "references.bib": "\n".join(paper.bibtex() for paper in methods.papers),
    }
    for name, text in files.items():
        (folder / name).write_text(text.rstrip() + "\n", encoding="utf-8")


def brief(results: Results) -> Iterator[str]:
    """What a run prints at its end."""
    yield from formats.wrapped(f"{results.study.name}, version {results.version}")
    for note in study_notes(results, worrying=True):
        yield from formats.wrapped(note["text"], "  ! ")
    for findings in all_findings(results):
        yield ""
        yield from formats.wrapped(f"{findings.response}: {verdict.expected_error(findings)}")
        yield from formats.wrapped(f"{verdict.choice(findings)} {verdict.stationary_point(findings)}", "  ")
        yield ""
        yield from (f"  {line}" for line in formats.aligned(tables.summary(findings)))
        worries = findings.notes(worrying=True)
        yield from [""] * bool(worries)
        for note in worries:
            yield from formats.wrapped(note["text"], "  ! ")
