import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from calfold.base.errors import InputError
from simulated import config, metric, notes, predicted, rows

LOO = {"method": "loo"}


def design(seed=0):
    runs = itertools.product(["am", "pm"], ["Ni", "Pd", "Pt"], [10, 20, 30], [1.0, 1.5, 2.0])
    table = pd.DataFrame(runs, columns=["shift", "metal", "a", "b"]).sample(frac=1, random_state=seed)
    table["y"] = 9 - (table["a"] - 22) ** 2 / 100 - (table["b"] - 1.4) ** 2 + (table["metal"] == "Pd")
    table["y"] += (table["shift"] == "pm") + 0.1 * np.random.default_rng(seed).normal(size=54)
    return table.reset_index(drop=True)


def surface(run_study, table, predictors=("a", "b"), data=None, split=None, **model):
    data = {"id": None, "predictors": list(predictors)} | (data or {})
    study = config({"m": {"method": "surface"} | model}, data, folds=LOO, split=split or {"method": "none"})
    return run_study(study, {"data.csv": table})


def test_coefficients_diagnostics_and_intervals_equal_statsmodels(run_study):
    table = design()
    results = surface(run_study, table, block="shift", split={"method": "tail", "size": 9})
    fit = smf.ols("y ~ shift + a + b + a:b + I(a**2) + I(b**2)", table[:45]).fit()
    natural = rows(results, "coefficients", basis="natural")
    assert natural["term"].tolist() == ["intercept", "shift[pm]", "a", "b", "a*b", "a^2", "b^2"]
    expected = np.column_stack([fit.params, fit.bse, fit.conf_int(), fit.pvalues])
    np.testing.assert_allclose(
        natural[["coefficient", "standard_error", "lower", "upper", "p_value"]], expected
    )
    coded = table[:45].assign(a=(table["a"] - 20) / 10, b=(table["b"] - 1.5) / 0.5)
    coded_fit = smf.ols(fit.model.formula, coded).fit()
    np.testing.assert_allclose(rows(results, "coefficients", basis="coded")["coefficient"], coded_fit.params)

    influence = fit.get_influence()
    found = rows(results, "diagnostics", source="calibration")
    np.testing.assert_allclose(found["leverage"], influence.hat_matrix_diag)
    np.testing.assert_allclose(found["studentized_residual"], influence.resid_studentized_internal)
    np.testing.assert_allclose(found["deleted_studentized_residual"], influence.resid_studentized_external)
    np.testing.assert_allclose(found["cooks_distance"], influence.cooks_distance[0])
    intervals = fit.get_prediction(table[45:]).conf_int(obs=True)
    np.testing.assert_allclose(
        rows(results, "predictions", source="prediction")[["lower", "upper"]], intervals
    )
    assert metric(results, "prediction", "coverage") == table["y"][45:].between(*intervals.T).mean()


def test_categorical_factors_and_explicit_terms(run_study):
    table = design()
    terms = ["metal", "a", "A^2", "metal:a"]
    results = surface(run_study, table, ("metal", "a", "b"), {"categorical": ["metal"]}, terms=terms)
    fit = smf.ols("y ~ metal + a + metal:a + I(a**2)", table).fit()
    np.testing.assert_allclose(predicted(results, "calibration"), fit.fittedvalues)
    partial = smf.ols("y ~ C(metal, Sum) * a + I(a**2)", table.assign(a=(table["a"] - 20) / 10)).fit()
    anova = results.tables.anova.set_index("term")
    expected = anova_lm(partial, typ=3)[1:]
    found = anova.loc[["metal", "a", "metal*a", "a^2", "residual"], ["SS", "df", "F", "p_value"]]
    np.testing.assert_allclose(found, expected)
    assert anova.loc["pure error", "df"] == 27


@pytest.mark.parametrize(
    ("formula", "nature", "inside"),
    [
        ("(a - 25)**2 + 99 * (b - 1.2)**2", "minimum", True),
        ("(a - 25)**2 - 99 * (b - 1.2)**2", "saddle", True),
        ("-(a - 45)**2 - 99 * (b - 1.2)**2", "maximum", False),
        ("(a - 25)**2 + b", "ridge", True),
        ("(a - 25)**2 + 39 * (b - 1.2)**2", "ridge", True),  # eigenvalues of 100 and 9.75
    ],
)
def test_the_nature_of_the_stationary_point(run_study, formula, nature, inside):
    results = surface(run_study, design().eval(f"y = {formula}"))
    assert results.tables.optimum[["nature", "inside"]].iloc[0].tolist() == [nature, inside]
    assert np.isnan(metric(results, "calibration", "AIC"))  # an exact fit


def test_aliased_terms_are_named(run_study):
    with pytest.raises(InputError, match=r"aliased.*: a\^2\. Remove"):
        surface(run_study, design().query("a != 20"))


def test_leverage_one_gives_no_press_and_no_win(run_study):
    table = pd.DataFrame({"a": [0, 0, 0, 2, 2, 2, 1], "y": [1, 1.2, 0.9, 3, 3.1, 2.8, 9]})
    models = {"curved": {"method": "surface"}, "straight": {"method": "surface", "degree": 1}}
    results = run_study(
        config(models, {"id": None, "predictors": ["a"]}, folds=LOO, checks={}), {"data.csv": table}
    )
    assert np.isnan(metric(results, "cv", "PRESS", model="curved"))
    assert "(leverage 1), without the fold of row 7" in notes(results)
    assert rows(results, "summary")["winner"].tolist() == [False, True]
    assert not surface(run_study, table, ["a"]).tables.summary["winner"].any()


def test_an_outlier_is_flagged_and_kept(run_study):
    table = design()
    table.loc[11, "y"] += 9
    results = surface(run_study, table)
    assert rows(results, "diagnostics", flag="residual")["row"].tolist() == [12]
    assert rows(results, "summary")["n_calibration"].item() == 54


def test_a_block_that_never_calibrated_is_refused(run_study):
    table = design()
    table.loc[53, "shift"] = "night"
    with pytest.raises(InputError, match=r'row 54.*no calibration row has the level "night"'):
        surface(run_study, table, block="shift", split={"method": "tail", "size": 5})
