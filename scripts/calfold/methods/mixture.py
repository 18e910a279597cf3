"""The parts of a mixture: factors whose sum is the same in every run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats

# How far a sum may stray, as a share of the widest part's range: always, and where rounding explains it.
_SLACK, _SLACK_OF_ROUNDING = 0.02, 0.1


@dataclass(frozen=True)
class Mixture:
    parts: tuple[int, ...]  # indices of factors
    total: float
    slack: float  # how far a sample's sum may be from the total

    def rescale(self, X: Floats) -> Floats:
        """With the parts at their exact sum, so that 0.333 is a third."""
        parts, X = list(self.parts), X.astype(float)
        sums = X[:, parts].sum(axis=1, keepdims=True)
        X[:, parts] *= self.total / np.where(sums > 0, sums, self.total)
        return X


def as_mixture(inputs: Floats, parts: Sequence[int]) -> Mixture | None:
    """None unless these columns are amounts with one sum, to within rounding."""
    amounts = inputs[:, list(parts)]
    sums, widest = amounts.sum(axis=1), float(np.ptp(amounts, axis=0).max())
    decimals = next((d for d in range(6) if np.allclose(amounts, amounts.round(d), 0, 1e-9)), 6)
    rounding = len(parts) * 0.5 * 10.0**-decimals
    slack = max(_SLACK * widest, min(_SLACK_OF_ROUNDING * widest, rounding))
    median = float(np.median(sums))
    stray = float(np.abs(sums - median).max())
    if len(parts) < 2 or amounts.min() < -1e-9 * widest or stray > slack:
        return None
    roundest = (float(f"{median:.{digits}g}") for digits in range(1, 18))
    total = next(each for each in roundest if abs(each - median) <= stray + 1e-9 * median)
    return Mixture(tuple(sorted(parts)), total, max(slack, float(np.abs(sums - total).max())))


def find_mixture(inputs: Floats, numeric: Sequence[int]) -> Mixture | None:
    """The parts weigh most in the combination of factors that varies least."""
    amounts = [
        index for index in numeric if inputs[:, index].min() >= -1e-9 < np.ptp(inputs[:, index]) - 2e-9
    ]
    if not 2 <= len(amounts) < len(inputs):
        return None
    weights = np.abs(np.linalg.eigh(np.corrcoef(inputs[:, amounts].T))[1][:, 0])
    order = [amounts[place] for place in np.argsort(-weights)]
    strays = np.ptp(inputs[:, order].cumsum(axis=1), axis=0)
    return as_mixture(inputs, order[: 2 + int(strays[1:].argmin())])
