"""Partial least squares, each response fitted separately."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine import dual, operators, strategy
from calfold.engine.batches import predict_folds
from calfold.engine.fold_grams import by_fold_grams
from calfold.engine.layout import FoldLayout, even_slices, lay_out, other_rows
from calfold.engine.nipals import nipals
from calfold.engine.path import Path
from calfold.engine.rescaled import Factors, by_rescaled_rows
from calfold.engine.standardise import Centred, standardise
from calfold.engine.system import Operator
from calfold.engine.training import columns_keep_digits

_FEW_FOLDS = 4  # so many are quicker to refit than to share an exact decomposition


def fit(X: Floats, y: Floats, max_components: int, scale: bool) -> Path:
    """Fit models of 1 to `max_components` components, or as many as the rank of X allows."""
    x = standardise(X, scale)
    response = standardise(y[:, None])
    found = nipals(X, x, response.Z, max_components)
    W = found.W[0]  # (A, p)
    R = found.R[0]  # (A, p)
    T = found.T[0]  # (A, n)
    q = found.q[0]  # (A,)
    B = np.cumsum(q[:, None] * R, axis=0) * x.weights
    P = T @ x.Z * x.weights
    # By convention a rotation's product with its weight is 1, and the score's length follows.
    sizes = np.where(q != 0, np.vecdot(R, W), 1)
    y_mean = float(response.centre[0])
    return Path(x.centre, x.scale, y_mean, B, rotations=R.T / sizes, loadings=P.T * sizes, weights=W.T)


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], max_components: int, scale: bool) -> Floats:
    """Return out-of-fold predictions (n, m, A); NaN past a fold's rank and in rows that no fold holds."""
    layout = lay_out([held for held in folds if len(held) < len(X) - 1], len(X))
    return cross_validate_layout(X, Y, layout, max_components, scale)


def cross_validate_layout(
    X: Floats, Y: Floats, layout: FoldLayout, max_components: int, scale: bool
) -> Floats:
    """Do as `cross_validate` does, for folds that each leave two rows or more to train on.

    The folds share the cheapest operator for these shapes. Those that fail its checks of accuracy share an
    exact decomposition of all the rows, and any that are left are refitted by NIPALS.
    """
    n, p = X.shape
    m = Y.shape[1]
    n_held = int(layout.bounds[-1])
    if n_held == 0 or p == 0:
        return np.full((n, m, max_components), np.nan)
    count = min(max_components, p, n - 1 - int(layout.sizes[0]))
    predictions = np.empty((n, m, max_components))
    predictions[layout.order[n_held:]] = np.nan
    predictions[..., count:] = np.nan
    failed: list[Ints] = []
    for kind in strategy.operators_to_try(n, p, m, count, len(layout.sizes), n_held, scale):
        if failed:
            if kind == "svd" and len(failed) <= _FEW_FOLDS:
                break
            layout = lay_out(failed, n)
        y = standardise(Y, rows=layout.order)
        operator = _operator(kind, X, y, scale, layout, count)
        if kind == "svd":  # its dimensions are the rank
            count = min(count, operator.dimensions)
            predictions[..., count:] = np.nan
        if count == 0:
            return predictions
        failed = predict_folds(operator, y, layout, predictions[..., :count])
        if not failed:
            return predictions
    for held in failed:
        _refit(X, Y, held, scale, predictions[..., :count])
    return predictions


def cross_validate_rescaled(
    X: Floats, Y: Floats, folds: Sequence[Ints], count: int, scale: bool, factors: Factors
) -> Floats:
    """Return out-of-fold predictions (n, m, A) where each fold multiplies the rows by `factors` near 1.

    They are NaN in the folds that fail the checks of accuracy.
    """
    layout = lay_out(folds, len(X))
    x = standardise(X, scale, layout.order)
    y = standardise(Y, rows=layout.order)
    operator = by_rescaled_rows(x, y, scale, layout, factors)
    predictions = np.full((*Y.shape, count), np.nan)
    failed = predict_folds(operator, y, layout, predictions)
    for held in failed:
        predictions[held] = np.nan
    return predictions


def _operator(
    kind: strategy.Kind, X: Floats, y: Centred, scale: bool, layout: FoldLayout, count: int
) -> Operator:
    """Prepare an operator of this kind. The rows of y are in the layout's order, and those of X are not."""
    if kind == "fold grams":
        return by_fold_grams(X, y, scale, layout)
    if kind == "fold axes":
        return dual.by_fold_axes(X, y, scale, layout)
    x = standardise(X, scale, layout.order)  # the others share one centred copy
    match kind:
        case "rows":
            operator = operators.by_rows(x, y, scale)
        case "gram":
            operator = operators.by_shared_gram(x, y, scale)
        case "diagonal":
            operator = operators.by_eigenvalues(x, y)
        case "nodes":
            operator = operators.by_eigenvalues(x, y, count)
        case "columns":
            operator = dual.by_columns(x, y, scale, layout)
        case "kernel":
            operator = dual.by_kernel(x, y, layout)
        case "svd":
            operator = operators.by_svd(x, y, scale, layout, count)
    return replace(operator, precise=columns_keep_digits(x, layout))


def _refit(X: Floats, Y: Floats, held: Ints, scale: bool, out: Floats) -> None:
    """Fit one fold by NIPALS, and write its predictions into out (n, m, A)."""
    n, p = X.shape
    _, m, count = out.shape
    train = other_rows(held, n)
    x = standardise(X, scale, train)
    y = standardise(Y, rows=train)
    new = x.apply(X[held])
    out[held] = np.nan
    for responses in even_slices(m, strategy.batch_width(n + p, count)):
        found = nipals(X[train], x, y.Z[:, responses], count)
        terms = np.tensordot(new, found.R, (1, 2)) * found.q  # (h, m, A), with A cut to the rank
        out[held, responses, : terms.shape[2]] = y.centre[responses, None] + terms.cumsum(axis=2)
