"""A Gram matrix for each fold's training rows, for the price of one XᵀX and without a copy of X.

Less a rough mean, the rows are TVᵀ + E as in `gram`. Centring only adds a column of ones to T, and minus the
fold's mean to V.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dsyrk

from calfold.base.arrays import Bools, Floats
from calfold.engine.gram import choose_split, independent, sample_of
from calfold.engine.layout import Layout, even_slices
from calfold.engine.tiles import aligned


@dataclass(frozen=True)
class FoldGrams:
    """For F folds, and last for all the rows. The k + 1 columns of [1 T] are the border."""

    origin: Floats  # (p,): the rough mean
    V: Floats  # (F + 1, p, k + 1)
    border: Floats  # (F + 1, k + 1, k + 1 + p): [1 T]ᵀ[1 T E]
    diagonal: Floats  # (F + 1, p), of EᵀE
    pairs: Floats  # (⌈F / 2⌉, p, p): the rest of EᵀE, two folds to a square to halve the memory traffic
    Xty: Floats  # (F + 1, m, p)
    independent: Bools  # (F + 1,): whether the columns of the border are, without the held-out rows

    @property
    def means(self) -> Floats:
        """(F + 1, p), from the origin."""
        return -self.V[..., 0]

    def triangle(self, fold: int) -> tuple[Floats, int]:
        """A Fortran matrix, and 1 if the fold has its lower triangle."""
        return self.pairs[fold // 2].T, fold % 2

    def squares(self) -> Floats:
        """(F + 1, p): the centred columns' sums of squares."""
        k = self.V.shape[2]
        cross = 2 * self.border[..., k:].mT + self.V @ self.border[..., :k]
        return self.diagonal + np.einsum("fpk,fpk->fp", self.V, cross)


def fold_grams(X: Floats, Y: Floats, layout: Layout, scale: bool) -> FoldGrams:
    """For X (n, p), and Y (n, m) in the layout's order."""
    (n, p), m, folds = X.shape, Y.shape[1], len(layout.sizes)
    origin = sample_of(X).mean(axis=0)
    sample = sample_of(X) - origin
    spread = np.ptp(sample, axis=0) if scale else np.ones(p)
    split = choose_split(sample, 1 / np.where(spread > 0, spread, np.inf))
    k = split.V.shape[1] + 1

    sides = np.column_stack([Y, np.ones(n), np.empty((n, k - 1))])
    products = np.zeros((folds + 1, m + k, k + p))
    bounds = sorted({*layout.bounds.tolist(), n})  # a last block may hold the rows of no fold
    pairs, diagonal = aligned(len(bounds) // 2, p, p), np.zeros((folds + 1, p))
    pairs.fill(0)
    buffer = aligned(max(2**16 // p, 512), p)  # stays in cache
    for block in range(len(bounds) - 1):
        square = pairs[block // 2]
        for part in even_slices(bounds[block + 1] - bounds[block], len(buffer)):
            rows = slice(bounds[block] + part.start, bounds[block] + part.stop)
            E = X.take(layout.order[rows], 0, buffer[: part.stop - part.start], "clip")  # "raise" would copy
            E -= origin
            if k > 1:
                split.apply(E, sides[rows, m + 1 :], E)
            products[block, :, :k] += sides[rows].T @ sides[rows, m:]
            products[block, :, k:] += sides[rows].T @ E
            dsyrk(1.0, E.T, beta=1.0, c=square.T, lower=block % 2, overwrite_c=True)
        diagonal[block] = square.diagonal()
        np.fill_diagonal(square, 0)

    total = pairs.sum(axis=0)
    np.subtract(total + total.T, pairs, out=pairs)
    products, diagonal = _training(products), _training(diagonal)
    border = products[:, m:]
    means = (border[:, 0, k:] + border[:, 0, 1:k] @ split.V.T) / border[:, 0, :1]
    V = np.empty((folds + 1, p, k))
    V[..., 0], V[..., 1:] = -means, split.V
    Xty = products[:, :m, k:] + products[:, :m, :k] @ V.mT
    return FoldGrams(
        origin, V, border, diagonal, pairs, Xty, independent(border[..., :k], border[-1].diagonal())
    )


def _training(blocks: Floats) -> Floats:
    """From each block's sums, those of each fold's training rows and last of all the rows."""
    total = blocks.sum(axis=0)
    blocks[-1] = 0
    return np.subtract(total, blocks, out=blocks)
