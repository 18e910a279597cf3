"""Numbers as text, with the digits that their uncertainty supports."""

import math
from collections.abc import Mapping
from typing import Any

UNDEFINED = "–"
_SHARES = ("R2", "R2_adj", "R2_predicted", "squared_correlation")


def decimals_for(size: float, digits: int = 2) -> int:
    """The decimal place of a size's last significant digit."""
    if not (math.isfinite(size) and size):
        return digits
    return digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2])


def at_least(decimals: int, value: float) -> int:
    """Or as many more as two digits of the value take, however wide its interval or its neighbours'."""
    return max(decimals, decimals_for(value)) if abs(value) > 1e-8 * 10.0**-decimals else decimals


def scientific(value: float, decimals: int) -> str:
    """With the digits that so many decimals would show."""
    mantissa, exponent = f"{value:.{min(decimals - decimals_for(value, 1), 9)}e}".split("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def number(value: float, decimals: int | None = None) -> str:
    """To so many decimals, or else to three significant digits."""
    if not math.isfinite(value):
        return UNDEFINED
    decimals = decimals_for(value, 3) if decimals is None else decimals
    if decimals <= 0 and abs(value) > 1e-9:  # a bare 0 would hide how much was rounded away
        decimals = max(decimals, decimals_for(value, 1))
    value = round(float(value), decimals)
    if value and not 1e-4 <= abs(value) < 1e6:
        return scientific(value, decimals)
    return f"{value:z.{min(max(decimals, 0), 12 if value else 6)}f}".replace("-", "−")


def supported_decimals(row: Mapping[str, Any], column: str = "value") -> int:
    """Two significant digits of the interval's half-width, or three of a value that has no interval."""
    value, reach = row[column], (row["upper"] - row["lower"]) / 2
    plain = decimals_for(value, 3)
    if is_share := row.get("metric") in _SHARES and value > -1:
        plain = min(max(decimals_for(1 - value), 3), 6)  # what matters is the distance from 1
    if not reach > 1e-9 * abs(value):
        return plain
    may_be_zero = row["lower"] <= 0 <= row["upper"] and row.get("metric") not in _SHARES
    decimals = decimals_for(reach) if may_be_zero else at_least(decimals_for(reach), value)
    return min(max(decimals, 2), plain) if is_share else decimals


def estimate(row: Mapping[str, Any]) -> str:
    return number(row["value"], supported_decimals(row))


def interval(row: Mapping[str, Any], decimals: int | None = None) -> str:
    """Empty where there is none."""
    if not math.isfinite(row["upper"] - row["lower"]):
        return ""
    decimals = supported_decimals(row) if decimals is None else decimals
    return f"{number(row['lower'], decimals)} to {number(row['upper'], decimals)}"


def with_interval(row: Mapping[str, Any], column: str = "value", decimals: int | None = None) -> str:
    decimals = supported_decimals(row, column) if decimals is None else decimals
    return number(row[column], decimals) + (f" ({bounds})" if (bounds := interval(row, decimals)) else "")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, min(decimals_for(p), 3))


def p_statement(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"
