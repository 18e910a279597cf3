"""The limits beyond which a sample is unlike the calibration samples."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv, chdtri, fdtri

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import rows_by_label
from calfold.calibration.artefacts import FEWEST_WAVELENGTHS, Artefacts, learn_artefacts, learn_signal
from calfold.calibration.assessment import LEVELS, Domain
from calfold.methods.projection import Projection
from calfold.validate.model import Model

_GROSS = 25  # times the 90th percentile: such a row must not widen a limit
_MARGIN = 0.25  # of the references' range, on each side
_MOST_SPECTRA = 400  # from which artefacts are learnt
_SMALLEST_SHIFT = 0.25  # of a step


def find_domain(model: Model, projection: Projection, X: Floats, out_of_fold: Floats) -> Domain:
    """X is preprocessed, and `out_of_fold` holds each row's T² and Q from a fit without it."""
    n, components, specimens = len(X), projection.rotations.shape[1], model.specimens.max() + 1
    q = projection.distances(X)[1]
    scaled = (X - projection.centre) / projection.scale
    rounding = q.any() * 1e-20 * float(np.vecdot(scaled, scaled).max())
    t2_new = [t2_limit(n, components, level, new=True) for level in LEVELS]
    q_new = q_fitted = [max(_scaled_chi2(q, level), rounding) for level in LEVELS]
    # A design's runs were placed, not drawn, so leaving one out says nothing of new samples.
    if model.design is None and np.isfinite(out_of_fold[0]).sum() > 2:
        each = [(1 + level) / 2 for level in LEVELS]  # T² and Q share the rate of false alarms
        t2_new = [upper_limit(out_of_fold[0], level, specimens) for level in each]
        q_out = [upper_limit(out_of_fold[1], level, specimens) for level in each]
        q_new = list(map(max, q_out, q_fitted))
    margin = _MARGIN * float(np.ptp(model.y))
    enough = model.inputs.shape[1] >= FEWEST_WAVELENGTHS and specimens >= 10
    kind = model.predictors.kind if enough else "named"
    return Domain(
        projection,
        n,
        tuple(t2_limit(n, components, level, new=False) for level in LEVELS),
        tuple(t2_new),
        tuple(q_new),
        tuple(q_fitted),
        (float(model.y.min()) - margin, float(model.y.max()) + margin),
        _artefacts(model.inputs, model.specimens) if kind == "wavelengths" else None,
        learn_signal(model.inputs) if kind != "named" else None,
    )


def t2_limit(n: int, components: int, level: float, new: bool) -> float:
    """A scaled F for a new sample, and a scaled Beta for a fitted one (Tracy et al. 1992)."""
    A = components
    if not A:
        return 0.0
    if new:
        return float(A * (n**2 - 1) / (n * (n - A)) * fdtri(A, n - A, level))
    return (n - 1) ** 2 / n * (float(betaincinv(A / 2, (n - A - 1) / 2, level)) if n > A + 1 else 1 + 1e-9)


def _scaled_chi2(q: Floats, level: float, specimens: float = np.inf) -> float:
    """g·χ²(h) with the mean and variance of q (Nomikos and MacGregor 1995); F allows for their error."""
    mean, variance = float(q.mean()), float(q.var(ddof=1))
    if not variance > 1e-24 * mean**2:
        return mean * (1 + 1e-9)
    h = 2 * mean**2 / variance
    return mean * float(chdtri(h, 1 - level) / h if np.isinf(specimens) else fdtri(h, specimens / 2, level))


def upper_limit(values: Floats, level: float, specimens: int) -> float:
    """Real distances have heavier tails than χ², which their own quantile shows where there are enough."""
    values = values[np.isfinite(values)]
    values = values[values <= _GROSS * np.quantile(values, 0.9, method="lower")]
    return max(_scaled_chi2(values, level, specimens), float(np.quantile(values, level, method="weibull")))


def _artefacts(X: Floats, specimens: Ints) -> Artefacts | None:
    def learn(rows: Ints) -> Artefacts | None:
        return learn_artefacts(X[rows[:: 1 + len(rows) // _MOST_SPECTRA]])

    measured = np.empty((2, len(X)))
    for held in rows_by_label(specimens % 5):
        if (without := learn(np.delete(np.arange(len(X)), held))) is None:
            return None
        measured[:, held] = without.measure(X[held])
    # With room to spare, so that they add next to no false alarms.
    spike, shift = (1.5 * upper_limit(each**2, 0.995, specimens.max() + 1) ** 0.5 for each in measured)
    whole = learn(np.arange(len(X)))
    return whole and replace(whole, spike_limit=spike, shift_limit=max(shift, _SMALLEST_SHIFT))
