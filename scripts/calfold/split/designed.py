"""Splits that choose whole specimens for the prediction block, until it holds `size` rows."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.split.distances import Distance, euclidean, farthest_pair, spread_out


@dataclass(frozen=True)
class Specimens:
    """What a split knows of the u specimens that it chooses among."""

    sizes: Ints  # (u,) rows in each specimen
    X: Floats  # (u, p) mean predictors; standardised where they are named, and so have mixed units
    y: Floats  # (u,) mean of the guiding response; NaN where missing
    named: bool
    names: Sequence[str] = ()  # each specimen's first ID in the alphabet


def random(specimens: Specimens, size: int, seed: int) -> Ints:
    """Choose specimens at random.

    They are ranked by a digest of seed and ID, so adding or reordering rows moves only a few at the boundary.
    """
    seen: Counter[str] = Counter()
    digests = []
    for name in specimens.names or [""] * len(specimens.sizes):
        seen[name] += 1  # specimens share an ID where duplicates are independent
        digests.append(hashlib.sha256(f"{seed} {seen[name]} {name}".encode()).hexdigest())
    order = np.argsort(digests)
    chosen = []
    rows = 0
    for specimen in order:  # a large group must not swell the block
        if rows < size and rows + specimens.sizes[specimen] <= 1.5 * size:
            chosen.append(specimen)
            rows += specimens.sizes[specimen]
    if not chosen:  # every specimen is too large, so the smallest must do
        chosen = [order[specimens.sizes[order].argmin()]]
    return np.array(chosen)


def kennard_stone(specimens: Specimens, size: int, seed: int) -> Ints:
    """Choose what is left once the calibration block spans the predictors (Kennard and Stone 1969)."""
    return _left_over(euclidean(specimens.X), specimens.sizes, size)


def spxy(specimens: Specimens, size: int, seed: int) -> Ints:
    """Choose as Kennard–Stone does, by the distance dx / max dx + dy / max dy (Galvão et al. 2005)."""
    known = _with_reference(specimens, size)
    dx = euclidean(specimens.X[known])
    largest = farthest_pair(dx, np.arange(len(known)))[1] or 1.0
    y = specimens.y[known]
    y = y / (np.ptp(y) or 1.0)

    def distance(rows: Ints, columns: Ints) -> Floats:
        return dx(rows, columns) / largest + np.abs(y[rows, None] - y[columns])

    return known[_left_over(distance, specimens.sizes[known], size)]


def duplex(specimens: Specimens, size: int, seed: int) -> Ints:
    """Start each block from a farthest pair, then let them take turns to spread out (Snee 1977)."""
    distance = euclidean(_orthonormal(specimens.X) if specimens.named else specimens.X)
    free = np.ones(len(specimens.sizes), dtype=bool)
    calibration = spread_out(distance, free)
    prediction = spread_out(distance, free)
    wanted = size  # rows that the prediction block still lacks
    spare = specimens.sizes.sum() - size  # rows that the calibration block may take
    chosen: list[int] = []
    per_turn = 2  # a pair at first
    while wanted > 0 and free.any():
        if spare > 0:
            for specimen in islice(calibration, per_turn):
                if specimens.sizes[specimen] <= spare:
                    spare -= specimens.sizes[specimen]
                else:
                    chosen.append(specimen)
                    wanted -= specimens.sizes[specimen]
        for specimen in islice(prediction, per_turn):
            if wanted > 0:
                chosen.append(specimen)
                wanted -= specimens.sizes[specimen]
        per_turn = 1
    return np.array(chosen, dtype=np.intp)


def along_response(specimens: Specimens, size: int, seed: int) -> Ints:
    """Choose evenly spaced ranks of the response. Its two extremes calibrate."""
    known = _with_reference(specimens, size)
    inner = known[np.argsort(specimens.y[known], kind="stable")][1:-1]
    fewest = math.ceil(size / specimens.sizes.max())
    for count in range(fewest, len(inner) + 1):
        ranks = (np.arange(count) + 0.5) * len(inner) / count
        chosen = inner[ranks.astype(np.intp)]
        if specimens.sizes[chosen].sum() >= size:
            return chosen
    return known


def _left_over(distance: Distance, sizes: Ints, size: int) -> Ints:
    """Take spread-out specimens for calibration while `size` rows remain, and return those that are left."""
    left = np.ones(len(sizes), dtype=bool)
    rows_left = sizes.sum()
    for specimen in spread_out(distance, free=left.copy()):
        rows_left -= sizes[specimen]
        if rows_left < size:
            break
        left[specimen] = False
    return np.flatnonzero(left)


def _with_reference(specimens: Specimens, size: int) -> Ints:
    """Find the specimens that have a reference, and refuse if they are too few to fill both blocks."""
    known = np.flatnonzero(np.isfinite(specimens.y))
    rows = specimens.sizes[known].sum()
    if rows <= size + 1:
        raise InputError(
            f"split.size asks for {size} rows, but only {rows} have a reference to guide the split. "
            "Lower it, or name another response under split.response."
        )
    return known


def _orthonormal(X: Floats) -> Floats:
    """Orthonormalise the factors as Snee does, unless they are so many that all distances would be equal."""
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
