"""The normal equations of folds that each have their own Gram matrix."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats
from calfold.engine.fold_grams import FoldGrams
from calfold.engine.gram import with_border
from calfold.engine.recurrence import Product
from calfold.engine.triangles import dsymv
from calfold.engine.tridiagonal import tridiagonalise


@dataclass(frozen=True)
class System:
    product: Product
    Xty: Floats  # (F, m, p)
    metric: Floats | None  # (F, 1, p)


def as_they_are(grams: FoldGrams, batch: slice, metric: Floats | None) -> System:
    triangles = [grams.triangle(fold) for fold in range(batch.start, batch.stop)]

    def product(d: Floats) -> Floats:
        u = d * grams.diagonal[batch, None]
        for fold, (triangle, lower) in enumerate(triangles):
            for j in range(d.shape[1]):
                dsymv(1.0, triangle, d[fold, j], beta=1.0, y=u[fold, j], lower=lower, overwrite_y=True)
        return u

    return System(with_border(product, grams.border[batch], grams.V[batch]), grams.Xty[batch], metric)


def rotated(
    grams: FoldGrams, fold: int, weights: Floats, held: int
) -> tuple[System, Callable[[Floats], Floats]]:
    """One fold, weighted, on axes that make its EᵀE tridiagonal, and how to take its `held` rows there.

    A last axis is for the intercept: it holds ones in those rows, and nothing in the system.
    """
    (triangle, lower), V, border = grams.triangle(fold), grams.V[fold], grams.border[fold]
    (p, k), weights = V.shape, np.append(weights, 0)
    G = np.zeros((p + 1, p + 1), order="F")
    G[:p, :p] = triangle if lower else triangle.T
    np.fill_diagonal(G[:p, :p], grams.diagonal[fold])
    if k == 1:  # a border that only centres is small enough to add
        G[:p, :p] += (V * border[:, 1:]).T
        V, border, k = V[:, :0], border[:0, 1:], 0
    G *= weights
    G *= weights[:, None]
    core = tridiagonalise(G)

    def reflect(rows: Floats) -> Floats:
        wider = np.zeros((len(rows), p + 1))
        np.multiply(rows, weights[:p], out=wider[:, :p])
        return core.rotate(wider)

    # Many rows repay multiplying out the reflectors.
    Q = reflect(np.eye(p)) if held > 2 * p else None

    def rotate(rows: Floats, last: float = 1) -> Floats:
        found = reflect(rows) if Q is None else rows @ Q
        found[:, p] = last
        return found

    Vt, TtE, Xty = np.split(rotate(np.vstack([V.T, border[:, k:], grams.Xty[fold]]), 0), [k, 2 * k])
    return System(with_border(core.product, np.hstack([border[:, :k], TtE]), Vt.T), Xty[None], None), rotate
