"""What the order and spacing of numeric headers say: whether they are even, and where a detector starts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calfold.base.arrays import Bools, Floats


def is_ordered(values: Sequence[float] | Floats) -> bool:
    """Tell whether the values rise at every step, or fall at every step."""
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def usual_steps(steps: Floats) -> Floats:
    """Return, for each step, the median of the nine around it."""
    windows = sliding_window_view(np.pad(steps, 4, mode="reflect"), 9)
    return np.median(windows, axis=1)


def usual_step(axis: Floats) -> float:
    """Return the median distance between neighbours on an axis."""
    return float(np.median(np.abs(np.diff(axis))))


def are_years(axis: Sequence[float] | Floats) -> bool:
    """Tell whether the numbers look like consecutive years, such as 2019, 2020 and 2021."""
    return 1980 <= min(axis) <= max(axis) < 2050 and set(np.abs(np.diff(axis))) == {1}


def is_even(axis: Floats) -> bool:
    """Tell whether all steps of an axis agree to within 5%."""
    steps = np.diff(axis)
    return bool(np.ptp(steps) < 0.05 * np.abs(steps).mean())


def in_regular_stretch(axis: Floats) -> Bools:
    """Mark the headers that stand in a stretch of like steps, as a spectrometer's do and filters' do not."""
    steps = np.diff(axis)
    with np.errstate(all="ignore"):
        ratios = steps / usual_steps(steps)
    like_its_neighbours = (ratios > 0.4) & (ratios < 2.5)
    stretches = np.split(axis, np.flatnonzero(~like_its_neighbours) + 1)
    regular = [len(stretch) >= 8 or (len(stretch) >= 5 and is_even(stretch)) for stretch in stretches]
    return np.repeat(regular, list(map(len, stretches)))


def is_regular(axis: Floats) -> bool:
    """Tell whether over nine tenths of the headers stand in stretches of like steps."""
    return bool(in_regular_stretch(axis).mean() > 0.9)


def find_restarts(axis: Floats) -> list[int]:
    """Find the indices at which a regular axis goes back over wavelengths that it has covered.

    Another detector starts there, or another spectrum.
    """
    if len(axis) < 10 or is_ordered(axis) or not is_regular(axis):
        return []
    turns = _find_turns(axis)
    stretches = np.split(axis, turns)
    if min(map(len, stretches)) < 5:
        return []
    restarts = []
    for turn, (before, after) in zip(turns, pairwise(stretches), strict=True):
        if _would_crowd(before, after):
            restarts.append(turn)
    return restarts


def _find_turns(axis: Floats) -> list[int]:
    """Find the indices of the headers before which the axis jumps back, or changes its direction."""
    steps = np.diff(axis)
    direction = np.sign(usual_steps(steps))
    jumps_back = np.flatnonzero(steps * direction <= 0)
    flips = np.flatnonzero(np.diff(direction))
    # Of the two steps at a change of direction, the longer leads from one stretch to the other.
    next_is_longer = np.abs(steps[flips + 1]) > np.abs(steps[flips])
    flips = np.where(next_is_longer, flips + 1, flips)
    return (np.union1d(jumps_back, flips) + 1).tolist()


def _would_crowd(first: Floats, second: Floats) -> bool:
    """Tell whether two stretches overlap so that merging them would crowd the axis.

    Columns that were only swapped, or sorted as text, fall into place instead.
    """
    fine, coarse = sorted((usual_step(first), usual_step(second)))
    steps_differ = coarse > 1.2 * fine
    if first[-1] == second[0]:  # with like steps, this is a repeated or rounded header
        return steps_differ
    low = max(first.min(), second.min())
    high = min(first.max(), second.max())
    both = np.sort(np.concatenate([first, second]))
    shared = both[(low <= both) & (both <= high)]
    if len(shared) < 2:
        return False
    return bool(steps_differ or np.diff(shared).min() < 0.75 * fine)


def shared_span(first: Floats, second: Floats) -> float:
    """Return the width of the range that two axes share. It is negative where they lie apart."""
    return float(min(first.max(), second.max()) - max(first.min(), second.min()))


def cover_one_range(first: Floats, second: Floats) -> bool:
    """Tell whether two axes share over four fifths of the wider one's range."""
    return bool(shared_span(first, second) > 0.8 * max(np.ptp(first), np.ptp(second)))
