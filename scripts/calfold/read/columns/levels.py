"""A column of a run sheet as numbers, the levels at which they lie, and the patterns that they form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calfold.base.arrays import Floats, Ints

_MOST_LEVELS = 7
_FEWEST_EVEN_RUNS = 10
_SAME_LEVEL = 0.03  # of the range: 49.8 and 50.1 are one setting, as it was read off a dial


@dataclass(frozen=True)
class Levels:
    """A column that varies."""

    values: Floats  # (n,); NaN for a gap, and the index in `labels` for a text
    labels: tuple[str, ...] = ()  # none where the column holds numbers

    @cached_property
    def filled(self) -> Floats:
        """Return the values that are not missing, in rising order."""
        return np.sort(self.values[~np.isnan(self.values)])

    @cached_property
    def n_distinct(self) -> int:
        """Count the different values."""
        return len(np.unique(self.filled))

    @cached_property
    def counts(self) -> Ints:
        """Return the number of rows at each level, from the lowest up.

        Many values that lie in a few tight groups count as one level for each group.
        """
        values = self.filled
        tolerance = _SAME_LEVEL * np.ptp(values)
        distinct = _count_between_gaps(values, 0)
        near = _count_between_gaps(values, tolerance)
        ends = near.cumsum()
        widest = np.max(values[ends - 1] - values[ends - near])
        are_tight = 4 * widest <= np.min(values[ends[:-1]] - values[ends[:-1] - 1], initial=np.inf)
        has_outlier = near.max() > 0.7 * len(values)  # it sets the range, beside which all else is tight
        return near if are_tight and not has_outlier and len(distinct) > 2 * len(near) else distinct

    @cached_property
    def settings(self) -> Floats:
        """Return the middle value of each level, from the lowest up."""
        return self.filled[self.counts.cumsum() - (self.counts + 1) // 2]

    @cached_property
    def scores(self) -> Floats:
        """Return the numbers, or an indicator for each text, centred and of unit length. A gap gets 0."""
        columns = self.values[:, None]
        if self.labels:
            columns = np.where(np.isnan(columns), np.nan, columns == np.arange(len(self.labels)))
        centred = np.nan_to_num(columns - np.nanmean(columns, axis=0))
        return centred / np.linalg.norm(centred, axis=0)


def _count_between_gaps(ranked: Floats, tolerance: float) -> Ints:
    starts = np.flatnonzero(np.diff(ranked) > tolerance) + 1
    return np.diff(starts, prepend=0, append=len(ranked))


def correlation(first: Levels, second: Levels) -> float:
    """Return |r| between two columns. Of a text's levels, the most correlated counts."""
    return float(np.abs(first.scores.T @ second.scores).max())


def has_few_levels(levels: Levels) -> bool:
    """Tell whether a column keeps coming back to a few levels. One more may be a botched setting."""
    n_levels = len(levels.counts)
    return n_levels <= min(_MOST_LEVELS + 1, 0.6 * len(levels.filled) + 0.8)


def lost_runs(n: int) -> int:
    """Return by how many runs a design of n may fall short of balance."""
    return 1 if n < 10 else 2 if n < 40 else 3


def is_balanced(levels: Levels) -> bool:
    """Tell whether a few levels are used equally often, or lie in pairs about a centre."""
    if not has_few_levels(levels):
        return False
    counts = levels.counts
    slack = lost_runs(len(levels.values))
    usual = np.delete(counts, counts.argmin()) if counts.min() == 1 and len(counts) > 2 else counts
    if usual.min() > 1 and (usual.max() - usual).sum() <= slack:
        return True
    if levels.labels or len(counts) < 3:
        return False
    centre = levels.settings[counts == counts.max()].mean()
    offsets = np.repeat(levels.settings - centre, counts)
    return min(offsets.max(), -offsets.min()) > 0 and _count_unpaired(offsets) <= slack


def _count_unpaired(offsets: Floats) -> float:
    """Count the runs that have no partner as far from the centre on its other side."""
    tolerance = 0.02 * np.ptp(offsets)
    distinct, counts = np.unique(offsets, return_counts=True)
    partners = (np.abs(distinct[:, None] + offsets) <= tolerance).sum(axis=1)
    return float(np.maximum(counts - partners, 0).sum())


def favours_its_ends(levels: Levels) -> bool:
    """Tell whether many runs lie at the lowest value and many at the highest, as in an optimal design."""
    values = levels.filled
    at_ends = [np.sum(values == values[0]), np.sum(values == values[-1])]
    return (
        not levels.labels
        and min(at_ends) >= max(2, 0.15 * len(values))
        and sum(at_ends) >= 0.45 * len(values)
    )


def has_round_levels(levels: Levels) -> bool:
    """Tell whether a few levels skip the values between them, which counts and coarse readings do not."""
    settings = levels.settings
    if levels.labels or len(settings) > min(_MOST_LEVELS, len(levels.filled) / 2):
        return False
    last_digit = next((10.0**-d for d in range(6) if np.allclose(settings, settings.round(d))), 0)
    return bool(np.median(np.diff(settings)) > 2.5 * last_digit)


def holds_counts(levels: Levels) -> bool:
    """Tell whether the values are whole numbers from 0 up, most of them next to another."""
    settings = levels.settings
    are_whole = not levels.labels and settings[0] >= 0 and not np.any(settings % 1)
    return bool(are_whole and np.median(np.diff(settings)) <= 1)


def unevenness(levels: Levels) -> float:
    """Return by how many steps the sorted values stray from even ones, on a plain or logarithmic scale."""
    values = levels.filled
    if levels.labels or len(values) < _FEWEST_EVEN_RUNS or len(levels.counts) <= 0.6 * len(values):
        return np.inf
    ranks = np.arange(len(values))
    strays = []
    for scaled in [values, np.log(values)] if values[0] > 0 else [values]:
        line = np.polynomial.Polynomial.fit(ranks, scaled, 1)
        strays.append(np.ptp(scaled - line(ranks)) / (line(1) - line(0)))
    return float(min(strays))
