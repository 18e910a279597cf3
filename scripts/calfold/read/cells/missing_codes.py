"""Find numbers such as -999 that stand for a missing value."""

import re

import numpy as np

from calfold.base.arrays import Bools, Floats

# Nines (-9, 99.9, -999.25, 9998), another repeated digit (-777), or the end of an integer type.
_CODE = re.compile(r"-9|-?(99(\.9+)?|9{3,}([78]|\.9+|\.25)?|([1-8])\4{2,}|3276[78]|65535|214748364[78])")
_FILL = 1e20  # and beyond, as in netCDF and raster files


def find_codes(values: Floats) -> Bools:
    """A code looks like one and lies far from the other values. Skewed data do only the second."""
    levels = np.unique(values[np.isfinite(values)])
    spelt = np.array([abs(x) >= _FILL or bool(_CODE.fullmatch(f"{x:.12g}")) for x in levels.tolist()], bool)
    measured = levels[~spelt]
    if len(measured) > 3 and measured[0] < 0 <= measured[1] and measured[0].is_integer():
        lone, measured = measured[0], measured[1:]  # such as -1
        spelt |= (levels == lone) & (measured[0] - lone > 3 * np.ptp(measured))
    if len(measured) < 2:
        return np.zeros(len(values), bool)
    low, high = measured[0], measured[-1]
    reach = (high - low) * (2 if len(measured) >= 5 else 10)
    above = (levels > high + reach) & (levels > 2 * high)
    below = (levels < low - reach) & (levels < min(2 * low, 0))
    wrong_sign = (low >= 0) & (len(measured) >= 5) & (levels < -0.02 * high)
    return np.isin(values, levels[spelt & (above | below | wrong_sign)])
