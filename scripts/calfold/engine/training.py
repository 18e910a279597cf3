"""Means and sums of squares of each fold's training rows, from those of its held-out rows."""

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine.layout import Batch
from calfold.engine.standardise import DOMINANCE, Centred


def training_means(Z: Floats, batch: Batch) -> Floats:
    """(F, 1, p). The rows of Z sum to zero, so the training rows sum to minus the held-out ones."""
    return batch.sums(Z) / -batch.kept


def training_moments(x: Centred, batch: Batch) -> tuple[Floats, Floats, Bools]:
    """The means and Σz² about them, both (F, 1, p), and the folds in which they keep their digits."""
    means = training_means(x.Z, batch)
    squares = x.squares - batch.squares(x.Z) - batch.kept * means**2
    return means, squares, survives(squares, x.squares)


def survives(squares: Floats, whole: Floats) -> Bools:
    return (DOMINANCE * squares >= whole).all(axis=(1, 2))


def fold_metric(squares: Floats, kept: Ints) -> Floats:
    """1 / variance, or 0 for a constant column."""
    return (kept - 1) / np.where(squares > 0, squares, np.inf)
