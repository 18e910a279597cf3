"""Running statistics of some columns, and how surely a row of numbers repeats one of them.

Evidence is counted in digits: −log10 of the chance that a sample would agree as closely.
"""

from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from calfold.base.arrays import Bools, Floats

_MOST_LEVELS = 12  # of a factor in a designed experiment
_ROWS_JUDGED = 200
_INDEPENDENT_COLUMNS = 4  # neighbouring wavelengths agree or differ together
_T_SERIES = (1.59, 2.556, 2.8225, 2.37227, 1.959964)  # Student's t at 97.5% in 1/ν, to spare importing SciPy


@dataclass(frozen=True)
class StatisticMatch:
    """The statistic that a row repeats, and how strong the evidence is."""

    statistic: int  # its place in the list of statistics
    digits: float
    uses_every_row: bool  # as a mean does, and a maximum does not
    may_be_chance: bool  # a sample could lie there, and the agreement is loose


class _Statistic(NamedTuple):
    """One statistic that a spreadsheet may show."""

    value: Floats  # (columns,)
    slack: Floats  # (columns,): a spreadsheet computes with more digits than it saves
    central: bool = False  # it lies among the samples' own values
    ranked: bool = False  # it depends on a few rows only
    rare: bool = False  # few people show it


@dataclass(frozen=True)
class _Statistics:
    """The fields of every `_Statistic`, stacked."""

    last_digit: Floats  # (columns,): of the samples
    values: Floats  # (statistics, columns)
    slack: Floats  # (statistics, columns)
    central: Bools  # (statistics,)
    ranked: Bools  # (statistics,)
    rare: Bools  # (statistics,)


