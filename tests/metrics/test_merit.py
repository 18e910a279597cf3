"""Repeatability, linearity, LOD and LOQ, against statsmodels, SciPy and what each is meant to say."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from calfold.metrics.merit import merit_rows, nonlinearity


def merits(y, y_hat, units=None, samples=None, repeats=1, source="cv", **options):
    n = len(y)
    table = pd.DataFrame(
        {
            "response": "y",
            "model": "pls",
            "source": source,
            "row": np.tile(np.arange(n), repeats),
            "sample": np.tile(np.arange(n) if samples is None else samples, repeats).astype(str),
            "repeat": np.repeat(np.arange(repeats), n),
            "reference": np.tile(y, repeats),
            "prediction": y_hat,
            "sample_unit": np.tile(np.arange(n) if units is None else units, repeats),
        }
    )
    return {row["metric"]: row for row in merit_rows(table, "%", **options)}


@pytest.fixture
def scans():
    """Thirty samples of one to four scans each, in no order."""
    rng = np.random.default_rng(0)
    units = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 5, 30)))
    y = rng.uniform(10, 20, 30)[units]
    return y, y + rng.normal(size=30)[units] + 0.2 * rng.normal(size=len(y)), units


def test_repeatability_is_the_error_of_a_one_way_anova(scans):
    y, y_hat, units = scans
    anova = sm.OLS(y_hat, np.eye(30)[units]).fit()
    row = merits(y, y_hat, units)["repeatability"]
    assert row["value"] == pytest.approx(np.sqrt(anova.scale))
    assert row["upper"] == pytest.approx(np.sqrt(anova.ssr / stats.chi2.ppf(0.025, anova.df_resid)))
    assert (row["n"] - row["n_units"], row["unit"]) == (anova.df_resid, "%")


def test_repeats_of_cross_validation_are_not_taken_for_scans(scans):
    y, y_hat, units = scans
    once = merits(y, y_hat, units)["repeatability"]
    twice = merits(y, np.concatenate([y_hat, y_hat + 3]), units, repeats=2)["repeatability"]
    assert twice == pytest.approx(once, nan_ok=True)


def test_a_pasted_scan_does_not_flatter_repeatability(scans):
    y, y_hat, units = scans
    pasted = merits(np.tile(y, 2), np.tile(y_hat, 2), np.tile(units, 2))
    assert pasted["repeatability"]["value"] == pytest.approx(
        merits(y, y_hat, units)["repeatability"]["value"]
    )
    assert "repeatability" not in merits(np.tile(y, 2), np.tile(y_hat, 2), np.tile(np.arange(len(y)), 2))


def test_within_groups_only_ids_tell_the_scans_of_one_sample(scans):
    y, y_hat, units = scans
    farms = units // 5
    coarse = y.round(-1)
    assert "repeatability" not in merits(coarse, y_hat, farms)
    found = merits(coarse, y_hat, farms, samples=units)["repeatability"]["value"]
    assert found == pytest.approx(merits(y, y_hat, units)["repeatability"]["value"])


def test_nothing_is_given_without_support(scans):
    y, y_hat, units = scans
    assert not merits(y, y_hat, units, source="calibration")
    assert not merits(y, np.append(y_hat[1:], np.nan), units)
    assert not merits(np.repeat([0.0, 5, 9], 2), np.array([0, 0.1, 5, 5.2, 9, 9.1]), np.repeat([0, 1, 2], 2))
    assert set(merits(y, y_hat, units, scans=False)) == {"linearity", "nonlinearity"}  # far from zero
    assert not merits(y - y.min(), y - y.min())  # an exact fit
    assert not merits(y - y.min(), np.ones(len(y)))
    assert "linearity" not in merits(np.where(y > 15, 1.0, 2.0), y_hat)
    assert {"LOD", "LOQ"} & set(merits(y - y.min(), y + 2 * (y_hat - y))) == {"LOD"}  # LOQ is beyond the data
    assert "LOD" not in merits(y - 15, y_hat - 15)  # no amount, as it has either sign
    assert "LOD" not in merits(y - y.min(), np.random.default_rng(1).permutation(y_hat))


@pytest.mark.parametrize("seed", range(5))
def test_linearity_is_the_robust_test_of_a_square_term(seed):
    rng = np.random.default_rng(seed)
    y_hat = 1000 + rng.gamma(2, size=40)
    x = y_hat - 1000
    y = y_hat + 0.05 * x**2 + 0.2 * x * rng.normal(size=40)
    fit = sm.OLS(y, np.vander(x, 3)).fit(cov_type="HC3")
    rows = merits(y, y_hat)
    weights = fit.model.pinv_wexog[0]
    df = np.sum(weights**2) ** 2 / np.sum(weights**4)
    assert rows["linearity"]["value"] == pytest.approx(2 * stats.t.sf(abs(fit.tvalues[0]), df))
    low, middle, high = np.polyval(fit.params, np.linspace(x.min(), x.max(), 3))
    assert rows["nonlinearity"]["value"] == pytest.approx(middle - (low + high) / 2)


def test_errors_that_grow_with_the_level_are_not_taken_for_a_bend():
    rng = np.random.default_rng(0)
    rejected = []
    for _ in range(1000):
        y_hat = rng.gamma(2, size=60)
        y = y_hat * (1 + 0.1 * rng.normal(size=60))
        bent = y + 0.1 * y_hat**2
        rejected.append([nonlinearity(each, y_hat).p_value < 0.05 for each in (y, bent)])
    false_alarms, found = np.mean(rejected, axis=0)
    assert false_alarms < 0.08 and found > 0.8


def test_lod_and_loq_follow_ich_on_the_lowest_third():
    rng = np.random.default_rng(0)
    y = np.linspace(0, 10, 60)
    y_hat = 0.3 + 0.8 * y + 0.1 * rng.normal(size=60)
    line = stats.linregress(y, y_hat)
    sigma = np.sqrt(np.mean((y_hat - line.intercept - line.slope * y)[:20] ** 2))
    rows = merits(y, y_hat)
    assert rows["LOD"]["value"] == pytest.approx(3.3 * sigma / line.slope)
    assert rows["LOQ"]["value"] == pytest.approx(10 * sigma / line.slope)
    assert (rows["LOD"]["n"], rows["LOD"]["unit"]) == (20, "%")


def test_a_sample_at_the_lod_is_told_from_blanks_95_times_in_100():
    rng = np.random.default_rng(0)

    def scan(y):
        return 0.3 + 0.8 * y + np.hypot(0.1, 0.0003 * y**3) * rng.normal(size=len(y))

    y = rng.uniform(0, 10, 3000)
    rows = merits(y, scan(y))
    threshold = np.quantile(scan(np.zeros(20_000)), 0.95)
    assert np.mean(scan(np.full(20_000, rows["LOD"]["value"])) > threshold) == pytest.approx(0.95, abs=0.015)
    at_loq = (scan(np.full(20_000, rows["LOQ"]["value"])) - 0.3) / 0.8
    assert at_loq.std() / at_loq.mean() == pytest.approx(0.1, abs=0.01)
