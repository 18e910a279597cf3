"""Each fold's principal axes, which serve all its responses and settings in PCR and ridge."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import PrincipalAxes, exact_axes, quick_axes
from calfold.engine.layout import other_rows
from calfold.engine.standardise import rough_centre, weigh


@dataclass(frozen=True)
class FoldAxes:
    """A fold's held-out rows and responses on the r principal axes of its training rows."""

    held: Ints  # (h,)
    scores: Floats  # (h, r), of the held-out rows
    eigenvalues: Floats  # (r,)
    Tty: Floats  # (r, m): the training scores times the centred responses
    y_mean: Floats  # (m,)


def fold_axes(
    X: Floats, Y: Floats, folds: Sequence[Ints], scale: bool, suffice: Callable[[PrincipalAxes], bool]
) -> Iterator[FoldAxes]:
    """Decompose each fold's training rows: by `quick_axes` while those `suffice`, and then exactly."""
    n, p = X.shape
    folds = [held for held in folds if 0 < len(held) < n]
    if not folds:
        return
    M = np.column_stack([np.ones(n), X, Y])
    of_x = slice(1, p + 1)
    of_y = slice(p + 1, None)
    origin = rough_centre(M)
    origin[0] = 0
    M -= origin
    decompose = quick_axes
    for held, rows in zip(folds, _training_sets(M, folds, p + 1), strict=True):
        # Regressing on the first column centres the rows, whether or not they have been rotated.
        n_train = n - len(held)
        ones = rows[:, 0]
        mean = ones @ rows / n_train
        centre = origin + mean
        Z, y = np.hsplit(rows[:, 1:] - np.outer(ones, mean[1:]), [p])
        offsets = n_train * (np.abs(centre) + 32 * np.abs(mean))[of_x] ** 2
        weights, _, noise = weigh(np.einsum("ij,ij->j", Z, Z), offsets, n_train, scale)
        Z = Z * weights
        axes = decompose(Z, noise)
        if axes.resolution and not suffice(axes):
            axes = exact_axes(Z, noise)
            decompose = exact_axes  # the other folds will fare no better
        scores = axes.project((M[held] - mean)[:, of_x] * weights)
        yield FoldAxes(held, scores, axes.eigenvalues, axes.scores.T @ y, centre[of_y])


def _training_sets(M: Floats, folds: list[Ints], width: int) -> Iterator[Floats]:
    """Yield, for each fold, rows with the same products of the first `width` columns as its training rows.

    Tall data are halved again and again, and each half starts from the R factor of all that lies outside
    it. Nothing is subtracted, so nothing cancels.
    """

    def condense(*parts: Floats) -> Floats:
        rows = np.vstack(parts)
        if len(rows) > 1.2 * width:
            return np.asarray(np.linalg.qr(rows, mode="r"))[:width]
        return rows

    def descend(blocks: list[Floats], outside: Floats) -> Iterator[Floats]:
        if len(blocks) == 1:
            yield outside
            return
        half = len(blocks) // 2
        yield from descend(blocks[:half], condense(outside, *blocks[half:]))
        yield from descend(blocks[half:], condense(outside, *blocks[:half]))

    if len(folds) < 8 or len(M) < 2 * width:
        return (M[other_rows(held, len(M))] for held in folds)
    in_no_fold = other_rows(np.concatenate(folds), len(M))
    return descend([condense(M[held]) for held in folds], condense(M[in_no_fold]))
