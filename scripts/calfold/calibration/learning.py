"""The learning curve: would more samples help?"""

from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.randomness import generator
from calfold.base.specimens import rows_by_label
from calfold.validate.model import Model
from calfold.validate.refit import predict_held_out
from calfold.validate.search import Choice

_SHARES = (0.25, 0.5, 0.75, 1.0)
_FOLDS = 5
_FEWEST_SPECIMENS = 20
_ENOUGH_ERRORS = 200, 1000  # with fewer, the draw is repeated; with more, the other folds are spared


def learning_curve(model: Model, choice: Choice) -> list[dict[str, Any]]:
    """The chosen candidate, fitted on growing shares of each fold's training specimens."""
    n, count = len(model.y), model.specimens.max() + 1
    if model.design is not None or count < _FEWEST_SPECIMENS:  # a design's runs cannot be thinned at random
        return []
    folds = rows_by_label(model.folds.assign()[0] % _FOLDS)
    folds = folds[: -(-_ENOUGH_ERRORS[1] * len(folds) // n)] * min(-(-_ENOUGH_ERRORS[0] // n), 4)
    sizes, squares = np.zeros((2, len(_SHARES)))
    known: dict[tuple[bytes, bytes], Floats] = {}  # a repeated draw changes all but the whole share
    for draw, held in enumerate(folds):
        training = np.setdiff1d(np.arange(count), model.specimens[held])
        order = generator(model.folds.seed, "learning", draw).permutation(training)
        for index, share in enumerate(_SHARES):
            rows = np.flatnonzero(np.isin(model.specimens, order[: max(round(share * len(order)), 2)]))
            if (key := (rows.tobytes(), held.tobytes())) not in known:
                known[key] = model.transform.inverse(predict_held_out(model, choice, rows, held))
            sizes[index] += len(rows) / len(folds)
            squares[index] += np.square(model.y[held] - known[key]).sum()
    curve = zip(sizes, np.sqrt(squares / sum(map(len, folds))), strict=True)
    return [{"n": round(size), "RMSECV": rmsecv} for size, rmsecv in curve if np.isfinite(rmsecv)]
