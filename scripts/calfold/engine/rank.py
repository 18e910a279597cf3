"""How many dimensions a fold's training rows have, without decomposing every fold."""

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine.axes import singular_triplets
from calfold.engine.layout import Layout, other_rows
from calfold.engine.standardise import standardise


def least_rank(X: Floats, layout: Layout, scale: bool) -> int:
    """The lowest rank of any fold's centred training rows."""

    def left_vectors(rows: Ints) -> Floats:
        x = standardise(X, scale, rows)
        return singular_triplets(x.Z * x.weights, x.noise)[0]

    U = left_vectors(layout.order)
    least, bounds = U.shape[1], training_ranks(U, np.arange(len(X)), layout)
    for fold in bounds.argsort():
        if bounds[fold] < least:
            least = min(least, left_vectors(other_rows(layout.held(fold), len(X))).shape[1])
    return least


def training_ranks(U: Floats, rows: Ints, layout: Layout) -> Ints:
    """A lower bound for each fold, from the left singular vectors U of some centred `rows`.

    Each dimension that a fold takes away adds one to the sum of its rows' leverages.
    """
    leverages = np.zeros(len(layout.order) + 1)
    leverages[rows + 1] = np.vecdot(U, U) + 1 / len(U)
    lost = np.diff(leverages.cumsum()[layout.bounds])
    return U.shape[1] - (lost + 1e-4).astype(np.intp)


def proven(
    sound: Bools, exhausted: Bools, X: Floats, weights: Floats, noise: float, layout: Layout, count: int
) -> Bools:
    """The `sound` folds that have `count` dimensions.

    Live components prove that by themselves. Where a response is `exhausted`, a submatrix must show it.
    """
    if not (sound & exhausted).any():
        return sound
    rows, columns = _sample(X.shape, 3 * count + 8)
    part = standardise(X[np.ix_(layout.order[rows], columns)]).Z * weights[columns]
    return sound & (~exhausted | (training_ranks(singular_triplets(part, noise)[0], rows, layout) >= count))


def has_rank(Z: Floats, noise: float, count: int) -> bool:
    """Whether a submatrix of the centred Z shows `count` dimensions."""
    part = Z[np.ix_(*_sample(Z.shape, 2 * count + 8))]
    return bool(np.count_nonzero(np.linalg.svd(part, compute_uv=False) > noise) >= count)


def _sample(shape: tuple[int, ...], size: int) -> list[Ints]:
    return [np.arange(min(size, length)) * length // min(size, length) for length in shape]
