"""Equal references show replicates only where neither chance nor a design explains them."""

import re
from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats

SIGNIFICANCE = 1e-3
MANY_LEVELS = 10  # more than a design usually has
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


def were_set(y: Floats, ids: Sequence[str]) -> bool:
    """Tell whether references are the levels of a design, as doses are, and not measurements.

    So they are if the IDs spell them, or if a few or evenly spaced values are about equally common.
    """
    measured = np.flatnonzero(np.isfinite(y))
    values, sizes = np.unique(y[measured], return_counts=True)
    if len(values) < 2:
        return True
    steps = np.diff(values)
    look_planned = len(values) < MANY_LEVELS or np.allclose(steps, steps[0])
    if look_planned and sizes.max() <= 2 * sizes.min():
        return True
    n_spelt = sum(_spells(ids[row], y[row]) for row in measured.tolist())
    return 2 * n_spelt > len(measured)


def _spells(name: str, value: float) -> bool:
    return any(float(number.replace(",", ".")) == abs(value) for number in _NUMBER.findall(name))


def beyond_chance(hits: int, trials: int, chance: float, significance: float = SIGNIFICANCE) -> bool:
    """Test whether there are too many hits for trials that each have this chance, by the binomial law."""
    if hits <= trials * chance:  # spares most studies the import
        return False
    from scipy.special import bdtrc

    return bool(bdtrc(hits - 1, trials, chance) < significance)
