"""Move a calibration's limits to a new instrument or season, so that its usual scans are not flagged."""

from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.calibration.assessment import LEVELS, Calibration, Domain
from calfold.calibration.limits import upper_limit
from calfold.preprocessing.artefacts import Artefacts
from calfold.read.dataset import first_block_of

_WORTH_MOVING = 0.8  # a new centre must bring T² or Q below this share of what it was
_ARTEFACT_LEVEL = 0.995
_ARTEFACT_MARGIN = 1.5


@dataclass(frozen=True)
class MovedLimits:
    """The limits for the new setting, and the distances within them of the samples that set them."""

    domain: Domain
    t2: Floats
    q: Floats


def move_limits(parent: Calibration, X: Floats, X_old: Floats | None) -> MovedLimits:
    """Stop counting what the new scans X (n, p) have in common, and widen each limit as far as they need.

    X_old holds the same samples on the first instrument, if they are known. Both are already transferred.
    """
    domain = parent.domain
    projection = domain.projection
    Z = parent.preprocess(X)
    if X_old is not None:
        offsets = Z - parent.preprocess(X_old)
    else:  # without pairs, only what lies off the model is known to be new
        _, residuals = projection.decompose(Z)
        offsets = residuals * projection.scale

    t2, q = projection.distances(Z)
    t2_moved, q_moved = projection.distances(Z - _mean_of_others(offsets))
    if q_moved.sum() < _WORTH_MOVING * q.sum() or t2_moved.sum() < _WORTH_MOVING * t2.sum():
        projection = replace(projection, centre=projection.centre + offsets.mean(axis=0))
        t2 = t2_moved
        q = q_moved

    domain = replace(
        domain, projection=projection, t2_new=_widen_each(domain.t2_new, t2), q=_widen_each(domain.q, q)
    )
    scans = first_block_of(X, parent.predictors)
    if domain.artefacts is not None:
        old_scans = None if X_old is None else first_block_of(X_old, parent.predictors)
        domain = replace(domain, artefacts=_move_artefact_limits(domain.artefacts, scans, old_scans))
    if domain.signal is not None:
        domain = replace(domain, signal=domain.signal.moved_to(scans))
    return MovedLimits(domain, t2, q)


def widen_prediction_range(domain: Domain, references: Floats) -> Domain:
    """Let predictions reach a quarter of the new references' range beyond them, without a flag."""
    margin = np.ptp(references) / 4
    low, high = domain.prediction
    low = min(low, references.min() - margin)
    high = max(high, references.max() + margin)
    return replace(domain, prediction=(low, high))


def _move_artefact_limits(artefacts: Artefacts, X: Floats, X_old: Floats | None) -> Artefacts:
    offsets = X - (artefacts.mean if X_old is None else X_old)
    spike, shift = artefacts.measure(X - _mean_of_others(offsets))

    def widen_by_squares(limit: float, sizes: Floats) -> float:
        return _widen(limit**2, (_ARTEFACT_MARGIN * sizes) ** 2, _ARTEFACT_LEVEL) ** 0.5

    return replace(
        artefacts,
        mean=artefacts.mean + offsets.mean(axis=0),
        spike_limit=widen_by_squares(artefacts.spike_limit, spike),
        shift_limit=widen_by_squares(artefacts.shift_limit, shift),
    )


def _mean_of_others(values: Floats) -> Floats:
    """Return for each row the mean of all the other rows."""
    return (values.sum(axis=0) - values) / (len(values) - 1)


def _widen_each(limits: tuple[float, ...], distances: Floats) -> tuple[float, ...]:
    """Widen the limit at each of LEVELS, until half its stated share of such distances would pass it."""
    return tuple(
        _widen(limit, distances, (1 + level) / 2) for limit, level in zip(limits, LEVELS, strict=True)
    )


def _widen(limit: float, values: Floats, level: float) -> float:
    """Return the limit, or the one that these values give at this level if that is higher."""
    return max(limit, upper_limit(values, level, 4 * len(values)))
