"""Ordinary least squares with an intercept. Columns are always scaled first, so their units do not matter."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.engine.axes import singular_triplets
from calfold.engine.hat import predict_by_hat
from calfold.engine.layout import other_rows
from calfold.engine.path import Path
from calfold.engine.standardise import standardise

# A prediction error's variance is 1 + xᵀ(XᵀX)⁻¹x times the noise's: 1 / (1 − leverage) for a row left out
# alone. Past this, the noise is magnified a hundredfold, and the row counts as having leverage 1.
MAX_VARIANCE_INFLATION = 1e4


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints]) -> Floats:
    """Out-of-fold predictions (n, m, 1).

    NaN in rows that no fold holds, in folds without full rank, and in rows past `MAX_VARIANCE_INFLATION`.
    """
    n, p = X.shape
    predictions = np.full((*Y.shape, 1), np.nan)
    folds = [held for held in folds if 0 < len(held) < n - p]
    if len(folds) > 1:
        x = standardise(X, scale=True)
        svd = singular_triplets(x.Z * x.weights, x.noise)
        if len(svd[1]) < p:
            return predictions
        folds = predict_by_hat(svd, np.zeros(1), Y, folds, predictions, 1 / MAX_VARIANCE_INFLATION)
    for held in folds:
        train = other_rows(held, n)
        x, y = standardise(X, True, train), standardise(Y, rows=train)
        U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
        if len(s) == p:
            scores = x.apply(X[held]) @ Vt.T / s
            estimable = 1 + 1 / len(train) + np.vecdot(scores, scores) <= MAX_VARIANCE_INFLATION
            predictions[held[estimable], :, 0] = y.centre + scores[estimable] @ (U.T @ y.Z)
    return predictions


def fit(X: Floats, y: Floats) -> Path:
    x, response = standardise(X, scale=True), standardise(y[:, None])
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    if len(s) < X.shape[1] or len(X) <= X.shape[1]:
        raise InputError(
            f"Least squares needs independent predictors, but these {X.shape[1]} are linearly dependent "
            f"over the {len(X)} rows. Remove the aliased predictors, or use pls."
        )
    return Path(x.centre, np.ones(len(s)), float(response.centre[0]), response.Z.T @ U / s @ Vt * x.weights)


def aliased_columns(X: Floats) -> list[int]:
    """The columns that depend on the intercept and the columns before them. Empty just when `fit` works."""
    x, (n, p) = standardise(X, scale=True), X.shape
    Z = x.Z * x.weights
    if n > p:
        if len(singular_triplets(Z, x.noise)[1]) == p:
            return []
        Z = np.asarray(np.linalg.qr(Z, mode="r"))
    # Gram–Schmidt. Row i of `mix` gives row i of Q in terms of the columns that are kept.
    most = min(n - 1, p)
    Q, mix = np.empty((most, len(Z))), np.zeros((most, most))
    margins: dict[int, float] = {}
    for j, z in enumerate(Z.T):
        if (k := len(margins)) == most:
            break
        overlap = Q[:k] @ z
        z = z - overlap @ Q[:k]
        z -= Q[:k] @ z @ Q[:k]
        combination, length = np.append(-overlap @ mix[:k, :k], 1), np.linalg.norm(z)
        if (margin := length / np.linalg.norm(combination)) > x.noise:
            Q[k], mix[k, : k + 1] = z / length, combination / length
            margins[j] = float(margin)
    return [j for j in range(p) if j not in margins] or [min(margins, key=margins.__getitem__)]
