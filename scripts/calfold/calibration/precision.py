"""How well least squares knows its coefficients: from one error, or from the two of a split plot."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.specimens import specimen_means
from calfold.methods.linear import Linear
from calfold.methods.projection import Projection

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Strata:
    """The errors of a split plot, each as its degrees of freedom and mean square."""

    plots: Ints
    between: Bools  # for each column, whether it is the same throughout every whole plot
    whole_plots: tuple[int, float]
    residual: tuple[int, float]
    balanced: bool  # otherwise, the mean squares are those that the mixed model's variances imply


@dataclass(frozen=True)
class Precision:
    root: Floats  # L, with L Lᵀ the covariance of the coefficients; the intercept is first
    df: Ints  # of each
    variance: float  # of one run about the surface
    strata: Strata | None = None
    widening: float = 1  # of a prediction's intervals, where the runs also chose the terms


def pooled_precision(projection: Projection, n: int, deviation: float) -> Precision:
    root = _covariance_root(projection, n)
    return Precision(deviation * root, np.full(len(root), n - len(root)), deviation**2)


def _covariance_root(projection: Projection, n: int) -> Floats:
    """L, with L Lᵀ = (XᵀX)⁻¹ for X with its column of ones."""
    slopes = projection.rotations / projection.scale[:, None] / math.sqrt(n - 1)
    return np.block([[n**-0.5, -projection.centre @ slopes], [np.zeros((len(slopes), 1)), slopes]])


def fit_split_plot(X: Floats, z: Floats, plots: Ints) -> tuple[Linear, Precision]:
    """Whole plots are a random effect. A coefficient has the df of the stratum that contains its column."""
    (n, p), sizes = X.shape, np.bincount(plots)
    centred = np.column_stack([np.ones(n), X - X.mean(axis=0)])
    means, z_means = specimen_means(centred, plots)[plots], specimen_means(z, plots)[plots]
    lengths = np.linalg.norm(centred, axis=0)
    between = np.linalg.norm(centred - means, axis=0) < _ROUNDING * lengths
    within = np.linalg.norm(means, axis=0) < _ROUNDING * lengths
    inner = ((centred - means) / lengths)[:, ~between]
    slopes, _, rank, _ = np.linalg.lstsq(inner, z - z_means, rcond=_ROUNDING)
    df = np.array([len(sizes) - 1 - (p - rank), n - len(sizes) - rank])
    inner_ss = float(np.square(z - z_means - inner @ slopes).sum())
    size = n / len(sizes)
    # Where a stratum has no error left, least squares and its residual serve the other.
    balanced = bool((np.ptp(sizes) == 0 and (between | within).all()) or not df.all())
    exact = inner_ss <= _ROUNDING * n * z.var()
    ratio = 0.0 if balanced else 1 / _ROUNDING if exact else _variance_ratio(centred / lengths, z, plots)
    shrink = (1 - 1 / np.sqrt(1 + ratio * sizes))[plots]  # which makes the errors independent
    Q, R = np.linalg.qr(centred - shrink[:, None] * means)
    root, target = np.linalg.inv(R), z - shrink * z_means
    b, rss = root @ (Q.T @ target), float(np.square(target - Q @ (Q.T @ target)).sum())
    if balanced:
        squares = np.array([max(rss - inner_ss, 0), inner_ss]) / np.where(df > 0, df, np.nan)
        root = root * np.sqrt(np.where(between, *squares))[:, None]
    else:
        squares = rss / (n - p - 1) * np.array([1 + ratio * size, 1])
        root = root * math.sqrt(squares[1])
    root[0] -= X.mean(axis=0) @ root[1:]
    strata = Strata(plots, between[1:], (int(df[0]), squares[0]), (int(df[1]), squares[1]), balanced)
    variance = squares[1] + max(squares[0] - squares[1], 0) / size
    precision = Precision(root, np.where(between, *df), variance, strata)
    return Linear(X.mean(axis=0), b[1:], float(b[0])), precision


def _variance_ratio(X: Floats, z: Floats, plots: Ints) -> float:
    """Between whole plots over within them, by restricted maximum likelihood."""
    from statsmodels.regression.mixed_linear_model import MixedLM

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a variance of zero is an answer, and no failure
        fit = MixedLM((z - z.mean()) / z.std(), X, plots).fit(method="powell", ftol=1e-12, maxiter=500)
    return float(np.ravel(fit.cov_re)[0] / fit.scale)
