"""How many dimensions a fold's training rows have, without decomposing every fold."""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import singular_triplets
from calfold.engine.layout import FoldLayout, other_rows
from calfold.engine.standardise import standardise


def least_rank(X: Floats, layout: FoldLayout, scale: bool) -> int:
    """Return the lowest rank of any fold's centred training rows."""

    def left_vectors(rows: Ints) -> Floats:
        x = standardise(X, scale, rows)
        U, _, _ = singular_triplets(x.Z * x.weights, x.noise)
        return U

    U = left_vectors(layout.order)
    least = U.shape[1]
    lower_bounds = training_ranks(U, layout)
    for fold in lower_bounds.argsort():
        if lower_bounds[fold] < least:
            train = other_rows(layout.held(fold), len(X))
            least = min(least, left_vectors(train).shape[1])
    return least


def training_ranks(U: Floats, layout: FoldLayout) -> Ints:
    """Return a lower bound on each fold's rank, from the left singular vectors U of the centred rows.

    The rows are in the layout's order. Each dimension that a fold takes away adds one to the sum of its rows'
    leverages.
    """
    n, rank = U.shape
    leverages = np.vecdot(U, U) + 1 / n
    running_total = np.append(0, leverages).cumsum()
    most_lost = np.diff(running_total[layout.bounds])
    return rank - (most_lost + 1e-4).astype(np.intp)
