"""Each file runs from `calfold init`, and must give the published values and conclusion."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from calfold.report.terminal import brief
from simulated import metric, rows

TYRE = {
    "abrasion": {"goal": "maximum", "low": 120, "high": 170},
    "modulus": {"goal": "maximum", "low": 1000, "high": 1300},
    "elongation": {"goal": "target", "target": 500, "low": 400, "high": 600},
    "hardness": {"goal": "target", "target": 67.5, "low": 60, "high": 75},
}


def screen(results):
    return " ".join(" ".join(brief(results)).split())


def column(results, table, name, by="term", **equal):
    return rows(results, table, **equal).set_index(by)[name].to_dict()


def warnings(results):
    return set(rows(results, "notes", warning=True)["topic"])


def test_resin(from_init):
    results = from_init("resin", "Viscosity")
    squares = column(results, "anova", "SS")
    p = column(results, "anova", "p_value")
    found = [squares[f"{name}^2"] for name in ("Temp", "Agitation", "Rate")]
    assert found == pytest.approx([200.82692, 12.98077, 48.51923], abs=1e-5)
    assert p["Agitation^2"] == pytest.approx(0.31154, abs=1e-5)
    fit = results.tables.adequacy[["residual_sd", "CV_percent", "adequate_precision"]]
    np.testing.assert_allclose(fit, [[3.201562, 5.60367, 10.28092]], atol=1e-5)
    assert "Significant at 5%: Temp*Rate (p < 0.001) and Temp^2 (p = 0.007)." in screen(results)
    assert "no evidence of lack of fit" in screen(results) and not warnings(results)


@pytest.mark.parametrize(
    ("limits", "desirability", "setting"),
    [
        (dict.fromkeys(["silica", "silane", "sulfur"], (-1, 1)), 0.55063, [-0.213, 0.260, -1]),
        ({"sulfur": (-2, 0)}, 0.60834, [-0.072, 0.493, -1.63]),
        ({}, 0.61949, [-0.807, -0.540, 1.421]),  # on the far side of the region, and better still
    ],
)
def test_tyre(from_init, limits, desirability, setting):
    optimise = {"goals": TYRE, "limits": {name: list(ends) for name, ends in limits.items()}}
    results = from_init("tyre", *TYRE, optimise=optimise, checks={"double_cv": False, "permutations": 0})
    values = results.tables.optimisation["value"].to_numpy(float)
    assert values[-1] == pytest.approx(desirability, abs=1e-5)
    assert values[:3] == pytest.approx(setting, abs=1e-3)
    # Each quadratic predicts a run that is left out worse than the mean does.
    assert "No setting is recommended" in screen(results) and "best setting" not in screen(results)
    assert not results.tables.optimisation["recommended"].any()
    if not limits:
        assert results.tables.alternatives["desirability"][0] == pytest.approx(0.60834, abs=1e-5)


def test_yarn(from_init):
    results = from_init("yarn", "y", optimise={"goals": {"y": {"goal": "maximum"}}})
    expected = {"x1": 11.7, "x2": 9.4, "x3": 16.4, "x1*x2": 19.0, "x1*x3": 11.4, "x2*x3": -9.6}
    assert column(results, "coefficients", "coefficient", basis="natural") == pytest.approx(expected)
    best = results.tables.optimisation["value"][:4].tolist()
    assert best == pytest.approx([0.29386, 0, 0.70614, 17.38443], abs=1e-5)
    assert "x1 = 0.294, x2 = 0.000 and x3 = 0.706" in screen(results)


def test_rounded_thirds(from_init, shared):
    results = from_init("cases/rounded-mixture", "y")
    found = list(column(results, "coefficients", "coefficient", basis="natural").values())
    table = pd.read_csv(shared / "cases/rounded-mixture.csv")
    table.iloc[:, :3] = table.iloc[:, :3].div(table.iloc[:, :3].sum(axis=1), axis=0)
    expected = smf.ols("y ~ 0 + (Oil + Wax + Resin)**2", table).fit()
    assert found == pytest.approx(expected.params.tolist())
    assert found[:3] == pytest.approx([9.55, 14.25, 20.17], abs=0.005)
    assert metric(results, "cv", "PRESS") == pytest.approx(expected.get_influence().ess_press)
    assert results.tables.optimum.empty


def test_a_lone_centre_point(from_init):
    results = from_init("cases/rounded-ccd", "y")
    coding = [
        (factor.centre, factor.step) for factor in results.models["y", "quadratic"].calibration.design.factors
    ]
    assert coding == [(150, 20), (0.05, 0.01)]
    assert "a maximum at" in screen(results) and np.isnan(metric(results, "cv", "RMSECV"))


def test_corrosion(from_init):
    results = from_init("corrosion", "y")
    found = results.tables.anova.set_index("term").loc[["Temp", "Coating", "Temp*Coating"]]
    expected = [[2, 3, 2.75484, 0.20932], [3, 9, 11.47976, 0.0019769], [6, 9, 4.37571, 0.024066]]
    np.testing.assert_allclose(found[["df", "error_df", "F", "p_value"]].astype(float), expected, 3e-5)
    assert "Not significant: Temp (p = 0.21)" in screen(results)
    assert warnings(results) == {"predicted R2"}  # the heats differ by more than the model explains


def test_filtration(from_init):
    results = from_init("filtration", "rate")
    active = {"A": 21.625, "C": 9.875, "D": 14.625, "A*C": -18.125, "A*D": 16.625}
    assert column(results, "effects", "effect", active=True) == pytest.approx(active)
    np.testing.assert_allclose(
        results.tables.effects[["standard_error", "margin"]], [[2.625, 6.74778]] * 15, 1e-6
    )
    assert not warnings(results)
    assert results.tables.optimum.empty


def test_half(from_init):
    results = from_init("half", "rate")
    assert column(results, "aliases", "alias", order=2) == {"A*B": "C*D", "A*C": "B*D", "A*D": "B*C"}
    assert "I = A*B*C*D" in screen(results) and "A*B = C*D" in screen(results)


def test_bicycle(from_init):
    results = from_init("bicycle", "time")
    assert column(results, "effects", "effect", active=True) == pytest.approx({"B": 12, "D": 22.5})
    assert "Active effects: D (+22.5) and B (+12.0)." in screen(results) and not warnings(results)


def test_cast(from_init):
    listed = from_init("cast", "life", models={"m": {"method": "surface", "terms": ["F", "F*G"]}})
    assert metric(listed, "calibration", "R2") == pytest.approx(0.89253, abs=1e-5)


def test_curvature(from_init):
    results = from_init("curv", "Yield")
    found = rows(results, "anova", term="curvature")[["df", "error_df", "F", "p_value"]].astype(float)
    np.testing.assert_allclose(found, [[1, 2, 190.0247, 0.0052213]], 1e-5)
    assert warnings(results) == {"curvature", "predicted R2"}
