"""Splits that choose whole units for the prediction block, until it holds `size` rows."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.split.distances import Distance, euclidean, farthest_pair, spread_out


@dataclass(frozen=True)
class Units:
    sizes: Ints  # (u,) rows in each unit
    X: Floats  # (u, p) mean predictors; standardised where they are named, and so have mixed units
    y: Floats  # (u,) mean of the guiding response; NaN where missing
    named: bool
    names: Sequence[str] = ()  # each unit's first ID in the alphabet


def random(units: Units, size: int, seed: int) -> Ints:
    """Ranked by a digest of seed and ID, so adding or reordering rows moves only a few at the boundary."""
    seen: Counter[str] = Counter()
    digests = []
    for name in units.names or [""] * len(units.sizes):
        seen[name] += 1  # units share an ID where duplicates are independent
        digests.append(hashlib.sha256(f"{seed} {seen[name]} {name}".encode()).hexdigest())
    order = np.argsort(digests)
    chosen, rows = [], 0
    for unit in order:
        if rows < size and rows + units.sizes[unit] <= 1.5 * size:  # a large group must not swell the block
            chosen.append(unit)
            rows += units.sizes[unit]
    return np.array(chosen or [order[units.sizes[order].argmin()]])


def kennard_stone(units: Units, size: int, seed: int) -> Ints:
    """Kennard and Stone (1969): the calibration block spans the predictors; what is left predicts."""
    return _left_over(euclidean(units.X), units.sizes, size)


def spxy(units: Units, size: int, seed: int) -> Ints:
    """Galvão et al. (2005): Kennard–Stone on dx / max dx + dy / max dy."""
    known = _with_reference(units, size)
    dx, y = euclidean(units.X[known]), units.y[known]
    largest = farthest_pair(dx, np.arange(len(known)))[1] or 1.0
    y = y / (np.ptp(y) or 1.0)

    def distance(rows: Ints, columns: Ints) -> Floats:
        return dx(rows, columns) / largest + np.abs(y[rows, None] - y[columns])

    return known[_left_over(distance, units.sizes[known], size)]


def duplex(units: Units, size: int, seed: int) -> Ints:
    """Snee (1977): each block starts from a farthest pair, then they take turns to spread out."""
    distance = euclidean(_orthonormal(units.X) if units.named else units.X)
    free = np.ones(len(units.sizes), dtype=bool)
    calibration, prediction = spread_out(distance, free), spread_out(distance, free)
    spare = units.sizes.sum() - size  # rows that the calibration block may take
    chosen: list[int] = []
    turn = 2
    while size > 0 and free.any():
        for unit in islice(calibration, turn if spare > 0 else 0):
            if units.sizes[unit] <= spare:
                spare -= units.sizes[unit]
            else:
                chosen.append(unit)
                size -= units.sizes[unit]
        for unit in islice(prediction, turn):
            if size > 0:
                chosen.append(unit)
                size -= units.sizes[unit]
        turn = 1
    return np.array(chosen, dtype=np.intp)


def along_response(units: Units, size: int, seed: int) -> Ints:
    """Evenly spaced ranks of the response. Its two extremes calibrate."""
    known = _with_reference(units, size)
    inner = known[np.argsort(units.y[known], kind="stable")][1:-1]
    for count in range(-(-size // units.sizes.max()), len(inner) + 1):
        chosen = inner[((np.arange(count) + 0.5) * len(inner) / count).astype(np.intp)]
        if units.sizes[chosen].sum() >= size:
            return chosen
    return known


def _left_over(distance: Distance, sizes: Ints, size: int) -> Ints:
    order: Iterable[int] = spread_out(distance, np.ones(len(sizes), dtype=bool))
    left, rows_left = np.ones(len(sizes), dtype=bool), sizes.sum()
    for unit in order:
        rows_left -= sizes[unit]
        if rows_left < size:
            break
        left[unit] = False
    return np.flatnonzero(left)


def _with_reference(units: Units, size: int) -> Ints:
    known = np.flatnonzero(np.isfinite(units.y))
    if (rows := units.sizes[known].sum()) <= size + 1:
        raise InputError(
            f"split.size asks for {size} rows, but only {rows} have a reference to guide the split. "
            "Lower it, or name another response under split.response."
        )
    return known


def _orthonormal(X: Floats) -> Floats:
    """Snee's orthonormalised factors. With as many factors as units, all distances would be equal."""
    U, s, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    U = U[:, s > 1e-10 * s[0]]
    return U if 0 < U.shape[1] < len(X) - 1 else X


DESIGNED: dict[str, Callable[[Units, int, int], Ints]] = {
    "random": random,
    "kennard-stone": kennard_stone,
    "spxy": spxy,
    "duplex": duplex,
    "sorted": along_response,
}
