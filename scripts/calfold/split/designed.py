"""Splits that choose whole specimens for the prediction block, until it holds `size` rows."""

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
class Specimens:
    sizes: Ints  # (u,) rows in each specimen
    X: Floats  # (u, p) mean predictors; standardised where they are named, and so have mixed units
    y: Floats  # (u,) mean of the guiding response; NaN where missing
    named: bool
    names: Sequence[str] = ()  # each specimen's first ID in the alphabet


def random(specimens: Specimens, size: int, seed: int) -> Ints:
    """Ranked by a digest of seed and ID, so adding or reordering rows moves only a few at the boundary."""
    seen: Counter[str] = Counter()
    digests = []
    for name in specimens.names or [""] * len(specimens.sizes):
        seen[name] += 1  # specimens share an ID where duplicates are independent
        digests.append(hashlib.sha256(f"{seed} {seen[name]} {name}".encode()).hexdigest())
    order = np.argsort(digests)
    chosen, rows = [], 0
    for specimen in order:  # a large group must not swell the block
        if rows < size and rows + specimens.sizes[specimen] <= 1.5 * size:
            chosen.append(specimen)
            rows += specimens.sizes[specimen]
    return np.array(chosen or [order[specimens.sizes[order].argmin()]])


def kennard_stone(specimens: Specimens, size: int, seed: int) -> Ints:
    """Kennard and Stone (1969): the calibration block spans the predictors; what is left predicts."""
    return _left_over(euclidean(specimens.X), specimens.sizes, size)


def spxy(specimens: Specimens, size: int, seed: int) -> Ints:
    """Galvão et al. (2005): Kennard–Stone on dx / max dx + dy / max dy."""
    known = _with_reference(specimens, size)
    dx, y = euclidean(specimens.X[known]), specimens.y[known]
    largest = farthest_pair(dx, np.arange(len(known)))[1] or 1.0
    y = y / (np.ptp(y) or 1.0)

    def distance(rows: Ints, columns: Ints) -> Floats:
        return dx(rows, columns) / largest + np.abs(y[rows, None] - y[columns])

    return known[_left_over(distance, specimens.sizes[known], size)]


def duplex(specimens: Specimens, size: int, seed: int) -> Ints:
    """Snee (1977): each block starts from a farthest pair, then they take turns to spread out."""
    distance = euclidean(_orthonormal(specimens.X) if specimens.named else specimens.X)
    free = np.ones(len(specimens.sizes), dtype=bool)
    calibration, prediction = spread_out(distance, free), spread_out(distance, free)
    spare = specimens.sizes.sum() - size  # rows that the calibration block may take
    chosen: list[int] = []
    turn = 2
    while size > 0 and free.any():
        for specimen in islice(calibration, turn if spare > 0 else 0):
            if specimens.sizes[specimen] <= spare:
                spare -= specimens.sizes[specimen]
            else:
                chosen.append(specimen)
                size -= specimens.sizes[specimen]
        for specimen in islice(prediction, turn):
            if size > 0:
                chosen.append(specimen)
                size -= specimens.sizes[specimen]
        turn = 1
    return np.array(chosen, dtype=np.intp)


def along_response(specimens: Specimens, size: int, seed: int) -> Ints:
    """Evenly spaced ranks of the response. Its two extremes calibrate."""
    known = _with_reference(specimens, size)
    inner = known[np.argsort(specimens.y[known], kind="stable")][1:-1]
    for count in range(-(-size // specimens.sizes.max()), len(inner) + 1):
        chosen = inner[((np.arange(count) + 0.5) * len(inner) / count).astype(np.intp)]
        if specimens.sizes[chosen].sum() >= size:
            return chosen
    return known


def _left_over(distance: Distance, sizes: Ints, size: int) -> Ints:
    order: Iterable[int] = spread_out(distance, np.ones(len(sizes), dtype=bool))
    left, rows_left = np.ones(len(sizes), dtype=bool), sizes.sum()
    for specimen in order:
        rows_left -= sizes[specimen]
        if rows_left < size:
            break
        left[specimen] = False
    return np.flatnonzero(left)


def _with_reference(specimens: Specimens, size: int) -> Ints:
    known = np.flatnonzero(np.isfinite(specimens.y))
    if (rows := specimens.sizes[known].sum()) <= size + 1:
        raise InputError(
            f"split.size asks for {size} rows, but only {rows} have a reference to guide the split. "
            "Lower it, or name another response under split.response."
        )
    return known


def _orthonormal(X: Floats) -> Floats:
    """Snee's orthonormalised factors. With as many factors as specimens, all distances would be equal."""
    U, s, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    U = U[:, s > 1e-10 * s[0]]
    return U if 0 < U.shape[1] < len(X) - 1 else X


DESIGNED: dict[str, Callable[[Specimens, int, int], Ints]] = {
    "random": random,
    "kennard-stone": kennard_stone,
    "spxy": spxy,
    "duplex": duplex,
    "sorted": along_response,
}
