"""Choose variables from training rows alone. Each selector gives a mask (m, p), for Y (n, m)."""

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine import pls
from calfold.engine.path import Path
from calfold.errors import InputError
from calfold.split.units import number_by_first_row, rows_by_label

_INTERVAL_FOLDS = 5


def importance_in_projection(path: Path, X: Floats, y: Floats) -> Floats:
    """VIPⱼ = √(p Σₐ SSₐ wⱼₐ² / Σₐ SSₐ), where component a explains SSₐ of y (Chong and Jun 2005)."""
    assert path.weights is not None
    rss = np.square(y[:, None] - path.predict(X)).sum(axis=0)
    explained = np.maximum(-np.diff(rss, prepend=np.square(y - y.mean()).sum()), 0)
    return np.sqrt(X.shape[1] * np.square(path.weights) @ explained / (explained.sum() or 1.0))


def vip(X: Floats, Y: Floats, units: Ints, scale: bool, threshold: float, components: int) -> Bools:
    scores = np.array([importance_in_projection(pls.fit(X, y, components, scale), X, y) for y in Y.T])
    return scores >= np.minimum(threshold, scores.max(axis=1, keepdims=True))  # never an empty selection


def ipls(X: Floats, Y: Floats, units: Ints, scale: bool, intervals: int, keep: int, components: int) -> Bools:
    """Nørgaard et al. (2000): rank equal intervals by their own lowest RMSECV, in venetian folds."""
    if intervals > X.shape[1]:
        raise InputError(
            f"preprocessing: ipls cannot cut {X.shape[1]} variables into {intervals} intervals. Use fewer."
        )
    folds = rows_by_label(number_by_first_row(units.tolist()) % _INTERVAL_FOLDS)
    if len(folds) < 2:
        raise InputError("preprocessing: ipls needs at least two units in each training set. Use more folds.")
    interval = np.sort(np.arange(X.shape[1]) % intervals)
    press = np.empty((Y.shape[1], intervals))
    for index, columns in enumerate(rows_by_label(interval)):
        predictions = pls.cross_validate(X[:, columns], Y, folds, min(components, len(columns)), scale)
        press[:, index] = np.fmin.reduce(np.square(Y[:, :, None] - predictions).sum(axis=0), axis=1)
    ranks = press.argsort(axis=1, kind="stable").argsort(axis=1)
    return (ranks < keep)[:, interval]
