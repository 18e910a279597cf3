"""Running statistics of some columns, and how surely a row of numbers repeats one of them."""

from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Bools, Floats

_MOST_LEVELS = 12  # of a factor in a designed experiment
_ROWS_JUDGED = 200
_INDEPENDENT_COLUMNS = 4  # neighbouring wavelengths agree or differ together
_T_SERIES = (1.59, 2.556, 2.8225, 2.37227, 1.959964)  # Student's t at 97.5% in 1/ν, to spare importing SciPy


@dataclass(frozen=True)
class Match:
    statistic: int
    digits: float  # −log10 of the chance that a sample would agree as closely
    uses_every_row: bool  # as a mean does, and a maximum does not
    may_be_chance: bool  # a sample could lie there, and the agreement is loose


@dataclass(frozen=True)
class _Statistics:
    """Arrays are (statistics, columns)."""

    unit: Floats  # (columns,): the samples' last digit
    values: Floats
    slack: Floats  # a spreadsheet computes with more digits than it saves
    central: Bools  # (statistics,): lies among the samples' own values
    ranked: Bools  # (statistics,)
    rare: Bools  # (statistics,)


class RunningStatistics:
    def __init__(self, width: int, kept: int = 2_000) -> None:
        """Quantiles need every row, so they are known for at most `kept`. That keeps the memory flat."""
        self._kept = np.empty((width, kept))
        self.rows = 0
        self._n, self._mean, self._squares = np.zeros((3, width))
        self._low, self._high = np.full((2, width), np.nan)
        self._first = np.empty((0, width))
        self._extreme_rows = np.empty((0, width))
        self._statistics: _Statistics | None = None

    @np.errstate(all="ignore")
    def add(self, V: Floats) -> None:
        """Rows (n, columns), with NaN for a gap. The update is that of Chan, Golub and LeVeque."""
        if not len(V):
            return
        n = np.isfinite(V).sum(axis=0)
        mean = np.nansum(V, axis=0) / np.maximum(n, 1)
        share, step = n / np.maximum(self._n + n, 1), mean - self._mean
        self._squares += np.nansum((V - mean) ** 2, axis=0) + step**2 * self._n * share
        self._mean += step * share
        self._n += n
        self._low, self._high = np.fmin(self._low, np.fmin.reduce(V)), np.fmax(self._high, np.fmax.reduce(V))
        if self.rows + len(V) <= self._kept.shape[1]:
            self._kept[:, self.rows : self.rows + len(V)] = V.T
        self._first = np.concatenate([self._first, V[: _ROWS_JUDGED - len(self._first)]])
        rows = np.concatenate([self._extreme_rows, V])
        self._extreme_rows = rows[[(rows == end).sum(axis=1).argmax() for end in (self._low, self._high)]]
        self.rows += len(V)
        self._statistics = None

    @np.errstate(all="ignore")
    def is_far(self, row: Floats, widths: float = 1) -> Bools:
        """By column: beyond the samples' range by more than this many of its widths."""
        reach = widths * (self._high - self._low)
        return (row < self._low - reach) | (row > self._high + reach)

    @np.errstate(all="ignore")
    def resembles(self, row: Floats) -> bool:
        """Near a sum or a spread and outside the samples' range, as if a sample had since been deleted."""
        known = self._statistics = self._statistics or self._compute()
        near = np.abs(known.values - row) <= 0.2 * np.abs(known.values)
        near &= ~(known.central | known.ranked | known.rare)[:, None] & self.is_far(row, 0.5)
        return self.rows >= 5 and bool(_most(near, np.ones(len(row), bool)).any())

    @np.errstate(all="ignore")
    def match(self, row: Floats) -> Match | None:
        """The statistic that most of the row's numbers equal, to the digits that they are written with."""
        filled = np.isfinite(row) & (self._n > 0)
        if self.rows < 2 or not filled.any():
            return None
        known = self._statistics = self._statistics or self._compute()
        last_digit = np.array(list(map(_last_digit, row.tolist())))
        rounding = np.minimum(last_digit, np.maximum(1, np.abs(row) / 100)) / 2 + 1e-7 * np.abs(row)
        error = np.abs(known.values - row)
        equal = filled & (error <= rounding + known.slack)
        found = _most(equal, filled)
        if not found.any():
            return None
        factors = np.array([_holds_levels(column) for column in self._first.T])
        found &= _most(equal, filled & ~factors)
        spread = 2.5 * np.sqrt(self._squares / np.maximum(self._n - 1, 1))
        among = known.central[:, None] | ~self.is_far(row, 0.25)
        scale = np.where(among, spread * self._own_share(), np.maximum(np.abs(known.values), spread))
        window = np.maximum(np.minimum(last_digit, known.unit), 2 * error)
        digits = np.log10(np.fmax(scale / window, 1))
        digits += self.is_far(row) & (error <= 0.05 * np.abs(known.values))
        repeats = (self._first == row).sum(axis=0)
        digits = np.where(repeats > 1, np.minimum(digits, np.log10(len(self._first) / repeats)), digits)
        # A design's centre and corners are the means and extremes of its factors.
        centres = np.array([self._mean, (self._low + self._high) / 2])
        planned = (repeats > 0) | (np.abs(centres - row) <= rounding).any(axis=0)
        digits[~equal | (factors & (known.central[:, None] | planned))] = 0
        total = np.sort(digits)[:, -_INDEPENDENT_COLUMNS:].sum(axis=1) - 1.5 * known.rare
        scanned_twice = ((self._extreme_rows == row)[:, None] | ~equal).all(axis=2).any(axis=0)
        few_and_round = self.rows <= 3 and (np.abs(row) < 1000 * last_digit)[filled].all()
        total = np.clip(total, 0, np.where(scanned_twice | few_and_round, 2, np.inf))
        best = np.where(found, total, -1).argmax()
        if not found[best]:
            return None
        loose = among[best].all() and (total[best] < 2 or len(row) == 1)
        return Match(int(best), float(total[best]), not known.ranked[best], bool(loose))

    def _own_share(self) -> Floats:
        """The part of each column's spread that no earlier column predicts."""
        centred = np.nan_to_num(self._first - self._mean)
        scaled = centred / np.linalg.norm(centred, axis=0)
        r2 = np.tril(np.nan_to_num(scaled.T @ scaled) ** 2, -1).max(axis=1)
        return np.sqrt(np.maximum(1 - r2, 0.01)) if self.rows >= 5 else np.ones(len(r2))

    def _compute(self) -> _Statistics:
        n, mean, low, high = self._n, self._mean, self._low, self._high
        unit = np.array([min(map(_last_digit, column), default=0) for column in self._first[:8].T.tolist()])
        unit = np.minimum(unit, 1)
        blur, exact = unit / np.sqrt(n), np.zeros_like(unit)
        q1, median, q3 = self._quartiles()
        sd, population_sd = np.sqrt(self._squares / (n - 1)), np.sqrt(self._squares / n)
        sem = sd / np.sqrt(n)
        t = np.polyval(_T_SERIES, 1 / (n - 1))
        spreads = [s * f for s in (sd, population_sd) for f in (1, 1 / np.sqrt(n), 1 / mean, 100 / mean, s)]
        relative = np.nan_to_num(np.minimum(2 * blur / sd, 0.02))
        table = [  # value, slack, central, ranked, rare
            (mean, blur, True, False, False),
            (mean * n, blur * n, False, False, False),
            (n, exact, False, False, False),
            *((value, exact, True, True, False) for value in (low, high)),
            (median, unit / 2, True, True, False),
            (high - low, unit, False, True, False),
            *((value, relative * np.abs(value), False, False, False) for value in spreads),
            *((value, unit / 2, True, True, True) for value in (q1, q3)),
            (q3 - q1, unit, False, True, True),
            *((k * sem, k * blur + 1e-4 * sem, False, False, True) for k in (1.96, t)),
            *((mean + k * sd, 2 * blur, True, False, True) for k in (-3, -2, -1, 1, 2, 3)),
        ]
        return _Statistics(unit, *map(np.array, zip(*table, strict=True)))

    def _quartiles(self) -> Floats:
        """(3, columns), interpolated as by spreadsheets, R and NumPy."""
        if self.rows > self._kept.shape[1]:
            return np.full((3, len(self._kept)), np.nan)
        ordered = self._kept[:, : self.rows]
        ordered.sort()  # in place, with the gaps last
        at = np.outer([0.25, 0.5, 0.75], np.maximum(self._n - 1, 0))
        below, above = (ordered[np.arange(len(ordered)), f(at).astype(int)] for f in (np.floor, np.ceil))
        return np.asarray(below + (above - below) * (at % 1))


def _most(equal: Bools, counted: Bools) -> Bools:
    return np.asarray((equal & counted).sum(axis=1) >= 0.66 * counted.sum())


@lru_cache(maxsize=1000)
def _last_digit(value: float) -> float:
    """The place of the last digit that is not 0: 0.01 for 2.75, and 10 for 150."""
    exponent = Decimal(f"{value:.12g}").normalize().as_tuple().exponent
    return 10.0**exponent if isinstance(exponent, int) else np.inf


def _holds_levels(column: Floats) -> bool:
    """The values were set, not measured: a few that repeat, or even steps."""
    values = column[np.isfinite(column)]
    steps = np.diff(np.unique(values))
    even = len(steps) >= 2 and np.ptp(steps) <= 1e-6 * steps[0]
    return bool(even or len(steps) + 1 <= min(_MOST_LEVELS, 0.8 * len(values)))
