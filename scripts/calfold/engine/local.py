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
    """Predict (len(new), bandwidths, components) from the uncorrelated scores T (n, A) and their references.

    Each is the mean of the local models with over half of that many components, and up to all of them.
    """
    k = min(neighbours, len(T))
    sd = T[:, :_DISTANCE_COMPONENTS].std(axis=0)
    whitened = T[:, : len(sd)] / sd
    Ty = np.column_stack([T, y])
    predictions = np.empty((len(new), len(bandwidths), len(components)))
    most_samples = min(_TILE // len(T), _TILE // 8 // (k * Ty.shape[1]))
    for tile in even_slices(len(new), most_samples):
        squares = squared_distances(new[tile, : len(sd)] / sd, whitened)
        nearest = np.argpartition(squares, k - 1, axis=1)[:, :k]
        distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1))
        excess = _excess_distances(distances)
        rows = Ty[nearest]
        for index, bandwidth in enumerate(bandwidths):
            by_count = _weighted_pls(rows, np.exp(-excess / bandwidth), new[tile], max(components))
            means = [by_count[a // 2 : a].mean(axis=0) for a in components]
            predictions[tile, index] = np.column_stack(means)
    return predictions


def _excess_distances(distances: Floats) -> Floats:
    """Return how far each neighbour (samples, k) lies beyond the nearest, in robust standard deviations."""
    median = np.median(distances, axis=1, keepdims=True)
    sd = 1.4826 * np.median(np.abs(distances - median), axis=1)
    sd = np.maximum(sd, 1e-3 * distances.mean(axis=1) + 1e-100)
    return (distances - distances.min(axis=1, keepdims=True)) / sd[:, None]


def _weighted_pls(rows: Floats, weights: Floats, new: Floats, count: int) -> Floats:
    """Return predictions (count, samples) from each sample's rows (samples, k, A + 1), which end in y.

    This is the kernel algorithm of Dayal and MacGregor (1997).
    """
    weights = weights / weights.sum(axis=1, keepdims=True)
    means = weights[:, None] @ rows
    centred = rows - means
    centred *= np.sqrt(weights)[..., None]
    moments = centred.mT @ centred
    XtX = moments[:, :-1, :-1]
    Xty = moments[:, :-1, -1]
    x = new - means[:, 0, :-1]
    y_mean = means[:, 0, -1]

    samples, p = new.shape
    used = min(count, p)
    least = 1e-11 * np.trace(XtX, axis1=1, axis2=2)
    R = np.zeros((samples, used, p))  # rotations
    P = np.zeros((samples, used, p))  # loadings
    terms = np.zeros((count, samples))
    for a in range(used):
        overlap = (P[:, :a] @ Xty[..., None]).mT
        r = Xty - (overlap @ R[:, :a])[:, 0]
        XtXr = (XtX @ r[..., None])[..., 0]
        tt = np.vecdot(r, XtXr)
        tt = np.where(tt > least * np.vecdot(r, r) + 1e-280, tt, np.inf)  # infinite once no dimension is left
        q = np.vecdot(r, Xty) / tt
        R[:, a] = r
        P[:, a] = XtXr / tt[:, None]
        Xty = Xty - XtXr * q[:, None]
        terms[a] = q * np.vecdot(x, r)
    return y_mean + terms.cumsum(axis=0)
