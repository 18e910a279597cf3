"""Recognise runs that were spread evenly over the factors' ranges, as in a Latin hypercube."""

import numpy as np

from calfold.base.arrays import Floats
from calfold.split.block import Block

_FEWEST_RUNS = 10
_MOST_FACTORS = 30
# Cramér and von Mises's statistic. It is about 1/6 for uniform random values, and 1/(6n) for a hypercube.
_MOST_UNEVEN = 0.035
_MOST_CORRELATION = 3.5  # standard errors


def is_scattered(runs: Block) -> bool:
    """Tell whether several named factors each take many values, and vary independently of each other."""
    X = _numeric_settings(runs)
    n, p = X.shape
    if n < _FEWEST_RUNS or not 2 <= p <= _MOST_FACTORS:
        return False
    if min(len(np.unique(column)) for column in X.T) < min(n / 2, _FEWEST_RUNS):
        return False
    correlations = np.atleast_2d(np.corrcoef(X.T))[np.triu_indices(p, 1)]
    return bool(np.abs(np.arctanh(correlations * 0.999)).max() * np.sqrt(n - 3) < _MOST_CORRELATION)


def is_space_filling(runs: Block) -> bool:
    """Tell whether scattered runs cover the factors' ranges more evenly than chance would have them."""
    if not is_scattered(runs):
        return False
    X = np.sort(_numeric_settings(runs), axis=0)
    even = np.linspace(0, 1, len(X))[:, None]
    unevenness = np.square((X - X[0]) / (X[-1] - X[0]) - even).sum(axis=0)
    return bool(unevenness.mean() < _MOST_UNEVEN)


def _numeric_settings(runs: Block) -> Floats:
    """Return the distinct settings of the numeric factors, or no columns for a spectrum."""
    predictors = runs.predictors
    if predictors.kind != "named":
        return runs.X[:, :0]
    numeric = [name not in predictors.levels for name in predictors.names]
    return np.unique(runs.X[:, numeric], axis=0)
