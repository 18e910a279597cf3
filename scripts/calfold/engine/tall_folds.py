"""PLS for a few large folds, each from its own Gram matrix."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import strategy
from calfold.engine.fold_grams import FoldGrams, fold_grams, streamed
from calfold.engine.gram import resolution_of, with_border
from calfold.engine.layout import Layout, even_slices
from calfold.engine.rank import proven
from calfold.engine.recurrence import Product, extract, least_curvature, to_coefficients
from calfold.engine.standardise import EPS, standardise, weigh
from calfold.engine.tiles import thin_product
from calfold.engine.training import fold_metric, survives, training_moments
from calfold.engine.triangles import dsymv, one_thread
from calfold.engine.tridiagonal import tridiagonalise


@dataclass(frozen=True)
class System:
    """The normal equations of F folds, and the rows that they predict, in the same coordinates."""

    product: Product
    Xty: Floats  # (F, m, p)
    metric: Floats | None  # (F, 1, p)
    means: Floats  # (F, p)
    held: Callable[[int], Iterable[tuple[slice, Floats]]]  # a fold's rows in parts, and their places


def predict_tall(X: Floats, Y: Floats, layout: Layout, scale: bool, rotate: bool, out: Floats) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions are in doubt.

    With `rotate`, each Gram matrix is first made tridiagonal, which many responses repay.
    """
    X, y = np.ascontiguousarray(X), standardise(Y, rows=layout.order)
    (n, p), (m, count), folds = X.shape, out.shape[1:], len(layout.sizes)
    with one_thread():
        grams, (every,) = fold_grams(X, y.Z, layout, scale), layout.batches(folds)
    squares = grams.squares()[:, None]
    weights, norm, noise = weigh(squares[-1, 0], n * (grams.origin + grams.means[-1]) ** 2, n, scale)
    (y_means, _, sound), metric = training_moments(y, every), np.broadcast_to(weights, (folds, 1, p))
    squares[..., weights == 0] = 0
    if scale:
        metric = fold_metric(squares[:-1], every.kept)
    least = least_curvature(norm, noise, resolution_of(metric[:, 0] @ grams.diagonal[-1], p))
    sound &= grams.sound[:-1] & survives(squares[:-1], squares[-1])
    exhausted = np.zeros(folds, dtype=bool)

    # Held-out rows need centring only where their offsets would cost digits.
    origin = grams.origin if noise > 1e3 * EPS * norm else None
    means = grams.means + (grams.origin if origin is None else 0)

    def held(fold: int) -> Iterable[tuple[slice, Floats]]:
        return streamed(X, origin, layout, slice(*layout.bounds[fold : fold + 2]))

    width, bound, levels = strategy.batch_width(p, count), norm * np.sqrt(y.squares), y.centre + y_means[:, 0]
    for batch in even_slices(folds, 1 if rotate else width // m):
        if rotate:
            system = _rotated(
                grams, batch.start, np.sqrt(metric[batch.start, 0]), means[batch], held(batch.start)
            )
        else:
            product = with_border(_by_triangles(grams, batch), grams.border[batch], grams.V[batch])
            system = System(product, grams.Xty[batch], metric[batch] if scale else None, means[batch], held)
        for responses in even_slices(m, width):
            with one_thread():
                Xty = system.Xty[:, responses]
                found = extract(system.product, Xty, bound[responses], count, system.metric)
            sound[batch] &= found.curvature > least[batch]
            exhausted[batch] |= found.exhausted
            coefficients = to_coefficients(found) @ found.gradients
            if system.metric is not None:
                coefficients *= system.metric[:, None]
            for fold, (B, mean) in enumerate(zip(coefficients, system.means, strict=True), batch.start):
                intercepts = levels[fold, responses, None] - B @ mean
                for rows, Z in system.held(fold):
                    sums = thin_product(Z, B.reshape(-1, p).T).reshape(len(Z), -1, count)
                    out[layout.order[rows], responses] = np.add(sums, intercepts, out=sums)
    return layout.held_rows(~proven(sound, exhausted, X, weights, noise, layout, count))


def _by_triangles(grams: FoldGrams, batch: slice) -> Product:
    triangles = [grams.triangle(fold) for fold in range(batch.start, batch.stop)]

    def product(d: Floats) -> Floats:
        u = d * grams.diagonal[batch, None]
        for fold, (triangle, lower) in enumerate(triangles):
            for j in range(d.shape[1]):
                dsymv(1.0, triangle, d[fold, j], beta=1.0, y=u[fold, j], lower=lower, overwrite_y=True)
        return u

    return product


def _rotated(
    grams: FoldGrams, fold: int, weights: Floats, mean: Floats, held: Iterable[tuple[slice, Floats]]
) -> System:
    """One fold, weighted, in the coordinates that make its EᵀE tridiagonal."""
    (triangle, lower), V, border = grams.triangle(fold), grams.V[fold], grams.border[fold]
    G = np.multiply(triangle if lower else triangle.T, weights, order="F")
    np.fill_diagonal(G, grams.diagonal[fold] * weights)
    G *= weights[:, None]
    core, k = tridiagonalise(G), len(border)
    stacked = core.rotate(np.vstack([V.T, border[:, k:], mean, grams.Xty[fold]]) * weights)
    Vt, TtE, mean, Xty = np.split(stacked, [k, 2 * k, 2 * k + 1])
    parts = [(rows, core.rotate(Z * weights)) for rows, Z in held]
    product = with_border(core.product, np.hstack([border[:, :k], TtE]), Vt.T)
    return System(product, Xty[None], None, mean, lambda _: parts)
