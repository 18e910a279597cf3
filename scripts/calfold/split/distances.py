"""Farthest-point searches that never hold the whole distance matrix."""

from collections.abc import Callable, Iterator

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints

Distance = Callable[[Ints, Ints], Floats]  # (a,), (b,) → (a, b)

_POOL = 384
_TILE = 1024


def euclidean(points: Floats) -> Distance:
    """Return a function for the distances between rows of points (n, p).

    They are in multiples of the largest distance from the points' centre.
    """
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
    """Cut rows into runs whose distances fit in memory."""
    return [rows[start : start + _TILE] for start in range(0, len(rows), _TILE)]


def farthest_pair(distance: Distance, rows: Ints) -> tuple[Ints, float]:
    """Find the two of `rows` that are farthest apart, and their distance. A tie goes to the earlier pair."""
    radii = _distances_from_a_central_row(distance, rows)
    tiles = _tiles(np.argsort(-radii, kind="stable"))  # the outermost points first
    best_pair = (rows[0], rows[-1])
    largest = -1.0
    for index, first in enumerate(tiles):
        for second in tiles[index:]:
            if radii[first[0]] + radii[second[0]] < largest - 1e-5:  # the triangle inequality
                break
            a = np.sort(rows[first])
            b = np.sort(rows[second])
            between = distance(a, b)
            if first is second:
                np.fill_diagonal(between, -2)  # no row pairs with itself
            i, j = np.unravel_index(between.argmax(), between.shape)
            pair = (min(a[i], b[j]), max(a[i], b[j]))
            if between[i, j] > largest or (between[i, j] == largest and pair < best_pair):
                best_pair = pair
                largest = between[i, j]
    return np.array(best_pair), largest


def _distances_from_a_central_row(distance: Distance, rows: Ints) -> Floats:
    """Return each row's distance from the most central of a few dozen."""
    probes = rows[:: max(1, len(rows) // 32)]
    distances = np.hstack([distance(probes, tile) for tile in _tiles(rows)])
    return distances[distances.mean(axis=1).argmin()]


def spread_out(distance: Distance, free: Bools) -> Iterator[int]:
    """Choose the farthest free pair, then always the free point whose nearest chosen point is farthest.

    Chosen points are cleared in `free`, which two such searches may share. Only a pool of the
    most distant points is kept up to date; the rest catch up in one matrix product when it runs dry.
    """
    rows = np.flatnonzero(free)
    first_pair = farthest_pair(distance, rows)[0] if len(rows) > 1 else rows
    newly_chosen = first_pair.tolist()
    free[newly_chosen] = False
    yield from newly_chosen

    gaps = np.full(len(free), np.inf)  # from each point to the nearest chosen one
    while free.any():
        rows = np.flatnonzero(free)
        if newly_chosen:
            for tile in _tiles(rows):
                gaps[tile] = np.minimum(gaps[tile], distance(np.array(newly_chosen), tile).min(axis=0))
        newly_chosen = []
        for point in _choose_from_pool(distance, free, gaps):
            newly_chosen.append(point)
            yield point


def _choose_from_pool(distance: Distance, free: Bools, gaps: Floats) -> Iterator[int]:
    """Choose among the free points with the widest gaps, until another might be as good as their best."""
    rows = np.flatnonzero(free)
    ranked = rows[np.argsort(-gaps[rows], kind="stable")]
    pool = np.sort(ranked[:_POOL])
    # Points compare as (gap, −row), so that a tie goes to the earlier row.
    best_outside = (0.0, -len(free))
    if len(ranked) > _POOL:
        best_outside = (gaps[ranked[_POOL]], -ranked[_POOL])
    within_pool = distance(pool, pool)
    pool_gaps = gaps[pool]
    while True:
        pool_gaps[~free[pool]] = -1
        best = pool_gaps.argmax()
        if (pool_gaps[best], -pool[best]) < best_outside:
            return
        np.minimum(pool_gaps, within_pool[best], out=pool_gaps)
        free[pool[best]] = False
        yield int(pool[best])
