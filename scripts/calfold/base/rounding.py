"""Numbers as text, with the digits that their uncertainty supports."""

import math
from collections.abc import Mapping
from typing import Any

UNDEFINED = "–"
_SHARES = ("R2", "R2_adj", "R2_predicted", "squared_correlation")


def decimals_for(size: float, digits: int = 2) -> int:
    """Return the decimals that show `size` to so many significant digits: 3 for 0.012, and −1 for 120."""
    if size == 0 or not math.isfinite(size):
        return digits
    # Formatting rounds first, so that 0.0999 counts as 0.10.
    exponent = int(f"{size:.{digits - 1}e}".partition("e")[2])
    return digits - 1 - exponent


def at_least(decimals: int, value: float) -> int:
    """Return `decimals`, or more where it takes more to show two significant digits of the value.

    A small value so keeps its digits, however wide its interval or its neighbours'. Rounding error does not.
    """
    if abs(value) > 1e-8 * 10.0**-decimals:
        return max(decimals, decimals_for(value))
    return decimals


def scientific(value: float, decimals: int) -> str:
    """Write a value like 1.2e−5, with the digits that so many decimals would show."""
    mantissa_decimals = min(decimals - decimals_for(value, 1), 9)
    mantissa, exponent = f"{value:.{mantissa_decimals}e}".split("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def number(value: float, decimals: int | None = None) -> str:
    """Write a value to so many decimals, or else to three significant digits."""
    if not math.isfinite(value):
        return UNDEFINED
    if decimals is None:
        decimals = decimals_for(value, 3)
    if decimals <= 0 and abs(value) > 1e-9:  # a bare 0 would hide how much was rounded away
        decimals = max(decimals, decimals_for(value, 1))
    value = round(float(value), decimals)
    if value != 0 and not 1e-4 <= abs(value) < 1e6:
        return scientific(value, decimals)
    most = 6 if value == 0 else 12
    shown = min(max(decimals, 0), most)
    return f"{value:z.{shown}f}".replace("-", "−")


def supported_decimals(row: Mapping[str, Any], column: str = "value") -> int:
    """Return the decimals that the interval in a row of results supports.

    They show two significant digits of its half-width, or three of a value that has no interval.
    """
    value = row[column]
    half_width = (row["upper"] - row["lower"]) / 2
    is_share = row.get("metric") in _SHARES
    judged_from_one = is_share and value > -1  # of an R², what matters is the distance from 1
    without_interval = decimals_for(value, 3)
    if judged_from_one:
        without_interval = min(max(decimals_for(1 - value), 3), 6)
    has_interval = half_width > 1e-9 * abs(value)
    if not has_interval:
        return without_interval

    decimals = decimals_for(half_width)
    may_be_zero = row["lower"] <= 0 <= row["upper"] and not is_share
    if not may_be_zero:
        decimals = at_least(decimals, value)
    if judged_from_one:
        return min(max(decimals, 2), without_interval)
    return decimals


def estimate(row: Mapping[str, Any]) -> str:
    """Write a row's value with the digits that its interval supports."""
    return number(row["value"], supported_decimals(row))


def interval(row: Mapping[str, Any], decimals: int | None = None) -> str:
    """Write a row's interval as "lower to upper", or return "" where it has none."""
    if not math.isfinite(row["upper"] - row["lower"]):
        return ""
    if decimals is None:
        decimals = supported_decimals(row)
    return f"{number(row['lower'], decimals)} to {number(row['upper'], decimals)}"


def with_interval(row: Mapping[str, Any], column: str = "value", decimals: int | None = None) -> str:
    """Write a row's value, followed by its interval in brackets where it has one."""
    if decimals is None:
        decimals = supported_decimals(row, column)
    value = number(row[column], decimals)
    bounds = interval(row, decimals)
    return f"{value} ({bounds})" if bounds else value


def p_value(p: float) -> str:
    """Write a p-value for a table: "0.032", or "< 0.001"."""
    if p < 0.001:
        return "< 0.001"
    return number(p, min(decimals_for(p), 3))


def p_statement(p: float) -> str:
    """Write a p-value for a sentence: "p = 0.032", or "p < 0.001"."""
    if p < 0.001:
        return f"p {p_value(p)}"
    return f"p = {p_value(p)}"
