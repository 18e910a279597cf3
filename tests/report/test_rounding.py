import math

import numpy as np
import pytest

from calfold.base.rounding import decimals_for, number, p_statement, with_interval
from calfold.base.wording import labelled

NAN = math.nan


@pytest.mark.parametrize(
    ("metric", "value", "lower", "upper", "shown"),
    [
        ("RMSEP", 2.035372, 1.646837, 2.665485, "2.04 (1.65 to 2.67)"),
        ("RMSEP", 12345.6, 9876.5, 15432.1, "12300 (9900 to 15400)"),
        ("RMSEP", 2.0354e-6, 1.6468e-6, 2.6655e-6, "2.04e−6 (1.65e−6 to 2.67e−6)"),
        ("RMSEP", 0.4, 0.18, 12.8, "0.40 (0.18 to 12.80)"),
        ("bias", -0.001, -0.36, 0.35, "0.00 (−0.36 to 0.35)"),
        ("R2", -0.3141, -0.9, 0.1, "−0.31 (−0.90 to 0.10)"),
        ("R2", 0.999876, NAN, NAN, "0.99988"),
        ("RMSECV", NAN, NAN, NAN, "–"),
    ],
)
def test_digits_follow_the_interval(metric, value, lower, upper, shown):
    assert with_interval({"metric": metric, "value": value, "lower": lower, "upper": upper}) == shown


def test_text_reads_back_within_half_its_last_digit():
    rng = np.random.default_rng(0)
    for value in rng.normal(size=2000) * 10.0 ** rng.integers(-12, 12, 2000):
        decimals = decimals_for(value, int(rng.integers(1, 6)))
        assert abs(float(number(value, decimals).replace("−", "-")) - value) <= 0.5001 * 10.0**-decimals


def test_p_is_never_zero():
    assert list(map(p_statement, [0, 0.0049, 0.23])) == ["p < 0.001", "p = 0.005", "p = 0.23"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [("fat", "fat (%)"), ("fat (%)", "fat (%)"), ("fat [%]", "fat [%]"), ("(%) a", "(%) a (%)")],
)
def test_a_unit_is_given_once(name, shown):
    assert labelled(name, "%") == shown
