"""The parts of a mixture: factors whose sum is the same in every run."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import columns_of, namespace

# How far a sum may stray, as a share of the widest part's range: always, and where rounding explains it.
_SLACK = 0.02
_SLACK_OF_ROUNDING = 0.1
_BLENDS_TO_A_SLIP = 6
_MOST_SLIPS = 3
# Of a table in which a mixture with slips is looked for.
_MOST_RUNS_SEARCHED = 200
_MOST_COLUMNS_SEARCHED = 10


@dataclass(frozen=True)
class Mixture:
    """The factors that add up to a fixed total."""

    parts: tuple[int, ...]  # indices of factors
    total: float
    slack: float  # how far a sample's sum may be from the total

    def rescale(self, X: Floats) -> Floats:
        """Return the settings with the parts scaled to their exact sum, so that 0.333 is a third."""
        xp = namespace(X)
        sums = self.sums(X)[:, None]
        scaled = X * (self.total / xp.where(sums > 0, sums, self.total))
        is_part = np.isin(np.arange(X.shape[1]), self.parts)
        return xp.where(xp.asarray(is_part), scaled, X)

    def sums(self, X: Floats) -> Floats:
        """Add up the parts of each setting."""
        return namespace(X).sum(columns_of(X, self.parts), axis=1)


def as_mixture(inputs: Floats, parts: Sequence[int]) -> Mixture | None:
    """Take these columns as a mixture, or return None unless they have one sum, to within rounding.

    A few blends may miss it, where many others agree: those are slips, which the analysis names.
    """
    amounts = inputs[:, list(parts)]
    mixture = _with_one_sum(amounts, parts)
    if mixture is not None:
        return mixture
    blends = np.unique(amounts, axis=0)
    sums = blends.sum(axis=1)
    blends = blends[np.argsort(np.abs(sums - np.median(sums)))]
    for slips in range(1, _most_slips(len(blends)) + 1):
        others = blends[:-slips]
        mixture = _with_one_sum(others, parts)
        if mixture is not None:
            return mixture if _may_be_slips(blends[-slips:], others, mixture) else None
    return None


def _may_be_slips(strays: Floats, others: Floats, mixture: Mixture) -> bool:
    """Tell whether blends miss the sum by no more than one wrong part could, within the others' ranges.

    Some columns of a screening design also have one sum but for a run or two, where all are high or low.
    """
    spans = np.ptp(others, axis=0)
    sums = strays.clip(others.min(axis=0), others.max(axis=0)).sum(axis=1)
    return bool(spans.all() and np.abs(sums - mixture.total).max() <= spans.max() + mixture.slack)


def _most_slips(blends: int) -> int:
    """Say how many of so many distinct blends may miss the sum."""
    return min(blends // _BLENDS_TO_A_SLIP, _MOST_SLIPS)


def _with_one_sum(amounts: Floats, parts: Sequence[int]) -> Mixture | None:
    """Return the mixture of these amounts (n, parts), if every row has the same sum."""
    sums = amounts.sum(axis=1)
    widest = float(np.ptp(amounts, axis=0).max())
    rounding = len(parts) * 0.5 * 10.0 ** -_count_decimals(amounts)
    slack = max(_SLACK * widest, min(_SLACK_OF_ROUNDING * widest, rounding))
    median = float(np.median(sums))
    stray = float(np.abs(sums - median).max())
    if len(parts) < 2 or amounts.min() < -1e-9 * widest or stray > slack:
        return None
    total = _roundest(median, within=stray + 1e-9 * median)
    return Mixture(tuple(sorted(parts)), total, max(slack, float(np.abs(sums - total).max())))


def _count_decimals(values: Floats) -> int:
    """Count the decimals to which the values were written, up to six."""
    for decimals in range(6):
        if np.allclose(values, values.round(decimals), rtol=0, atol=1e-9):
            return decimals
    return 6


def _roundest(value: float, within: float) -> float:
    """Round a value to the fewest significant digits that keep it within this distance."""
    for digits in range(1, 17):
        rounded = float(f"{value:.{digits}g}")
        if abs(rounded - value) <= within:
            return rounded
    return value


def find_mixture(inputs: Floats, numeric: Sequence[int]) -> Mixture | None:
    """Look for a mixture among the `numeric` columns."""
    amounts = [i for i in numeric if inputs[:, i].min() >= -1e-9 and np.ptp(inputs[:, i]) > 1e-9]
    if not 2 <= len(amounts) < len(inputs):
        return None
    parts = _steadiest_sum(inputs, amounts)
    mixture = _with_one_sum(inputs[:, parts], parts)
    if mixture is None and len(inputs) <= _MOST_RUNS_SEARCHED:
        return as_mixture(inputs, _steadiest_sum_but_for_slips(inputs, amounts))
    return mixture


def _steadiest_sum(inputs: Floats, columns: Sequence[int]) -> list[int]:
    """Pick the columns that weigh most in the combination of them that varies least."""
    _, vectors = np.linalg.eigh(np.corrcoef(inputs[:, columns].T))
    weights = np.abs(vectors[:, 0])
    order = [columns[place] for place in np.argsort(-weights)]
    strays = np.ptp(inputs[:, order].cumsum(axis=1), axis=0)  # of the sum of the first 1, 2, ... columns
    return order[: 2 + int(strays[1:].argmin())]


def _steadiest_sum_but_for_slips(inputs: Floats, columns: Sequence[int]) -> list[int]:
    """Pick the columns whose sum varies least beside their own ranges, without the runs where it is farthest.

    A slip can turn the combination that varies least any way, so each set is tried. Of many, only the whole.
    """
    if len(columns) > _MOST_COLUMNS_SEARCHED:
        return list(columns)
    sets = np.array([each for each in itertools.product([0, 1], repeat=len(columns)) if sum(each) > 1])
    runs = np.unique(inputs[:, columns], axis=0)
    sums = runs @ sets.T  # (runs, sets)
    strays = np.sort(np.abs(sums - np.median(sums, axis=0)), axis=0)[-1 - _most_slips(len(runs))]
    narrowest = np.where(sets, np.ptp(runs, axis=0), np.inf).min(axis=1)
    return list(itertools.compress(columns, sets[np.argmin(strays / narrowest)]))
