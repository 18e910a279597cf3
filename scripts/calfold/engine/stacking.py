"""Weights for a blend, from its members' out-of-fold errors (Breiman 1996)."""

import numpy as np

from calfold.base.arrays import Floats

_LEAST_WEIGHT = 0.02  # a lighter member is not worth storing
_PENALTY = 0.3
_PREFERENCE = 6  # the power of its relative loss by which a member's penalty grows
_OUTLYING = 2 * 1.4826  # median absolute errors, past which the loss is linear


def stack(errors: Floats) -> Floats:
    """Non-negative weights (members,) that sum to one, for errors (n, members).

    Plain least squares would follow a few outlying rows, and bet on chance differences between like members.
    So the loss is Huber's, and a ridge penalty spreads the weight over those that do well alone.
    """
    sizes = np.abs(errors)
    limit = _OUTLYING * np.median(sizes, axis=0).min() or sizes.mean(axis=0).min()
    if not limit:
        return np.eye(errors.shape[1])[sizes.sum(axis=0).argmin()]
    losses = np.where(sizes < limit, sizes**2, 2 * limit * sizes - limit**2).mean(axis=0)
    merit = (losses.min() / losses) ** _PREFERENCE
    kept = np.flatnonzero(merit > 1e-6)
    pilot = np.abs(errors @ merit / merit.sum())
    limit = _OUTLYING * float(np.median(pilot)) or limit
    row_weights = limit / np.maximum(pilot, limit)
    system = (errors.T * row_weights) @ errors
    system[kept, kept] += _PENALTY * max(row_weights @ pilot**2, 1e-6 * losses.min()) / merit[kept]
    while True:  # drop the lightest until all that are left count
        found = np.linalg.solve(system[np.ix_(kept, kept)], np.ones(len(kept)))
        found /= found.sum()
        if found.min() >= _LEAST_WEIGHT:
            return found @ np.eye(errors.shape[1])[kept]
        kept = np.delete(kept, found.argmin())
