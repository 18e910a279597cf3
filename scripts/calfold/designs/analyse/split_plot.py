"""A split plot: runs that share a whole plot share an error, beside the one that each has of its own."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.specimens import specimen_means
from calfold.calibration.precision import Precision
from calfold.methods.linear import Linear
from calfold.methods.surface import Surface
from calfold.validate.model import Model

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Stratum:
    """One of the two errors."""

    df: int
    mean_square: float


@dataclass(frozen=True)
class SplitPlot:
    """A fit with whole plots as a random effect."""

    regression: Linear
    precision: Precision
    plots: Ints  # of each run
    between: Bools  # for each column, whether it is the same throughout every whole plot
    whole_plots: Stratum
    residual: Stratum
    balanced: bool  # otherwise, the mean squares are those that the mixed model's variances imply


def find_whole_plots(model: Model) -> Ints | None:
    """Return a surface's groups as whole plots, unless they are single runs or its blocks."""
    assert isinstance(model.method, Surface) and model.design is not None
    groups = model.block.groups
    if groups is None or not model.method.split_plot or not 0 < groups.max() < len(groups) - 1:
        return None
    if model.design.has_blocks:
        pairs = set(zip(groups, model.inputs[:, -1], strict=True))
        if len(pairs) == len(model.design.factors[-1].levels):
            return None
    return groups


def fit_split_plot(X: Floats, z: Floats, plots: Ints) -> SplitPlot:
    """Fit z by generalised least squares. A coefficient has the df of the stratum that holds its column."""
    n, p = X.shape
    sizes = np.bincount(plots)
    mean_size = n / len(sizes)
    centred = np.column_stack([np.ones(n), X - X.mean(axis=0)])
    plot_means = specimen_means(centred, plots)[plots]
    z_means = specimen_means(z, plots)[plots]
    lengths = np.linalg.norm(centred, axis=0)
    between = np.linalg.norm(centred - plot_means, axis=0) < _ROUNDING * lengths
    within = np.linalg.norm(plot_means, axis=0) < _ROUNDING * lengths

    # The regression within the whole plots gives the residual.
    inner = ((centred - plot_means) / lengths)[:, ~between]
    slopes, _, rank, _ = np.linalg.lstsq(inner, z - z_means, rcond=_ROUNDING)
    inner_ss = float(np.square(z - z_means - inner @ slopes).sum())
    plot_df = int(len(sizes) - 1 - (p - rank))
    residual_df = int(n - len(sizes) - rank)

    orthogonal = np.ptp(sizes) == 0 and (between | within).all()
    # Where a stratum has no error left, least squares and its residual serve the other.
    balanced = bool(orthogonal or not plot_df or not residual_df)
    if balanced:
        ratio = 0.0
    elif inner_ss <= _ROUNDING * n * z.var():
        ratio = 1 / _ROUNDING
    else:
        ratio = _variance_ratio(centred / lengths, z, plots)

    shrink = (1 - 1 / np.sqrt(1 + ratio * sizes))[plots]  # which makes the errors independent
    Q, R = np.linalg.qr(centred - shrink[:, None] * plot_means)
    target = z - shrink * z_means
    root = np.linalg.inv(R)
    b = root @ (Q.T @ target)
    rss = float(np.square(target - Q @ (Q.T @ target)).sum())
    if balanced:
        plot_square = max(rss - inner_ss, 0) / plot_df if plot_df > 0 else math.nan
        residual_square = inner_ss / residual_df if residual_df > 0 else math.nan
        root = root * np.sqrt(np.where(between, plot_square, residual_square))[:, None]
    else:
        residual_square = rss / (n - p - 1)
        plot_square = residual_square * (1 + ratio * mean_size)
        root = root * math.sqrt(residual_square)
    root[0] -= X.mean(axis=0) @ root[1:]  # from the mean of z to the intercept
    variance = residual_square + max(plot_square - residual_square, 0) / mean_size
    return SplitPlot(
        regression=Linear(X.mean(axis=0), b[1:], float(b[0])),
        precision=Precision(root, np.where(between, plot_df, residual_df), variance),
        plots=plots,
        between=between[1:],
        whole_plots=Stratum(plot_df, plot_square),
        residual=Stratum(residual_df, residual_square),
        balanced=balanced,
    )


def _variance_ratio(X: Floats, z: Floats, plots: Ints) -> float:
    """Estimate the variance between whole plots over that within them, by restricted maximum likelihood."""
    from statsmodels.regression.mixed_linear_model import MixedLM

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a variance of zero is an answer, and no failure
        fit = MixedLM((z - z.mean()) / z.std(), X, plots).fit(method="powell", ftol=1e-12, maxiter=500)
    return float(np.ravel(fit.cov_re)[0] / fit.scale)
