import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics as sk

import calfold
from benchmarks.simulations import interval_coverage
from calfold.metrics.inference import mean_estimate, r2_interval, rmse_estimate
from simulated import config, metric, rows, spectra

FUNCTIONS = [getattr(calfold.metrics, name) for name in calfold.metrics.__all__]
TAIL = {"method": "tail", "size": 15}
MODELS = {"pls": {"method": "pls", "max_components": 6}, "poor": {"method": "pcr", "components": 1}}


@pytest.mark.parametrize("seed", range(10))
def test_definitions(seed):
    y, y_hat = np.random.default_rng(seed).normal(size=(2, 3 + seed)) * 10.0 ** (seed - 5)
    m = calfold.metrics
    assert m.mae(y, y_hat) == pytest.approx(sk.mean_absolute_error(y, y_hat))
    assert m.mse(y, y_hat) == pytest.approx(sk.mean_squared_error(y, y_hat))
    assert m.r2(y, y_hat) == pytest.approx(sk.r2_score(y, y_hat))
    assert m.rmse(y, y_hat) ** 2 == pytest.approx(m.bias(y, y_hat) ** 2 + m.sep_c(y, y_hat) ** 2)


def test_sign_and_undefined_r2():
    assert calfold.metrics.bias([3, 5], [2, 4]) == 1
    assert calfold.metrics.bias([3, 5], [[2], [4]]) == 1
    assert np.isnan(calfold.metrics.r2([0.1] * 3, [1, 2, 3])) and np.isnan(calfold.metrics.r2([1], [2]))


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("y", "y_hat"),
    [([1, 2], [1]), ([], []), ([1, np.nan], [1, 2]), ([1, 2], [1, np.inf]), (["a"], [1]), (1, 1)],
)
def test_bad_input_is_refused(function, y, y_hat):
    with pytest.raises(ValueError, match="y"):
        function(y, y_hat)


@pytest.fixture(scope="module")
def results(run_study):
    return run_study(config(MODELS, split=TAIL), {"data.csv": spectra()})


def test_conventions_flip_every_sign_and_change_sepc(results, run_study):
    conventions = {"error_sign": "prediction-minus-reference", "sep_denominator": "n-1"}
    other = run_study(config(MODELS, split=TAIL, conventions=conventions), {"data.csv": spectra()})
    for table, column in (("predictions", "error"), ("diagnostics", "studentized_residual")):
        pd.testing.assert_series_equal(
            other.tables.by_name()[table][column], -results.tables.by_name()[table][column]
        )
    bias = rows(results, "metrics", metric="bias", source="prediction")
    flipped = rows(other, "metrics", metric="bias", source="prediction")
    np.testing.assert_allclose(flipped[["value", "lower", "upper"]], -bias[["value", "upper", "lower"]])
    errors = rows(other, "predictions", source="prediction", model="pls")["error"]
    assert metric(other, "prediction", "SEPc", model="pls") == pytest.approx(errors.std(ddof=1))


def test_every_number_has_its_context(results):
    table = results.tables.metrics
    assert table[["n", "unit", "source", "convention"]].notna().all(axis=None)
    specimens = dict(zip(table["metric"], table["unit"], strict=True))
    assert (specimens["RMSEP"], specimens["MSE"], specimens["PRESS"], specimens["R2"]) == (
        "%",
        "%²",
        "%²",
        "1",
    )
    assert set(table[table["metric"].isin(["AIC", "BIC", "R2_adj", "p", "RMSEC"])]["source"]) == {
        "calibration"
    }


def test_tests_agree_with_scipy_and_statsmodels(results):
    own = rows(results, "predictions", source="prediction", model="pls")
    poor = rows(results, "predictions", source="prediction", model="poor")
    found = rows(results, "metrics", source="prediction", model="pls").set_index("metric")
    bias = stats.ttest_1samp(own["error"], 0)
    assert found.loc["bias", ["lower", "upper", "p_value"]].tolist() == pytest.approx(
        [*bias.confidence_interval(), bias.pvalue]
    )
    line = sm.OLS(own["reference"], sm.add_constant(own["prediction"])).fit()
    assert found.loc["slope", "p_value"] == pytest.approx(float(line.t_test("prediction = 1").pvalue))
    assert found.loc["intercept", ["lower", "upper"]].tolist() == pytest.approx(
        line.conf_int().iloc[0].tolist()
    )
    assert found.loc["squared_correlation", "value"] == pytest.approx(line.rsquared)
    rmsep = found.loc["RMSEP"]
    df = min(15, 2 * (rmsep["value"] ** 2 / stats.sem(own["error"] ** 2)) ** 2)
    assert rmsep["upper"] == pytest.approx(rmsep["value"] * np.sqrt(df / stats.chi2.ppf(0.025, df)))
    assert found.loc["RPIQ", "value"] == pytest.approx(stats.iqr(own["reference"]) / rmsep["value"])
    paired = rows(results, "comparisons", source="prediction", model="poor", against="pls")
    assert paired["p_value"].item() == pytest.approx(
        stats.ttest_rel(poor["error"] ** 2, own["error"] ** 2).pvalue
    )


def test_the_mean_is_predicted_from_training_rows(results):
    y = spectra()["y"][:25].to_numpy()
    held = np.arange(25) % 5
    expected = np.sqrt(np.mean([(y[i] - y[held != held[i]].mean()) ** 2 for i in range(25)]))
    found = rows(results, "comparisons", source="cv", model="pls", against="predicting the mean")
    assert found["RMSE_against"].item() == pytest.approx(expected)


def test_copies_within_a_specimen_narrow_no_interval():
    y, e = np.random.default_rng(0).normal(size=(2, 12))
    for estimate in (lambda y, e, u: rmse_estimate(e, u), lambda y, e, u: mean_estimate(e, u), r2_interval):
        once = estimate(y, e, np.arange(12))
        thrice = estimate(y.repeat(3), e.repeat(3), np.arange(12).repeat(3))
        assert (thrice.lower, thrice.upper) == pytest.approx((once.lower, once.upper))


@pytest.mark.parametrize("specimens", [10, 40, 200])
@pytest.mark.parametrize("rows_each", [1, 3])
def test_intervals_cover(specimens, rows_each):
    for name, share in interval_coverage(specimens, rows_each, draws=1500).items():
        assert 0.92 <= share <= 0.98, name


def test_an_outlying_error_widens_the_rmsep_interval():
    even = np.ones(40)
    outlying = np.append(np.full(39, 0.5), 5.5)  # both have an RMSE of 1
    plain = rmse_estimate(even, np.arange(40))
    wide = rmse_estimate(outlying, np.arange(40))
    assert plain.upper == pytest.approx(np.sqrt(40 / stats.chi2.ppf(0.025, 40)))
    assert wide.upper > 2 * plain.upper
