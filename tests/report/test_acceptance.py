"""`accept`: what each limit means, and that its table, the verdict and the model's file agree."""

import math

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.base.errors import InputError
from calfold.config.accept import RULES, limits_of
from calfold.methods.study import study_from_mapping
from calfold.results.verdict.acceptance import describe_value
from simulated import NO_CHECKS, config, matrix, spectra

TABLE = spectra(n=80)
TAIL = {"method": "tail", "size": 25}


def stated(limits):
    return study_from_mapping(config(name="study", accept={"y": limits}), None).stated_limits("y")


def judge(limits, y=TABLE["y"], **sections):
    sections = {"split": TAIL, "checks": NO_CHECKS, "models": config()["models"]} | sections
    return calfold.calibrate(matrix(TABLE), y, accept={"y": limits}, **sections)


@pytest.mark.parametrize(
    ("limits", "good", "bad"),
    [
        ({"RMSEP": 0.6}, [0, 0.6], [0.6001]),
        ({"R2": 0.9}, [0.9, 1], [0.89, -3]),
        ({"RPD": 3}, [5], [2]),
        ({"bias": 0.1}, [-0.1, 0.1], [-0.11, 0.11]),
        ({"slope": 0.05}, [0.96, 1.04], [0, 0.94, 1.06]),
        ({"slope": [0.9, 1.02]}, [0.9, 1.02], [0.89, 1.03]),
        ({"bias": [-0.3, 0.1]}, [-0.2], [0.2]),
        ({"linearity": 0.01}, [0.5], [0.001]),
        ({"r²": 0.9}, [0.95], [0.5]),
    ],
)
def test_each_limit_has_its_direction_and_none_passes_an_undefined_value(limits, good, bad):
    conditions = limits_of(stated(limits))
    for value in [*good, *bad, math.nan, math.inf, -math.inf]:
        assert all(limit.is_met(value) for limit in conditions) == (value in good)


@pytest.mark.parametrize(
    ("accept", "message"),
    [
        ({"y": {"RMESP": 1}}, 'accept.y: "RMESP" is no metric. Did you mean "RMSEP"'),
        ({"yy": {"RMSEP": 1}}, 'accept: "yy" was not found. Did you mean "y"'),
        ({"y": {"RMSEP": 1}, "Y": {"bias": 1}}, "names y twice"),
        ({"y": {"RMSEP": 1, "rmsep": 2}}, "RMSEP is given twice"),
        ({"y": {"slope": 0.95}}, "how far it may be from 1"),
        ({"y": {"R2": 95}}, "Write 0.95 for 95%"),
        ({"y": {"bias": -0.1}}, "without a sign"),
        ({"y": {"bias": [1, -1]}}, "lower end first"),
        ({"y": {"bias": [1]}}, "a number, or a range"),
        ({"y": {"RMSEP": True}}, "a number, or a range"),
        ({"y": {"RMSEP": "< 0.6"}}, "takes a number"),
        ({"y": {"RMSEP": None}}, "found nothing"),
        ({"y": {"RMSEP": math.inf}}, "finite"),
        ({"y": {}}, "this is empty"),
        ({}, "this is empty"),
        ({"RMSEP": 0.6}, "under the name of a response"),
    ],
)
def test_a_limit_that_cannot_be_meant_is_refused(accept, message):
    with pytest.raises(InputError, match=message):
        study_from_mapping(config(name="study", accept=accept), None)


def test_every_metric_can_have_a_limit_and_gives_its_own_value():
    x = np.repeat(np.linspace(0, 5, 15), 2)
    y = pd.Series(x + 0.1 * np.random.default_rng(0).normal(size=30), name="y")
    result = calfold.calibrate(
        pd.DataFrame({"x": x}),
        y,
        models={"ols": {"method": "ols"}},
        split={"method": "random"},
        folds={"method": "random", "k": 3, "repeats": 2},
        data={"duplicates": "independent"},
        accept={"y": {metric: [-1e9, 1e9] for metric in RULES}},
    )
    judged = result.acceptance.merge(result.metrics, on=["model", "source", "metric"])
    assert set(judged["metric"]) == set(result.metrics["metric"])
    assert (judged["value_x"] == judged["value_y"]).all() and judged["passed"].all()
    sources = judged.groupby("metric")["source"].first()
    assert sources[["R2", "RMSECV", "PRESS", "RMSEC"]].tolist() == [
        "prediction",
        "double-cv",
        "cv",
        "calibration",
    ]


