"""Write the files that a person reads."""

from pathlib import Path

from calfold.report import formats, tables
from calfold.report.methods import MethodsText, describe_methods
from calfold.report.study_page import render_report
from calfold.report.terminal import brief
from calfold.results.results import Results
from calfold.results.verdict.findings import all_findings


def write_report(results: Results, figures: list[Path], folder: Path) -> None:
    """Write the summaries, the methods text with its bibliography, and report.html, which embeds them all.

    `figures` are the folders into which the figures were drawn.
    """
    responses = all_findings(results)
    methods = describe_methods(responses)
    summaries = [tables.summary(findings) for findings in responses]
    texts = {
        "summary.md": "\n".join(map(formats.markdown, summaries)),
        "summary.tex": "\n".join([r"% Needs \usepackage{booktabs}.", *map(formats.latex, summaries)]),
        "summary.txt": "\n".join(brief(results)),
        "methods.md": _methods_in_markdown(methods),
        "references.bib": "\n".join(paper.bibtex() for paper in methods.papers),
    }
    files = {name: f"{text.rstrip()}\n".encode() for name, text in texts.items()}
    files["report.html"] = render_report(responses, methods, figures, files).encode()
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _methods_in_markdown(methods: MethodsText) -> str:
    paragraphs = map(formats.markdown_text, methods.paragraphs)
    references = "\n".join(f"- {formats.markdown_text(paper.reference())}" for paper in methods.papers)
    return "\n\n".join(["# Methods", *paragraphs, "## References", references])
