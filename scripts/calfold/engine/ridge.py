"""Ridge regression: minimises RSS + λ‖b‖² with a free intercept."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import PrincipalAxes, singular_triplets
from calfold.engine.fold_axes import fold_axes
from calfold.engine.hat import predict_by_hat
from calfold.engine.path import Path
from calfold.engine.standardise import standardise

Penalties = Sequence[float] | Floats


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], penalties: Penalties, scale: bool) -> Floats:
    """Return out-of-fold predictions (n, m, L); NaN in rows that no fold holds."""
    penalties = np.asarray(penalties, dtype=np.float64)
    least_penalty = penalties.min()
    predictions = np.full((*Y.shape, len(penalties)), np.nan)
    if _hat_is_quicker(folds, min(X.shape), len(penalties), scale):
        x = standardise(X, scale)
        svd = singular_triplets(x.Z * x.weights, x.noise)
        folds = predict_by_hat(svd, penalties, Y, folds, predictions, autoscaled=x if scale else None)

    def suffice(axes: PrincipalAxes) -> bool:
        return bool(axes.eigenvalues[-1] + least_penalty > axes.resolution)

    for fold in fold_axes(X, Y, folds, scale, suffice):
        for setting, penalty in enumerate(penalties):
            gains = 1 / (fold.eigenvalues + penalty)
            predictions[fold.held, :, setting] = fold.y_mean + fold.scores @ (gains[:, None] * fold.Tty)
    return predictions


def _hat_is_quicker(folds: Sequence[Ints], rank: int, n_penalties: int, scale: bool) -> bool:
    """Judge whether the hat matrix costs less than a decomposition of each fold.

    For each penalty it costs a system per fold and, if autoscaled, an iteration per row.
    """
    if len(folds) <= 2:
        return False
    size = max(map(len, folds))
    if scale:
        return n_penalties * size < rank + 100
    return n_penalties * size**2 < 4 * rank**2


def fit(X: Floats, y: Floats, penalties: Penalties, scale: bool) -> Path:
    """Fit one model for each penalty."""
    x = standardise(X, scale)
    response = standardise(y[:, None])
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    # b = V diag(s / (s² + λ)) Uᵀy
    gains = s / (s**2 + np.asarray(penalties)[:, None])  # (L, r)
    Uty = response.Z[:, 0] @ U
    B = (gains * Uty) @ Vt * x.weights
    return Path(x.centre, x.scale, float(response.centre[0]), B)
