import numpy as np
import pandas as pd
import pytest
from scipy import stats

import calfold
from calfold.metrics.control import broken_rules, standing_alarms


def checks(table, shift=0.0, n=40):
    rows = table[100 : 100 + n]
    return rows.assign(y=rows["y"] + shift, day=pd.date_range("2024-01-20", periods=n))


@pytest.mark.parametrize(
    ("z", "rule", "at"),
    [
        ([0.1, -3.1, 2.9], "action", [1]),
        ([2.1, 0, 2.1, 0, -2.1, 2.1, -2.1], "warning", [2, 6]),
        ([-1, *[0.1] * 10, -1], "run", [9, 10]),
        ([1.9, -1.9] * 10, "spread", [19]),
        ([50, *[0.5, -0.5] * 10], "spread", []),
    ],
)
def test_rules(z, rule, at):
    assert np.flatnonzero(broken_rules(np.array(z), 100)[rule]).tolist() == at


def test_false_alarms_are_as_rare_as_the_normal_distribution_says():
    z = np.random.default_rng(0).normal(size=400_000)
    broken = broken_rules(z, 100)
    tail = stats.norm.sf
    expected = {"action": 2 * tail(3), "warning": 2 * tail(2) * (1 - (1 - tail(2)) ** 2), "run": 2 / 2**9}
    assert {rule: broken[rule].mean() for rule in expected} == pytest.approx(expected, rel=0.12)
    assert standing_alarms(z, np.logical_or.reduce(list(broken.values()))).mean() < 0.04


def test_an_alarm_stands_until_the_errors_return(model, table):
    shift = np.repeat([0, 1, 0], [10, 10, 20])
    assert not calfold.monitor(model, checks(table, shift)[:22], "day").in_control
    assert calfold.monitor(model, checks(table, shift), "day").in_control


def test_a_drift_without_bias_is_caught_in_any_row_order(model, table):
    found = calfold.monitor(
        model, checks(table, np.linspace(-0.6, 0.6, 40)).sample(frac=1, random_state=0), "day"
    )
    tests = found.tests.set_index("test")
    rows = found.table
    assert not found.in_control and rows["sample"].is_monotonic_increasing
    assert tests["p_value"]["bias"] == pytest.approx(stats.ttest_1samp(rows["error"], 0).pvalue)
    line = stats.linregress(np.linspace(0, 1, 40), rows["error"])
    assert tests.loc["trend of error", ["value", "p_value"]].tolist() == pytest.approx(
        [line.slope, line.pvalue]
    )


def test_replicates_make_one_check(model, table):
    once = calfold.monitor(model, checks(table), "day")
    twice = calfold.monitor(model, pd.concat([checks(table), checks(table)]), "day")
    pd.testing.assert_frame_equal(once.table, twice.table)


def test_a_scheduled_job_can_act_on_the_status(model, table, command, tmp_path):
    model.save(tmp_path / "m.json")
    for shift, n, status in ((0, 1, 0), (1, 40, 3)):
        checks(table, shift, n).to_csv(tmp_path / "c.csv", date_format="%d.%m.%Y")
        done = command("calfold", "monitor", "m.json", "c.csv", "--date", "day", "-o", "out", folder=tmp_path)
        assert done.returncode == status and not done.stderr, done.stderr
        assert len(pd.read_csv(tmp_path / "out" / "monitor.csv")) == n
    assert "out of control" in (tmp_path / "out" / "monitor.html").read_text(encoding="utf-8")
    with pytest.raises(calfold.InputError, match="holds other things"):
        calfold.monitor(model, checks(table), "day").save(tmp_path)


def test_dates_that_may_begin_with_the_year_are_asked_about(shared):
    arguments = (shared / "cases" / "checks-model.json", shared / "cases" / "checks-year-first.csv", "date")
    with pytest.raises(calfold.InputError, match=r"24 May 2005 or 5 May 2024.*year_first=True"):
        calfold.monitor(*arguments)
    assert not calfold.monitor(*arguments, year_first=True).in_control
