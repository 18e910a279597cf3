"""Choose which samples to send to the laboratory, or to measure on a second instrument."""

import warnings
from itertools import islice

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.specimens import number_by_first_row, specimen_means
from calfold.base.wording import count
from calfold.calibration.assessment import Calibration
from calfold.methods.projection import principal_projection
from calfold.read.scans import Scans
from calfold.service.explore.chunks import evenly_spaced, in_chunks
from calfold.service.explore.screening import Screening, any_flag
from calfold.split.distances import euclidean, spread_out

_MOST_FOR_RESIDUALS = 500  # scans to learn the directions of the residuals from


def choose_samples(
    scans: Scans, rows: Ints, screening: Screening, calibration: Calibration | None, wanted: int
) -> list[int]:
    """Return the first row of each chosen sample, the most useful first. `screening` is of these `rows`.

    Without a calibration these are typical samples, and with one those that are newest to it.
    """
    flags = screening.flags
    if calibration is not None:  # a scan that is only far from the others may be just what the model lacks
        flags = {name: raised for name, raised in flags.items() if name not in ("T2", "Q")}
    sound = ~any_flag(flags, len(rows))
    sound_rows = rows[sound]
    sample_of_row = number_by_first_row(scans.keys[row] for row in sound_rows)
    _, firsts = np.unique(sample_of_row, return_index=True)
    if wanted > len(firsts):
        raise InputError(
            f"--choose is {wanted}, but there are {count(len(firsts), 'sound sample')}. Lower it."
        )
    if calibration is None:
        chosen = _typical_points(specimen_means(screening.scores[sound], sample_of_row), wanted)
    else:
        positions = _positions_in_model(calibration, scans.X, sound_rows)
        chosen = _farthest_points(specimen_means(positions, sample_of_row), wanted)
    return sound_rows[firsts[chosen]].tolist()


def _typical_points(points: Floats, wanted: int) -> list[int]:
    """Find the point nearest to the centre of each of `wanted` clusters (Næs 1987), the largest first.

    The clusters start from the points of Kennard and Stone.
    """
    from scipy.cluster.vq import kmeans2

    start = list(islice(spread_out(euclidean(points), np.ones(len(points), dtype=bool)), wanted))
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which keeps its centre
        centres, cluster = kmeans2(points, points[start], iter=20, minit="matrix")
    sizes = np.bincount(cluster, minlength=wanted)
    chosen: list[int] = []
    for centre in centres[np.argsort(-sizes, kind="stable")]:
        distance = np.square(points - centre).sum(axis=1)
        distance[chosen] = np.inf
        chosen.append(int(distance.argmin()))
    return chosen


def _farthest_points(points: Floats, wanted: int) -> list[int]:
    """Take, time after time, the point that is farthest from both the origin and those already taken."""
    to_nearest = np.square(points).sum(axis=1)
    chosen = []
    for _ in range(wanted):
        farthest = int(to_nearest.argmax())
        chosen.append(farthest)
        to_nearest = np.minimum(to_nearest, np.square(points - points[farthest]).sum(axis=1))
        to_nearest[farthest] = -1
    return chosen


def _positions_in_model(calibration: Calibration, X: Floats, rows: Ints) -> Floats:
    """Return each row's scores in the model, then those of its residual, with T² and Q at 1 on the limits."""
    projection = calibration.domain.projection
    t2_limit = calibration.domain.t2_new[-1]
    q_limit = calibration.domain.q[-1]

    _, residuals = projection.decompose(calibration.seen(X[evenly_spaced(rows, _MOST_FOR_RESIDUALS)]))
    directions = np.empty((residuals.shape[1], 0))
    if q_limit > 0 and residuals.any():
        mirrored = np.vstack([residuals, -residuals])  # so that the components pass through zero
        directions = principal_projection(mirrored, scale=False, most=20).rotations
        directions = directions / np.linalg.norm(directions, axis=0) / np.sqrt(q_limit)

    def position(spectra: Floats) -> Floats:
        scores, residuals = projection.decompose(calibration.seen(spectra))
        return np.hstack([scores / np.sqrt(t2_limit or 1), residuals @ directions])

    return in_chunks(position, X, rows)
