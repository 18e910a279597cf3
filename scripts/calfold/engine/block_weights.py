"""What each block of predictors is worth: its prior variance in a ridge regression, set by the evidence."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.intervals import interval_components, maximise_evidence

_INTERVALS = 16  # whose principal components stand for a spectrum
_UPDATES = 12
_LEAST_GAIN = 3  # in the log evidence: a Bayes factor of 20


def prior_deviations(blocks: Sequence[Floats], y: Floats) -> Floats:
    """Return the standard deviation that the coefficients of each centred block (n, p) are likeliest to have.

    Once the blocks are multiplied by these, one penalty suits them all. Each must vary. Any but the first
    gets 0 if it adds too little evidence.
    """
    scores = [interval_components(Z, min(_INTERVALS, Z.shape[1]))[2] for Z in blocks]
    sizes = np.array([np.linalg.norm(T) for T in scores])
    kept = list(range(len(blocks)))
    deviations = np.zeros(len(blocks))
    while len(kept) > 1 and np.ptp(y) > 0:
        found, gains = _weigh([scores[block] / sizes[block] for block in kept], y)
        if gains[1:].min() >= _LEAST_GAIN:
            deviations[kept] = found
            return deviations / sizes
        # One at a time, since two that tell the same each add little.
        del kept[1 + gains[1:].argmin()]
    deviations[0] = 1
    return deviations / sizes


def _weigh(scores: Sequence[Floats], y: Floats) -> tuple[Floats, Floats]:
    """Return each block's prior deviation over that of the noise, and the log evidence that it adds."""
    T = np.hstack(scores)
    block_of = np.repeat(np.arange(len(scores)), [each.shape[1] for each in scores])
    holds = block_of == np.arange(len(scores))[:, None]
    _, posterior, _ = maximise_evidence(T, y, holds.astype(float), _UPDATES, robust=False)
    S = T * posterior.s
    centred = y - y.mean()
    gains = _log_evidence(S, centred) - np.array([_log_evidence(S[:, ~own], centred) for own in holds])
    return posterior.s[holds.argmax(axis=1)], gains


def _log_evidence(S: Floats, y: Floats) -> float:
    """Return, but for a constant, the log likelihood of y ~ N(0, σ²(I + SSᵀ)) at the likeliest σ."""
    A = np.eye(S.shape[1]) + S.T @ S
    b = np.linalg.solve(A, S.T @ y)
    penalised_rss = np.square(y - S @ b).sum() + b @ b
    return float(-np.linalg.slogdet(A)[1] / 2 - (len(y) - 1) / 2 * np.log(penalised_rss))
