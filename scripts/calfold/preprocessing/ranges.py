"""Keep or drop ranges of wavelengths."""

from collections.abc import Sequence

import numpy as np

from calfold.arrays import Ints
from calfold.errors import InputError
from calfold.preprocessing.axis import Axis


def columns_in(axis: Axis, ranges: Sequence[Sequence[float]], keep: bool) -> Ints:
    positions = axis.positions
    inside = np.zeros(len(positions), dtype=bool)
    for low, high in ranges:
        within = (low <= positions) & (positions <= high)
        if not within.any():
            raise InputError(
                f"preprocessing: no wavelength lies between {low:g} and {high:g}. "
                f"Choose a range within {positions.min():g} to {positions.max():g}."
            )
        inside |= within
    if inside.all() and not keep:
        raise InputError("preprocessing: drop leaves no wavelengths. Narrow its ranges.")
    return np.flatnonzero(inside == keep)
