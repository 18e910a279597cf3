"""Weigh several spectra and covariates against each other. A study does not name these steps."""

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.block_weights import prior_deviations
from calfold.engine.standardise import standardise
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.step import State, StepRecord

_ROUNDING = 1e-11
_LEAST_SHARE = 1e-3  # of the whole size, that the first block keeps, so that it still has its rank


def learn_weights(X: Floats, y: Floats | None, axis: Axis, scale: bool = False) -> State:
    """Find each column's weight: by its block's evidence for y or, without y, for blocks of equal variance.

    With `scale`, the columns are autoscaled first. A block of no weight is dropped, unless it is the first.
    Together, the blocks keep the variance that the first had.
    """
    x = standardise(X, scale)
    Z = x.Z * x.weights
    spans = np.ptp(X, axis=0)
    varying = [
        columns
        for columns in axis.block_columns()
        if spans[columns].max(initial=0) > _ROUNDING * np.abs(X[0, columns]).max(initial=0)
    ]
    weights = np.zeros(X.shape[1])
    if not varying:
        return {"weights": weights}
    blocks = [Z[:, columns] for columns in varying]
    sizes = np.array([np.linalg.norm(block) for block in blocks])
    factors = 1 / sizes if y is None else prior_deviations(blocks, y)
    factors[0] = max(factors[0], _LEAST_SHARE * np.linalg.norm(factors * sizes) / sizes[0])
    factors *= sizes[0] / np.linalg.norm(factors * sizes)
    for columns, factor in zip(varying, factors, strict=True):
        weights[columns] = factor * x.weights[columns]
    kept = weights != 0
    kept[axis.block_columns()[0]] = True
    return {"weights": weights, "columns": np.flatnonzero(kept)}


def _learn_equal_weights(X: Floats, y: Floats | None, axis: Axis, scale: bool = False) -> State:
    return learn_weights(X, None, axis, scale)


def _weigh(X: Floats, axis: Axis, weights: Floats, **others: object) -> Floats:
    return X * weights


BLOCK_WEIGHTS = StepRecord(
    "block-weights",
    "",
    "weighting of each block of predictors by its evidence",
    apply=_weigh,
    learn=learn_weights,
    uses_references=True,
    across_blocks=True,
    linear=True,
    needs_wavelengths=False,
)
EQUAL_BLOCKS = StepRecord(
    "equal-blocks",
    "",
    "scaling of the blocks of predictors to equal variance",
    apply=_weigh,
    learn=_learn_equal_weights,
    across_blocks=True,
    linear=True,
    needs_wavelengths=False,
)
