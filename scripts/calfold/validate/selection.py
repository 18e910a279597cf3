"""The selection rules. Cross-validation, double cross-validation and permutations all choose through here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.randomness import generator
from calfold.base.specimens import number_by_first_row, specimen_sums
from calfold.config.study import CRITERIA, Selection
from calfold.validate.choice import Choice, Scores, first_lowest
from calfold.validate.model import Model

_SIGN_FLIPS = 999


@dataclass(frozen=True)
class _Curve:
    """One chain's settings, from the simplest to the one with the lowest RMSECV, which is last."""

    errors: Floats  # (repeats, n, settings)
    rmsecv: Floats
    specimens: Ints
    alpha: float | None
    seed: int


def _one_sigma(curve: _Curve) -> Bools:
    """Allow the settings within one standard error of the lowest RMSECV, as in R pls."""
    deviations = np.sqrt(curve.errors.var(axis=1, ddof=1).mean(axis=0))
    return curve.rmsecv - deviations / np.sqrt(curve.specimens.max() + 1) < curve.rmsecv[-1]


def _f_test(curve: _Curve) -> Bools:
    """Allow those whose PRESS / lowest PRESS is below F(1 − α; n, n) (Haaland and Thomas 1988)."""
    from scipy.special import fdtri

    n = curve.specimens.max() + 1
    return curve.rmsecv**2 < fdtri(n, n, 1 - (curve.alpha or 0.25)) * curve.rmsecv[-1] ** 2


def _randomization(curve: _Curve) -> Bools:
    """Allow those that pass a sign-flip test of each specimen's extra squared error (van der Voet 1994)."""
    squares = specimen_sums(np.square(curve.errors).sum(axis=0), curve.specimens)
    extra = squares - squares[:, -1:]
    # Flipping some signs gives a sum at least as large just when the flipped terms add up to at most zero.
    as_large = (_flips(len(extra), curve.seed) @ extra <= 0).sum(axis=0)
    return (as_large + 1) / (_SIGN_FLIPS + 1) > (curve.alpha or 0.01)


@lru_cache(maxsize=1)
def _flips(specimens: int, seed: int) -> Floats:
    flips = generator(seed, "randomization").integers(2, size=(_SIGN_FLIPS, specimens), dtype=np.int8)
    return flips.astype(float)


# Which settings a rule allows; the simplest of them is chosen.
PARSIMONY: dict[str, Callable[[_Curve], Bools]] = {
    "one-sigma": _one_sigma,
    "f-test": _f_test,
    "randomization": _randomization,
}


def select(scores: Scores, selection: Selection, model: Model) -> Choice:
    """Choose a setting of the leading chain: that of the lowest RMSECV, or the simplest that is allowed."""
    rmsecv = scores.rmsecv[scores.chain]
    if np.isinf(scores.score):
        return Choice(scores.chain, 0, float(rmsecv[0]), np.nan)
    setting = first_lowest(rmsecv)
    if model.method.order and setting > 0 and selection.rule in PARSIMONY:
        errors = scores.y[:, None] - scores.predictions[:, :, : setting + 1]
        specimens = number_by_first_row(scores.specimens.tolist())
        curve = _Curve(errors, rmsecv[: setting + 1], specimens, selection.alpha, model.folds.seed)
        allowed = PARSIMONY[selection.rule](curve) & np.isfinite(curve.rmsecv)
        if allowed.any():
            setting = int(allowed.argmax())
    score = scores.score if selection.rule in CRITERIA else rmsecv[setting]
    return Choice(scores.chain, setting, float(rmsecv[setting]), float(score), scores.members)
