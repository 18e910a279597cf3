"""The prediction interval of a single new sample. It is not RMSEP, which summarises many."""

import math

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.randomness import generator
from calfold.calibration.in_sample import InSample
from calfold.calibration.interval import Interval, Spread, spread_terms
from calfold.engine.posterior import Posterior, draw_parameters
from calfold.engine.standardise import standardise
from calfold.methods.fitted import FittedRegressor
from calfold.methods.gp import Gp, KernelSum
from calfold.methods.regressor import Structure
from calfold.metrics.inference import conformal_half_width, t_estimate, t_quantile
from calfold.preprocessing.chain import selects
from calfold.validate.double import DoubleCV
from calfold.validate.model import Model

# Few samples say little of the spread. Its slopes on ŷ, ln T² and ln Q are drawn towards these, as if so many
# further samples had shown them: an error is expected to grow with the distance from the calibration.
_PRIOR_SLOPES = (0.0, 0.0, 0.5, 0.25)
_PRIOR_SAMPLES = 20
_NEWTON_STEPS = 60
_MOST_KRIGED = 500  # rows; with more, each prediction would be slow, and there are errors enough to rank


def prediction_interval(
    model: Model, double: DoubleCV | None, distances: Floats, in_sample: InSample
) -> Interval:
    """Choose among a t interval, kriging's and a conformal one, and fit it.

    `distances` are T² and Q out of fold.
    """
    z = model.z
    structure = in_sample.structure
    specimens = model.specimens.max() + 1
    conformal = None
    if double is not None:
        conformal = _conformal(z, model.transform.forward(double.predictions), distances, model.specimens)
    # The other two take the rows as independent and the variables as given beforehand.
    assumptions_hold = specimens == len(z) and not any(map(selects, model.chains))
    if assumptions_hold or conformal is None:
        if model.method.least_squares and len(z) > (structure.p or math.inf):
            return _student(z, in_sample.z_hat, structure)
        if isinstance(model.method, Gp) and model.method.metric == "ard" and len(z) <= _MOST_KRIGED:
            return _kriging(model, in_sample)
    if conformal is not None:
        return conformal
    if double is None:
        return Interval("undefined", None, "it is made from double cross-validation, which did not run.")
    return Interval("undefined", None, f"95% needs 19 independent samples, and there are {specimens}.")


def _kriging(model: Model, in_sample: InSample) -> Interval:
    """Draw the length scales and noises that the rows allow, beside those that were fitted."""
    assert isinstance(in_sample.fitted, FittedRegressor)
    fitted = in_sample.fitted.regression
    assert isinstance(fitted, KernelSum) and fitted.noise is not None
    x = standardise(in_sample.X, True)
    points = x.Z * x.weights
    y = model.z - model.z.mean()
    lengths = np.divide(x.weights, fitted.rotations, out=np.ones(len(x.weights)), where=x.weights > 0)
    logs = np.log(np.append(lengths, fitted.noise))
    draws = draw_parameters(fitted.kernel, points, y, logs, generator(model.folds.seed, "kriging"))
    posterior = Posterior(fitted.kernel, x.centre, x.weights, points, y, np.vstack([logs, draws]))
    return Interval("kriging", t_quantile(len(y) - 1) * posterior.typical_sd, posterior=posterior)


def _conformal(z: Floats, z_hat: Floats, distances: Floats, specimens: Ints) -> Interval | None:
    """Rank the errors relative to their expected size (Lei et al. 2018). Return None if they are too few."""
    errors = z - z_hat
    if conformal_half_width(errors, specimens) is None:
        return None
    t2 = _largest_for_missing(distances[0])
    q = _largest_for_missing(distances[1])
    weight = _PRIOR_SAMPLES * len(z) / (specimens.max() + 1)
    spread = _fit_spread(np.abs(errors), z_hat, t2, q, _PRIOR_SLOPES, weight)
    half_width = conformal_half_width(errors / spread.factor(z_hat, t2, q), specimens)
    return Interval("conformal", half_width, spread=spread, calibrated=(float(z.min()), float(z.max())))


def _largest_for_missing(distances: Floats) -> Floats:
    return np.nan_to_num(distances, nan=np.fmax.reduce(distances, initial=0))


def _student(z: Floats, fitted: Floats, structure: Structure) -> Interval:
    """Fit one variance, unless the residuals clearly follow the fitted value (Glejser's test)."""
    assert structure.p is not None and structure.leverage is not None
    df = len(z) - structure.p
    constant = Interval("t", t_quantile(df) * math.sqrt(np.square(z - fitted).sum() / df))
    free = structure.leverage < 0.99
    sizes = np.abs(z - fitted)[free] / np.sqrt(1 - structure.leverage[free])
    level = fitted[free]
    if df < 10 or not sizes.std() > 1e-10 * z.std() or not level.std() > 0:
        return constant
    r = float(np.corrcoef(sizes, level)[0, 1])
    standard_error = math.sqrt(max(1 - r**2, 0) / (df - 1))
    if t_estimate(r, standard_error, df - 1, "").p_value > 0.02:
        return constant
    no_distance = np.zeros(len(level))
    spread = _fit_spread(sizes, level, no_distance, no_distance, prior=(0, 0, 0, 0), weight=1)
    deviation = math.sqrt(np.square(sizes / spread.factor(level, no_distance, no_distance)).mean())
    return Interval("t", t_quantile(df - 1) * deviation, spread=spread)


def _fit_spread(
    sizes: Floats, z_hat: Floats, t2: Floats, q: Floats, prior: tuple[float, ...], weight: float
) -> Spread:
    """Fit a gamma regression of |e| with a log link, whose slopes are drawn towards the `prior`."""
    first, median, third = np.quantile(z_hat, [0.25, 0.5, 0.75]).tolist()
    typical = (median, (third - first) / 2 or 1.0, float(np.median(t2)) or 1.0, float(np.median(q)) or 1.0)
    terms = spread_terms(z_hat, t2, q, typical)
    centre = terms.mean(axis=0)
    sd = np.where(np.ptp(terms, axis=0) > 0, terms.std(axis=0), np.inf)
    F = np.column_stack([np.ones(len(terms)), (terms - centre) / sd])
    start = np.array([0, *np.multiply(prior, terms.std(axis=0))])
    penalty = np.diag([0, weight, weight, weight, weight])
    b = start.copy()
    if sizes.any():
        sizes = sizes / sizes.mean()
        for _ in range(_NEWTON_STEPS):
            ratios = sizes / np.exp(F @ b)
            # Steps are shortened where a ratio is small, since they would overshoot there.
            curvature = (F.T * np.maximum(ratios, 1)) @ F + penalty
            b += np.linalg.solve(curvature, F.T @ (ratios - 1) - penalty @ (b - start))
    return Spread(
        typical=typical,
        low=tuple(terms.min(axis=0).tolist()),
        high=tuple(terms.max(axis=0).tolist()),
        centre=tuple(centre.tolist()),
        slopes=tuple((b[1:] / sd).tolist()),
    )
