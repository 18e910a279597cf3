"""The terminal, the page, the figures and the methods text all name what the review set aside."""

import html
import re

import pandas as pd
import pytest
import yaml

from calfold.figures.catalogue import catalogue
from simulated import config, spectra

SLIPPED = ["1.50", "<b>no: #1"]  # YAML would take the one for a number, and HTML the other for a tag
DATA = {"exclude": {"S020": "spilt"}}
TAIL = {"method": "tail", "size": 20}


@pytest.fixture(scope="module")
def table():
    table = spectra(90)
    table.loc[[5, 80], "sample"] = SLIPPED
    table.loc[[5, 80], "y"] *= 10
    return table


@pytest.fixture(scope="module")
def dirty(run_study, table):
    study = config(data=DATA, split=TAIL, checks={"double_cv": True, "permutations": 0})
    return run_study(study, {"data.csv": table}, until="publish")


def text(version, name):
    return (version / name).read_text("utf-8")


def test_the_first_screen_names_each_with_its_cause_and_the_error_with_them(dirty):
    screen = " ".join(text(dirty, "summary.txt").split())
    first_screen = text(dirty, "report.html").split("<section")[0]
    for sample in SLIPPED:
        assert re.search(rf"{sample}: [\d.]+ is about ten times", screen)
        assert re.search(rf"<li>{html.escape(sample)}: [\d.]+ is about ten times", first_screen)
    assert f"y: usable once {' and '.join(SLIPPED)} are checked." in screen

    errors = pd.read_csv(dirty / "predictions.csv").query("source == 'prediction-all'")["error"]
    stated = float(re.search(r"RMSEP would be (\S+) .*?\(n = 20\)", screen)[1])
    assert stated == pytest.approx((errors**2).mean() ** 0.5, rel=0.05)


def test_pasting_the_block_keeps_earlier_exclusions_and_settles_the_verdict(dirty, run_study, table):
    block = text(dirty, "summary.txt").partition("\n  exclude:")[2]
    assert html.escape(block.rstrip()).replace("&quot;", "&#34;") in text(dirty, "report.html")
    data = yaml.safe_load(f"data:\n  exclude:{block}")["data"]
    assert list(data["exclude"]) == ["S020", *SLIPPED]
    results = run_study(config(data=data, split=TAIL), {"data.csv": table})
    assert results.tables.verdicts["verdict"].tolist() == ["usable"]


def test_a_figure_marks_a_slip_without_stretching_to_it(run_study, table):
    results = run_study(config(split=TAIL), {"data.csv": table})
    axes = next(entry for entry in catalogue(results) if entry.name == "predicted-cv").draw().axes
    assert [label.get_text() for label in axes.texts] == [f"1.50 ({table['y'][5]:g})"]
    assert axes.get_xlim()[1] < table["y"][5] / 2


def test_the_methods_count_what_was_set_aside(dirty):
    assert "1 calibration row (decimal point: 1) and 1 prediction row" in text(dirty, "methods.md")
