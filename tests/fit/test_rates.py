"""A stated rate is the real rate."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.halves import rates
from calfold.base.rounding import estimate
from calfold.calibration.limits import t2_limit
from simulated import config, matrix, metric, rows, spectra

DOUBLE = {"permutations": 0}


def test_a_fitted_row_passes_its_limit_as_often_as_stated():
    X = np.random.default_rng(0).normal(size=(2000, 30, 10))
    U = np.linalg.svd(X - X.mean(axis=1)[:, None], full_matrices=False)[0]
    t2 = 29 * np.square(U).sum(axis=2)
    assert (t2 > t2_limit(30, 10, 0.99, new=False)).mean() == pytest.approx(0.01, abs=0.002)


def test_real_halves(shared):
    tasks = {"tecator": "fat", "gasoline": "octane", "soil": "CEC", "benchmark/cassava": "carotene"}
    found = pd.DataFrame(
        [r for name, y in tasks.items() for r in rates(shared / f"data/{name}.csv", y, 4)]
    ).mean()
    assert found["outside"] <= 0.025 and 0.93 <= found["covered"] <= 0.97
    assert found[["top fifth by T²", "top fifth by prediction"]].min() >= 0.9
    assert found[["in % reflectance", "with a spike"]].min() > 0.95 and found["shifted"] > 0.8


def test_intervals_follow_an_error_that_grows(run_study):
    table = spectra(n=1600, noise=0)
    table["y"] += np.random.default_rng(0).normal(size=1600) * 0.2 * (table["y"] - 2)
    results = run_study(config(split={"method": "tail", "size": 1200}, checks=DOUBLE), {"data.csv": table})
    found = rows(results, "predictions", source="prediction")
    covered = found["reference"].between(found["lower"], found["upper"])
    assert covered.groupby(pd.qcut(found["prediction"], 4)).mean().between(0.89, 0.99).all()


def test_beyond_the_calibrated_range_an_interval_holds_or_the_sample_is_flagged(run_study):
    table = spectra(n=3000, noise=0.1)
    table["y"] += 0.06 * (table["y"] - 5) ** 2  # a line that fits the lower part misses the top
    old = table[:300].query("y < 6.5")
    found = run_study(config(checks=DOUBLE), {"data.csv": old}).models["y", "pls"].predict(table[300:])
    beyond = (found["prediction"] - old["y"].max()) / np.ptp(old["y"])
    covered = table["y"][300:].between(found["lower"], found["upper"])
    assert found["outside"][beyond > 0.18].sum() == (beyond > 0.18).sum() > 0
    assert covered[(beyond > 0.03) & ~found["outside"]].mean() > 0.93


def test_each_kind_of_stranger_is_named(run_study):
    table = spectra(n=100, p=120)
    model = run_study(config(), {"data.csv": table}).models["y", "pls"]
    assert model.predict(spectra(n=300, p=120, seed=1))["outside"].mean() <= 0.025
    typical = matrix(table).mean(axis=0)
    rich = matrix(table)[table["y"].idxmax()]
    strangers = {
        "Q": 100 * typical,
        "spike": typical + np.where(np.arange(120) == 50, 0.15, 0),
        "shift": np.interp(np.arange(120) + 3, np.arange(120), typical),
        "prediction": typical + 2.5 * (rich - typical),
    }
    found = model.predict(pd.DataFrame(strangers.values(), columns=table.columns[2:]))
    assert all(name in flag for name, flag in zip(strangers, found["flag"], strict=True))


def test_least_squares_follows_a_spread_that_clearly_grows(run_study, shared):
    data = {"path": str(shared / "cases/growing-variance.csv"), "id": None, "predictors": ["x"]}
    model = run_study(config({"m": {"method": "ols"}}, data, folds={"method": "loo"})).models["y", "m"]
    found = model.predict(pd.DataFrame({"x": [0, 50]}))
    low, high = found["upper"] - found["prediction"]
    assert high > 2 * low and high > stats.norm.ppf(0.975) * 3.03


def test_a_leverage_of_nearly_one_is_as_one(run_study, shared):
    data = {"path": str(shared / "cases/rounded-ccd.csv"), "id": None, "predictors": ["Temp", "Conc"]}
    models = {str(degree): {"method": "surface", "degree": degree} for degree in (1, 2)}
    results = run_study(config(models, data, folds={"method": "loo"}, checks=DOUBLE))
    assert np.isnan(metric(results, "cv", "RMSECV", model="2"))
    assert metric(results, "double-cv", "RMSECV", model="winner") == pytest.approx(
        metric(results, "cv", "RMSECV", model="1")
    )


@pytest.mark.parametrize(
    ("metric", "value", "lower", "upper", "shown"),
    [("R2", -370.2, -90_000, 0.4, "−370"), ("bias", -18.3, -1500, 1460, "−20")],
)
def test_no_value_is_rounded_away(metric, value, lower, upper, shown):
    assert estimate({"metric": metric, "value": value, "lower": lower, "upper": upper}) == shown


def test_a_gaussian_process_needs_no_kernel_named(run_study):
    table = spectra()
    table.iloc[:, 2:] *= 100
    model = {"method": "sklearn", "estimator": "GaussianProcessRegressor"}
    assert metric(run_study(config({"m": model}), {"data.csv": table}), "cv", "R2") > 0.8
