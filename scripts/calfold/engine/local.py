"""Locally weighted PLS on global PLS scores (Lesnoff et al. 2020), for many samples at once."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import columns_of, in_tiles, least_columns, namespace
from calfold.engine.kernels import squared_distances

_DISTANCE_COMPONENTS = 15
_TIE_BREAK = 1e-12  # of a squared distance, in the scores' variances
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
    # Equal spectra are equally near but for rounding, which must not decide which of them is a neighbour.
    tie_breaks = _TIE_BREAK * np.arange(len(T))
    xp = namespace(new)

    def predict_tile(tile: Floats) -> Floats:
        squares = squared_distances(tile[:, : len(sd)] / sd, whitened)
        nearest = least_columns(squares + tie_breaks, k)
        distances = xp.sqrt(xp.take_along_axis(squares, nearest, axis=1))
        excess = _excess_distances(distances)
        rows = xp.take(xp.asarray(Ty), xp.reshape(nearest, (-1,)), axis=0)
        rows = xp.reshape(rows, (-1, k, Ty.shape[1]))
        by_bandwidth = []
        for bandwidth in bandwidths:
            by_count = _weighted_pls(rows, xp.exp(-excess / bandwidth), tile, max(components))
            by_bandwidth.append(by_count @ _averaging(components, by_count.shape[1]))
        return xp.stack(by_bandwidth, axis=1)

    most_samples = min(_TILE // len(T), _TILE // 8 // (k * Ty.shape[1]))
    return in_tiles(predict_tile, new, most_samples)


def _averaging(components: Sequence[int], most: int) -> Floats:
    """Return the weights (most, components) of the models that each mean takes. None has over `most`."""
    weights = np.zeros((most, len(components)))
    for column, count in enumerate(components):
        models = np.minimum(np.arange(count // 2, count), most - 1)
        weights[:, column] = np.bincount(models, minlength=most) / len(models)
    return weights


def _excess_distances(distances: Floats) -> Floats:
    """Return how far each neighbour (samples, k) lies beyond the nearest, in robust standard deviations."""
    xp = namespace(distances)
    sd = 1.4826 * _medians(abs(distances - _medians(distances)))
    sd = xp.maximum(sd, 1e-3 * xp.mean(distances, axis=1, keepdims=True) + 1e-100)
    return (distances - xp.min(distances, axis=1, keepdims=True)) / sd


def _medians(X: Floats) -> Floats:
    """Return the median (n, 1) of each row."""
    xp = namespace(X)
    k = X.shape[1]
    middle = columns_of(xp.sort(X, axis=1), [(k - 1) // 2, k // 2])
    return xp.mean(middle, axis=1, keepdims=True)


def _weighted_pls(rows: Floats, weights: Floats, new: Floats, count: int) -> Floats:
    """Return predictions (samples, up to count) from each sample's rows (samples, k, A + 1), which end in y.

    This is the kernel algorithm of Dayal and MacGregor (1997). Its vectors are rows, (samples, 1, A).
    """
    xp = namespace(rows)
    p = new.shape[1]
    weights = weights / xp.sum(weights, axis=1, keepdims=True)
    means = weights[:, None, :] @ rows
    centred = rows - means
    centred *= xp.sqrt(weights)[..., None]
    moments = centred.mT @ centred
    XtX = moments[:, :p, :p]
    Xty = moments[:, p:, :p]
    x = new[:, None, :] - means[..., :p]

    least = 1e-11 * xp.sum(xp.vecdot(XtX, xp.eye(p)), axis=1)[:, None, None]
    R = xp.zeros_like(x)  # the rotations so far, after a row of zeros
    P = xp.zeros_like(x)  # the loadings
    prediction = means[..., p:]
    by_count = []
    for _ in range(min(count, p)):
        r = Xty - (Xty @ P.mT) @ R
        XtXr = r @ XtX
        tt = _dot(r, XtXr)
        tt = xp.where(tt > least * _dot(r, r) + 1e-280, tt, np.inf)  # infinite once no dimension is left
        q = _dot(r, Xty) / tt
        R = xp.concat([R, r], axis=1)
        P = xp.concat([P, XtXr / tt], axis=1)
        Xty = Xty - XtXr * q
        prediction = prediction + q * _dot(x, r)
        by_count.append(prediction)
    return xp.concat(by_count, axis=1)[..., 0]


def _dot(a: Floats, b: Floats) -> Floats:
    """Return the inner products (samples, 1, 1) of rows (samples, 1, A)."""
    return namespace(a).vecdot(a, b)[..., None]
