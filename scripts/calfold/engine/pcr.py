"""Principal component regression."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import PrincipalAxes, singular_triplets
from calfold.engine.davidson import refine_axes
from calfold.engine.fold_axes import FoldAxes, fold_axes
from calfold.engine.path import Path
from calfold.engine.secular import predict_left_out
from calfold.engine.standardise import standardise


def cross_validate(X: Floats, Y: Floats, folds: Sequence[Ints], max_components: int, scale: bool) -> Floats:
    """Return out-of-fold predictions (n, m, A); NaN past a fold's rank and in rows that no fold holds.

    Two shortcuts work from the axes of all the rows. Each fold that they leave is decomposed.
    """
    predictions = np.full((*Y.shape, max_components), np.nan)
    singles = [held for held in folds if len(held) == 1]
    if not scale and len(singles) > 4:
        undone = predict_left_out(X, Y, np.concatenate(singles), predictions)
        larger = [held for held in folds if len(held) > 1]
        folds = [*undone[:, None], *larger]

    def predict(fold: FoldAxes) -> None:
        used = slice(min(max_components, len(fold.eigenvalues)))
        q = fold.Tty[used].T / fold.eigenvalues[used]  # (m, A): the coefficients of the scores
        terms = fold.scores[:, None, used] * q
        predictions[fold.held, :, used] = fold.y_mean[:, None] + terms.cumsum(axis=2)

    def suffice(axes: PrincipalAxes) -> bool:
        return bool(axes.eigenvalues[:max_components][-1] > axes.resolution)

    folds = refine_axes(X, Y, folds, scale, max_components, predict)
    for fold in fold_axes(X, Y, folds, scale, suffice):
        predict(fold)
    return predictions


def fit(X: Floats, y: Floats, max_components: int, scale: bool) -> Path:
    """Fit models of 1 to `max_components` components, or as many as the rank of X allows."""
    x = standardise(X, scale)
    response = standardise(y[:, None])
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    # b = Σ vₐ (uₐᵀy) / sₐ
    q = response.Z[:, 0] @ U[:, :max_components] / s[:max_components]
    Vt = Vt[:max_components]
    B = np.cumsum(q[:, None] * Vt, axis=0) * x.weights
    return Path(x.centre, x.scale, float(response.centre[0]), B, rotations=Vt.T, loadings=Vt.T)
