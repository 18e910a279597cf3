"""Means and sums of squares of each fold's training rows, from those of its held-out rows."""

from dataclasses import replace

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine.layout import FoldBatch, FoldLayout
from calfold.engine.standardise import DOMINANCE, Centred


def training_means(Z: Floats, batch: FoldBatch) -> Floats:
    """Return the column means of each fold's training rows, (F, 1, p).

    The rows of Z sum to zero, so the training rows sum to minus the held-out ones.
    """
    return batch.sums(Z) * (-1 / batch.n_train)


def training_moments(x: Centred, batch: FoldBatch) -> tuple[Floats, Floats]:
    """Return the means of each fold's training rows, and Σz² about them, both (F, 1, p)."""
    means = training_means(x.Z, batch)
    lost = batch.squares(x.Z)
    lost += means**2 * batch.n_train
    return means, np.subtract(x.squares, lost, out=lost)


def training_metric(x: Centred, batch: FoldBatch) -> Floats:
    """Return the weights (F, 1, p) of the inner product that autoscales each fold."""
    _, squares = training_moments(x, batch)
    return inverse_variances(squares, batch.n_train)


def inverse_variances(squares: Floats, n_train: Floats) -> Floats:
    """Return 1 / variance from Σz² (F, 1, p), or 0 for a constant column."""
    return np.divide(n_train - 1, squares, out=np.zeros_like(squares), where=squares > 0)


def relative_variances(x: Centred, held: Ints) -> Floats:
    """Return each fold's training variances (F, p), as multiples of those of all the rows.

    `held` is (F, h). The result is NaN where the subtraction loses too many digits.
    """
    n = len(x.Z)
    n_train = max(n - held.shape[1], 1)
    z = x.Z[held]
    lost = np.square(z).sum(axis=1) + z.sum(axis=1) ** 2 / n_train
    share_left = 1 - lost / np.where(x.squares > 0, x.squares, 1)
    return np.where(share_left > 1 / DOMINANCE, share_left * (n - 1) / max(n_train - 1, 1), np.nan)


def keep_digits(squares: Floats, whole: Floats) -> Bools:
    """Return whether each fold's Σz² (F, 1, p) keeps enough of the `whole` (p,) in every column."""
    return np.logical_and.reduce(squares >= whole / DOMINANCE, axis=(1, 2))


def columns_keep_digits(x: Centred, layout: FoldLayout) -> Bools:
    """Return whether each fold's training rows keep a share of every column's Σz², and so its digits.

    Otherwise rounding spoils the column's scale, or gives it a coefficient that the held-out values magnify.
    Such a column is flat in the first rows or the last, as no fold holds both, so only those are summed.
    """
    k = min(8, (len(x.Z) - int(layout.sizes[-1])) // 2)
    ends = np.array([x.Z[1:k] - x.Z[0], x.Z[-k:-1] - x.Z[-1]])
    spread_of_first, spread_of_last = np.einsum("eij,eij->ej", ends, ends)
    flat = np.minimum(spread_of_first, spread_of_last) < max(k, 1) / DOMINANCE * x.squares
    if not flat.any():
        return np.ones(len(layout.sizes), dtype=bool)
    suspects = replace(x, Z=x.Z[:, flat], squares=x.squares[flat])
    precise = []
    for batch in layout.batches(256):
        _, squares = training_moments(suspects, batch)
        precise.append(keep_digits(squares, suspects.squares))
    return np.concatenate(precise)
