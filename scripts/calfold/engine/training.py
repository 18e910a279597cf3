"""Means and sums of squares of each fold's training rows, from those of its held-out rows."""

from dataclasses import replace

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine.layout import Batch, Layout
from calfold.engine.standardise import DOMINANCE, Centred


def training_means(Z: Floats, batch: Batch) -> Floats:
    """(F, 1, p). The rows of Z sum to zero, so the training rows sum to minus the held-out ones."""
    return batch.sums(Z) * (-1 / batch.kept)


def training_moments(x: Centred, batch: Batch) -> tuple[Floats, Floats]:
    """The means, and Σz² about them, both (F, 1, p)."""
    means, squares = training_means(x.Z, batch), batch.squares(x.Z)
    squares += means**2 * batch.kept
    return means, np.subtract(x.squares, squares, out=squares)


def training_metric(x: Centred, batch: Batch) -> Floats:
    """The metric (F, 1, p) that autoscales each fold."""
    return fold_metric(training_moments(x, batch)[1], batch.kept)


def relative_variances(x: Centred, held: Ints) -> Floats:
    """(F, p): without each fold of rows (F, h), as a multiple of the whole's. NaN where digits are lost."""
    n, z, varies = len(x.Z), x.Z[held], x.squares > 0
    kept = max(n - held.shape[1], 1)
    shares = 1 - (np.square(z).sum(axis=1) + z.sum(axis=1) ** 2 / kept) / np.where(varies, x.squares, 1)
    return np.where(shares > 1 / DOMINANCE, shares * (n - 1) / max(kept - 1, 1), np.nan)


def columns_keep_digits(x: Centred, layout: Layout) -> Bools:
    """The folds whose training rows keep a share of every column's Σz², and so its digits.

    Otherwise rounding spoils the column's scale, or gives it a coefficient that the held-out values magnify.
    Such a column is flat in the first rows or the last, as no fold holds both, so only those are summed.
    """
    k = min(8, (len(x.Z) - int(layout.sizes[-1])) // 2)
    ends = np.array([x.Z[1:k] - x.Z[0], x.Z[-k:-1] - x.Z[-1]])
    flat = np.minimum(*np.einsum("eij,eij->ej", ends, ends)) < max(k, 1) / DOMINANCE * x.squares
    if not flat.any():
        return np.ones(len(layout.sizes), dtype=bool)
    columns = replace(x, Z=x.Z[:, flat], squares=x.squares[flat])
    return np.concatenate(
        [keep_digits(training_moments(columns, batch)[1], columns.squares) for batch in layout.batches(256)]
    )


def keep_digits(squares: Floats, whole: Floats) -> Bools:
    return np.logical_and.reduce(squares >= whole / DOMINANCE, axis=(1, 2))


def fold_metric(squares: Floats, kept: Floats) -> Floats:
    """1 / variance, or 0 for a constant column."""
    return np.divide(kept - 1, squares, out=np.zeros_like(squares), where=squares > 0)
