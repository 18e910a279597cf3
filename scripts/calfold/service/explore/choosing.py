"""Which samples to send to the laboratory, or to measure on a second instrument."""

import warnings
from itertools import islice

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.calibration.assessment import Calibration
from calfold.methods.projection import principal_projection
from calfold.service.explore.screening import evenly, in_chunks
from calfold.split.distances import euclidean, spread_out


def typical_points(points: Floats, count: int) -> list[int]:
    """The nearest to the centre of each of `count` clusters (Næs 1987), started from Kennard and Stone's."""
    from scipy.cluster.vq import kmeans2

    start = list(islice(spread_out(euclidean(points), np.ones(len(points), dtype=bool)), count))
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which keeps its centre
        centres, cluster = kmeans2(points, points[start], iter=20, minit="matrix")
    chosen: list[int] = []
    for centre in centres[np.argsort(-np.bincount(cluster, minlength=count), kind="stable")]:
        distance = np.square(points - centre).sum(axis=1)
        distance[chosen] = np.inf
        chosen.append(int(distance.argmin()))
    return chosen


def farthest_points(points: Floats, count: int) -> list[int]:
    """Always the one that is farthest from both the origin and those before it."""
    nearest, chosen = np.square(points).sum(axis=1), []
    for _ in range(count):
        chosen.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, np.square(points - points[chosen[-1]]).sum(axis=1))
        nearest[chosen[-1]] = -1
    return chosen


def novelty(calibration: Calibration, X: Floats, rows: Ints) -> Floats:
    """The model's scores, then those of what it leaves, scaled so that T² and Q are 1 at their limits."""
    domain, projection = calibration.domain, calibration.domain.projection

    def parts(X: Floats) -> tuple[Floats, Floats]:
        return projection.decompose(calibration.seen(X))

    left = parts(X[evenly(rows, 500)])[1]
    axes = np.empty((left.shape[1], 0))
    if domain.q[-1] > 0 and left.any():
        axes = principal_projection(np.vstack([left, -left]), False, most=20).rotations  # about zero
        axes = axes / np.linalg.norm(axes, axis=0) / np.sqrt(domain.q[-1])

    def measure(X: Floats) -> Floats:
        scores, left = parts(X)
        return np.hstack([scores / np.sqrt(domain.t2_new[-1] or 1), left @ axes])

    return in_chunks(measure, X, rows)
