"""Find strays: numeric headers that are no wavelengths, such as a year, an oven's 105, or 9000 for 900."""

from itertools import product

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.read.cells.spacing import (
    are_years,
    in_regular_stretch,
    is_even,
    is_ordered,
    is_regular,
    usual_step,
    usual_steps,
)

_FAR_STEPS = 10
_MOST_STRAYS = 4  # at one end of a short axis; more in even steps are a range of their own


def find_strays(axis: Floats) -> Bools:
    """Mark the strays among numeric headers, which are given in the file's order.

    Each test looks only at the headers that the earlier ones have left.
    """
    strays = _years(axis)
    strays[~strays] = _far_off(axis[~strays])
    near = axis[~strays]
    if len(near) >= 5:
        regular = in_regular_stretch(near)
        if regular.mean() >= 0.5:
            strays[~strays] = _out_of_place(near, regular)
        else:
            strays[~strays] = _odd_ends(near)
    return strays


def confirm_strays(axis: Floats, suspects: Bools) -> Bools:
    """Mark those of a few suspect headers that break the order of the rest, or end the axis off its steps."""
    rest = axis[~suspects]
    if suspects.sum() > _MOST_STRAYS or len(rest) < 2:
        return np.zeros(len(axis), dtype=bool)
    trend = np.sign(np.diff(rest)).mean()  # 1 if the rest rise throughout, and −1 if they fall
    if abs(trend) < 0.8:
        return np.zeros(len(axis), dtype=bool)

    sound = np.flatnonzero(~suspects)
    first = sound[0]
    last = sound[-1]
    steps = np.abs(np.diff(axis))
    off_the_steps = np.zeros(len(axis), dtype=bool)
    off_the_steps[:first] = not np.allclose(steps[:first], usual_step(rest[:10]), rtol=0.4)
    off_the_steps[last + 1 :] = not np.allclose(steps[last:], usual_step(rest[-10:]), rtol=0.4)
    return suspects & (off_the_steps | ~_in_order(axis, ~suspects))


def _years(axis: Floats) -> Bools:
    """Mark three or more consecutive years, in a longer axis that does not itself go in steps of 1."""
    if len(axis) <= 10 or usual_step(axis) == 1:
        return np.zeros(len(axis), dtype=bool)
    breaks = np.flatnonzero(np.abs(np.diff(axis)) != 1) + 1
    stretches = np.split(axis, breaks)
    years = [len(stretch) > 2 and are_years(stretch) for stretch in stretches]
    return np.repeat(years, list(map(len, stretches)))


def _far_off(axis: Floats) -> Bools:
    """Mark the few lowest or highest headers, where they lie far from the rest.

    Far is beyond ten steps of a regular axis, or beyond the whole span of an uneven one.
    """
    ranked = np.unique(axis)
    n = len(ranked)
    for low, high in _possible_cuts(ranked):
        rest = ranked[low : n - high]
        if 2 * len(rest) <= n:
            continue
        gap_below = rest[0] - ranked[low - 1] if low else np.inf
        gap_above = ranked[-high] - rest[-1] if high else np.inf
        gaps = np.array([gap_below, gap_above])
        steps = np.array([np.diff(rest[:10]), np.diff(rest[-10:])[::-1]])  # from each end inwards
        if not (gaps > 4 * steps[:, 0]).all():
            continue

        beyond = (axis < rest[0]) | (axis > rest[-1])
        spans = 1 if len(rest) >= 8 else 3  # the few bands of a multispectral camera lie far apart
        if len(rest) >= 4 and gaps.min() > spans * (rest[-1] - rest[0]):
            return beyond
        many_steps_away = (gaps > _FAR_STEPS * steps.mean(axis=1)).all()
        if many_steps_away and (is_even(rest) or is_regular(rest) or is_regular(axis[~beyond])):
            return beyond
    return np.zeros(len(axis), dtype=bool)


def _possible_cuts(ranked: Floats) -> list[tuple[int, int]]:
    """List how many of the lowest and of the highest sorted headers could be strays, the most first."""
    n = len(ranked)
    most_if_short = min(_MOST_STRAYS, (n - 1) // 3)
    most_if_long = min(3 * _MOST_STRAYS, n // 8)
    counts = range(max(most_if_short, most_if_long) + 1)
    lows = [low for low in counts if low <= _MOST_STRAYS or not is_even(ranked[:low][-5:])]
    highs = [high for high in counts if high <= _MOST_STRAYS or not is_even(ranked[-high:][:5])]
    cuts = sorted(product(lows, highs), key=sum, reverse=True)
    return cuts[:-1]  # the last is (0, 0), which cuts nothing


def _out_of_place(axis: Floats, regular: Bools) -> Bools:
    """Mark the headers that break the order of the `regular` ones, unless they were only moved.

    A header was only moved if it would fit the steps once the axis is sorted.
    """
    regular_places = np.flatnonzero(regular)
    others = np.flatnonzero(~regular)
    fits_the_steps = np.abs(_steps_to_nearest(axis)[others] - 1) < 0.25
    within_range = (axis.min() < axis[others]) & (axis[others] < axis.max())
    at_an_end = (others < regular_places[0]) | (others > regular_places[-1])
    moved = fits_the_steps & (within_range | at_an_end)

    strays = np.zeros(len(axis), dtype=bool)
    strays[others] = ~_in_order(axis, regular)[others] & ~moved
    return strays


def _steps_to_nearest(axis: Floats) -> Floats:
    """Return how far each header is from the nearest in value, counted in the steps that are usual there."""
    order = np.argsort(axis)
    gaps = np.diff(axis[order])
    usual = usual_steps(gaps)
    with np.errstate(all="ignore"):
        steps = gaps / usual
    to_higher = np.append(steps, np.inf)
    to_lower = np.append(np.inf, steps)
    nearest = np.empty(len(axis))
    nearest[order] = np.fmin(to_higher, to_lower)
    return nearest


def _odd_ends(axis: Floats) -> Bools:
    """Mark a first or last header that breaks the order of an uneven axis by much."""
    strays = np.zeros(len(axis), dtype=bool)
    inner = axis[1:-1]
    if is_ordered(inner):
        far = np.ptp(inner) / 2
        strays[0] = abs(axis[0] - inner[0]) > far and not is_ordered(axis[:-1])
        strays[-1] = abs(axis[-1] - inner[-1]) > far and not is_ordered(axis[1:])
    return strays


def _in_order(axis: Floats, sound: Bools) -> Bools:
    """Mark the headers whose value lies between those of the `sound` ones on either side."""
    direction = np.sign(np.median(np.diff(axis[sound])))
    rising = axis * direction
    bounds = np.concatenate([[-np.inf], rising[sound], [np.inf]])
    sound_before = sound.cumsum() - sound  # how many sound headers stand to the left of each
    return (bounds[sound_before] <= rising) & (rising <= bounds[sound_before + 1])
