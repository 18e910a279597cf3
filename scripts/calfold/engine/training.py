"""Means and sums of squares of each fold's training rows, from those of its held-out rows."""

import numpy as np

from calfold.arrays import Bools, Floats
from calfold.engine.layout import Batch
from calfold.engine.standardise import DOMINANCE, Centred


def training_means(Z: Floats, batch: Batch) -> Floats:
    """(F, 1, p). The rows of Z sum to zero, so the training rows sum to minus the held-out ones."""
    return batch.sums(Z) * (-1 / batch.kept)


def training_moments(x: Centred, batch: Batch) -> tuple[Floats, Floats, Bools]:
    """The means and Σz² about them, both (F, 1, p), and the folds in which they keep their digits."""
    means, squares = training_means(x.Z, batch), batch.squares(x.Z)
    squares += means**2 * batch.kept
    np.subtract(x.squares, squares, out=squares)
    return means, squares, survives(squares, x.squares)


def survives(squares: Floats, whole: Floats) -> Bools:
    return np.all(squares >= whole / DOMINANCE, axis=(1, 2))


def fold_metric(squares: Floats, kept: Floats) -> Floats:
    """1 / variance, or 0 for a constant column."""
    return np.divide(kept - 1, squares, out=np.zeros_like(squares), where=squares > 0)
