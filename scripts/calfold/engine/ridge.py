"""Ridge regression: minimises RSS + λ‖b‖² with a free intercept."""

from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine.path import Path
from calfold.engine.refit import refit
from calfold.engine.standardise import singular_triplets, standardise


def cross_validate(
    X: Floats, Y: Floats, folds: Sequence[Ints], penalties: Sequence[float] | Floats, scale: bool
) -> Floats:
    """Out-of-fold predictions (n, m, L); NaN in rows that no fold holds."""
    return refit(X, Y, folds, len(penalties), lambda X, y: fit(X, y, penalties, scale))


def fit(X: Floats, y: Floats, penalties: Sequence[float] | Floats, scale: bool) -> Path:
    """One model for each penalty."""
    data = standardise(X, scale)
    U, s, Vt = singular_triplets(data)
    gain = s / (s**2 + np.asarray(penalties)[:, None])
    B = (gain * ((y - y.mean()) @ U)) @ Vt / data.scale
    return Path(data.centre, data.scale, float(y.mean()), B, degrees_of_freedom=gain @ s)
