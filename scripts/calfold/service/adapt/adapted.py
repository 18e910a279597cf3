"""A calibration for a new instrument or season: corrected, with the limits and interval that hold there."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from calfold.base.arrays import Floats
from calfold.calibration.assessment import LEVELS, Calibration, Domain
from calfold.calibration.limits import upper_limit
from calfold.calibration.transfer import Transfer
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import t_quantile
from calfold.preprocessing.faults import RowError
from calfold.service.adapt.corrections import NONE, Correction, Evidence


@dataclass(frozen=True)
class Adapted:
    calibration: Calibration
    correction: Correction
    target: Floats  # the references, or the first instrument's predictions
    before: Floats  # predictions without a correction
    after: Floats  # with one that was chosen and fitted without the sample
    unchanged: bool  # the samples agree with the old model and its interval


def adapt_calibration(
    parent: Calibration, resampling: Transfer, X: Floats, y: Floats | None, old: Floats | None
) -> Adapted:
    """X holds new scans, with either references y or `old` scans of the same samples."""

    def predict(X: Floats) -> Floats:
        try:
            return parent.predict(parent.transferred(X))
        except RowError:  # a poor standardisation, such as one that makes a reflectance negative, just loses
            return np.full(len(X), np.nan)

    transform, X, blank = TRANSFORMS[parent.transform], resampling(X), Transfer(resampling.predictors)
    z = predict(old) if old is not None else transform.forward(np.asarray(y))
    expected = (parent.interval.half_width or 0) / 1.96 if old is None else 0
    evidence = Evidence(predict, blank, X, z, old if parent.takes.kind != "named" else None, expected)
    correction, z_hat = evidence.choose(np.arange(len(X))), evidence.try_choosing()
    z_hat = np.where(np.isnan(z_hat), predict(X), z_hat)
    fitted = correction.transfer
    transfer = replace(resampling, offset=fitted.offset, coefficients=fitted.coefficients)
    seen = parent.transferred(correction.left_out)
    if correction.method == NONE and not (found := parent.assess(X)).outside.any():
        domain, t2, q = parent.domain, found.t2, found.q
    else:
        domain, t2, q = _move_limits(parent, seen, None if old is None else parent.transferred(old))
    target, (intercept, slope) = transform.inverse(z), correction.line
    if y is not None:
        margin = np.ptp(y) / 4
        low, high = domain.prediction
        domain = replace(domain, prediction=(min(low, y.min() - margin), max(high, y.max() + margin)))

    interval, n, unchanged = parent.interval, len(z), False
    if interval.half_width:
        widths = interval.half_widths(z_hat, t2, q, domain.n)
        size = float(np.sqrt(np.mean(((z - z_hat) / widths) ** 2)))
        unchanged = y is not None and correction.method == NONE and n * (1.96 * size) ** 2 < chdtri(n, 0.1)
        if y is None:  # the instruments' disagreement adds to the old error
            factor = float(np.hypot(1, t_quantile(n) * size))
        else:  # a few lucky samples must not make it narrower than it was
            factor = 1 if unchanged else max(t_quantile(n) * size, interval.half_width / np.median(widths))
        interval = replace(interval, half_width=interval.half_width * float(factor))
    calibration = replace(
        parent,
        transfers=(transfer,) * (transfer.offset is not None or bool(transfer.weight)) + parent.transfers,
        line=(intercept + slope * parent.line[0], slope * parent.line[1]),
        domain=domain,
        interval=interval,
    )
    before, after = transform.inverse(predict(X)), transform.inverse(z_hat)
    return Adapted(calibration, correction, target, before, after, bool(unchanged))


def _mean_of_others(values: Floats) -> Floats:
    return (values.sum(axis=0) - values) / (len(values) - 1)


def _move_limits(parent: Calibration, X: Floats, old: Floats | None) -> tuple[Domain, Floats, Floats]:
    """What the new scans share stops counting, and limits widen as they need. Also gives their T² and Q."""
    domain, projection = parent.domain, parent.domain.projection

    def wider(limit: float, values: Floats, level: float = 0.995) -> float:
        return max(limit, upper_limit(values, level, 4 * len(values)))

    Z = parent.preprocess(X)
    if old is not None:
        offsets = Z - parent.preprocess(old)
    else:  # without pairs, only what lies off the model is known to be new
        offsets = projection.decompose(Z)[1] * projection.scale
    (t2, q), moved = projection.distances(Z), projection.distances(Z - _mean_of_others(offsets))
    if moved[1].sum() < 0.8 * q.sum() or moved[0].sum() < 0.8 * t2.sum():
        (t2, q), projection = moved, replace(projection, centre=projection.centre + offsets.mean(axis=0))
    t2_new, q_new = (
        tuple(wider(limit, values, (1 + level) / 2) for limit, level in zip(limits, LEVELS, strict=True))
        for limits, values in ((domain.t2_new, t2), (domain.q, q))
    )
    if (artefacts := domain.artefacts) is not None:
        offsets = X - (artefacts.mean if old is None else old)
        spike, shift = artefacts.measure(X - _mean_of_others(offsets))
        artefacts = replace(
            artefacts,
            mean=artefacts.mean + offsets.mean(axis=0),
            spike_limit=wider(artefacts.spike_limit**2, (1.5 * spike) ** 2) ** 0.5,
            shift_limit=wider(artefacts.shift_limit**2, (1.5 * shift) ** 2) ** 0.5,
        )
    signal = domain.signal and domain.signal.moved_to(X)
    domain = replace(domain, projection=projection, t2_new=t2_new, q=q_new)
    return replace(domain, artefacts=artefacts, signal=signal), t2, q
