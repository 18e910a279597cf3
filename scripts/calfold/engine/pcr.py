"""Principal component regression."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import Axes, singular_triplets
from calfold.engine.davidson import refine_axes
from calfold.engine.fold_axes import FoldAxes, fold_axes
from calfold.engine.path import Path
from calfold.engine.secular import predict_left_out
from calfold.engine.standardise import standardise


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], max_components: int, scale: bool) -> Floats:
    """Out-of-fold predictions (n, m, A); NaN past a fold's rank and in rows that no fold holds."""
    predictions = np.full((*Y.shape, max_components), np.nan)
    singles = [held for held in folds if len(held) == 1]
    if not scale and len(singles) > 4:
        undone = predict_left_out(X, Y, np.concatenate(singles), predictions)
        folds = [*undone[:, None], *(held for held in folds if len(held) > 1)]

    def predict(fold: FoldAxes) -> None:
        used = slice(min(max_components, len(fold.eigenvalues)))
        terms = fold.scores[:, None, used] * (fold.Tty[used].T / fold.eigenvalues[used])
        predictions[fold.held, :, used] = fold.y_mean[:, None] + terms.cumsum(axis=2)

    def suffice(axes: Axes) -> bool:
        return bool(axes.eigenvalues[:max_components][-1] > axes.resolution)

    folds = refine_axes(X, Y, folds, scale, max_components, predict)
    for fold in fold_axes(X, Y, folds, scale, suffice):
        predict(fold)
    return predictions


def fit(X: Floats, y: Floats, max_components: int, scale: bool) -> Path:
    """Models of 1 to `max_components` components, or as many as the rank of X allows."""
    x, response = standardise(X, scale), standardise(y[:, None])
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    U, s, Vt = U[:, :max_components], s[:max_components], Vt[:max_components]
    B = np.cumsum((response.Z[:, 0] @ U / s)[:, None] * Vt, axis=0) * x.weights
    return Path(x.centre, x.scale, float(response.centre[0]), B, rotations=Vt.T, loadings=Vt.T)
