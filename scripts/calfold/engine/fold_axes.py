"""Each fold's principal axes, which serve all its responses and settings in PCR and ridge."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import Axes, exact_axes, quick_axes
from calfold.engine.layout import other_rows
from calfold.engine.standardise import rough_centre, weigh


@dataclass(frozen=True)
class FoldAxes:
    held: Ints  # (h,)
    scores: Floats  # (h, r), of the held-out rows
    eigenvalues: Floats  # (r,)
    Tty: Floats  # (r, m): the training scores times the centred responses
    y_mean: Floats  # (m,)


def fold_axes(
    X: Floats, Y: Floats, folds: Sequence[Ints], scale: bool, suffice: Callable[[Axes], bool]
) -> Iterator[FoldAxes]:
    """Quick axes where they `suffice`, else exact ones."""
    n, p = X.shape
    folds = [held for held in folds if 0 < len(held) < n]
    if not folds:
        return
    M = np.column_stack([np.ones(n), X, Y])
    origin = rough_centre(M)
    origin[0] = 0
    M -= origin
    decompose = quick_axes
    for held, rows in zip(folds, _training_sets(M, folds, p + 1), strict=True):
        # Regressing on the first column centres the rows, whether or not they have been rotated.
        kept, ones = n - len(held), rows[:, 0]
        mean = ones @ rows / kept
        Z, y = np.hsplit(rows[:, 1:] - np.outer(ones, mean[1:]), [p])
        offsets = kept * (np.abs(origin + mean) + 32 * np.abs(mean))[1 : p + 1] ** 2
        weights, _, noise = weigh(np.einsum("ij,ij->j", Z, Z), offsets, kept, scale)
        Z = Z * weights
        axes = decompose(Z, noise)
        if axes.resolution and not suffice(axes):
            axes, decompose = exact_axes(Z, noise), exact_axes  # the other folds will fare no better
        scores = axes.project((M[held] - mean)[:, 1 : p + 1] * weights)
        yield FoldAxes(held, scores, axes.eigenvalues, axes.scores.T @ y, (origin + mean)[p + 1 :])


def _training_sets(M: Floats, folds: list[Ints], width: int) -> Iterator[Floats]:
    """For each fold, rows with the same products of the first `width` columns as its training rows have.

    Tall data are halved again and again, and each half starts from the R factor of all that lies outside
    it. Nothing is subtracted, so nothing cancels.
    """

    def condense(*parts: Floats) -> Floats:
        rows = np.vstack(parts)
        return np.asarray(np.linalg.qr(rows, mode="r"))[:width] if len(rows) > 1.2 * width else rows

    def descend(blocks: list[Floats], outside: Floats) -> Iterator[Floats]:
        if half := len(blocks) // 2:
            yield from descend(blocks[:half], condense(outside, *blocks[half:]))
            yield from descend(blocks[half:], condense(outside, *blocks[:half]))
        else:
            yield outside

    if len(folds) < 8 or len(M) < 2 * width:
        return (M[other_rows(held, len(M))] for held in folds)
    uncovered = other_rows(np.concatenate(folds), len(M))
    return descend([condense(M[held]) for held in folds], condense(M[uncovered]))
