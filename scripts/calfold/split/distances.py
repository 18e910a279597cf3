"""Farthest-point searches that never hold the whole distance matrix."""

from collections.abc import Callable, Iterator

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints

Distance = Callable[[Ints, Ints], Floats]  # (a,), (b,) → (a, b)

_POOL = 384
_TILE = 1024


def euclidean(points: Floats) -> Distance:
    """Distances between rows of points (n, p), in specimens of the largest distance from their centre."""
    points = points - points.mean(axis=0)
    squares = np.einsum("ij,ij->i", points, points)
    largest = squares.max() or 1.0

    def distance(rows: Ints, columns: Ints) -> Floats:
        squared = (-2 * points[rows]) @ points[columns].T
        squared += squares[rows, None]
        squared += squares[columns]
        squared /= largest
        # Rounded, so that the ties of a symmetric design go to the earlier row and not to rounding error.
        return np.sqrt(np.maximum(squared.round(12), 0))

    return distance


def _tiles(rows: Ints) -> list[Ints]:
    return [rows[start : start + _TILE] for start in range(0, len(rows), _TILE)]


def farthest_pair(distance: Distance, rows: Ints) -> tuple[Ints, float]:
    """The two of `rows` that are farthest apart, and their distance."""
    probes = rows[:: max(1, len(rows) // 32)]
    reach = np.hstack([distance(probes, tile) for tile in _tiles(rows)])
    radii = reach[reach.mean(axis=1).argmin()]
    tiles = _tiles(np.argsort(-radii, kind="stable"))
    best = (1.0, rows[0], rows[-1])  # minus the distance first, so that the smallest tuple wins
    for i, first in enumerate(tiles):
        for second in tiles[i:]:
            if radii[first[0]] + radii[second[0]] < -best[0] - 1e-5:  # the triangle inequality
                break
            a, b = np.sort(rows[first]), np.sort(rows[second])
            between = distance(a, b)
            if first is second:
                np.fill_diagonal(between, -2)
            r, c = np.unravel_index(between.argmax(), between.shape)
            best = min(best, (-between[r, c], min(a[r], b[c]), max(a[r], b[c])))
    return np.array(best[1:]), -best[0]


def spread_out(distance: Distance, free: Bools) -> Iterator[int]:
    """The farthest free pair, then always the free point whose nearest chosen point is farthest.

    Chosen points are cleared in `free`, which two such searches may share. Only a pool of the
    most distant points is kept up to date; the rest catch up in one matrix product when it runs dry.
    """
    rows = np.flatnonzero(free)
    chosen = (farthest_pair(distance, rows)[0] if len(rows) > 1 else rows).tolist()
    free[chosen] = False
    yield from chosen
    nearest = np.full(len(free), np.inf)
    while len(rows := np.flatnonzero(free)):
        for tile in _tiles(rows) if chosen else ():
            nearest[tile] = np.minimum(nearest[tile], distance(np.array(chosen), tile).min(axis=0))
        ranked = rows[np.argsort(-nearest[rows], kind="stable")]
        pool = np.sort(ranked[:_POOL])
        best_outside = (nearest[ranked[_POOL]], -ranked[_POOL]) if len(ranked) > _POOL else (0.0, -len(free))
        within, current = distance(pool, pool), nearest[pool]
        chosen = []
        while True:
            current[~free[pool]] = -1
            best = current.argmax()
            if (current[best], -pool[best]) < best_outside:
                break
            np.minimum(current, within[best], out=current)
            free[pool[best]] = False
            chosen.append(pool[best])
            yield int(pool[best])
