"""Run rules for a control chart. The first three are tests 1, 5 and 2 of Nelson (1984)."""

import numpy as np
from scipy.special import fdtri, ndtr, stdtrit

from calfold.base.arrays import Bools, Floats

RULES = {
    "action": "a check is beyond an action limit",
    "warning": "two of three checks in a row are beyond the same warning limit",
    "run": "nine checks in a row are on one side of zero",
    "spread": "the last twenty checks scatter more than the validated error allows",
}
_STEADY = 20  # samples behind an error, from which it counts as known
_RUN, _SPREAD, _RECOVERY = 9, 20, 5


def control_limits(n: float) -> tuple[float, float]:
    """Warning and action, in validated errors. An error from few samples takes Student's t, at equal odds."""
    return (2.0, 3.0) if n >= _STEADY else (float(stdtrit(n, ndtr(2))), float(stdtrit(n, ndtr(3))))


def _last(values: Floats | Bools, count: int) -> Floats:
    """For each value, the sum of the last `count` up to it."""
    return np.convolve(values, np.ones(count))[: len(values)]


def broken_rules(z: Floats, n: float) -> dict[str, Bools]:
    """z holds errors in time order, over the validated error of n samples. No rule looks ahead."""
    warning, action = control_limits(n)
    above, below, seen = z > warning, z < -warning, np.minimum(np.arange(len(z)) + 1, _SPREAD)
    squares = _last(np.minimum(z**2, 9), _SPREAD) / seen  # capped, so that one blunder is not a spread
    return {
        "action": np.abs(z) > action,
        "warning": (above & (_last(above, 3) >= 2)) | (below & (_last(below, 3) >= 2)),
        "run": (_last(z > 0, _RUN) == _RUN) | (_last(z < 0, _RUN) == _RUN),
        "spread": (seen == _SPREAD) & (squares > fdtri(_SPREAD, min(n, 1e6), 0.999)),
    }


def standing_alarms(z: Floats, broken: Bools) -> Bools:
    """An alarm stands until a check breaks no rule, and the mean z of the last five is within ±0.5."""
    settled = ~broken & (np.abs(_last(z, _RECOVERY)) <= _RECOVERY / 2)
    order = np.arange(len(z))
    latest = (np.maximum.accumulate(np.where(each, order, -1)) for each in (broken, settled))
    return np.greater(*latest)
