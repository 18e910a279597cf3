"""Find numbers such as -999 that stand for a missing value."""

import re

import numpy as np

from calfold.base.arrays import Bools, Floats

# Nines (-9, 99.9, -999.25, 9998), another repeated digit (-777), or the end of an integer type.
_CODE = re.compile(r"-9|-?(99(\.9+)?|9{3,}([78]|\.9+|\.25)?|([1-8])\4{2,}|3276[78]|65535|214748364[78])")
_FILL = 1e20  # and beyond, as in netCDF and raster files


def find_codes(values: Floats) -> Bools:
    """Mark the values that are codes for a missing one.

    A code looks like one and lies far from the other values. Skewed data do only the second.
    """
    levels = np.unique(values[np.isfinite(values)])
    like_a_code = np.array([_looks_like_code(level) for level in levels.tolist()], dtype=bool)
    measured = levels[~like_a_code]

    # A whole number that is the only one below zero, such as -1, may be a code too.
    if len(measured) > 3 and measured[0] < 0 <= measured[1] and measured[0].is_integer():
        negative = measured[0]
        measured = measured[1:]
        if measured[0] - negative > 3 * np.ptp(measured):
            like_a_code[levels == negative] = True
    if len(measured) < 2:
        return np.zeros(len(values), dtype=bool)

    codes = levels[like_a_code & _far_from(levels, measured)]
    return np.isin(values, codes)


def _looks_like_code(value: float) -> bool:
    return abs(value) >= _FILL or bool(_CODE.fullmatch(f"{value:.12g}"))


def _far_from(levels: Floats, measured: Floats) -> Bools:
    """Mark the levels that lie far outside the `measured` values, which are sorted and distinct."""
    low = measured[0]
    high = measured[-1]
    range_is_known = len(measured) >= 5
    reach = (high - low) * (2 if range_is_known else 10)
    above = (levels > high + reach) & (levels > 2 * high)
    below = (levels < low - reach) & (levels < min(2 * low, 0))
    far = above | below
    if range_is_known and low >= 0:
        far |= levels < -0.02 * high  # the wrong sign, by more than noise
    return far