class RunningStatistics:
    """The mean, spread, range and quartiles of each column, over the rows that have been added."""

    def __init__(self, width: int, kept: int = 2_000) -> None:
        """Start with no rows. Quartiles need every row, so they are known for at most `kept` rows.

        That keeps the memory flat.
        """
        self.rows = 0
        self._kept = np.empty((width, kept))
        self._n = np.zeros(width)  # of values that are not missing
        self._mean = np.zeros(width)
        self._squares = np.zeros(width)  # summed about the mean
        self._low = np.full(width, np.nan)
        self._high = np.full(width, np.nan)
        self._first_rows = np.empty((0, width))
        self._extreme_rows = np.empty((0, width))  # the row with most minima, and that with most maxima
        self._cached: _Statistics | None = None

    @np.errstate(all="ignore")
    def add(self, values: Floats) -> None:
        """Add rows (n, columns), with NaN for a gap. The update is that of Chan, Golub and LeVeque."""
        if not len(values):
            return
        n = np.isfinite(values).sum(axis=0)
        mean = np.nansum(values, axis=0) / np.maximum(n, 1)
        share = n / np.maximum(self._n + n, 1)
        step = mean - self._mean
        self._squares += np.nansum((values - mean) ** 2, axis=0) + step**2 * self._n * share
        self._mean += step * share
        self._n += n
        self._low = np.fmin(self._low, np.fmin.reduce(values))
        self._high = np.fmax(self._high, np.fmax.reduce(values))

        total = self.rows + len(values)
        if total <= self._kept.shape[1]:
            self._kept[:, self.rows : total] = values.T
        room = _ROWS_JUDGED - len(self._first_rows)
        self._first_rows = np.concatenate([self._first_rows, values[:room]])
        candidates = np.concatenate([self._extreme_rows, values])
        lowest = (candidates == self._low).sum(axis=1).argmax()
        highest = (candidates == self._high).sum(axis=1).argmax()
        self._extreme_rows = candidates[[lowest, highest]]
        self.rows = total
        self._cached = None

    @np.errstate(all="ignore")
    def is_far(self, row: Floats, widths: float = 1) -> Bools:
        """Mark the columns in which a row is beyond the samples' range by more than this many widths."""
        reach = widths * (self._high - self._low)
        return (row < self._low - reach) | (row > self._high + reach)

    @np.errstate(all="ignore")
    def resembles(self, row: Floats) -> bool:
        """Tell whether a row is near a sum or a spread and outside the samples' range.

        So it would be, if a sample had been deleted since the statistic was computed.
        """
        known = self._statistics()
        is_sum_or_spread = ~(known.central | known.ranked | known.rare)
        near = np.abs(known.values - row) <= 0.2 * np.abs(known.values)
        near &= is_sum_or_spread[:, None] & self.is_far(row, 0.5)
        every_column = np.ones(len(row), bool)
        return self.rows >= 5 and bool(_holds_in_most(near, every_column).any())

    @np.errstate(all="ignore")
    def match(self, row: Floats) -> StatisticMatch | None:
        """Find the statistic that most of a row's numbers equal, to the digits that they are written with."""
        filled = np.isfinite(row) & (self._n > 0)
        if self.rows < 2 or not filled.any():
            return None
        known = self._statistics()
        last_digit = np.array([_last_digit(value) for value in row.tolist()])
        rounding = np.minimum(last_digit, np.maximum(1, np.abs(row) / 100)) / 2 + 1e-7 * np.abs(row)
        equal = filled & (np.abs(known.values - row) <= rounding + known.slack)  # (statistics, columns)
        found = _holds_in_most(equal, filled)  # (statistics,)
        if not found.any():
            return None
        factors = np.array([_holds_levels(column) for column in self._first_rows.T])
        found &= _holds_in_most(equal, filled & ~factors)

        among_samples = known.central[:, None] | ~self.is_far(row, 0.25)
        digits = self._digits_by_column(row, last_digit, among_samples)
        # A design's centre and corners are the means and extremes of its factors.
        by_design = factors & (known.central[:, None] | self._may_be_planned(row, rounding))
        digits[~equal | by_design] = 0
        total = np.sort(digits)[:, -_INDEPENDENT_COLUMNS:].sum(axis=1) - np.where(known.rare, 1.5, 0)

        # A second scan of the strongest sample equals the maxima, and a few round numbers agree easily.
        scanned_twice = ((self._extreme_rows == row)[:, None] | ~equal).all(axis=2).any(axis=0)
        few_and_round = self.rows <= 3 and (np.abs(row) < 1000 * last_digit)[filled].all()
        total = np.clip(total, 0, np.where(scanned_twice | few_and_round, 2, np.inf))

        best = np.where(found, total, -1).argmax()
        if not found[best]:
            return None
        return StatisticMatch(
            statistic=int(best),
            digits=float(total[best]),
            uses_every_row=not known.ranked[best],
            may_be_chance=bool(among_samples[best].all() and (total[best] < 2 or len(row) == 1)),
        )

    def _digits_by_column(self, row: Floats, last_digit: Floats, among_samples: Bools) -> Floats:
        """Weigh each agreement, (statistics, columns): the room that a sample has, over the gap found."""
        known = self._statistics()
        error = np.abs(known.values - row)
        spread = 2.5 * np.sqrt(self._squares / np.maximum(self._n - 1, 1))
        room = np.where(among_samples, spread * self._own_share(), np.maximum(np.abs(known.values), spread))
        gap = np.maximum(np.minimum(last_digit, known.last_digit), 2 * error)
        digits = np.log10(np.fmax(room / gap, 1))
        digits[self.is_far(row) & (error <= 0.05 * np.abs(known.values))] += 1
        # A value that several samples have is no rarer than their share.
        repeats = (self._first_rows == row).sum(axis=0)
        return np.where(repeats > 1, np.minimum(digits, np.log10(len(self._first_rows) / repeats)), digits)

    def _may_be_planned(self, row: Floats, rounding: Floats) -> Bools:
        """Mark the columns in which a row has a level that was met before, or the centre."""
        centres = np.array([self._mean, (self._low + self._high) / 2])
        at_centre = (np.abs(centres - row) <= rounding).any(axis=0)
        return np.asarray((self._first_rows == row).any(axis=0) | at_centre)

    def _own_share(self) -> Floats:
        """Return the part of each column's spread that no earlier column predicts."""
        if self.rows < 5:
            return np.ones(len(self._mean))
        centred = np.nan_to_num(self._first_rows - self._mean)
        scaled = centred / np.linalg.norm(centred, axis=0)
        r2 = np.tril(np.nan_to_num(scaled.T @ scaled) ** 2, -1).max(axis=1)
        return np.sqrt(np.maximum(1 - r2, 0.01))

    def _statistics(self) -> _Statistics:
        """Return every statistic of the rows so far, computing them at most once between additions."""
        if self._cached is None:
            columns = self._first_rows[:8].T.tolist()
            last_digit = np.minimum([min(map(_last_digit, column), default=0) for column in columns], 1)
            fields = zip(*self._list_statistics(last_digit), strict=True)
            self._cached = _Statistics(last_digit, *map(np.array, fields))
        return self._cached

    def _list_statistics(self, last_digit: Floats) -> list[_Statistic]:
        """List what a spreadsheet may show under samples that are saved to this last digit."""
        n = self._n
        mean = self._mean
        sd = np.sqrt(self._squares / (n - 1))
        population_sd = np.sqrt(self._squares / n)
        sem = sd / np.sqrt(n)
        t = np.polyval(_T_SERIES, 1 / (n - 1))
        q1, median, q3 = self._quartiles()

        no_slack = np.zeros_like(last_digit)
        mean_slack = last_digit / np.sqrt(n)
        relative_slack = np.nan_to_num(np.minimum(2 * mean_slack / sd, 0.02))
        statistics = [
            _Statistic(mean, mean_slack, central=True),
            _Statistic(mean * n, mean_slack * n),
            _Statistic(n, no_slack),
            _Statistic(self._low, no_slack, central=True, ranked=True),
            _Statistic(self._high, no_slack, central=True, ranked=True),
            _Statistic(median, last_digit / 2, central=True, ranked=True),
            _Statistic(self._high - self._low, last_digit, ranked=True),
        ]
        for s in (sd, population_sd):
            for factor in (1, 1 / np.sqrt(n), 1 / mean, 100 / mean, s):  # SD, SEM, CV, CV in %, variance
                statistics.append(_Statistic(s * factor, relative_slack * np.abs(s * factor)))
        for quartile in (q1, q3):
            statistics.append(_Statistic(quartile, last_digit / 2, central=True, ranked=True, rare=True))
        statistics.append(_Statistic(q3 - q1, last_digit, ranked=True, rare=True))
        for k in (1.96, t):  # half of a 95% confidence interval
            statistics.append(_Statistic(k * sem, k * mean_slack + 1e-4 * sem, rare=True))
        for k in (-3, -2, -1, 1, 2, 3):  # control limits
            statistics.append(_Statistic(mean + k * sd, 2 * mean_slack, central=True, rare=True))
        return statistics

    def _quartiles(self) -> Floats:
        """Return the quartiles, (3, columns), interpolated as by spreadsheets, R and NumPy."""
        width, most_rows = self._kept.shape
        if self.rows > most_rows:
            return np.full((3, width), np.nan)
        ordered = self._kept[:, : self.rows]
        ordered.sort()  # in place, with the gaps last
        rank = np.outer([0.25, 0.5, 0.75], np.maximum(self._n - 1, 0))
        below = ordered[np.arange(width), np.floor(rank).astype(int)]
        above = ordered[np.arange(width), np.ceil(rank).astype(int)]
        return np.asarray(below + (above - below) * (rank % 1))


def _holds_in_most(holds: Bools, counted: Bools) -> Bools:
    """Mark the rows of `holds`, (statistics, columns), that are true in two thirds of the counted columns."""
    return np.asarray((holds & counted).sum(axis=1) >= 0.66 * counted.sum())


@lru_cache(maxsize=1000)
def _last_digit(value: float) -> float:
    """Return the place of the last digit that is not 0: 0.01 for 2.75, and 10 for 150."""
    exponent = Decimal(f"{value:.12g}").normalize().as_tuple().exponent
    return 10.0**exponent if isinstance(exponent, int) else np.inf


def _holds_levels(column: Floats) -> bool:
    """Tell whether values were set and not measured: a few that repeat, or even steps."""
    values = column[np.isfinite(column)]
    steps = np.diff(np.unique(values))
    are_even = len(steps) >= 2 and np.ptp(steps) <= 1e-6 * steps[0]
    are_few = len(steps) + 1 <= min(_MOST_LEVELS, 0.8 * len(values))
    return bool(are_even or are_few)
