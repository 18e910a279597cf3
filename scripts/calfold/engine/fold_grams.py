"""An operator on a Gram matrix for each fold's training rows: it suits a few large folds of tall data.

They cost one XᵀX and no copy of X. Less a rough mean, the rows are TVᵀ + E as in `gram`. Centring only adds a
column of ones to T, and minus the fold's mean to V. The k + 1 columns of [1 T] are the border.
"""

from itertools import pairwise

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.gram import Split, choose_split, independent, resolution_of, sample_of, with_border
from calfold.engine.layout import Batch, Layout, as_slice, even_slices
from calfold.engine.recurrence import Components, least_curvature, to_coefficients
from calfold.engine.standardise import EPS, Centred, weigh
from calfold.engine.strategy import grams_in_cache
from calfold.engine.system import Operator, System
from calfold.engine.tiles import aligned, thin_product
from calfold.engine.training import fold_metric, keep_digits


def by_fold_grams(X: Floats, y: Centred, scale: bool, layout: Layout) -> Operator:
    """Arrays hold the F folds and, last, all the rows."""
    X, (n, p), m = np.ascontiguousarray(X), X.shape, y.Z.shape[1]
    origin = sample_of(X).mean(axis=0)
    sample = sample_of(X) - origin
    spread = np.ptp(sample, axis=0) if scale else np.ones(p)
    split = choose_split(sample, 1 / np.where(spread > 0, spread, np.inf))
    products, EtE = _training_products(X, origin, split, y.Z, layout)
    border, diagonal, k = products[:, m:], EtE.diagonal(axis1=1, axis2=2), split.V.shape[1] + 1
    means = (border[:, 0, k:] + border[:, 0, 1:k] @ split.V.T) / border[:, 0, :1]
    V = np.empty((len(means), p, k))
    V[..., 0], V[..., 1:] = -means, split.V
    Xty = products[:, :m, k:] + products[:, :m, :k] @ V.mT
    squares = (diagonal + np.vecdot(V, 2 * border[..., k:].mT + V @ border[..., :k]))[:, None]
    weights, norm, noise = weigh(squares[-1, 0], n * (origin + means[-1]) ** 2, n, scale)
    squares[..., weights == 0] = 0
    kept = n - layout.sizes[:, None, None].astype(np.float64)
    metric = fold_metric(squares[:-1], kept) if scale else np.broadcast_to(weights, (len(kept), 1, p))
    least = least_curvature(norm, noise, resolution_of(metric[:, 0] @ diagonal[-1], p))
    held = np.vecdot(squares[-1, 0] - squares[:-1, 0] + n * (means[:-1] - means[-1]) ** 2, metric[:, 0])

    def held_times(fold: int, B: Floats) -> Floats:
        """The centred held-out rows times B (p, k)."""
        rows, centre = layout.held(fold), origin + means[fold]
        if noise > 1e3 * EPS * norm:  # only then do their offsets cost digits
            return thin_product(X[rows] - centre, B)
        return thin_product(X[as_slice(rows)], B) - centre @ B

    def system(batch: Batch, responses: slice, _: Floats) -> System:
        folds = batch.folds

        def predict(found: Components) -> Floats:
            coefficients = to_coefficients(found) @ found.gradients * metric[folds, None]
            each = enumerate(coefficients.reshape(len(coefficients), -1, p), folds.start)
            return np.vstack([held_times(fold, B.T) for fold, B in each]).reshape(-1, *found.steps.shape[1:])

        product = with_border(lambda d: d @ EtE[folds], border[folds], V[folds])
        scaling = metric[folds] if scale else None
        return System(product, Xty[folds, responses], predict, norm, least[folds], scaling, held[folds])

    precise = independent(border[:-1, :, :k], border[-1].diagonal()) & keep_digits(squares[:-1], squares[-1])
    return Operator(system, p, grams_in_cache(p), precise=precise)


def _training_products(
    X: Floats, origin: Floats, split: Split, Y: Floats, layout: Layout
) -> tuple[Floats, Floats]:
    """[Y 1 T]ᵀ[1 T E] and EᵀE, in one pass over X (n, p). Y (n, m) is in the layout's order."""
    (n, p), m, k, folds = X.shape, Y.shape[1], split.V.shape[1] + 1, len(layout.sizes)
    sides = np.column_stack([Y, np.ones(n), np.empty((n, k - 1))])
    products, EtE = np.zeros((folds + 1, m + k, k + p)), aligned(folds + 1, p, p)
    EtE[-1], buffer = 0, aligned(max(2**16 // p, 1024), p)
    # The last block holds the rows of no fold.
    for block, (start, stop) in enumerate(pairwise([*layout.bounds.tolist(), n])):
        for part in even_slices(stop - start, len(buffer)):
            rows = slice(start + part.start, start + part.stop)
            E = X.take(layout.order[rows], 0, buffer[: part.stop - part.start], "clip")  # "raise" would copy
            E -= origin
            if k > 1:
                split.apply(E, sides[rows, m + 1 :], E)
            products[block, :, :k] += sides[rows].T @ sides[rows, m:]
            products[block, :, k:] += sides[rows].T @ E
            if part.start:
                EtE[block] += E.T @ E
            else:
                np.matmul(E.T, E, out=EtE[block])
    for blocks in (products, EtE):
        blocks[-1] = blocks.sum(axis=0)
        np.subtract(blocks[-1], blocks[:-1], out=blocks[:-1])
    return products, EtE
