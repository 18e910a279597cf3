"""Locally weighted PLS on global PLS scores (Lesnoff et al. 2020), for many samples at once."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.kernels import squared_distances
from calfold.engine.layout import even_slices

_DISTANCE_COMPONENTS = 15
_TILE = 2**21  # numbers held for one batch of samples


def predict(
    T: Floats, y: Floats, new: Floats, neighbours: int, bandwidths: Sequence[float], components: Sequence[int]
) -> Floats:
    """(len(new), bandwidths, components), from the uncorrelated scores T (n, A) and their references.

    Each is the mean of the local models with over half of that many components, and up to all of them.
    """
    k, spread = min(neighbours, len(T)), T[:, :_DISTANCE_COMPONENTS].std(axis=0)
    whitened, found = T[:, : len(spread)] / spread, np.empty((len(new), len(bandwidths), len(components)))
    both = np.column_stack([T, y])
    for tile in even_slices(len(new), min(_TILE // len(T), _TILE // 8 // (k * both.shape[1]))):
        squares = squared_distances(new[tile, : len(spread)] / spread, whitened)
        nearest = np.argpartition(squares, k - 1, axis=1)[:, :k]
        distances, rows = np.sqrt(np.take_along_axis(squares, nearest, axis=1)), both[nearest]
        deviation = 1.4826 * np.median(np.abs(distances - np.median(distances, 1, keepdims=True)), axis=1)
        deviation = np.maximum(deviation, 1e-3 * distances.mean(axis=1) + 1e-100)
        excess = (distances - distances.min(axis=1, keepdims=True)) / deviation[:, None]
        for index, bandwidth in enumerate(bandwidths):
            path = _weighted_pls(rows, np.exp(-excess / bandwidth), new[tile], max(components))
            found[tile, index] = np.column_stack([path[a // 2 : a].mean(axis=0) for a in components])
    return found


def _weighted_pls(rows: Floats, weights: Floats, new: Floats, count: int) -> Floats:
    """Predictions (count, samples), from each sample's rows (samples, k, A + 1), whose last column is y."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    means = weights[:, None] @ rows
    centred = rows - means
    centred *= np.sqrt(weights)[..., None]
    moments = centred.mT @ centred
    C, s, x = moments[:, :-1, :-1], moments[:, :-1, -1], new - means[:, 0, :-1]
    least, used = 1e-11 * np.trace(C, axis1=1, axis2=2), min(count, new.shape[1])
    R, P = np.zeros((2, len(new), used, new.shape[1]))
    steps = np.zeros((count, len(new)))
    for a in range(used):  # the kernel algorithm of Dayal and MacGregor (1997)
        r = s - ((P[:, :a] @ s[..., None]).mT @ R[:, :a])[:, 0]
        Cr = (C @ r[..., None])[..., 0]
        tt = np.vecdot(r, Cr)
        tt = np.where(tt > least * np.vecdot(r, r) + 1e-280, tt, np.inf)  # no dimension is left
        q = np.vecdot(r, s) / tt
        R[:, a], P[:, a], s = r, Cr / tt[:, None], s - Cr * q[:, None]
        steps[a] = q * np.vecdot(x, r)
    return means[:, 0, -1] + steps.cumsum(axis=0)