def test_a_pass_and_a_failure_are_the_one_verdict():
    passed = judge({"RMSEP": 1, "bias": 0.5})
    assert passed.accepted and passed.acceptance["metric"].tolist() == ["RMSEP", "bias"]
    assert passed.verdicts["verdict"].item() == "usable" and "Acceptance of y: passed" in repr(passed)
    rmsep = passed.summary["RMSEP"].item()
    failed = judge({"RMSEP": rmsep * (1 - 1e-9), "bias": 0.5})
    assert not failed.accepted and failed.acceptance["passed"].tolist() == [False, True]
    assert failed.verdicts["verdict"].item() == "not usable" and failed.model.info.usable is False
    assert "y: not usable: it fails your limits" in repr(failed) and "FAIL    RMSEP" in repr(failed)


def test_rounding_never_puts_a_value_on_the_other_side():
    row = {"metric": "RMSEP", "rule": "at most", "limit": 0.6, "value": 0.60004, "passed": False}
    assert describe_value(row) == "0.60004"
    assert describe_value(row | {"value": 0.59996, "passed": True}) == "0.600"


@pytest.mark.parametrize(
    ("metric", "split", "why"),
    [
        ("RMSEP", TAIL | {"sealed": True}, "sealed"),
        ("RMSEP", {"method": "none"}, "prediction block"),
        ("SEL", TAIL, "laboratory duplicates"),
        ("repeatability", TAIL, "replicate scans"),
        ("LOD", TAIL, "near zero"),
        ("R2", {"method": "tail", "size": 1}, "undefined"),
    ],
)
def test_what_cannot_be_computed_fails(metric, split, why):
    result = judge({metric: 0.5}, split=split)
    row = result.acceptance.iloc[0]
    assert not result.accepted and math.isnan(row["value"]) and why in row["note"]
    assert result.verdicts["verdict"].item() == "not usable" and why in repr(result)


def test_the_table_of_a_sealed_study_owes_nothing_to_its_block():
    limits = {"bias": 1, "R2": 0.5, "set_aside": 0.01}
    spoilt = TABLE["y"].where(TABLE.index < 60, 100 * TABLE["y"])
    sound, other = (judge(limits, y, split=TAIL | {"sealed": True}) for y in (TABLE["y"], spoilt))
    assert sound.accepted and sound.acceptance.equals(other.acceptance)


def test_a_useless_model_of_any_response_is_not_accepted():
    noise = np.random.default_rng(0).normal(size=80)
    result = judge({"RMSEP": 1}, pd.DataFrame({"y": TABLE["y"], "noise": noise}))
    assert not result.accepted and "Acceptance of noise: failed" in repr(result)
    assert result.acceptance[["metric", "passed"]].to_numpy().tolist() == [
        ["RMSEP", True],
        ["verdict", False],
    ]


@pytest.mark.parametrize(("slips", "accepted"), [([3, 60], True), ([3, 13, 23, 33, 43], False)])
def test_metrics_that_are_good_only_without_many_rows_do_not_pass(slips, accepted):
    y = TABLE["y"].where(~TABLE.index.isin(slips), 10 * TABLE["y"])
    result = judge({"RMSEP": 1}, y)
    table = result.acceptance
    assert table["passed"].iloc[0] and result.accepted == accepted
    assert (table["value"] * table["n"])[1:].sum() == pytest.approx(len(slips))
    assert judge({"RMSEP": 1, "set_aside": 0.1}, y).accepted


def test_the_repeatability_of_real_scans_is_the_scatter_within_each_plant(shared):
    table = pd.read_csv(shared / "data/sugarcane.csv", index_col="scan")
    sections = {"models": config()["models"], "checks": NO_CHECKS, "accept": {"CP": {"repeatability": 5}}}
    result = calfold.calibrate(table.loc[:, "908.1":], table["CP"], **sections)
    test = result.predictions.query("source == 'prediction'").set_index("sample")
    within = test["prediction"].groupby(table["plant"]).var()
    assert result.acceptance["value"].iloc[0] == pytest.approx(np.sqrt(within.mean()))
