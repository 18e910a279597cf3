"""The parts of a mixture: factors whose sum is the same in every run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import columns_of, namespace

# How far a sum may stray, as a share of the widest part's range: always, and where rounding explains it.
_SLACK = 0.02
_SLACK_OF_ROUNDING = 0.1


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
    """Take these columns as a mixture, or return None unless they have one sum, to within rounding."""
    amounts = inputs[:, list(parts)]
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
    """Look for a mixture among the `numeric` columns.

    Its parts are those that weigh most in the combination of factors that varies least.
    """
    amounts = [i for i in numeric if inputs[:, i].min() >= -1e-9 and np.ptp(inputs[:, i]) > 1e-9]
    if not 2 <= len(amounts) < len(inputs):
        return None
    _, vectors = np.linalg.eigh(np.corrcoef(inputs[:, amounts].T))
    weights = np.abs(vectors[:, 0])
    order = [amounts[place] for place in np.argsort(-weights)]
    strays = np.ptp(inputs[:, order].cumsum(axis=1), axis=0)  # of the sum of the first 1, 2, ... columns
    count = 2 + int(strays[1:].argmin())
    return as_mixture(inputs, order[:count])
