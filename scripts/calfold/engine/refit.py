"""Cross-validation by a plain refit in every fold."""

from collections.abc import Callable, Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine.path import Path


def refit(
    X: Floats, Y: Floats, folds: Sequence[Ints], settings: int, fit: Callable[[Floats, Floats], Path]
) -> Floats:
    predictions = np.full((*Y.shape, settings), np.nan)
    for held in folds:
        train = np.delete(X, held, axis=0)
        for j, y in enumerate(np.delete(Y, held, axis=0).T):
            found = fit(train, y).predict(X[held])
            predictions[held, j, : found.shape[1]] = found
    return predictions
