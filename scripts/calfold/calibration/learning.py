"""The learning curve: would more samples help?"""

import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.randomness import generator
from calfold.base.specimens import rows_by_label
from calfold.validate.choice import Choice
from calfold.validate.model import Model

_SHARES = (0.25, 0.5, 0.75, 1.0)
_FOLDS = 5
_FEWEST_SPECIMENS = 20
_FEWEST_ERRORS = 200  # with fewer, the draw is repeated
_MOST_REPEATS = 4
_ENOUGH_ERRORS = 1000  # with more, the other folds are spared


@dataclass(frozen=True)
class LearningPoint:
    """A row of learning.csv."""

    n: int
    RMSECV: float


def learning_curve(model: Model, choice: Choice) -> list[LearningPoint]:
    """Cross-validate the chosen candidate on growing shares of each fold's training specimens."""
    specimens = np.arange(model.specimens.max() + 1)
    if len(specimens) < _FEWEST_SPECIMENS:
        return []
    folds = _folds(model)
    sizes = np.zeros(len(_SHARES))
    squares = np.zeros(len(_SHARES))
    known: dict[tuple[bytes, bytes], Floats] = {}  # so that the fit on a whole fold is not repeated
    for draw, held in enumerate(folds):
        training = np.setdiff1d(specimens, model.specimens[held])
        order = generator(model.folds.seed, "learning", draw).permutation(training)
        for index, share in enumerate(_SHARES):
            drawn = order[: max(round(share * len(order)), 2)]
            rows = np.flatnonzero(np.isin(model.specimens, drawn))
            key = (rows.tobytes(), held.tobytes())
            if key not in known:
                known[key] = model.transform.inverse(model.predict_held_out(choice, rows, held))
            sizes[index] += len(rows) / len(folds)
            squares[index] += np.square(model.y[held] - known[key]).sum()
    rmsecv = np.sqrt(squares / sum(map(len, folds)))
    points = zip(sizes, rmsecv, strict=True)
    return [LearningPoint(round(size), error) for size, error in points if np.isfinite(error)]


def _folds(model: Model) -> list[Ints]:
    """Return the rows to hold out in each draw: some of five folds for many rows, or all several times."""
    n = len(model.y)
    folds = rows_by_label(model.folds.assign()[0] % _FOLDS)
    enough = math.ceil(_ENOUGH_ERRORS * len(folds) / n)
    repeats = min(math.ceil(_FEWEST_ERRORS / n), _MOST_REPEATS)
    return folds[:enough] * repeats
