"""Run rules for a control chart. The first three are tests 1, 5 and 2 of Nelson (1984)."""

import numpy as np
from scipy.special import fdtri, ndtr, stdtrit

from calfold.base.arrays import Bools, Floats, Ints

RULES = {
    "action": "a check is beyond an action limit",
    "warning": "two of three checks in a row are beyond the same warning limit",
    "run": "nine checks in a row are on one side of zero",
    "spread": "the last twenty checks scatter more than the validated error allows",
}
_STEADY = 20  # samples behind an error, from which it counts as known
_RUN = 9  # checks in a row on one side
_SPREAD = 20  # checks whose scatter is tested
_RECOVERY = 5  # checks whose mean must be near zero to end an alarm


def control_limits(n: float) -> tuple[float, float]:
    """Return the warning and action limits, as multiples of an error that was validated on n samples.

    An error from few samples takes Student's t, at the odds of 2 and 3 normal deviations.
    """
    if n >= _STEADY:
        return 2.0, 3.0
    return float(stdtrit(n, ndtr(2))), float(stdtrit(n, ndtr(3)))


def _moving_sum(values: Floats | Bools, count: int) -> Floats:
    """Return, for each value, the sum of the last `count` up to it."""
    return np.convolve(values, np.ones(count))[: len(values)]


def broken_rules(z: Floats, n: float) -> dict[str, Bools]:
    """Mark, for each of RULES, the checks that break it. No rule looks ahead.

    z holds errors in time order, divided by the validated error of n samples.
    """
    warning, action = control_limits(n)
    above = z > warning
    below = z < -warning
    seen = np.minimum(np.arange(len(z)) + 1, _SPREAD)
    capped = np.minimum(z**2, 9)  # so that one blunder is not a spread
    mean_square = _moving_sum(capped, _SPREAD) / seen
    return {
        "action": np.abs(z) > action,
        "warning": (above & (_moving_sum(above, 3) >= 2)) | (below & (_moving_sum(below, 3) >= 2)),
        "run": (_moving_sum(z > 0, _RUN) == _RUN) | (_moving_sum(z < 0, _RUN) == _RUN),
        "spread": (seen == _SPREAD) & (mean_square > fdtri(_SPREAD, min(n, 1e6), 0.999)),
    }


def standing_alarms(z: Floats, broken: Bools) -> Bools:
    """Mark the checks at which an alarm stands.

    It stands until a check breaks no rule, and the mean z of the last five is within ±0.5.
    """
    settled = ~broken & (np.abs(_moving_sum(z, _RECOVERY)) <= _RECOVERY / 2)
    return _latest(broken) > _latest(settled)


def _latest(events: Bools) -> Ints:
    """Return, for each check, the index of the last event up to it, or −1 before the first."""
    return np.maximum.accumulate(np.where(events, np.arange(len(events)), -1))
