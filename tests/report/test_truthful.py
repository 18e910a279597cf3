"""Figures and pages say what their numbers say."""

import re

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.figures.catalogue import catalogue
from calfold.figures.export import laid_out
from calfold.figures.ticks import fix_ticks
from simulated import NO_CHECKS


def drawn(result, name):
    [entry] = [each for each in catalogue(result.results) if each.name == name]
    with laid_out(entry.draw, name) as (plot, _):
        return plot


def blends():
    lattice = [(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)]
    X = pd.DataFrame(lattice, columns=["A", "B", "C"]) / 4
    noise = np.random.default_rng(0).normal(0, 0.02, len(X))
    return X, (X.eval("10 * A + 8 * B + 14 * C + 10 * A * C") + noise).rename("y")


def test_planted_bands_are_the_wavelengths_that_matter():
    rng = np.random.default_rng(0)
    axis = np.arange(1000, 1400, 4)
    bands = np.exp(-(((axis - np.array([[1070], [1200], [1330]])) / 10) ** 2))
    amounts = rng.normal(size=(45, 3))
    X = pd.DataFrame(2 + amounts @ bands + rng.normal(0, 0.02, (45, 100)), columns=axis)
    folds = {"method": "venetian", "k": 3}
    result = calfold.calibrate(
        X, amounts[:, 2], models={"auto": {"method": "auto"}}, folds=folds, checks=NO_CHECKS
    )
    plot = drawn(result, "blend-importance")
    shares = plot.data.set_index("wavelength")["share"]
    assert shares[1328] > 95 and shares.loc[:1280].max() < 25
    assert "1320–1336" in plot.caption


def test_a_triangle_has_a_scale_for_each_part_and_names_its_peak():
    plot = drawn(calfold.calibrate(*blends()), "contours-1-2-3")
    fix_ticks(plot.axes.figure)
    assert "0.5" not in [each.get_text() for each in plot.axes.figure.artists if hasattr(each, "get_text")]
    assert [text.get_text() for text in plot.axes.texts].count("0.4") == 3
    assert re.search(r"highest \(14\.9\d*\) near A = 0\.3, B = 0 and C = 0\.7", plot.caption)


def test_an_overlay_shades_what_meets_the_limit():
    result = calfold.calibrate(*blends(), optimise={"goals": {"y": {"goal": "maximum", "low": 13}}})
    data = drawn(result, "overlay").data
    assert (data["acceptable"] == (data["fitted y"] > 13)).all()
    assert data["acceptable"].mean() == pytest.approx(0.5, abs=0.3)


def test_a_page_holds_every_table_that_it_names(version):
    page = (version / "report.html").read_text(encoding="utf-8")
    held = set(re.findall(r'download="([\w-]+\.csv)', page))
    prose = re.sub(r"<script.*?</script>|<[^>]*>", " ", page, flags=re.DOTALL)
    assert set(re.findall(r"[\w-]+\.csv", prose)) - held <= {"data.csv"}  # the study's own source


def test_an_interaction_is_drawn_as_it_was_fitted():
    X = pd.DataFrame([(a, b) for a in (1, 3) for b in (10, 20)] * 3, columns=["A", "B"])
    y = X["A"] * X["B"] + np.random.default_rng(0).normal(0, 0.01, len(X))
    data = drawn(calfold.calibrate(X, y.rename("y")), "interaction-1-2").data
    np.testing.assert_allclose(data["fitted y"], data["A"] * data["B"], atol=0.05)
