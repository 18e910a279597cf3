"""PLS for a few large folds, each from its own Gram matrix."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.linalg.blas import dsymv

from calfold.arrays import Floats, Ints
from calfold.engine import strategy
from calfold.engine.fold_grams import FoldGrams, centred_rows, fold_grams
from calfold.engine.gram import resolution_of, with_border
from calfold.engine.layout import Layout, even_slices
from calfold.engine.rank import proven
from calfold.engine.recurrence import Product, extract, least_curvature, to_coefficients
from calfold.engine.standardise import EPS, standardise, weigh
from calfold.engine.tiles import thin_product
from calfold.engine.training import fold_metric, survives, training_moments
from calfold.engine.tridiagonal import tridiagonalise


def predict_tall(X: Floats, Y: Floats, layout: Layout, scale: bool, rotate: bool, out: Floats) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions are in doubt.

    With `rotate`, each Gram matrix is first made tridiagonal, which many responses repay.
    """
    X, y = np.ascontiguousarray(X), standardise(Y, rows=layout.order)
    (n, p), (m, count), folds = X.shape, out.shape[1:], len(layout.sizes)
    grams = fold_grams(X, y.Z, layout, scale)
    (whole,) = layout.batches(folds)
    squares = grams.squares()[:, None]
    weights, norm, noise = weigh(squares[-1, 0], n * (grams.origin + grams.means[-1]) ** 2, n, scale)
    y_means, _, sound = training_moments(y, whole)
    sound &= grams.sound[:-1]
    metric = np.broadcast_to(weights, (folds, p))
    if scale:
        squares[..., weights == 0] = 0
        metric = fold_metric(squares[:-1], whole.kept)[:, 0]
        sound &= survives(squares[:-1], squares[-1])
    least = least_curvature(norm, noise, resolution_of(metric @ grams.diagonal[-1], p))
    bound, exhausted = norm * np.sqrt(y.squares), np.zeros(folds, dtype=bool)
    # Held-out rows need centring only where their offsets would cost digits.
    origin, means = (
        (grams.origin, grams.means) if noise > 1e3 * EPS * norm else (None, grams.origin + grams.means)
    )
    width = strategy.batch_width(p, count)

    def solve(batch: slice, product: Product, Xty: Floats, responses: slice, metric: Floats | None) -> Floats:
        """Coefficients (folds, m, A, p)."""
        found = extract(product, Xty[:, responses], bound[responses], count, metric)
        sound[batch] &= found.curvature > least[batch]
        exhausted[batch] |= found.exhausted
        B = to_coefficients(found) @ found.gradients
        return B if metric is None else B * metric[:, None]

    def predict(
        fold: int, responses: slice, B: Floats, mean: Floats, parts: Iterable[tuple[slice, Floats]]
    ) -> None:
        level = (y.centre + y_means[fold, 0])[responses, None] - B @ mean
        for rows, Z in parts:
            found = thin_product(Z, B.reshape(-1, p).T).reshape(len(Z), -1, count)
            out[layout.order[rows], responses] = np.add(found, level, out=found)

    def held(fold: int) -> Iterator[tuple[slice, Floats]]:
        return centred_rows(X, origin, layout, slice(*layout.bounds[fold : fold + 2]))

    for batch in even_slices(folds, 1 if rotate else width // m):
        fold = batch.start
        if rotate:
            product, project = _tridiagonal(grams, fold, np.sqrt(metric[fold]))
            Xty, mean = project(grams.Xty[fold])[None], project(means[fold, None])[0]
            parts = [(rows, project(Z)) for rows, Z in held(fold)]
            for responses in even_slices(m, width):
                predict(fold, responses, solve(batch, product, Xty, responses, None)[0], mean, parts)
            continue
        product = with_border(_by_triangles(grams, batch), grams.border[batch], grams.V[batch])
        for responses in even_slices(m, width):
            found = solve(batch, product, grams.Xty[batch], responses, metric[batch, None] if scale else None)
            for fold, B in enumerate(found, batch.start):
                predict(fold, responses, B, means[fold], held(fold))
    return layout.held_rows(~proven(sound, exhausted, X, weights, noise, layout, count))


def _by_triangles(grams: FoldGrams, batch: slice) -> Product:
    triangles, diagonal = (
        [grams.triangle(fold) for fold in range(batch.start, batch.stop)],
        grams.diagonal[batch],
    )

    def product(d: Floats) -> Floats:
        u = d * diagonal[:, None]
        for fold, (triangle, lower) in enumerate(triangles):
            for j in range(d.shape[1]):
                dsymv(1.0, triangle, d[fold, j], beta=1.0, y=u[fold, j], lower=lower, overwrite_y=True)
        return u

    return product


def _tridiagonal(grams: FoldGrams, fold: int, weights: Floats) -> tuple[Product, Callable[[Floats], Floats]]:
    """The weighted operator in the coordinates that make EᵀE tridiagonal, and the way there for rows."""
    (triangle, lower), k = grams.triangle(fold), grams.V.shape[2]
    G = np.multiply(triangle if lower else triangle.T, weights, order="F")
    np.fill_diagonal(G, grams.diagonal[fold] * weights)
    G *= weights[:, None]
    block = tridiagonalise(G)

    def project(rows: Floats) -> Floats:
        return block.rotate(rows * weights)

    border = grams.border[fold]
    return with_border(
        block.product, np.hstack([border[:, :k], project(border[:, k:])]), project(grams.V[fold].T).T
    ), project
