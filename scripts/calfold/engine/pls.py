"""Partial least squares, each response fitted separately."""

from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import strategy
from calfold.engine.joint_folds import predict_exactly, predict_folds
from calfold.engine.layout import Layout, lay_out
from calfold.engine.path import Path
from calfold.engine.single_fold import fit_components, predict_fold
from calfold.engine.standardise import standardise
from calfold.engine.wide_folds import predict_wide


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], max_components: int, scale: bool) -> Floats:
    """Out-of-fold predictions (n, m, A); NaN past a fold's rank and in rows that no fold holds."""
    layout = lay_out([held for held in folds if len(held) < len(X) - 1], len(X))
    return cross_validate_layout(X, Y, layout, max_components, scale)


def cross_validate_layout(X: Floats, Y: Floats, layout: Layout, max_components: int, scale: bool) -> Floats:
    """As `cross_validate`, for folds that each leave two rows or more to train on.

    The folds first share the cheapest operator for these shapes, and each one's result is checked against
    that operator's rounding error. Folds in doubt are redone from an exact decomposition of all the rows,
    and those still in doubt from their own training rows.
    """
    (n, p), m, held = X.shape, Y.shape[1], int(layout.bounds[-1])
    if not (held and p):
        return np.full((n, m, max_components), np.nan)
    count = min(max_components, p, n - 1 - int(layout.sizes[0]))
    predictions = np.empty((n, m, max_components))
    predictions[layout.order[held:]] = predictions[..., count:] = np.nan
    out = predictions[..., :count]
    plan = strategy.for_all_folds(n, p, m, count, len(layout.sizes), held, scale)
    if plan.kind == "refit":
        doubtful = layout.folds
    elif plan.kind in ("blocks", "tridiagonal"):
        # SciPy takes longer to load than small data to fit.
        from calfold.engine.tall_folds import predict_tall

        doubtful = predict_tall(X, Y, layout, scale, plan.kind == "tridiagonal", out)
    else:
        doubtful = (predict_wide if plan.dual else predict_folds)(X, Y, layout, scale, plan.kind, out)
    if plan.kind != "refit" and len(doubtful) > 4:  # fewer are quicker to refit than to decompose for
        doubtful = predict_exactly(X, Y, lay_out(doubtful, n), scale, out)
    for rows in doubtful:
        predict_fold(X, Y, rows, scale, out)
    return predictions


def fit(X: Floats, y: Floats, max_components: int, scale: bool) -> Path:
    """Models of 1 to `max_components` components, or as many as the rank of X allows."""
    x, response = standardise(X, scale), standardise(y[:, None])
    Z = x.Z * x.weights
    g, d, steps, count = fit_components(Z, x, response, max_components)
    W, R, P, B = np.zeros((4, count, Z.shape[1]))
    live, lengths = slice(len(g)), np.linalg.norm(g, axis=1, keepdims=True)
    W[live], R[live], B[live] = g / lengths, d / lengths, steps[:, None] * d
    T = R[live] @ Z.T
    P[live] = T @ Z / np.vecdot(T, T)[:, None]
    return Path(x.centre, x.scale, float(response.centre[0]), B.cumsum(axis=0) * x.weights, R.T, P.T, W.T)
