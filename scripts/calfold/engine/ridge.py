"""Ridge regression: minimises RSS + λ‖b‖² with a free intercept."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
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
    # For each penalty, the hat matrix costs a system per fold and, if autoscaled, an iteration per row.
    # Otherwise each fold needs a decomposition.
    size, rank = max(map(len, folds), default=0), min(X.shape)
    if len(folds) > 2 and (len(grid) * size < rank + 100 if scale else len(grid) * size**2 < 4 * rank**2):
        x = standardise(X, scale)
        svd = singular_triplets(x.Z * x.weights, x.noise)
        folds = predict_by_hat(svd, grid[:, 0], Y, folds, predictions, autoscaled=x if scale else None)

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
