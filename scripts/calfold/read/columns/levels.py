"""A column of a run sheet as numbers, and the levels at which they lie."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calfold.base.arrays import Floats, Ints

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
