import re
import shutil
import subprocess

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from calfold.methods import pls
from calfold.methods.table import METHODS
from calfold.preprocessing.table import STEPS
from calfold.report.citations import load_papers

RECORDS = [*STEPS.values(), *METHODS.values()]
PAPERS = load_papers() | {paper.key: paper for paper in [pls._FREEDOM, *(r.paper for r in RECORDS)] if paper}


def text(version, name):
    return " ".join((version / name).read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    ("study", "words", "model", "source"),
    [
        ("usual", "RMSEP", None, "prediction"),
        ("one_factor", "RMSECV in double cross-validation", "winner", "double-cv"),
        ("sealed_noise", "RMSECV (optimistic)", None, "cv"),
    ],
)
def test_headline_is_the_best_held_out_error(published, study, words, model, source):
    version = published(study)
    model = model or pd.read_csv(version / "summary.csv").query("winner")["model"].item()
    rows = pd.read_csv(version / "metrics.csv").set_index(["model", "source", "metric"])
    shown = re.search(rf"y: {re.escape(words)} = (\S+)", text(version, "summary.txt"))[1]
    assert float(shown.replace("−", "-")) == pytest.approx(
        rows["value"][model, source, words.split()[0]], 0.05
    )


def test_without_a_winner_no_error_is_quoted_and_the_reason_is_given(published):
    brief = text(published("no_winner"), "summary.txt")
    assert "y: not usable" in brief
    assert "RMSE" not in brief and "may be off" not in brief
    assert "leverage 1" in text(published("no_winner"), "notes.csv")


def test_a_negative_r2_is_shown_and_warned_of(published):
    version = published("sealed_noise")
    assert "R² = −" in text(version, "figures/y/predicted-cv.txt")
    assert "y: not usable. ! The model is no better than chance" in text(version, "summary.txt")


def test_a_sealed_block_is_in_no_figure_of_references(published):
    version = published("sealed_noise")
    assert list(pd.read_csv(version / "figures/y/blocks-references.csv")) == ["from", "to", "n_calibration"]
    assert "RMSEP" not in text(version, "summary.md")
    assert "remained sealed" in text(version, "methods.md")


def test_the_printed_summary_cannot_steer_a_terminal(published):
    brief = (published("awkward_names") / "summary.txt").read_text(encoding="utf-8")
    assert brief.startswith("</title>  oil")
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", brief)


def test_markdown_gives_back_the_names(published, typed):
    tokens = (
        MarkdownIt().enable("table").parse((published("awkward_names") / "summary.md").read_text("utf-8"))
    )
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {
        "text",
        "strong_open",
        "strong_close",
    }
    texts = ["".join(child.content for child in children) for children in inline]
    assert set(typed["models"]) <= set(texts)
    assert f"{typed['response']} ({typed['unit']})" in texts[0]


def test_methods_cite_just_the_papers_in_the_bibliography(version):
    prose = text(version, "methods.md").partition("## References")[0]
    cited = {key for key, paper in PAPERS.items() if f"{paper.citation()})" in prose}
    assert cited == set(re.findall(r"@\w+\{(\w+),", text(version, "references.bib"))) != set()
    paragraphs = (version / "methods.md").read_text("utf-8").partition("## References")[0].count("\n\n")
    assert paragraphs == (6 if re.search("was reviewed for faults|was tested as an outlier", prose) else 5)
    assert not re.search(r" [.,;]|\.\.(?!/)|\bNone\b|\bnan\b", prose.replace(" ../", ""))


def test_methods_say_what_was_run(published):
    usual = text(published("usual"), "methods.md")
    other = text(published("awkward_names"), "methods.md")
    for words in (
        "the last 12 rows of the table",
        "38 calibration samples and 12 prediction",
        "5 venetian-blind",
        "19 shuffles",
        "Savitzky",
        "Hoerl",
    ):
        assert words in usual
    for words in ("prediction − reference", "denominator n − 1", "1 row was left out"):
        assert words in other
    for words in ("shuffles", "double cross-validation", "Savitzky"):
        assert words not in other


def test_latex_compiles_within_the_margins_and_gives_back_the_names(published, typed, tmp_path):
    if not all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))):
        pytest.skip("pdflatex, bibtex and pdftotext are not on PATH")
    tables = [
        (published(name) / "summary.tex").read_text("utf-8")
        for name in ("usual", "no_winner", "awkward_names")
    ]
    (tmp_path / "all.bib").write_text("".join(paper.bibtex() for paper in PAPERS.values()), "utf-8")
    body = "\\clearpage\n".join(tables) + r"\clearpage\nocite{*}\bibliographystyle{plain}\bibliography{all}"
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document, "utf-8")

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.decode(
            errors="replace"
        )

    latex = ("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper")
    assert "Overfull" not in run(*latex).partition("[1")[0]  # the log of the first page
    assert "Warning" not in run("bibtex", "paper")
    run(*latex)
    printed = run("pdftotext", "paper.pdf", "-")
    for words in ("$x$ a/b <i>&", "g/L %", "p|s $1$", "\\input{x}", "[α]--*"):
        assert words in printed
