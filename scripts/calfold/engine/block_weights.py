"""What each block of predictors is worth: its prior variance in a ridge regression, set by the evidence."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.intervals import interval_components, maximise_evidence

_INTERVALS = 16  # whose principal components stand for a spectrum
_UPDATES = 20


def prior_deviations(blocks: Sequence[Floats], y: Floats) -> Floats:
    """Return the standard deviation that the coefficients of each centred block (n, p) are likeliest to have.

    Once the blocks are multiplied by these, one penalty suits them all. Each must vary.
    """
    scores = [interval_components(Z, min(_INTERVALS, Z.shape[1]))[2] for Z in blocks]
    sizes = np.array([np.linalg.norm(T) for T in scores])
    if len(blocks) == 1 or np.ptp(y) == 0:
        return 1 / sizes
    T = np.hstack([each / size for each, size in zip(scores, sizes, strict=True)])
    block_of = np.repeat(np.arange(len(blocks)), [each.shape[1] for each in scores])
    holds = (block_of == np.arange(len(blocks))[:, None]).astype(float)
    prior, _, _ = maximise_evidence(T, y, holds, _UPDATES, robust=False)
    return np.sqrt(prior[holds.argmax(axis=1)]) / sizes
