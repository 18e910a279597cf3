"""What a model expects of one run at each setting, and how likely that run is to meet a goal."""

import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.calibration.result import Fit
from calfold.config.optimise import Goal
from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.methods.fitted import FittedRegressor
from calfold.methods.gp import KernelSum
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import t_quantile


@dataclass(frozen=True)
class Forecast:
    """Student's t distributions, on the fitted scale. An error that the model cannot give is NaN."""

    z: Floats
    mean_error: Floats  # a standard error
    run_error: Floats  # likewise, with the noise
    df: int
    transform: str

    def prediction(self) -> Floats:
        """Return the prediction in the response's unit."""
        return TRANSFORMS[self.transform].inverse(self.z)

    def interval(self, error: Floats) -> tuple[Floats, Floats]:
        """Return the 95% interval for one of the standard errors, in the response's unit."""
        inverse = TRANSFORMS[self.transform].inverse
        half_width = t_quantile(self.df) * error
        return inverse(self.z - half_width), inverse(self.z + half_width)

    def chance(self, goal: Goal) -> Floats:
        """Return the probability that one run is acceptable to a goal."""
        low, high = acceptable_range(goal)
        return self._share_below(high) - self._share_below(low)

    def _share_below(self, bound: float) -> Floats:
        from scipy.special import stdtr

        if math.isinf(bound):
            return np.full(len(self.z), float(bound > 0))
        transform = TRANSFORMS[self.transform]
        bounds = np.array([bound])
        if not transform.takes(bounds)[0]:  # it lies below every value that the response can have
            return np.zeros(len(self.z))
        limit = transform.forward(bounds)
        with np.errstate(over="ignore"):  # an exact fit has no error
            return np.asarray(stdtr(self.df, (limit - self.z) / np.maximum(self.run_error, 1e-300)))


def acceptable_range(goal: Goal) -> tuple[float, float]:
    """Return the bounds that the study gives a goal, beyond which a run fails it. The others are infinite."""
    low = -math.inf if goal.low is None or goal.goal == "minimum" else goal.low
    high = math.inf if goal.high is None or goal.goal == "maximum" else goal.high
    return low, high


def can_fail(goal: Goal) -> bool:
    """Tell whether any value is unacceptable to a goal."""
    return bool(np.isfinite(acceptable_range(goal)).any())


def forecast(fit: Fit, X: Floats) -> Forecast:
    """Predict the settings X, as the model takes them. One run's interval is that of `predict`."""
    calibration = fit.calibration
    analysis = fit.analysis
    precision = analysis.precision
    z = calibration.predict(X)
    Z = calibration.preprocess(X)
    df = calibration.domain.n - 1 if precision is None else int(precision.df.min())
    t2, q = calibration.domain.projection.distances(Z)
    run_error = calibration.half_widths(z, t2, q, X=Z) / t_quantile(df)
    if precision is None:
        return Forecast(z, _kernel_error(fit, Z), run_error, df, calibration.transform)
    mean_error = np.linalg.norm(np.column_stack([np.ones(len(Z)), Z]) @ precision.root, axis=1)
    if isinstance(analysis, SurfaceAnalysis):
        if analysis.is_split_plot:  # a confirmation run has a whole plot of its own
            run_error = np.sqrt(mean_error**2 + precision.variance)
        mean_error = mean_error * analysis.widening
    return Forecast(z, mean_error, run_error, df, calibration.transform)


def _kernel_error(fit: Fit, Z: Floats) -> Floats:
    """Return the standard error of a Gaussian process's mean, or NaN for any other model."""
    calibration = fit.calibration
    if calibration.interval.posterior is not None:
        return np.sqrt(calibration.interval.posterior.variances(Z)[0])
    if isinstance(calibration.model, FittedRegressor) and isinstance(calibration.model.regression, KernelSum):
        return calibration.model.regression.mean_sd(Z)
    return np.full(len(Z), np.nan)
