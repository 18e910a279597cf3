"""How many dimensions a fold's training rows have, without decomposing every fold."""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import singular_triplets
from calfold.engine.layout import Layout, other_rows
from calfold.engine.standardise import standardise


def least_rank(X: Floats, layout: Layout, scale: bool) -> int:
    """The lowest rank of any fold's centred training rows."""

    def left_vectors(rows: Ints) -> Floats:
        x = standardise(X, scale, rows)
        return singular_triplets(x.Z * x.weights, x.noise)[0]

    U = left_vectors(layout.order)
    least, bounds = U.shape[1], training_ranks(U, layout)
    for fold in bounds.argsort():
        if bounds[fold] < least:
            least = min(least, left_vectors(other_rows(layout.held(fold), len(X))).shape[1])
    return least


def training_ranks(U: Floats, layout: Layout) -> Ints:
    """A lower bound for each fold, from the left singular vectors U of the centred, laid-out rows.

    Each dimension that a fold takes away adds one to the sum of its rows' leverages.
    """
    leverages = np.append(0, np.vecdot(U, U) + 1 / len(U))
    lost = np.diff(leverages.cumsum()[layout.bounds])
    return U.shape[1] - (lost + 1e-4).astype(np.intp)
