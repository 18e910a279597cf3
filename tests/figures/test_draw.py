import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from calfold.base.parts import Part
from calfold.figures.catalogue import catalogue
from calfold.figures.draw import draw_figures
from calfold.figures.export import export
from simulated import config, rows, spectra


def drawing(results, name):
    return next(entry.draw for entry in catalogue(results) if entry.name == name)


@pytest.fixture(scope="module")
def results(run_study):
    chains = [[{"drop": [940, 960]}, "snv"]]
    models = {"pls": {"method": "pls", "max_components": 4, "preprocessing": chains}}
    conventions = {"error_sign": "prediction-minus-reference"}
    study = config(models, split={"method": "tail", "size": 10}, conventions=conventions)
    return run_study(study, {"data.csv": spectra()})


def test_parts_share_out_every_figure_in_five_files(results, tmp_path):
    for part in range(2):
        draw_figures(results, tmp_path / str(part), Part(part, 2))
    files = sorted(path.name for path in tmp_path.glob("*/figures/y/*"))
    names = [entry.name for entry in catalogue(results)]
    assert files == sorted(f"{name}.{kind}" for name in names for kind in ("svg", "pdf", "png", "csv", "txt"))
    for path in tmp_path.rglob("*.png"):
        with Image.open(path) as image:
            assert (image.width, round(image.info["dpi"][0])) == (1050, 300)
        assert len(ElementTree.parse(path.with_suffix(".svg")).findall(".//{*}text")) > 5


def test_drawing_twice_gives_the_same_bytes(results, tmp_path):
    for run in "ab":
        export(drawing(results, "errors"), tmp_path / run / "y", "errors")
    for path in (tmp_path / "a/y").iterdir():
        assert path.read_bytes() == (tmp_path / "b/y" / path.name).read_bytes()


def test_predictions_stand_on_equal_axes(results, tmp_path):
    plot, _ = export(drawing(results, "predicted-prediction"), tmp_path, "plot")
    expected = rows(results, "predictions", source="prediction")[["reference", "prediction"]]
    assert np.array_equal(plot.axes.lines[-1].get_xydata(), expected)
    assert plot.axes.get_xlim() == plot.axes.get_ylim()
    assert plot.axes.bbox.width == pytest.approx(plot.axes.bbox.height)


def test_tick_labels_are_the_ticks_values(results, tmp_path):
    for name in ("errors", "distances", "selection-pls"):
        axes = export(drawing(results, name), tmp_path, name)[0].axes
        for axis in (axes.xaxis, axes.yaxis):
            labels = [float(label.get_text().replace("−", "-")) for label in axis.get_ticklabels()]
            assert len(labels) > 1
            assert labels == pytest.approx(axis.get_ticklocs())


def test_errors_follow_the_convention(results):
    plot = drawing(results, "errors")()
    held = rows(results, "predictions", source="prediction")
    assert np.allclose(plot.axes.lines[-1].get_ydata(), held["prediction"] - held["reference"])
    assert "prediction − reference" in plot.heading[0]


def test_normal_quantiles_equal_scipys(results):
    data = drawing(results, "errors-qq")().data.query("source == 'prediction'")
    assert np.allclose(
        data["normal_quantile"], stats.norm.ppf((stats.rankdata(data["error"]) - 0.375) / 10.25)
    )


def test_no_line_crosses_a_dropped_range(results):
    x = drawing(results, "coefficients")().axes.lines[-1].get_xdata()
    assert np.nanmax(np.diff(x)) == 4
    assert np.isnan(x).sum() == 1


def test_contours_average_a_categorical_factor(run_study):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(rng.uniform(0, 4, (30, 2)), columns=["A", "B"]).assign(kind=["p", "q", "r"] * 10)
    runs["y"] = runs["A"] - (runs["B"] - 2) ** 2 + runs["kind"].map({"p": 0, "q": 3, "r": 9})
    data = {"id": None, "predictors": ["A", "B", "kind"], "categorical": ["kind"]}
    results = run_study(config({"fit": {"method": "surface"}}, data), {"data.csv": runs})
    grid = drawing(results, "contours-1-2")().data
    assert np.allclose(grid["fitted y"], grid["A"] - (grid["B"] - 2) ** 2 + 4)


def test_a_crowd_stays_small_and_keeps_its_outlier(run_study, tmp_path):
    table = spectra(20_000, p=8)
    table.loc[7, "y"] += 10
    results = run_study(config({"line": {"method": "ols"}}, {"suspects": "keep"}), {"data.csv": table})
    _, pointers = export(drawing(results, "errors-order"), tmp_path, "plot")
    assert (tmp_path / "plot.svg").stat().st_size + len(json.dumps(pointers)) < 300_000
    assert min(pointers, key=lambda pointer: pointer.y).sample == "S007"
    assert len(pd.read_csv(tmp_path / "plot.csv")) == 20_000
