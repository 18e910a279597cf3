"""A design's verdict, bound, outliers and advice, on runs whose truth is known."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import calfold
from calfold.base.errors import InputError
from calfold.figures.catalogue import catalogue
from calfold.methods.transforms import TRANSFORMS
from calfold.report import tables
from calfold.report.answer import stated_margin
from calfold.report.terminal import brief
from calfold.results.verdict.findings import all_findings
from simulated import NO_CHECKS, rows


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def factorial(k):
    return pd.DataFrame(itertools.product([-1.0, 1.0], repeat=k), columns=list("ABCD"[:k]))


def composite():
    runs = np.vstack([factorial(3), 1.68 * np.eye(3), -1.68 * np.eye(3), np.zeros((6, 3))])
    return pd.DataFrame(runs, columns=list("ABC"))


def blends():
    shares = [each for each in itertools.product(range(4), repeat=3) if sum(each) == 3]
    table = pd.DataFrame(np.array(shares * 2) / 3, columns=list("abc")).assign(t=np.repeat([-1, 1], 10))
    return table.assign(y=table.eval("10 * a + 6 * b + 3 * a * t") + 0.5 * noise(20))


def proposed(runs, y):
    """Analyse runs by the model that is proposed for them."""
    return calfold.calibrate(runs, y, checks=NO_CHECKS).results


def screen(results):
    return " ".join(" ".join(brief(results)).split())


@pytest.mark.parametrize("order", ["abct", "cabt", "tbca"])
def test_a_mixtures_process_tests_do_not_depend_on_the_order_of_columns(fit, order):
    table = blends()
    results = fit(table[[*order, "y"]], degree=1, interactions=True)
    p = rows(results, "anova").set_index("term")["p_value"]
    blending = "y ~ 0 + (a + b + c)**2"
    full = smf.ols(f"{blending} + a:t + b:t + c:t", table).fit()
    assert p["t"] == pytest.approx(full.compare_f_test(smf.ols(blending, table).fit())[1])
    same_for_all = smf.ols(f"{blending} + t", table).fit()
    assert p["linear blending*t"] == pytest.approx(full.compare_f_test(same_for_all)[1])


@pytest.mark.parametrize("factor", [0.7, 1.2])
def test_one_blend_that_misses_the_sum_is_named(factor):
    table = blends()
    table.loc[5, list("abc")] *= factor
    text = screen(proposed(table.drop(columns="y"), table["y"]))
    assert f"add up to 1, but to {factor} in row 6" in text and "linear blending" in text


@pytest.mark.parametrize("fault", ["botched", "at the middle", "no result", "dropped"])
def test_one_faulty_run_leaves_a_factorials_terms(fault):
    runs = factorial(4)
    if fault in ("botched", "at the middle"):
        runs.loc[9, "A"] = 1.3 if fault == "botched" else 0
    y = runs.eval("50 + 6 * A + 9 * B + 5 * A * B") + noise(16)
    if fault == "no result":
        y[9] = np.nan
    if fault == "dropped":
        runs, y = runs.drop(9), y.drop(9)
    [findings] = all_findings(proposed(runs, y))
    design = findings.calibration.design
    assert [design.term_name(term) for term in design.terms] == ["A", "B", "A*B"]
    assert findings.rows("verdicts")["verdict"].tolist() == ["usable"]


def test_the_deleted_residual_is_statsmodels(fit):
    table = composite()
    table["y"] = table.eval("20 + 4 * A - 3 * B") + noise(20)
    assert fit(table, degree=1).tables.suspects.empty
    table.loc[2, "y"] += 9
    [suspect] = fit(table, degree=1).tables.suspects.to_dict("records")
    t = smf.ols("y ~ A + B + C", table).fit().get_influence().resid_studentized_external[2]
    without = smf.ols("y ~ A + B + C", table.drop(2)).fit()
    assert (suspect["row"], suspect["set_aside"]) == (3, False)
    assert f"deleted residual {t:.1f}" in suspect["text"]
    assert suspect["prediction"] == pytest.approx(without.predict(table)[2])


def test_a_lone_centre_point_is_curvature_and_no_outlier(fit):
    table = factorial(4)
    table.loc[16] = 0
    table["y"] = table.eval("20 + 4 * A + 12 * B**2") + noise(17)
    assert rows(fit(table, degree=1), "suspects", cause="outlying run").empty


@pytest.mark.parametrize("name", TRANSFORMS)
def test_box_cox_advises_the_scale_on_which_the_runs_are_additive(fit, name):
    transform = TRANSFORMS[name]
    table = pd.concat([composite()] * 2, ignore_index=True)
    z = table.eval("2 * A + B").to_numpy() + 0.05 * noise(40)
    ends = transform.forward(np.array([1.0, 12.0]))
    table["y"] = transform.inverse(np.interp(z, [z.min(), z.max()], ends))
    np.testing.assert_allclose([table["y"].min(), table["y"].max()], [1, 12])
    advice = screen(fit(table, degree=1)).partition("`transform: ")[2].partition("`")[0]
    assert (advice or "none") == name


def test_each_response_has_its_own_verdict():
    runs = composite()
    responses = {
        "strong": runs.eval("20 + 4 * A - 3 * B**2") + noise(20),
        "slight": runs.eval("20 + 1.1 * A") + noise(20, 1),
        "noise": 20 + noise(20, 2),
    }
    results = proposed(runs, pd.DataFrame(responses))
    assert results.tables.verdicts["verdict"].tolist() == ["usable", "effects only", "not usable"]
    assert [stated_margin(each) is not None for each in all_findings(results)] == [True, False, False]


def test_a_shift_between_blocks_is_no_effect(fit):
    table = pd.concat([factorial(3).assign(day=day) for day in ("Mon", "Tue")], ignore_index=True)
    table["y"] = 30 * (table["day"] == "Tue") + noise(16)
    assert fit(table, degree=1, block="day").tables.verdicts["verdict"].tolist() == ["not usable"]


def test_the_bound_is_the_widest_interval_of_a_run(fit):
    table = composite()
    table["y"] = table.eval("20 + 4 * A - 3 * B") + noise(20)
    [findings] = all_findings(fit(table, degree=1))
    intervals = findings.results.models["y", "m"].predict(table.drop(columns="y"))
    assert stated_margin(findings).value == pytest.approx((intervals["upper"] - intervals["lower"]).max() / 2)
    textbook = smf.ols("y ~ A + B + C", table).fit().get_prediction().conf_int(obs=True)
    assert stated_margin(findings).value >= 0.99 * np.ptp(textbook, axis=1).max() / 2


def test_a_designs_report_has_no_double_cross_validation():
    runs = composite()
    results = calfold.calibrate(runs, runs.eval("4 * A") + noise(20), checks={"permutations": 0}).results
    [findings] = all_findings(results)
    assert findings.rmse(findings.model, "double-cv")
    assert "Double CV" not in tables.summary(findings).header
    names = [entry.name for entry in catalogue(results)]
    assert "predicted-cv" in names and "predicted-double-cv" not in names


def test_a_factor_cannot_be_the_block_too(fit):
    table = pd.concat([factorial(2).assign(Metal=metal) for metal in ("Pd", "Pt")], ignore_index=True)
    data = {"predictors": ["A", "B", "Metal"], "categorical": ["Metal"]}
    with pytest.raises(InputError, match=r"block: Metal is also a predictor\. Take it out"):
        fit(table.assign(y=noise(8)), data, degree=1, block="Metal")
