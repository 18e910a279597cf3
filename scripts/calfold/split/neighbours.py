"""Each spectrum's nearest others, in a time that grows in step with their count."""

import numpy as np

from calfold.base.arrays import Floats, Ints

_BINS = 100
_CELL_ROWS = 500
_CELLS_JOINED = 3
_TILE_ROWS = 256


def spectral_shapes(X: Floats) -> Floats:
    """Average each spectrum in a few bins, and remove the offset and factor that differ from scan to scan."""
    edges = np.linspace(0, X.shape[1], min(_BINS, X.shape[1]) + 1).astype(np.intp)
    binned = np.add.reduceat(X, edges[:-1], axis=1) / np.diff(edges)
    binned -= binned.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(binned, axis=1, keepdims=True)
    return binned / np.where(lengths > 0, lengths, 1)


def nearest_rows(points: Floats, count: int) -> tuple[Ints, Floats]:
    """Find the `count` nearest others of each point, nearest first, and their distances: both (n, count).

    The search is exact up to 1,500 points. Beyond that, they are dealt into cells around some of them, and
    a point is compared with those that have its cell among their three nearest.
    """
    points = points - points.mean(axis=0)
    by_length = np.argsort(np.einsum("ij,ij->i", points, points))  # an order that is not the file's
    centres = points[by_length[::_CELL_ROWS]]
    cells, _ = _search(points, centres, min(_CELLS_JOINED, len(centres)))
    found = np.empty((len(points), count + 1), dtype=np.intp)
    distances = np.empty(found.shape)
    for cell in np.unique(cells[:, 0]):
        rows = np.flatnonzero(cells[:, 0] == cell)
        candidates = np.flatnonzero((cells == cell).any(axis=1))
        if len(candidates) <= count:
            candidates = np.arange(len(points))
        places, distances[rows] = _search(points[rows], points[candidates], count + 1)
        found[rows] = candidates[places]
    # A point comes first in its own list, unless a copy of it does.
    is_itself = found == np.arange(len(points))[:, None]
    return np.where(is_itself, found[:, :1], found)[:, 1:], distances[:, 1:]


def _search(points: Floats, candidates: Floats, count: int) -> tuple[Ints, Floats]:
    """Find the `count` nearest candidates of each point, nearest first, and their distances."""
    squares = np.einsum("ij,ij->i", candidates, candidates)
    found = []
    distances = []
    for tile in np.array_split(points, 1 + len(points) // _TILE_ROWS):
        scores = squares - 2 * tile @ candidates.T  # |a − b|² less |a|², which is the same for every b
        nearest = np.argpartition(scores, count - 1)[:, :count]
        apart = np.linalg.norm(tile[:, None] - candidates[nearest], axis=2)
        found.append(np.take_along_axis(nearest, apart.argsort(), axis=1))
        distances.append(np.sort(apart))
    return np.concatenate(found), np.concatenate(distances)
