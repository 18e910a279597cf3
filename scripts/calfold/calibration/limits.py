"""The limits beyond which a sample is unlike the calibration samples."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv, chdtri, fdtri

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import rows_by_label
from calfold.calibration.assessment import LEVELS, Domain
from calfold.methods.projection import Projection
from calfold.preprocessing.artefacts import FEWEST_WAVELENGTHS, Artefacts, learn_artefacts, learn_signal
from calfold.read.dataset import first_block_of
from calfold.validate.model import Model

_GROSS = 25  # times the 90th percentile: such a row must not widen a limit
# Beyond the references' range by these shares of it, a prediction is flagged.
_DESIGN_MARGIN = 0.25
_WIDEST_MARGIN = 0.18
_NARROWEST_MARGIN = 0.1
_MARGIN_IN_GAPS = 20  # between neighbouring references: with many, a sound sample seldom lies far beyond
_MOST_SPECTRA = 400  # from which artefacts are learnt
_SMALLEST_SHIFT = 0.25  # of a step


def find_domain(model: Model, projection: Projection, X: Floats, out_of_fold: Floats) -> Domain:
    """Set a model's limits. X is preprocessed, and `out_of_fold` holds T² and Q from fits without the row."""
    n = len(X)
    components = projection.rotations.shape[1]
    specimens = model.specimens.max() + 1
    _, q = projection.distances(X)
    rounding = 0.0
    if q.any():
        scaled = (X - projection.centre) / projection.scale
        rounding = 1e-20 * float(np.vecdot(scaled, scaled).max())
    q_fitted = [max(_scaled_chi2(q, level), rounding) for level in LEVELS]
    q_new = q_fitted
    t2_new = [t2_limit(n, components, level, new=True) for level in LEVELS]
    t2_out, q_out = out_of_fold
    # A design's runs were placed, not drawn, so leaving one out says nothing of new samples.
    if model.design is None and np.isfinite(t2_out).sum() > 2:
        levels = [(1 + level) / 2 for level in LEVELS]  # T² and Q share the rate of false alarms
        t2_new = [upper_limit(t2_out, level, specimens) for level in levels]
        q_limits = [upper_limit(q_out, level, specimens) for level in levels]
        q_new = np.maximum(q_limits, q_fitted).tolist()

    artefacts = None
    signal = None
    first = model.predictors.first_block
    scans = first_block_of(model.inputs, model.predictors)
    if len(first.names) >= FEWEST_WAVELENGTHS and specimens >= 10:
        if first.kind == "wavelengths":
            artefacts = _artefacts(scans, model.specimens)
        if first.kind != "named":
            signal = learn_signal(scans)
    margin = _margin(model) * float(np.ptp(model.y))
    return Domain(
        projection=projection,
        n=n,
        t2_calibration=tuple(t2_limit(n, components, level, new=False) for level in LEVELS),
        t2_new=tuple(t2_new),
        q=tuple(q_new),
        q_calibration=tuple(q_fitted),
        prediction=(float(model.y.min()) - margin, float(model.y.max()) + margin),
        artefacts=artefacts,
        signal=signal,
        covariates=_covariate_ranges(model),
    )


def _covariate_ranges(model: Model) -> tuple[tuple[float, float], ...]:
    """Return the range of each covariate, with a margin on both sides."""
    values = model.inputs[:, model.inputs.shape[1] - len(model.predictors.covariates) :]
    margins = _DESIGN_MARGIN * np.ptp(values, axis=0)
    return tuple(
        zip((values.min(axis=0) - margins).tolist(), (values.max(axis=0) + margins).tolist(), strict=True)
    )


def _margin(model: Model) -> float:
    """Return the share of the references' range by which a prediction may pass it without a flag."""
    if model.design is not None:
        return _DESIGN_MARGIN
    return float(np.clip(_MARGIN_IN_GAPS / (model.specimens.max() + 1), _NARROWEST_MARGIN, _WIDEST_MARGIN))


def t2_limit(n: int, components: int, level: float, new: bool) -> float:
    """Return the limit of T²: a scaled F for a new sample, a Beta for a fitted one (Tracy et al. 1992)."""
    A = components
    if not A:
        return 0.0
    if new:
        return float(A * (n**2 - 1) / (n * (n - A)) * fdtri(A, n - A, level))
    ceiling = (n - 1) ** 2 / n
    if n <= A + 1:  # every row is at the ceiling
        return ceiling * (1 + 1e-9)
    return ceiling * float(betaincinv(A / 2, (n - A - 1) / 2, level))


def _scaled_chi2(q: Floats, level: float, specimens: float = np.inf) -> float:
    """Return a quantile of g·χ²(h) with the mean and variance of q (Nomikos and MacGregor 1995).

    With a finite number of specimens, F stands in for χ², to allow for the error of those two moments.
    """
    mean = float(q.mean())
    variance = float(q.var(ddof=1))
    if not variance > 1e-24 * mean**2:
        return mean * (1 + 1e-9)
    h = 2 * mean**2 / variance
    if np.isinf(specimens):
        return mean * float(chdtri(h, 1 - level) / h)
    return mean * float(fdtri(h, specimens / 2, level))


def upper_limit(values: Floats, level: float, specimens: int) -> float:
    """Return the limit below which this share of squared distances falls.

    Real distances have heavier tails than χ², which their own quantile shows where there are enough.
    """
    values = values[np.isfinite(values)]
    values = values[values <= _GROSS * np.quantile(values, 0.9, method="lower")]
    return max(_scaled_chi2(values, level, specimens), float(np.quantile(values, level, method="weibull")))


def _artefacts(X: Floats, specimens: Ints) -> Artefacts | None:
    """Learn to find spikes and shifts, with limits from spectra that were left out in five folds."""

    def learn(rows: Ints) -> Artefacts | None:
        return learn_artefacts(X[rows[:: 1 + len(rows) // _MOST_SPECTRA]])

    def limit(sizes: Floats) -> float:
        # With room to spare, so that it adds next to no false alarms.
        return 1.5 * upper_limit(sizes**2, 0.995, specimens.max() + 1) ** 0.5

    every_row = np.arange(len(X))
    spikes = np.empty(len(X))
    shifts = np.empty(len(X))
    for held in rows_by_label(specimens % 5):
        without = learn(np.delete(every_row, held))
        if without is None:
            return None
        spikes[held], shifts[held] = without.measure(X[held])
    artefacts = learn(every_row)
    if artefacts is None:
        return None
    return replace(artefacts, spike_limit=limit(spikes), shift_limit=max(limit(shifts), _SMALLEST_SHIFT))
