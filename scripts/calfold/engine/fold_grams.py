"""An operator on a Gram matrix for each fold's training rows: it suits a few large folds of tall data.

They cost one XᵀX and no copy of X. Less a rough mean, the rows are TVᵀ + E as in `gram`. Centring only adds a
column of ones to T, and minus the fold's mean to V. Here k counts the columns of [1 T], the border.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.gram import (
    DominantDirections,
    guess_dominant,
    independent,
    resolution_of,
    sample_of,
    with_border,
)
from calfold.engine.layout import FoldBatch, FoldLayout, as_slice, even_slices
from calfold.engine.recurrence import Components, least_curvature, to_coefficients
from calfold.engine.standardise import EPS, Centred, weigh
from calfold.engine.strategy import grams_in_cache
from calfold.engine.system import Operator, System
from calfold.engine.tiles import aligned, thin_product
from calfold.engine.training import inverse_variances, keep_digits


@dataclass(frozen=True)
class _FoldGrams:
    """Products of the training rows of each of the F folds and, last, of all the rows."""

    origin: Floats  # (p,): the rough mean
    means: Floats  # (F + 1, p), less the origin
    V: Floats  # (F + 1, p, k)
    border: Floats  # (F + 1, k, k + p): [1 T]ᵀ[1 T E]
    EtE: Floats  # (F + 1, p, p)
    Xty: Floats  # (F + 1, m, p), of the centred rows
    squares: Floats  # (F + 1, 1, p): Σz² of the centred rows


def by_fold_grams(X: Floats, y: Centred, scale: bool, layout: FoldLayout) -> Operator:
    """Return the operator that multiplies by each fold's own Gram matrix."""
    X = np.ascontiguousarray(X)
    n, p = X.shape
    grams = _fold_grams(X, y.Z, scale, layout)
    fold_squares = grams.squares[:-1]
    all_squares = grams.squares[-1]
    offsets = n * (grams.origin + grams.means[-1]) ** 2
    weights, norm, noise = weigh(all_squares[0], offsets, n, scale)
    grams.squares[..., weights == 0] = 0
    if scale:
        n_train = n - layout.sizes[:, None, None].astype(np.float64)
        metric = inverse_variances(fold_squares, n_train)
    else:
        metric = np.broadcast_to(weights, fold_squares.shape)
    least = least_curvature(norm, noise, resolution_of(metric[:, 0] @ grams.EtE[-1].diagonal(), p))
    shifts = grams.means[:-1] - grams.means[-1]
    held_squares = np.vecdot(all_squares[0] - fold_squares[:, 0] + n * shifts**2, metric[:, 0])
    offsets_cost_digits = noise > 1e3 * EPS * norm

    def held_times(fold: int, B: Floats) -> Floats:
        """Return a fold's centred held-out rows times B (p, m · A)."""
        rows = layout.held(fold)
        centre = grams.origin + grams.means[fold]
        if offsets_cost_digits:
            return thin_product(X[rows] - centre, B)
        return thin_product(X[as_slice(rows)], B) - centre @ B

    def system(batch: FoldBatch, responses: slice, _: Floats) -> System:
        folds = batch.folds

        def predict(found: Components) -> Floats:
            F, m, count = found.steps.shape
            coefficients = to_coefficients(found) @ found.gradients * metric[folds, None]
            by_fold = enumerate(coefficients.reshape(F, m * count, p), start=folds.start)
            return np.vstack([held_times(fold, B.T) for fold, B in by_fold]).reshape(-1, m, count)

        return System(
            product=with_border(lambda d: d @ grams.EtE[folds], grams.border[folds], grams.V[folds]),
            rhs=grams.Xty[folds, responses],
            predict=predict,
            norm=norm,
            least_curvature=least[folds],
            metric=metric[folds] if scale else None,
            held_squares=held_squares[folds],
        )

    TtT = grams.border[..., : grams.V.shape[2]]
    precise = independent(TtT[:-1], TtT[-1].diagonal()) & keep_digits(fold_squares, all_squares)
    return Operator(system, p, most_folds=grams_in_cache(p), precise=precise)


def _fold_grams(X: Floats, Y: Floats, scale: bool, layout: FoldLayout) -> _FoldGrams:
    """Form every fold's products from X (n, p) as given, and Y (n, m) in the layout's order."""
    p = X.shape[1]
    m = Y.shape[1]
    origin = sample_of(X).mean(axis=0)
    sample = sample_of(X) - origin
    spread = np.ptp(sample, axis=0) if scale else np.ones(p)
    dominant = guess_dominant(sample, 1 / np.where(spread > 0, spread, np.inf))
    k = dominant.V.shape[1] + 1

    products, EtE = _held_out_products(X, origin, dominant, Y, layout)
    _subtract_from_total(products)
    _subtract_from_total(EtE)
    YtT = products[:, :m, :k]
    YtE = products[:, :m, k:]
    border = products[:, m:]
    TtT = border[..., :k]
    TtE = border[..., k:]

    # The border's first row, that of the ones, holds the number of rows and the sums of T and of E.
    means = (TtE[:, 0] + TtT[:, 0, 1:] @ dominant.V.T) / TtT[:, 0, :1]
    V = np.empty((len(means), p, k))
    V[..., 0] = -means
    V[..., 1:] = dominant.V
    Xty = YtE + YtT @ V.mT
    squares = EtE.diagonal(axis1=1, axis2=2) + np.vecdot(V, 2 * TtE.mT + V @ TtT)
    return _FoldGrams(origin, means, V, border, EtE, Xty, squares[:, None])


def _held_out_products(
    X: Floats, origin: Floats, dominant: DominantDirections, Y: Floats, layout: FoldLayout
) -> tuple[Floats, Floats]:
    """Return [Y 1 T]ᵀ[1 T E] and EᵀE of each fold's held-out rows and, last, of the rows of no fold.

    It takes one pass over X.
    """
    n, p = X.shape
    m = Y.shape[1]
    k = dominant.V.shape[1] + 1
    blocks = len(layout.sizes) + 1
    Y1T = np.column_stack([Y, np.ones(n), np.empty((n, k - 1))])
    products = np.zeros((blocks, m + k, k + p))
    EtE = aligned(blocks, p, p)
    EtE[-1] = 0  # that block may have no rows
    buffer = aligned(max(2**16 // p, 1024), p)
    for block, (start, stop) in enumerate(pairwise([*layout.bounds.tolist(), n])):
        for tile in even_slices(stop - start, len(buffer)):
            rows = slice(start + tile.start, start + tile.stop)
            E = buffer[: tile.stop - tile.start]
            X.take(layout.order[rows], axis=0, out=E, mode="clip")  # "raise" would copy
            E -= origin
            if k > 1:
                dominant.separate(E, T=Y1T[rows, m + 1 :], E=E)
            products[block, :, :k] += Y1T[rows].T @ Y1T[rows, m:]
            products[block, :, k:] += Y1T[rows].T @ E
            if tile.start == 0:
                np.matmul(E.T, E, out=EtE[block])
            else:
                EtE[block] += E.T @ E
    return products, EtE


def _subtract_from_total(blocks: Floats) -> None:
    """Replace the last block by the total, and each other block by the total less itself."""
    blocks[-1] = blocks.sum(axis=0)
    np.subtract(blocks[-1], blocks[:-1], out=blocks[:-1])
