"""What the order and spacing of numeric headers say: which are off the axis, and where a detector starts."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calfold.base.arrays import Bools, Floats

_FAR_STEPS = 10
_MOST_STRAYS = 4  # at one end of a short axis; more in even steps are a range of their own


def is_ordered(values: Sequence[float] | Floats) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def usual_steps(steps: Floats) -> Floats:
    """The median of the nine steps around each."""
    return np.median(sliding_window_view(np.pad(steps, 4, mode="reflect"), 9), axis=1)


def usual_step(axis: Floats) -> float:
    return float(np.median(np.abs(np.diff(axis))))


def are_years(axis: Sequence[float] | Floats) -> bool:
    return 1980 <= min(axis) <= max(axis) < 2050 and set(np.abs(np.diff(axis))) == {1}


def is_even(axis: Floats) -> bool:
    steps = np.diff(axis)
    return bool(np.ptp(steps) < 0.05 * np.abs(steps).mean())


def _on_a_grid(axis: Floats) -> Bools:
    """The headers that stand in a run of like steps, as a spectrometer's do and a set of filters' do not."""
    steps = np.diff(axis)
    with np.errstate(all="ignore"):
        ratios = steps / usual_steps(steps)
    runs = np.split(axis, np.flatnonzero(~((ratios > 0.4) & (ratios < 2.5))) + 1)
    long = [len(run) >= 8 or (len(run) >= 5 and is_even(run)) for run in runs]
    return np.repeat(long, list(map(len, runs)))


def _is_grid(axis: Floats) -> bool:
    return bool(_on_a_grid(axis).mean() > 0.9)


def find_strays(axis: Floats) -> Bools:
    """The headers, in the file's order, that are no wavelengths: a year, an oven's 105, 9000 for 900."""
    strays = np.zeros(len(axis), dtype=bool)
    if len(axis) > 10 and usual_step(axis) != 1:
        runs = np.split(axis, np.flatnonzero(np.abs(np.diff(axis)) != 1) + 1)
        strays = np.repeat([len(run) > 2 and are_years(run) for run in runs], list(map(len, runs)))
    strays[~strays] = _far_off(axis[~strays])
    if len(near := axis[~strays]) >= 5:
        grid = _on_a_grid(near)
        strays[~strays] = _out_of_place(near, grid) if grid.mean() >= 0.5 else _odd_ends(near)
    return strays


def _odd_ends(axis: Floats) -> Bools:
    """A first or last header that breaks the order of an uneven axis by much."""
    strays, inner = np.zeros(len(axis), dtype=bool), axis[1:-1]
    for end, neighbour, with_inner in ((0, 1, axis[:-1]), (-1, -2, axis[1:])):
        far = abs(axis[end] - axis[neighbour]) > np.ptp(inner) / 2
        strays[end] = far and is_ordered(inner) and not is_ordered(with_inner)
    return strays


def confirm_strays(axis: Floats, suspects: Bools) -> Bools:
    """Those of a few suspect headers that break the order of the rest, or stand at an end off its steps."""
    rest, places = axis[~suspects], np.flatnonzero(~suspects)
    if suspects.sum() > _MOST_STRAYS or abs(np.sign(np.diff(rest)).mean()) < 0.8:
        return np.zeros(len(axis), dtype=bool)
    steps = np.abs(np.diff(axis))
    odd = np.zeros(len(axis), dtype=bool)
    odd[: places[0]] = not np.allclose(steps[: places[0]], usual_step(rest[:10]), rtol=0.4)
    odd[places[-1] + 1 :] = not np.allclose(steps[places[-1] :], usual_step(rest[-10:]), rtol=0.4)
    return suspects & (odd | ~_in_order(axis, ~suspects))


def _in_order(axis: Floats, sound: Bools) -> Bools:
    """Whether each header lies between the sound ones on either side of it."""
    rising = axis * np.sign(np.median(np.diff(axis[sound])))
    bounds, before = np.concatenate([[-np.inf], rising[sound], [np.inf]]), sound.cumsum() - sound
    return (bounds[before] <= rising) & (rising <= bounds[before + 1])


def _out_of_place(axis: Floats, grid: Bools) -> Bools:
    """Headers that break the order of the grid, unless they were only moved from a place on it."""
    places, others = np.flatnonzero(grid), np.flatnonzero(~grid)
    order = np.argsort(axis)
    gaps, nearest = np.diff(axis[order]), np.empty(len(axis))
    usual = usual_steps(gaps)
    with np.errstate(all="ignore"):
        nearest[order] = np.fmin(np.append(gaps / usual, np.inf), np.append(np.inf, gaps / usual))
    within = (axis.min() < axis[others]) & (axis[others] < axis.max())
    at_an_end = (others < places[0]) | (others > places[-1])
    moved = (np.abs(nearest[others] - 1) < 0.25) & (within | at_an_end)
    strays = np.zeros(len(axis), dtype=bool)
    strays[others] = ~_in_order(axis, grid)[others] & ~moved
    return strays


def _far_off(axis: Floats) -> Bools:
    """The few lowest or highest headers, beyond ten steps of a grid or the whole span of an uneven axis."""
    ranked = np.unique(axis)
    n = len(ranked)
    most = max(min(_MOST_STRAYS, (n - 1) // 3), min(3 * _MOST_STRAYS, n // 8))
    lows = [low for low in range(most + 1) if low <= _MOST_STRAYS or not is_even(ranked[:low][-5:])]
    highs = [high for high in range(most + 1) if high <= _MOST_STRAYS or not is_even(ranked[-high:][:5])]
    for low, high in sorted(product(lows, highs), key=sum, reverse=True)[:-1]:
        rest = ranked[low : n - high]
        if 2 * len(rest) <= n:
            continue
        gaps = np.array([rest[0] - ranked[low - 1] if low else np.inf, np.inf])
        gaps[1] = ranked[-high] - rest[-1] if high else np.inf
        steps = np.array([np.diff(rest[:10]), np.diff(rest[-10:])[::-1]])  # from each end inwards
        spans = 1 if len(rest) >= 8 else 3  # the few bands of a multispectral camera lie far apart
        if (gaps > 4 * steps[:, 0]).all():
            beyond = (axis < rest[0]) | (axis > rest[-1])
            if len(rest) >= 4 and gaps.min() > spans * (rest[-1] - rest[0]):
                return beyond
            far = (gaps > _FAR_STEPS * steps.mean(axis=1)).all()
            if far and (is_even(rest) or _is_grid(rest) or _is_grid(axis[~beyond])):
                return beyond
    return np.zeros(len(axis), dtype=bool)


def find_restarts(axis: Floats) -> list[int]:
    """Where a grid goes back over wavelengths that it has covered: another detector, or another spectrum."""
    if len(axis) < 10 or is_ordered(axis) or not _is_grid(axis):
        return []
    steps = np.diff(axis)
    direction = np.sign(usual_steps(steps))
    flips = np.flatnonzero(np.diff(direction))
    flips += np.abs(steps[flips + 1]) > np.abs(steps[flips])  # the longer step leads from one to the other
    turns = (np.union1d(np.flatnonzero(steps * direction <= 0), flips) + 1).tolist()
    runs = np.split(axis, turns)
    if min(map(len, runs)) < 5:
        return []
    return [turn for turn, pair in zip(turns, pairwise(runs), strict=True) if _overlap(*pair)]


def _overlap(first: Floats, second: Floats) -> bool:
    """Merging them would crowd the axis. Columns that were swapped, or sorted as text, fall into place."""
    fine, coarse = sorted((usual_step(first), usual_step(second)))
    if first[-1] == second[0]:  # on one grid, this is a repeated or rounded header
        return coarse > 1.2 * fine
    low, high = max(first.min(), second.min()), min(first.max(), second.max())
    both = np.sort(np.concatenate([first, second]))
    shared = both[(low <= both) & (both <= high)]
    return len(shared) > 1 and bool(np.diff(shared).min() < 0.75 * fine or coarse > 1.2 * fine)


def cover_one_range(first: Floats, second: Floats) -> bool:
    shared = min(first.max(), second.max()) - max(first.min(), second.min())
    return bool(shared > 0.8 * max(np.ptp(first), np.ptp(second)))
