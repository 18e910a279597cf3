"""The prediction interval of a single new sample. It is not RMSEP, which summarises many."""

import math

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.calibration.interval import Interval, Spread, spread_terms
from calfold.methods.method import Structure
from calfold.metrics.inference import conformal_half_width, t_estimate, t_quantile
from calfold.preprocessing.chain import selects
from calfold.validate.double import DoubleCV
from calfold.validate.model import Model

# Few samples say little of the spread. Its slopes on ŷ, ln T² and ln Q are drawn towards these, as if so many
# further samples had shown them: an error is expected to grow with the distance from the calibration.
_PRIOR_SLOPES, _PRIOR_SAMPLES = (0.0, 0.0, 0.5, 0.25), 20


def prediction_interval(
    model: Model, double: DoubleCV | None, distances: Floats, fitted: Floats, structure: Structure
) -> Interval:
    """`distances` are out of fold, and `fitted` is on the fitted scale."""
    z, specimens = model.z, model.specimens
    z_hat = None if double is None else model.transform.forward(double.predictions)
    conformal = None if z_hat is None else _conformal(z, z_hat, distances, specimens)
    # The t interval takes the rows as independent and the variables as given beforehand.
    suits = conformal is None or not (any(map(selects, model.chains)) or specimens.max() + 1 < len(z))
    if model.method.least_squares and suits and len(z) > (structure.p or math.inf):
        return _student(z, fitted, structure)
    if conformal is not None:
        return conformal
    if double is None:
        return Interval("undefined", None, "it is made from double cross-validation, which did not run.")
    reason = f"95% needs 19 independent samples, and there are {specimens.max() + 1}."
    return Interval("undefined", None, reason)


def _conformal(z: Floats, z_hat: Floats, distances: Floats, specimens: Ints) -> Interval | None:
    """Errors are ranked relative to their expected size (Lei et al. 2018)."""
    if conformal_half_width(z - z_hat, specimens) is None:
        return None
    t2, q = (np.nan_to_num(each, nan=np.fmax.reduce(each, initial=0)) for each in distances)
    weight = _PRIOR_SAMPLES * len(z) / (specimens.max() + 1)
    spread = _fit_spread(np.abs(z - z_hat), z_hat, t2, q, _PRIOR_SLOPES, weight)
    half_width = conformal_half_width((z - z_hat) / spread.factor(z_hat, t2, q), specimens)
    return Interval("conformal", half_width, spread=spread)


def _student(z: Floats, fitted: Floats, structure: Structure) -> Interval:
    """One variance, unless the residuals clearly grow or shrink with the fitted value (Glejser's test)."""
    assert structure.p is not None and structure.leverage is not None
    df, free = len(z) - structure.p, structure.leverage < 0.99
    constant = Interval("t", t_quantile(df) * math.sqrt(np.square(z - fitted).sum() / df))
    sizes, level = np.abs(z - fitted)[free] / np.sqrt(1 - structure.leverage[free]), fitted[free]
    if df < 10 or not sizes.std() > 1e-10 * z.std() or not level.std() > 0:
        return constant
    r = float(np.corrcoef(sizes, level)[0, 1])
    if t_estimate(r, math.sqrt(max(1 - r**2, 0) / (df - 1)), df - 1, "").p_value > 0.02:
        return constant
    spread = _fit_spread(sizes, level, 0 * level, 0 * level, (0, 0, 0, 0), 1)
    deviation = math.sqrt(np.square(sizes / spread.factor(level, 0 * level, 0 * level)).mean())
    return Interval("t", t_quantile(df - 1) * deviation, spread=spread)


def _fit_spread(
    sizes: Floats, z_hat: Floats, t2: Floats, q: Floats, prior: tuple[float, ...], weight: float
) -> Spread:
    """A penalised gamma regression of |e|, with a log link."""
    first, median, third = np.quantile(z_hat, [0.25, 0.5, 0.75]).tolist()
    typical = median, *(float(each) or 1.0 for each in ((third - first) / 2, np.median(t2), np.median(q)))
    terms = spread_terms(z_hat, t2, q, typical)
    centre, sd = terms.mean(axis=0), np.where(np.ptp(terms, axis=0) > 0, terms.std(axis=0), np.inf)
    F = np.column_stack([np.ones(len(terms)), (terms - centre) / sd])
    start = np.array([0, *np.multiply(prior, terms.std(axis=0))])
    b, penalty, sizes = start.copy(), np.diag([0] + [weight] * 4), sizes / (sizes.mean() or 1)
    for _ in range(60 * bool(sizes.any())):
        ratios = sizes / np.exp(F @ b)
        # Newton's steps, shortened where a ratio is small, since they would overshoot there.
        curvature = (F.T * np.maximum(ratios, 1)) @ F + penalty
        b += np.linalg.solve(curvature, F.T @ (ratios - 1) - penalty @ (b - start))
    learnt = terms.min(axis=0), terms.max(axis=0), centre, b[1:] / sd
    return Spread(typical, *(tuple(each.tolist()) for each in learnt))
