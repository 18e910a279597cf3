"""auto and the methods that it blends, as a user meets them."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import calfold
from benchmarks.accuracy import rmsep
from benchmarks.blend import on_noise
from calfold.calibration.stored import dump_model
from calfold.figures.blend import importance
from calfold.methods.gp import Gp
from calfold.methods.interval_ridge import IntervalRidge
from calfold.methods.local import Local
from calfold.methods.regressor import Regressor
from calfold.results.verdict.findings import all_findings
from simulated import config, matrix, notes, rows, spectra

METHODS = {
    "gp": Gp(method="gp", metric="euclidean", penalties=(1, 1e-3)),
    "gp scaled": Gp(method="gp", metric="euclidean", penalties=(1, 1e-3), scale=True),
    "gp on intervals": Gp(method="gp", metric="intervals", penalties=(1, 1e-3)),
    "kriging": Gp(method="gp", metric="ard"),
    "interval-ridge": IntervalRidge(method="interval-ridge"),
    "local": Local(method="local", neighbours=(9, 99), components=(2, 5)),
}
FOLDS = {"method": "venetian", "k": 3}


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_cross_validation_equals_the_plain_loop(method):
    table = spectra(n=30, p=12)
    folds = [np.arange(start, 27, 3) for start in range(3)]
    X = matrix(table).copy()
    Y = np.column_stack([table["y"], table["y"] ** 2])
    X[folds[0]] *= 3  # so that the folds differ in their typical distance
    expected = Regressor.cross_validate(method, X, Y, folds, method.settings())
    np.testing.assert_allclose(method.cross_validate(X, Y, folds, method.settings()), expected, rtol=1e-7)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_units_and_rounding_error_change_nothing(method):
    table = spectra(n=40, p=20)
    setting = method.settings()[-1]
    X = matrix(table)
    y = table["y"].to_numpy()
    plain = method.fit(X[:30], y[:30], setting).predict(X[30:])
    other = 2.0**-20 * (X + 100)
    np.testing.assert_allclose(
        method.fit(other[:30], 1e6 * y[:30], setting).predict(other[30:]), 1e6 * plain, 1e-6
    )


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
@pytest.mark.parametrize("case", ["constant X", "constant y", "two rows", "copies", "one column", "exact"])
def test_degenerate_rows_give_sound_predictions(method, case):
    X = np.random.default_rng(0).normal(size=(12, 40))
    X, y = {
        "constant X": (np.ones_like(X), X[:, 0]),
        "constant y": (X, np.full(12, 0.1)),
        "two rows": (X[:2], X[:2, 0]),
        "copies": (X[[0] * 9 + [1, 2]], X[:11, 0]),
        "one column": (X[:, :1], X[:, 1]),
        "exact": (X[:, :2], X[:, 0]),
    }[case]
    for setting in method.settings():
        found = method.fit(X, y, setting).predict(X)
        assert np.std(y - found) <= 1.5 * np.std(y) + 1e-12


def test_kriging_reproduces_a_simulation():
    def branin(U):
        a = 15 * U[:, 0] - 5
        b = 15 * U[:, 1]
        return (b - 5.1 * (a / 2 / np.pi) ** 2 + 5 * a / np.pi - 6) ** 2 + 9.6 * np.cos(a) + 10

    runs = stats.qmc.Halton(2, scramble=False).random(41)[1:]
    new = np.random.default_rng(0).random((200, 2))
    model = calfold.Calibrator("gp").fit(pd.DataFrame(runs, columns=["a", "b"]), branin(runs))
    assert (
        np.std(model.predict(pd.DataFrame(new, columns=["a", "b"])) - branin(new)) < 0.01 * branin(new).std()
    )


@pytest.mark.parametrize("method", ["auto", "gp", "local", "interval-ridge"])
def test_a_categorical_predictor_is_used(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.uniform(0, 3, 60), "kind": rng.choice(list("abc"), 60)})
    y = X["dose"] + X["kind"].map({"a": 0, "b": 9, "c": 3}) + 0.1 * rng.normal(size=60)
    checks = {"double_cv": False, "permutations": 0}
    result = calfold.calibrate(X, y, models={"m": {"method": method}}, folds=FOLDS, checks=checks)
    assert result.summary["RMSEP"].item() < 0.25


def test_a_relation_without_a_trend_is_not_called_chance():
    X = pd.DataFrame({"x": np.linspace(-1, 1, 30)})
    result = calfold.calibrate(
        X, np.cos(4 * X["x"]).rename("y"), models={"m": {"method": "auto"}}, folds=FOLDS
    )
    assert result.summary["permutation_p"].item() > 0.05 and "no better than chance" not in notes(
        result.results
    )
    assert result.figure("blend-importance")


@pytest.fixture(scope="module")
def blend(run_study):
    table = spectra(n=90, p=24)
    table["y"] = np.exp(table["y"] / 2)
    study = config(
        {"auto": {"method": "auto"}, "pls": {"method": "pls"}},
        folds=FOLDS,
        split={"method": "tail", "size": 9},
        checks={"double_cv": False, "permutations": 9},
    )
    return (
        run_study(study, {"data.csv": table}),
        run_study(study, {"data.csv": table}, until="publish"),
    )


@pytest.mark.parametrize("source", ["cv", "double-cv"])
def test_the_blend_is_tested_against_its_pls_member(source):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(45, 3)), columns=list("abc"))
    result = calfold.calibrate(
        X,
        X["a"] + np.sin(2 * X["b"]),
        models={"auto": {"method": "auto"}, "pls": {"method": "pls", "max_components": 3, "scale": True}},
        folds={"method": "random", "k": 3, "repeats": 2},
        selection={"rule": "minimum"},
        checks={"double_cv": source == "double-cv", "permutations": 9},
    )
    member = rows(result.results, "comparisons", against="its PLS member")
    model = rows(result.results, "comparisons", model="pls", against="auto", source=source)
    assert member[["RMSE_against", "p_value"]].to_numpy() == pytest.approx(
        model[["RMSE", "p_value"]].to_numpy()
    )
    assert member["RMSE"].item() < 0.7 * member["RMSE_against"].item()
    shuffled = result.permutations.pivot(index="shuffle", columns="model", values="RMSECV")
    np.testing.assert_allclose(shuffled["auto"], shuffled["pls"])
    assert result.members["weight"].sum() == pytest.approx(1)


def test_the_wavelengths_that_matter_are_found():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 64)), columns=range(1000, 1064))
    checks = {"double_cv": False, "permutations": 0}
    result = calfold.calibrate(X, X[1020] + X[1021], folds=FOLDS, checks=checks)
    shares = importance(all_findings(result.results)[0]).data.set_index("wavelength")["share"]
    assert shares[1020] > 5 * shares.drop(range(1016, 1026)).max()


def test_the_report_explains_the_blend(blend):
    version = blend[1]
    page = " ".join((version / "report.html").read_text().split())
    methods = " ".join((version / "methods.md").read_text().split())
    assert "The members of auto" in page and "for its PLS member alone" in page
    assert "Any shuffles used PLS on two chains" in methods and "the blend's members were" in methods
    assert "Breiman 1996" in methods
    assert (version / "figures/y/blend-importance.svg").exists()


def test_only_a_model_that_holds_samples_says_so(blend):
    results = blend[0]
    auto = json.loads(dump_model(results.models["y", "auto"]))
    pls = json.loads(dump_model(results.models["y", "pls"]))
    assert "scores" in auto["holds_of_samples"] and "holds_of_samples" not in pls
    assert rows(results, "notes", topic="stored")["model"].tolist() == ["auto"]


def test_a_stored_blend_predicts_with_numpy_alone(blend):
    code = (
        "import sys, numpy, calfold; model = calfold.load_model(sys.argv[1]);"
        "model.calibration.assess(numpy.linspace(1, 2, 24)[None] ** 3);"
        "print(*{'scipy', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    words = [sys.executable, "-c", code, blend[1] / "models/y/auto.json"]
    assert subprocess.run(words, capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize("flat", [False, True])
def test_a_short_stretch_or_a_flat_spectrum_stops_nothing(run_study, flat):
    table = spectra(n=24, p=30)
    wavelengths = 900 + 4 * np.arange(30)
    wavelengths[24:] += 300
    table.columns = ["sample", "y", *map(str, wavelengths)]
    if flat:
        table.iloc[3, 2:] = 2.0
    study = config({"m": {"method": "auto"}}, folds=FOLDS, checks={"double_cv": False, "permutations": 19})
    results = run_study(study, {"data.csv": table})
    assert ("Passed over" in notes(results)) == flat
    assert rows(results, "summary")["permutation_p"].item() == 0.05


def test_noise_is_not_predicted():
    assert on_noise(4, rows=30) < 0


def test_beer_is_predicted_as_well_as_published(shared):
    assert rmsep(shared / "data/benchmark/beer.csv", "extract") < 0.1518
