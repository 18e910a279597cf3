"""Partial least squares, each response fitted separately."""

from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import strategy
from calfold.engine.joint_folds import predict_folds
from calfold.engine.path import Path
from calfold.engine.single_fold import fit_components, predict_fold
from calfold.engine.standardise import standardise


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], max_components: int, scale: bool) -> Floats:
    """Out-of-fold predictions (n, m, A); NaN past a fold's rank and in rows that no fold holds.

    The folds first share the cheapest operator for these shapes, and each one's result is checked against
    that operator's rounding error. Folds in doubt are redone from an exact decomposition of all the rows,
    and those still in doubt from their own training rows.
    """
    (n, p), m = X.shape, Y.shape[1]
    predictions = np.full((n, m, max_components), np.nan)
    folds = [held for held in folds if 0 < len(held) < n - 1]
    if not (folds and p):
        return predictions
    count = min(max_components, p, n - 1 - min(map(len, folds)))
    out = predictions[..., :count]
    plan = strategy.for_all_folds(n, p, m, count, len(folds), sum(map(len, folds)), scale)
    if plan.kind != "refit":
        folds = predict_folds(X, Y, folds, scale, plan, out)
        if len(folds) > 4:  # fewer are quicker to refit than the decomposition is to compute
            folds = predict_folds(X, Y, folds, scale, None, out)
    for held in folds:
        predict_fold(X, Y, held, scale, out)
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
