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
    """Return out-of-fold predictions (n, m, 1).

    They are NaN in rows that no fold holds, in folds without full rank, and in rows past
    `MAX_VARIANCE_INFLATION`.
    """
    n, p = X.shape
    predictions = np.full((*Y.shape, 1), np.nan)
    folds = [held for held in folds if 0 < len(held) < n - p]
    if len(folds) > 1:
        x = standardise(X, scale=True)
        U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
        if len(s) < p:
            return predictions
        no_penalty = np.zeros(1)
        margin = 1 / MAX_VARIANCE_INFLATION
        folds = predict_by_hat((U, s, Vt), no_penalty, Y, folds, predictions, margin)
    for held in folds:
        _refit(X, Y, held, predictions)
    return predictions


def _refit(X: Floats, Y: Floats, held: Ints, out: Floats) -> None:
    """Fit one fold, and write the predictions that it can make into out (n, m, 1)."""
    n, p = X.shape
    train = other_rows(held, n)
    x = standardise(X, scale=True, rows=train)
    y = standardise(Y, rows=train)
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    if len(s) < p:
        return
    scores = x.apply(X[held]) @ Vt.T / s
    inflation = 1 + 1 / len(train) + np.vecdot(scores, scores)
    estimable = inflation <= MAX_VARIANCE_INFLATION
    out[held[estimable], :, 0] = y.centre + scores[estimable] @ (U.T @ y.Z)


def fit(X: Floats, y: Floats) -> Path:
    """Fit the one least-squares model. Raises `InputError` if the columns are linearly dependent."""
    n, p = X.shape
    x = standardise(X, scale=True)
    response = standardise(y[:, None])
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    if len(s) < p or n <= p:
        raise InputError(
            f"Least squares needs independent predictors, but these {p} are linearly dependent "
            f"over the {n} rows. Remove the aliased predictors, or use pls."
        )
    b = (response.Z.T @ U / s) @ Vt * x.weights  # V S⁻¹ Uᵀy, (1, p)
    return Path(x.centre, np.ones(p), float(response.centre[0]), b)


def aliased_columns(X: Floats) -> list[int]:
    """Return the columns that depend on the intercept and the columns before them.

    The list is empty just when `fit` works.
    """
    n, p = X.shape
    x = standardise(X, scale=True)
    Z = x.Z * x.weights
    if n > p:
        _, s, _ = singular_triplets(Z, x.noise)
        if len(s) == p:
            return []
        Z = np.asarray(np.linalg.qr(Z, mode="r"))  # the same geometry in p rows
    margins = _independent_columns(Z, x.noise, most=min(n - 1, p))
    aliased = [j for j in range(p) if j not in margins]
    if aliased:
        return aliased
    # The singular values showed a dependence, so name the column that comes closest to one.
    return [min(margins, key=margins.__getitem__)]


def _independent_columns(Z: Floats, noise: float, most: int) -> dict[int, float]:
    """Find, by Gram–Schmidt, up to `most` columns that are independent of those before them.

    Each comes with its margin ‖Z c‖ / ‖c‖, where c combines it with the earlier ones to leave the least.
    """
    Q = np.empty((most, len(Z)))  # orthonormal rows
    C = np.zeros((most, most))  # row i gives row i of Q in terms of the columns that are kept
    margins: dict[int, float] = {}
    for j, z in enumerate(Z.T):
        k = len(margins)
        if k == most:
            break
        overlap = Q[:k] @ z
        z = z - overlap @ Q[:k]
        z -= Q[:k] @ z @ Q[:k]  # twice is enough
        c = np.append(-overlap @ C[:k, :k], 1)
        length = np.linalg.norm(z)
        margin = length / np.linalg.norm(c)
        if margin > noise:
            Q[k] = z / length
            C[k, : k + 1] = c / length
            margins[j] = float(margin)
    return margins
