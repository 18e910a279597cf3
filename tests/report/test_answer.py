"""The first screen's bound, the advice that goes with a warning, and the selection's threshold."""

import re
from pathlib import Path

import numpy as np
import pytest

import calfold
from calfold.figures.selection import chains_compared, threshold
from calfold.report.advice import load_advice
from calfold.report.evidence import more_samples
from calfold.report.sections import SECTIONS
from calfold.results.verdict import margin
from calfold.results.verdict.findings import Findings
from simulated import config, matrix, rows, spectra

CHECKS = {"double_cv": True, "permutations": 0}
PLS = {"m": {"method": "pls", "max_components": 6}}


def calibrated(table, models=PLS, **sections):
    defaults = {"split": {"method": "none"}, "folds": {"method": "venetian", "k": 5}, "checks": CHECKS}
    result = calfold.calibrate(matrix(table), table["y"], models=models, **(defaults | sections))
    return result, Findings(result.results, "y")


@pytest.mark.parametrize("models", [PLS, {"m": {"method": "ols"}}], ids=["conformal", "t"])
def test_the_bound_holds_for_95_new_samples_in_100_where_errors_grow_with_the_level(models):
    shares = []
    for seed in range(25):
        table = spectra(2100, p=8, seed=seed, noise=0)
        table["y"] *= 1 + 0.1 * np.random.default_rng(seed + 99).normal(size=len(table))
        result, findings = calibrated(table[:100], models)
        errors = table["y"][100:] - result.model.predict(matrix(table[100:]))["prediction"].to_numpy()
        shares.append((errors.abs() <= margin.error_margin(findings).value).mean())
    assert np.mean(shares) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("power", [0, 2])
def test_the_bound_is_split_by_level_only_where_errors_follow_it(power):
    table = spectra(600, p=8, noise=0)
    table["y"] += (table["y"] / 5) ** power * np.random.default_rng(1).normal(0, 0.6, len(table))
    assert bool(margin.level_margins(calibrated(table)[1])) == bool(power)


def test_each_stated_range_holds_and_agrees_with_the_intervals():
    table = spectra(9000, p=8, noise=0)
    table["y"] += (table["y"] / 5) ** 3 * np.random.default_rng(1).normal(0, 0.4, len(table))
    result, findings = calibrated(table[:1000])
    found = result.model.predict(matrix(table[1000:]))
    sizes = (table["y"][1000:].to_numpy() - found["prediction"]).abs()
    levels = margin.level_margins(findings)
    assert len(levels) > 2
    for level in levels:
        inside = found["prediction"].between(level.low, level.high)
        assert 0.91 < (sizes[inside] <= level.value).mean() < 0.99
        assert level.value == pytest.approx((found["upper"] - found["prediction"])[inside].mean(), rel=0.15)
    assert f"above {levels[-1].low:g}" in " ".join(repr(result).split())


def test_a_prediction_block_that_fails_the_bound_widens_it():
    table = spectra(100)
    table.loc[70:, "y"] += 2
    _, findings = calibrated(table, split={"method": "tail", "size": 30})
    assert margin.error_margin(findings).value > 2


def test_the_terminal_says_that_the_intervals_are_not_widened_with_the_bound():
    table = spectra(100)
    table.loc[70:, "y"] += 0.5
    result, _ = calibrated(table, split={"method": "tail", "size": 30})
    screen = " ".join(str(result).split())
    assert "the 30 samples kept aside as a test. Each sample's own interval does not" in screen


def test_every_topic_of_warning_leads_to_a_section():
    source = "".join(path.read_text("utf-8") for path in Path(calfold.__file__).parent.rglob("*.py"))
    topics = set(re.findall(r'Note\(\s*"([^"]+)",[^\n]*True', source))
    assert len(topics) > 10 and topics <= set(load_advice())
    assert {entry["evidence"] for entry in load_advice().values()} <= set(SECTIONS)


@pytest.mark.parametrize("rule", ["one-sigma", "f-test"])
def test_the_chosen_setting_is_the_first_under_the_threshold_and_is_the_one_ringed(rule):
    models = {"m": {"method": "pls", "max_components": 8, "preprocessing": [[], ["snv"]]}}
    for seed in range(4):
        result, findings = calibrated(spectra(seed=seed, noise=0.3), models, selection={"rule": rule})
        chosen = findings.summary["m"]
        curve = rows(result.results, "candidates", preprocessing=chosen["preprocessing"])
        assert curve["components"][curve["RMSECV"] < threshold(findings, "m")].min() == chosen["components"]
        assert chains_compared(findings, "m").axes.lines[-1].get_xdata() == pytest.approx([chosen["RMSECV"]])


@pytest.mark.parametrize(("n", "words"), [(40, "Probably"), (1500, "Hardly")])
def test_more_samples_help_only_where_they_are_few(n, words):
    _, findings = calibrated(spectra(n, p=12), {"m": {"method": "ols"}})
    assert f"help? {words}" in more_samples(findings)


def test_methods_hold_no_internal_name_and_say_where_shuffles_stay(run_study):
    table = spectra(60).assign(season=np.arange(60) // 15)
    models = {"my_a": {"method": "pls", "components": 2}, "my_b": {"method": "pcr", "components": 2}}
    data = {"group": "season", "exclude": {"S003": "spilt"}}
    study = config(models, data, split={"method": "tail", "size": 0.25}, checks={"permutations": 3})
    text = (run_study(study, {"data.csv": table}, until="publish") / "methods.md").read_text("utf-8")
    for words in ("the last 15 rows", "within each season", "The second model was", "1 excluded by"):
        assert words in text
    assert not re.search(r"my\\?_|\.csv|\bunits?\b", text)
