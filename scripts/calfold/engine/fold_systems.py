"""Operators on a Gram matrix for each fold: they suit a few large folds of tall data."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.linalg.blas import dsymv

from calfold.base.arrays import Floats
from calfold.engine.fold_grams import FoldGrams, fold_grams
from calfold.engine.gram import resolution_of, with_border
from calfold.engine.layout import Batch, Layout, as_slice
from calfold.engine.recurrence import Components, Product, least_curvature, to_coefficients
from calfold.engine.standardise import EPS, Centred, weigh
from calfold.engine.strategy import triangles_in_cache
from calfold.engine.system import Operator, System
from calfold.engine.tiles import thin_product
from calfold.engine.training import fold_metric, keep_digits
from calfold.engine.tridiagonal import tridiagonalise


def by_fold_grams(X: Floats, y: Centred, scale: bool, layout: Layout, rotate: bool) -> Operator:
    """With `rotate`, each Gram matrix is first made tridiagonal, which many responses repay."""
    X, (n, p) = np.ascontiguousarray(X), X.shape
    grams = fold_grams(X, y.Z, layout, scale)
    squares, means = grams.squares()[:, None], grams.means
    weights, norm, noise = weigh(squares[-1, 0], n * (grams.origin + means[-1]) ** 2, n, scale)
    squares[..., weights == 0] = 0
    kept = n - layout.sizes[:, None, None].astype(np.float64)
    metric = fold_metric(squares[:-1], kept) if scale else np.broadcast_to(weights, (len(kept), 1, p))
    least = least_curvature(norm, noise, resolution_of(metric[:, 0] @ grams.diagonal[-1], p))
    precise = grams.independent[:-1] & keep_digits(squares[:-1], squares[-1])
    held_squares = np.vecdot(
        squares[-1, 0] - squares[:-1, 0] + n * (means[:-1] - means[-1]) ** 2, metric[:, 0]
    )

    def held_times(fold: int, B: Floats) -> Floats:
        """The centred held-out rows times B (p, k)."""
        rows, centre = layout.held(fold), grams.origin + means[fold]
        if noise > 1e3 * EPS * norm:  # only then do their offsets cost digits
            return thin_product(X[rows] - centre, B)
        return thin_product(X[as_slice(rows)], B) - centre @ B

    def plain(batch: Batch, responses: slice, _: Floats) -> System:
        folds = batch.folds

        def predict(found: Components) -> Floats:
            coefficients = to_coefficients(found) @ found.gradients * metric[folds, None]
            each = enumerate(coefficients.reshape(len(coefficients), -1, p), folds.start)
            return np.vstack([held_times(fold, B.T) for fold, B in each]).reshape(-1, *found.steps.shape[1:])

        product, rhs = _symmetric(grams, folds), grams.Xty[folds, responses]
        return System(
            product, rhs, predict, norm, least[folds], metric[folds] if scale else None, held_squares[folds]
        )

    @lru_cache(1)
    def rotation(fold: int) -> tuple[Product, Floats, Floats]:
        product, to_axes = _tridiagonal(grams, fold, np.sqrt(metric[fold, 0]), layout.sizes[fold])
        return product, to_axes(grams.Xty[fold]), to_axes(X[layout.held(fold)] - (grams.origin + means[fold]))

    def rotated(batch: Batch, responses: slice, _: Floats) -> System:
        product, Xty, Z = rotation(batch.folds.start)

        def predict(found: Components) -> Floats:
            return np.tensordot(Z, (to_coefficients(found) @ found.gradients)[0], (1, 2))

        return System(
            product, Xty[None, responses], predict, norm, least[batch.folds], None, held_squares[batch.folds]
        )

    return Operator(rotated if rotate else plain, p, 1 if rotate else triangles_in_cache(p), precise=precise)


def _symmetric(grams: FoldGrams, folds: slice) -> Product:
    triangles = [grams.triangle(fold) for fold in range(folds.start, folds.stop)]

    def product(d: Floats) -> Floats:
        u = d * grams.diagonal[folds, None]
        for fold, (triangle, lower) in enumerate(triangles):
            for j in range(d.shape[1]):
                dsymv(1.0, triangle, d[fold, j], beta=1.0, y=u[fold, j], lower=lower, overwrite_y=True)
        return u

    return with_border(product, grams.border[folds], grams.V[folds])


def _tridiagonal(
    grams: FoldGrams, fold: int, weights: Floats, held: int
) -> tuple[Product, Callable[[Floats], Floats]]:
    """One fold, weighted, on axes that make its EᵀE tridiagonal, and how to take its `held` rows there."""
    (triangle, lower), V, border = grams.triangle(fold), grams.V[fold], grams.border[fold]
    (p, k), G = V.shape, np.array(triangle if lower else triangle.T, order="F")
    np.fill_diagonal(G, grams.diagonal[fold])
    if k == 1:  # a border that only centres is small enough to add
        G += (V * border[:, 1:]).T
        V, border, k = V[:, :0], border[:0, 1:], 0
    G *= weights
    G *= weights[:, None]
    core = tridiagonalise(G)
    Q = core.rotate(np.diag(weights)) if held > 2 * p else None  # many rows repay multiplying out

    def to_axes(rows: Floats) -> Floats:
        return core.rotate(rows * weights) if Q is None else rows @ Q

    Vt, TtE = np.split(to_axes(np.vstack([V.T, border[:, k:]])), 2) if k else (V.T, border)
    return with_border(core.product, np.hstack([border[:, :k], TtE]), Vt.T), to_axes
