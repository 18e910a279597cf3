"""Partial least squares, each response fitted separately."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine import dual, operators, strategy
from calfold.engine.batches import predict_folds
from calfold.engine.fold_grams import by_fold_grams
from calfold.engine.layout import Layout, even_slices, lay_out, other_rows
from calfold.engine.nipals import nipals
from calfold.engine.path import Path
from calfold.engine.rescaled import Factors, by_rescaled_rows
from calfold.engine.standardise import Centred, standardise
from calfold.engine.system import Operator
from calfold.engine.training import columns_keep_digits


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], max_components: int, scale: bool) -> Floats:
    """Out-of-fold predictions (n, m, A); NaN past a fold's rank and in rows that no fold holds."""
    layout = lay_out([held for held in folds if len(held) < len(X) - 1], len(X))
    return cross_validate_layout(X, Y, layout, max_components, scale)


def cross_validate_layout(X: Floats, Y: Floats, layout: Layout, max_components: int, scale: bool) -> Floats:
    """As `cross_validate`, for folds that each leave two rows or more to train on.

    The folds share the cheapest operator for these shapes. Those that fail its checks of accuracy share an
    exact decomposition of all the rows, and any that are left are refitted by NIPALS.
    """
    (n, p), m, held = X.shape, Y.shape[1], int(layout.bounds[-1])
    if not (held and p):
        return np.full((n, m, max_components), np.nan)
    count = min(max_components, p, n - 1 - int(layout.sizes[0]))
    predictions = np.empty((n, m, max_components))
    predictions[layout.order[held:]] = predictions[..., count:] = np.nan
    failed: list[Ints] = []
    for kind in strategy.operators_to_try(n, p, m, count, len(layout.sizes), held, scale):
        if kind == "svd" and 0 < len(failed) <= 4:  # so few are quicker to refit
            break
        layout = lay_out(failed, n) if failed else layout
        y = standardise(Y, rows=layout.order)
        operator = _operator(kind, X, y, scale, layout, count)
        if kind == "svd":  # its dimensions are the rank
            count = min(count, operator.dimensions)
            predictions[..., count:] = np.nan
        if not count or not (failed := predict_folds(operator, y, layout, predictions[..., :count])):
            return predictions
    for rows in failed:
        _refit(X, Y, rows, scale, predictions[..., :count])
    return predictions


def cross_validate_rescaled(
    X: Floats, Y: Floats, folds: Sequence[Ints], count: int, scale: bool, factors: Factors
) -> Floats:
    """Where each fold multiplies the rows by `factors` near 1. NaN in the folds that fail the checks."""
    predictions, layout = np.full((*Y.shape, count), np.nan), lay_out(folds, len(X))
    x, y = standardise(X, scale, layout.order), standardise(Y, rows=layout.order)
    for rows in predict_folds(by_rescaled_rows(x, y, scale, layout, factors), y, layout, predictions):
        predictions[rows] = np.nan
    return predictions


def _operator(
    kind: strategy.Kind, X: Floats, y: Centred, scale: bool, layout: Layout, count: int
) -> Operator:
    if kind in ("fold grams", "fold axes"):
        return (by_fold_grams if kind == "fold grams" else dual.by_fold_axes)(X, y, scale, layout)
    x = standardise(X, scale, layout.order)
    match kind:
        case "rows":
            operator = operators.by_rows(x, y, scale)
        case "gram":
            operator = operators.by_shared_gram(x, y, scale)
        case "diagonal" | "nodes":
            operator = operators.by_eigenvalues(x, y, count if kind == "nodes" else None)
        case "columns" | "kernel":
            operator = dual.by_kernel(x, y, scale, layout, formed=kind == "kernel")
        case "svd":
            operator = operators.by_svd(x, y, scale, layout, count)
    return replace(operator, precise=columns_keep_digits(x, layout))


def _refit(X: Floats, Y: Floats, held: Ints, scale: bool, out: Floats) -> None:
    train = other_rows(held, len(X))
    x, y = standardise(X, scale, train), standardise(Y, rows=train)
    new, out[held] = x.apply(X[held]), np.nan
    for responses in even_slices(Y.shape[1], strategy.batch_width(sum(X.shape), out.shape[2])):
        found = nipals(X[train], x, y.Z[:, responses], out.shape[2])
        terms = np.tensordot(new, found.R, (1, 2)) * found.q
        out[held, responses, : terms.shape[2]] = y.centre[responses, None] + terms.cumsum(axis=2)


def fit(X: Floats, y: Floats, max_components: int, scale: bool) -> Path:
    """Models of 1 to `max_components` components, or as many as the rank of X allows."""
    x, response = standardise(X, scale), standardise(y[:, None])
    found = nipals(X, x, response.Z, max_components)
    W, R, T, q = found.W[0], found.R[0], found.T[0], found.q[0]
    B = np.cumsum(q[:, None] * R, axis=0) * x.weights
    # By convention a rotation's product with its weight is 1, and the score's length follows.
    sizes = np.where(q != 0, np.vecdot(R, W), 1)
    return Path(
        x.centre, x.scale, float(response.centre[0]), B, R.T / sizes, (T @ x.Z * x.weights).T * sizes, W.T
    )
