"""How a fitted model stands to the rows that it was fitted on."""

import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.methods.fitted import Fitted, FittedRegressor, Preprocessing
from calfold.methods.regressor import Structure
from calfold.metrics.definitions import adjusted_r2, information_criteria
from calfold.validate.blend_model import baseline
from calfold.validate.choice import Choice
from calfold.validate.model import Model


@dataclass(frozen=True)
class InSample:
    """A fit on the calibration rows. All of it is on the fitted scale."""

    fitted: Fitted
    preprocessing: Preprocessing  # after which T² and Q are measured
    X: Floats  # the rows after it
    structure: Structure
    z_hat: Floats
    deviation: float  # of the residuals; NaN where the degrees of freedom are unknown
    statistics: dict[str, float]  # by metric: the degrees of freedom p, and those that need it


def examine_fit(model: Model, choice: Choice, fitted: Fitted) -> InSample:
    """Apply a fitted model to its own calibration rows."""
    regressor, own_choice = baseline(model, choice)
    setting = regressor.settings[own_choice.setting]
    if isinstance(fitted, FittedRegressor):
        preprocessing = fitted.preprocessing
        X = preprocessing.apply(model.inputs, model.predictors)
        structure = regressor.method.structure(X, model.z, setting, fitted.regression)
        z_hat = fitted.regression.predict(X)
    else:  # a blend borrows its baseline's T² and Q, but not its degrees of freedom
        steps, X = regressor.fit_chain(own_choice.chain)
        preprocessing = Preprocessing(regressor.design, steps)
        structure = Structure(regressor.method.project(X, model.z, setting))
        z_hat = fitted.predict(model.inputs, model.predictors)
    deviation, statistics = _residual_statistics(model.z, z_hat, structure.p)
    return InSample(fitted, preprocessing, X, structure, z_hat, deviation, statistics)


def _residual_statistics(z: Floats, z_hat: Floats, p: float | None) -> tuple[float, dict[str, float]]:
    """Return the residual standard deviation of a fit with p parameters, and the metrics that need p."""
    if p is None:
        return math.nan, {}
    n = len(z)
    tss = n * float(z.var())
    rss = float(np.square(z - z_hat).sum())
    if rss <= 1e-24 * tss:
        rss = 0.0  # an exact fit leaves rounding error, whose logarithm means nothing
    aic, bic = information_criteria(rss, n, p)
    deviation = math.sqrt(rss / (n - p)) if n > p else math.nan
    return deviation, {"p": p, "R2_adj": adjusted_r2(rss, tss, n, p), "AIC": aic, "BIC": bic}
