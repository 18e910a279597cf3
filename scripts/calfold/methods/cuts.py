"""Find the corners of the factors' ranges that a design's runs stay clear of.

Leverage alone lets a setting stray far into such a corner. The runs' convex hull would bar too much: the
sphere of a central composite design, and the corners that a fraction leaves out. So a face of the hull
bounds the region only where the runs stop well short of what they reach on the other sides.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.constraints import Constraints
from calfold.methods.mixture import Mixture

_LEAST_GAP = 0.15  # of the way from the centre to a corner
_MOST_VARIANCE = 0.85  # across a face, as a share of what independent factors would give
_MOST_TOGETHER = 4  # factors in one face
_MOST_SCATTERED_TOGETHER = 3
_MOST_SETS = 500  # of factors, for each size
_MOST_LEVELS = 15
_MOST_RUNS = 2_000
_FEWEST_MISSING = 3.5  # runs, for each factor in a face: with fewer, scattered runs leave a corner by chance


def are_placed(runs: Floats) -> bool:
    """Tell whether each factor has a few levels that come back, so that the outermost runs mark an edge."""
    most_levels = min(_MOST_LEVELS, 0.75 * len(runs))
    return all(len(np.unique(column)) <= most_levels for column in runs.T)


def find_cuts(runs: Floats, numeric: Sequence[int], mixture: Mixture | None) -> Constraints | None:
    """Return the faces that cut corners off the ranges of the `numeric` factors, or None if none do.

    A face's weights measure in steps from the centre of the ranges to their corner.
    """
    settings = np.unique(mixture.rescale(runs) if mixture else runs, axis=0)
    if len(settings) > _MOST_RUNS:
        return None
    placed = are_placed(runs[:, list(numeric)])
    parts = mixture.parts if mixture else ()
    # Two levels say nothing of what lies between them.
    free = [index for index in numeric if index not in parts and len(np.unique(settings[:, index])) > 2]
    half_ranges = np.ptp(settings, axis=0) / 2
    centre = settings.min(axis=0) + half_ranges
    half_ranges[half_ranges == 0] = 1
    coded = (settings - centre) / half_ranges

    cuts: list[Floats] = []
    most_together = _MOST_TOGETHER if placed else _MOST_SCATTERED_TOGETHER
    for size in range(2, most_together + 1):
        if math.comb(len(free), size) > _MOST_SETS:
            break
        for factors in itertools.combinations(free, size):
            cuts += _cut_corners(coded, list(factors), placed)
    if mixture and placed:
        for pair in itertools.combinations(parts, 2):
            for face in _faces(coded, list(pair)):
                weights = face / half_ranges
                if _farthest_blend(weights, settings, mixture) - (settings @ weights).max() > _LEAST_GAP:
                    cuts.append(face)
    if not cuts:
        return None
    weights = np.array(cuts) / half_ranges
    return Constraints(weights, (settings @ weights.T).max(axis=0), ("the runs",) * len(cuts))


def _cut_corners(coded: Floats, factors: list[int], placed: bool) -> Iterator[Floats]:
    """Yield the faces, across all of these factors, that the runs' mirror images lie well beyond."""
    U = coded[:, factors]
    # Any two factors of a standard design fill their square evenly. Three may not, but stay uncorrelated.
    needs_correlation = len(factors) > 2 or not placed
    if needs_correlation and np.linalg.eigvalsh(np.corrcoef(U.T))[0] > _MOST_VARIANCE:
        return
    mirrors = np.array(list(itertools.product((-1, 1), repeat=len(factors))))
    for face in _faces(coded, factors):
        normal = face[factors]
        heights = U @ normal
        if not normal.all() or (np.abs(U) @ np.abs(normal)).max() - heights.max() < _LEAST_GAP:
            continue
        if needs_correlation and heights.var() > _MOST_VARIANCE * (normal**2 @ U.var(axis=0)):
            continue
        missing = (heights.max() + 1e-9 < U @ (mirrors * normal).T).sum() / len(mirrors)
        if placed or missing >= _FEWEST_MISSING * len(factors):
            yield face


def _faces(coded: Floats, factors: list[int]) -> Floats:
    """Return the outward normals (faces, all factors) of the runs' hull in some factors, with Σ|a| = 1."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        normals = ConvexHull(coded[:, factors]).equations[:, :-1]
    except QhullError:  # the runs lie in a plane
        normals = np.empty((0, len(factors)))
    normals = np.unique((normals / np.abs(normals).sum(axis=1, keepdims=True)).round(12), axis=0)
    faces = np.zeros((len(normals), coded.shape[1]))
    faces[:, factors] = normals
    return faces


def _farthest_blend(weights: Floats, settings: Floats, mixture: Mixture) -> float:
    """Return the largest weighted sum of any blend whose parts are each within their range."""
    parts = sorted(mixture.parts, key=lambda index: -weights[index])
    blend = settings.min(axis=0)
    for index in parts:
        blend[index] += min(np.ptp(settings[:, index]), mixture.total - blend[parts].sum())
    return float(weights @ blend)
