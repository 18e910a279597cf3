"""Ridge regression: minimises RSS + λ‖b‖² with a free intercept."""

from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine.axes import Axes, singular_triplets
from calfold.engine.fold_axes import fold_axes
from calfold.engine.hat import predict_by_hat
from calfold.engine.path import Path
from calfold.engine.standardise import standardise

Penalties = Sequence[float] | Floats


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], penalties: Penalties, scale: bool) -> Floats:
    """Out-of-fold predictions (n, m, L); NaN in rows that no fold holds."""
    grid = np.asarray(penalties, dtype=np.float64)[:, None]
    predictions = np.full((*Y.shape, len(grid)), np.nan)
    # The hat matrix costs a system per fold and penalty, against a decomposition per fold. Autoscaling
    # rules it out, as each fold's scale changes what the penalty means.
    if not scale and len(folds) > 2 and len(grid) * max(map(len, folds)) ** 2 < 4 * min(X.shape) ** 2:
        x = standardise(X)
        U, s, _ = singular_triplets(x.Z, x.noise)
        folds = predict_by_hat(U, grid / (s**2 + grid), Y, folds, predictions)

    def suffice(axes: Axes) -> bool:
        return bool(axes.eigenvalues[-1] + grid.min() > axes.resolution)

    for fold in fold_axes(X, Y, folds, scale, suffice):
        for setting, gains in enumerate(1 / (fold.eigenvalues + grid)):
            predictions[fold.held, :, setting] = fold.y_mean + fold.scores @ (gains[:, None] * fold.Tty)
    return predictions


def fit(X: Floats, y: Floats, penalties: Penalties, scale: bool) -> Path:
    """One model for each penalty."""
    x, response = standardise(X, scale), standardise(y[:, None])
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    gains = s / (s**2 + np.asarray(penalties)[:, None])
    B = gains * (response.Z[:, 0] @ U) @ Vt * x.weights
    return Path(x.centre, x.scale, float(response.centre[0]), B)
