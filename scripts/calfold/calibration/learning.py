"""The learning curve: would more samples help?"""

from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.randomness import generator
from calfold.base.units import rows_by_label
from calfold.validate.model import Model
from calfold.validate.refit import refit
from calfold.validate.search import Choice

_SHARES = (0.25, 0.5, 0.75, 1.0)
_FOLDS = 5
_FEWEST_UNITS = 20
_ENOUGH_ERRORS = 200, 1000  # with fewer, the draw is repeated; with more, the other folds are spared


def learning_curve(model: Model, choice: Choice) -> list[dict[str, Any]]:
    """The chosen candidate, fitted on growing shares of each fold's training units."""
    n, count = len(model.y), model.units.max() + 1
    if model.design is not None or count < _FEWEST_UNITS:  # a design's runs cannot be thinned at random
        return []
    folds = rows_by_label(model.folds.assign()[0] % _FOLDS)
    folds = folds[: -(-_ENOUGH_ERRORS[1] * len(folds) // n)] * min(-(-_ENOUGH_ERRORS[0] // n), 4)
    sizes, squares = np.zeros((2, len(_SHARES)))
    for draw, held in enumerate(folds):
        training = np.setdiff1d(np.arange(count), model.units[held])
        order = generator(model.folds.seed, "learning", draw).permutation(training)
        for index, share in enumerate(_SHARES):
            rows = np.flatnonzero(np.isin(model.units, order[: max(round(share * len(order)), 2)]))
            try:
                z_hat = refit(model, choice, rows).predict(model.inputs[held], model.predictors)
            except (InputError, np.linalg.LinAlgError):  # too few rows for this candidate
                z_hat = np.full(len(held), np.nan)
            sizes[index] += len(rows) / len(folds)
            squares[index] += np.square(model.y[held] - model.transform.inverse(z_hat)).sum()
    rmsecv = np.sqrt(squares / sum(map(len, folds)))
    return [
        {"n": round(n), "RMSECV": each} for n, each in zip(sizes, rmsecv, strict=True) if np.isfinite(each)
    ]
