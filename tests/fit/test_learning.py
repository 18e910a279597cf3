"""The learning curve, and metrics for each value of a column."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import calfold
from simulated import NO_CHECKS, config, matrix, rows, spectra


def test_least_squares_learns_as_theory_says():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 100))
    y = X.sum(axis=1) + rng.normal(size=1000)
    curve = calfold.calibrate(
        X, y, models={"m": {"method": "ols"}}, split={"method": "none"}, checks=NO_CHECKS
    ).learning
    assert curve["n"].tolist() == [200, 400, 600, 800]
    np.testing.assert_allclose(curve["RMSECV"], np.sqrt(1 + 100 / (curve["n"] - 102)), rtol=0.08)


def test_the_curve_ends_at_a_plain_cross_validation(run_study):
    table = spectra()
    results = run_study(config({"m": {"method": "pls", "components": 3}}), {"data.csv": table})
    plain = cross_val_predict(
        PLSRegression(3, scale=False), matrix(table), table["y"], cv=PredefinedSplit(np.arange(40) % 5)
    )
    assert rows(results, "learning")["RMSECV"].iloc[-1] == pytest.approx(
        calfold.metrics.rmse(table["y"], plain)
    )


def test_metrics_by_a_column(run_study):
    table = spectra().assign(site=["North", "north", "South", ""] * 10)
    study = config(data={"by": "Site", "axis_unit": "NM"}, split={"method": "tail", "size": 12})
    results = run_study(study, {"data.csv": table})
    errors = rows(results, "predictions", source="prediction")["error"].to_numpy()
    found = rows(results, "metrics_by", source="prediction", metric="bias").set_index("by")["value"]
    expected = pd.Series(errors, ["North", "North", "South", "(empty)"] * 3).groupby(level=0).mean()
    assert found.to_dict() == pytest.approx(expected.to_dict())
    assert results.predictors.unit == "nm"
    with pytest.raises(calfold.InputError, match="has 120 values"):
        run_study(study, {"data.csv": spectra(n=120).assign(site=range(120))})
