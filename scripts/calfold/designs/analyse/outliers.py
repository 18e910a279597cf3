"""Find the runs that a design's other runs contradict. They are named, and never set aside."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from scipy.special import stdtr

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.rounding import decimals_for, number
from calfold.designs.analyse.adequacy import better_transform, box_cox_profile
from calfold.designs.analyse.aliases import two_level_signs
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import ALPHA
from calfold.validate.regressor_model import RegressorModel
from calfold.validate.review.suspects import Cause, Suspect

OUTLYING_RUN: Cause = "outlying run"
_MOST_NAMED = 3
_FEWEST_DF = 3  # of the residual without the run
_ROUNDING = 1e-8


@dataclass(frozen=True)
class _DeletedResiduals:
    """Each run against a fit to the others. A run that the terms cannot spare has NaN."""

    errors: Floats
    t: Floats
    df: int

    def is_outlying(self, run: int) -> bool:
        """Test a run under Bonferroni's bound, since it was picked for being the farthest."""
        p = 2 * stdtr(self.df, -abs(self.t[run])) * np.isfinite(self.errors).sum()
        return bool(self.df >= _FEWEST_DF and p < ALPHA)

    def farthest(self) -> int | None:
        """Return the run with the largest deleted residual; None if another would explain it as well."""
        sizes = np.nan_to_num(np.abs(self.t))
        second, first = np.argsort(sizes)[-2:]
        return int(first) if sizes[second] < (1 - 1e-6) * sizes[first] else None


def outlying_runs(model: RegressorModel, plots: Ints | None) -> list[Suspect]:
    """Test the run with the largest deleted residual and, while that is outlying, the next without it."""
    X = np.column_stack([model.X, _other_causes(model, plots)])
    left = np.ones(len(X), dtype=bool)
    suspects: list[Suspect] = []
    while len(suspects) < _MOST_NAMED:
        deleted = _deleted_residuals(X, model.z, left)
        run = deleted.farthest()
        if run is None or not deleted.is_outlying(run) or _fits_another_scale(model, X, left, run):
            break
        suspects.append(_as_suspect(model, deleted, run))
        left[run] = False
    return suspects


def _other_causes(model: RegressorModel, plots: Ints | None) -> Floats:
    """Return columns for what is no single run's fault: the mean, a curvature, and each whole plot."""
    assert model.design is not None
    columns = [np.ones(len(model.y))]
    signs = two_level_signs(model.design, model.inputs)
    if signs is not None:
        columns.append((signs == 0).any(axis=1))
    if plots is not None:
        columns += [plots == plot for plot in np.unique(plots)]
    return np.column_stack(columns)


def _deleted_residuals(X: Floats, z: Floats, left: Bools) -> _DeletedResiduals:
    """Compute the externally studentized residuals of the rows that are `left`."""
    Q = orth(X[left])
    z = z[left] - z[left].mean()
    residuals = z - Q @ (Q.T @ z)
    room = 1 - np.square(Q).sum(axis=1)
    room[room < _ROUNDING] = np.nan
    df = len(z) - Q.shape[1] - 1
    rss_without = np.maximum(residuals @ residuals - residuals**2 / room, _ROUNDING**2 * (z @ z))
    errors = np.full(len(X), np.nan)
    errors[left] = residuals / room
    t = np.full(len(X), np.nan)
    with np.errstate(invalid="ignore"):  # the runs that are left may all have one value
        t[left] = residuals / np.sqrt(room * rss_without / max(df, 1))
    return _DeletedResiduals(errors, t, df)


def _fits_another_scale(model: RegressorModel, X: Floats, left: Bools, run: int) -> bool:
    """Tell whether the other runs call for a transform, under which this one is not outlying."""
    others = left & (np.arange(len(X)) != run)
    columns = orth(X[others] - X[others].mean(axis=0))
    powers = [point.power for point in box_cox_profile(columns, model.y[others]) if point.plausible]
    better = better_transform(powers, model.method.transform, model.y[others])
    if better is None or model.y[run] <= 0:
        return False
    return not _deleted_residuals(X, TRANSFORMS[better].forward(model.y), left).is_outlying(run)


def _as_suspect(model: RegressorModel, deleted: _DeletedResiduals, run: int) -> Suspect:
    prediction = float(model.transform.inverse(model.z[run] - deleted.errors[run]))
    decimals = decimals_for(model.y[run] - prediction)
    text = f"this run gave {model.y[run]:g}, where the others predict {number(prediction, decimals)}"
    if abs(deleted.t[run]) < 1e3:  # beyond that, the others fit exactly
        text += f" (deleted residual {number(deleted.t[run], 1)})"
    return Suspect(int(model.block.rows[run]), OUTLYING_RUN, text, set_aside=False, prediction=prediction)
