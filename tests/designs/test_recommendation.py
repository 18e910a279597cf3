"""Where a best setting may lie, whether it is recommended, and its chance of meeting the goals."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import calfold
from calfold.figures.designs.catalogue import design_drawings
from calfold.report.terminal import brief
from calfold.results.verdict.findings import all_findings
from calfold.service.model import load_model
from simulated import NO_CHECKS, notes

GRID = pd.DataFrame(list(itertools.product([-1.0, 0, 1], repeat=2)) * 2, columns=["a", "b"])


def screen(results):
    return " ".join(" ".join(brief(results)).split())


def noisy(formula, sd, seed=0, runs=GRID):
    return runs.eval(formula) + np.random.default_rng(seed).normal(0, sd, len(runs))


def optimise(y, goals, runs=GRID, limits=None, **sections):
    goals = {"goals": goals, "limits": limits or {}}
    result = calfold.calibrate(runs, pd.DataFrame(y), optimise=goals, checks=NO_CHECKS, **sections)
    return result, result.optimisation.set_index("name")


def chance_by_statsmodels(y, settings, low, high):
    model = smf.ols("y ~ a * b + I(a**2) + I(b**2)", GRID.assign(y=y)).fit()
    expected = model.get_prediction(settings)
    run = stats.t(model.df_resid, expected.predicted_mean, expected.se_obs)
    return run.cdf(high) - run.cdf(low)


def test_noise_gets_no_setting_in_words_or_figures(from_init):
    results = from_init(
        "cases/noise-ccd", "Yield", optimise={"goals": {"Yield": {"goal": "maximum", "low": 60}}}
    )
    assert "No setting is recommended" in screen(results) and "best setting" not in screen(results)
    assert not results.tables.optimisation["recommended"].any()
    assert results.tables.optimisation["chance"].isna().all() and "Relax the goals" not in notes(results)
    drawings = dict(design_drawings(all_findings(results)[0]))
    assert "overlay" not in drawings
    assert "best setting" not in drawings["contours-1-2"]().axes.get_legend_handles_labels()[1]


def test_only_a_response_with_a_goal_can_bar_the_recommendation():
    y = {"y": noisy("a + b", 0.1), "z": noisy("0 * a", 1, seed=1)}
    assert optimise(y, {"y": "maximum"})[1]["recommended"].all()
    assert "no usable model for z." in screen(optimise(y, {"y": "maximum", "Z": "minimum"})[0].results)


def test_the_chance_is_that_of_the_predictive_distributions():
    y = {"y": noisy("5 - a**2 - b**2 + a", 0.3), "z": noisy("2 * b", 0.4, seed=1)}
    goals = {
        "y": {"goal": "maximum", "low": 4.8},
        "z": {"goal": "target", "low": -0.6, "target": 0, "high": 0.6},
    }
    result, found = optimise(y, goals)
    setting = found.loc[["a", "b"], ["value"]].T.astype(float)
    first = chance_by_statsmodels(y["y"], setting, 4.8, np.inf)[0]
    second = chance_by_statsmodels(y["z"], setting, -0.6, 0.6)[0]
    assert found["chance"].dropna().tolist() == pytest.approx([first, second, first * second])
    assert f"meets every goal is {first * second:.0%}" in screen(result.results)


@pytest.mark.parametrize(("low", "on_fitted_scale"), [(6, np.log(6)), (-1, -np.inf)])
def test_the_chance_of_a_transformed_response_is_taken_on_its_scale(low, on_fitted_scale):
    z = noisy("a + b", 0.2)
    models = {"m": {"method": "surface", "transform": "log"}}
    found = optimise({"y": np.exp(z)}, {"y": {"goal": "maximum", "low": low}}, models=models)[1]
    setting = found.loc[["a", "b"], ["value"]].T.astype(float)
    assert found["chance"]["y"] == pytest.approx(
        chance_by_statsmodels(z, setting, on_fitted_scale, np.inf)[0]
    )


def test_a_goal_without_bounds_has_no_chance():
    result, found = optimise({"y": noisy("a + b", 0.1)}, {"y": "maximum"})
    assert found["chance"].isna().all() and "chance" not in screen(result.results)


def test_a_setting_that_is_clearly_safer_is_preferred():
    y = noisy("2 * a + b", 0.3)
    result, found = optimise({"y": y}, {"y": {"goal": "target", "low": -0.1, "target": 0, "high": 3}})
    passed_over = result.alternatives.iloc[0]
    assert passed_over["desirability"] == pytest.approx(1) and passed_over["chance"] < 0.65
    assert found["chance"]["y"] > 0.85 and "was passed over" in screen(result.results)

    fine = pd.DataFrame(itertools.product(np.linspace(-1, 1, 101), repeat=2), columns=["a", "b"])
    fitted = result.model.predict(fine)["prediction"].to_numpy()
    products = np.minimum(10 * fitted + 1, 1 - fitted / 3) * chance_by_statsmodels(y, fine, -0.1, 3)
    assert found["value"]["desirability"] * found["chance"]["y"] == pytest.approx(products.max(), abs=1e-3)


def test_the_setting_stays_among_the_runs(from_init):
    results = from_init("cases/constrained-region", "y", optimise={"goals": {"y": "maximum"}})
    found = results.tables.optimisation.set_index("name")
    assert found["value"][["x1", "x2"]].sum() == pytest.approx(1) and found["at_edge"]["desirability"]
    new = pd.DataFrame({"x1": [0.5, 0.69], "x2": [0.5, 0.69]})
    assert results.for_service["y"].predict(new)["outside"].tolist() == [False, True]


@pytest.mark.parametrize("method", ["surface", "gp"])
def test_scattered_runs_bound_the_setting_too(method):
    runs = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (90, 2)), columns=["a", "b"]).query(
        "a + b < 0.4"
    )
    sections = {
        "models": {"m": {"method": method}},
        "split": {"method": "none"},
        "folds": {"method": "random", "k": 3},
    }
    found = optimise({"y": noisy("a + b", 0.05, runs=runs)}, {"y": "maximum"}, runs, **sections)[1]
    assert found["value"][["a", "b"]].sum() == pytest.approx(runs.sum(axis=1).max(), abs=0.03)


@pytest.mark.parametrize("method", ["surface", "ols"])
def test_constraints_bound_the_setting_and_the_stored_and_exported_model(method, tmp_path):
    sections = {"data": {"constraints": ["a + 2*b <= 0.7"]}, "models": {"m": {"method": method}}}
    result, found = optimise({"y": noisy("a + b", 0.01)}, {"y": "maximum"}, **sections)
    assert found["value"][["a", "b"]].tolist() == pytest.approx([1, -0.15], abs=1e-6)

    result.model.save(tmp_path / "m.json")
    new = pd.DataFrame([found["value"][["a", "b"]].to_dict(), {"a": 0.5, "b": 0.2}, {"a": 0, "b": 0}])
    predicted = load_model(tmp_path / "m.json").predict(new)
    assert predicted["outside"].tolist() == [False, True, False] and "constraint" in predicted["flag"].iloc[1]
    onnxruntime = pytest.importorskip("onnxruntime")
    graph, _ = calfold.export(tmp_path / "m.json", tmp_path / "m.onnx").files
    [outside] = onnxruntime.InferenceSession(graph).run(["outside"], {"x": new.to_numpy(float)})
    assert outside.tolist() == [False, True, False]


@pytest.mark.parametrize("limit", [0.3, 0.41, 0.52, 0.63])
def test_the_setting_meets_a_constraint_as_it_is_printed(limit):
    y = {"y": noisy("2 * a + 3 * b - a**2 - b**2", 0.05)}
    result, _ = optimise(y, {"y": "maximum"}, data={"constraints": [f"3*a + 7*b <= {limit}"]})
    a, b = map(
        float, re.search(r"a = (\S+) and b = (\S+),", screen(result.results).replace("−", "-")).groups()
    )
    assert limit - 0.1 <= 3 * a + 7 * b <= limit + 1e-9


def test_a_thin_region_is_searched_and_an_empty_one_refused():
    y = {"y": noisy("a + b", 0.01)}
    found = optimise(y, {"y": "maximum"}, data={"constraints": ["0.9999999 <= 2*a - b <= 1.0000001"]})[1]
    assert found["value"][["a", "b"]].tolist() == pytest.approx([1, 1], abs=1e-5)
    with pytest.raises(calfold.InputError, match="no setting among the runs meets"):
        optimise(y, {"y": "maximum"}, data={"constraints": ["a + b >= 3"]})
