"""Weights for a blend, from its members' out-of-fold errors (Breiman 1996)."""

import numpy as np

from calfold.base.arrays import Floats, Ints

_LEAST_WEIGHT = 0.02  # a lighter member is not worth storing
_PENALTY = 0.3
_PREFERENCE = 6  # the power of its relative loss by which a member's penalty grows
_OUTLYING = 2 * 1.4826  # median absolute errors, past which the loss is linear


def stack(errors: Floats) -> Floats:
    """Return non-negative weights (members,) that sum to one, for errors (n, members).

    Plain least squares would follow a few outlying rows, and bet on chance differences between like members.
    So the loss is Huber's, and a ridge penalty spreads the weight over those that do well alone.
    """
    sizes = np.abs(errors)
    limit = _OUTLYING * np.median(sizes, axis=0).min()
    if limit == 0:
        limit = sizes.mean(axis=0).min()
    if limit == 0:  # a member without error takes all
        return np.eye(errors.shape[1])[sizes.sum(axis=0).argmin()]
    losses = np.where(sizes < limit, sizes**2, 2 * limit * sizes - limit**2).mean(axis=0)
    merit = (losses.min() / losses) ** _PREFERENCE

    # A first blend, by merit alone, shows which rows are outlying.
    first_sizes = np.abs(errors @ merit / merit.sum())
    limit = _OUTLYING * float(np.median(first_sizes)) or limit
    row_weights = limit / np.maximum(first_sizes, limit)

    kept = np.flatnonzero(merit > 1e-6)
    penalty = _PENALTY * max(row_weights @ first_sizes**2, 1e-6 * losses.min())
    S = (errors.T * row_weights) @ errors
    S[kept, kept] += penalty / merit[kept]
    return _minimise(S, kept)


def _minimise(S: Floats, kept: Ints) -> Floats:
    """Minimise wᵀS w with Σw = 1 over the members `kept`, dropping the lightest until none is too light."""
    while True:
        found = np.linalg.solve(S[np.ix_(kept, kept)], np.ones(len(kept)))
        found /= found.sum()
        if found.min() >= _LEAST_WEIGHT:
            weights = np.zeros(len(S))
            weights[kept] = found
            return weights
        kept = np.delete(kept, found.argmin())
