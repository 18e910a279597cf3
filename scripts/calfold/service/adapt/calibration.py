"""A calibration for a new instrument or season: corrected, with the limits and interval that hold there.

As elsewhere, y is in the response's unit, and z on the scale that the model was fitted on.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import chdtri

from calfold.base.arrays import Floats
from calfold.calibration.assessment import Calibration
from calfold.calibration.interval import Interval, NewSeason
from calfold.calibration.transfer import Transfer
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import t_quantile
from calfold.preprocessing.faults import RowError
from calfold.read.columns.seasons import seen_values
from calfold.service.adapt.corrections import (
    NONE,
    Correction,
    CorrectionProblem,
    choose_correction,
    cross_validate_choice,
)
from calfold.service.adapt.limits import MovedLimits, move_limits, widen_prediction_range
from calfold.service.adapt.samples import AdaptationSamples

NORMAL_QUANTILE = 1.96  # a 95% interval's half-width, in standard errors


@dataclass(frozen=True)
class AdaptedCalibration:
    """A corrected calibration, and how it did on the samples that it was adapted with."""

    calibration: Calibration
    correction: Correction
    target: Floats  # the references, or the first instrument's predictions
    before: Floats  # predictions without a correction
    after: Floats  # with one that was chosen and fitted without the sample
    unchanged: bool  # the samples' references agree with the old model and its interval


def adapt_calibration(parent: Calibration, samples: AdaptationSamples) -> AdaptedCalibration:
    """Choose and fit a correction, then fit the limits and the interval to the corrected samples."""
    problem = _pose_problem(parent, samples)
    correction = choose_correction(problem, np.arange(len(problem.X)))
    z_before = problem.predict(problem.X)
    z_after = cross_validate_choice(problem)
    z_after = np.where(np.isnan(z_after), z_before, z_after)

    limits = _new_limits(parent, problem.X, samples.X_old, correction)
    domain = limits.domain
    if samples.references is not None:
        domain = widen_prediction_range(domain, samples.references)

    interval = _with_range_of(parent.interval, problem.z)
    unchanged = False
    if interval.half_width:
        n = len(problem.z)
        half_widths = interval.half_widths(z_after, limits.t2, limits.q, domain.n)
        relative_error = float(np.sqrt(np.mean(((problem.z - z_after) / half_widths) ** 2)))
        if samples.references is None:  # the instruments' disagreement adds to the old error
            factor = np.hypot(1, t_quantile(n) * relative_error)
        elif correction.method == NONE and _is_within_chance(relative_error, n):
            unchanged = True
            factor = 1
        else:  # a few lucky samples must not make it narrower than it was
            factor = max(t_quantile(n) * relative_error, interval.half_width / np.median(half_widths))
        interval = replace(interval, half_width=interval.half_width * float(factor))

    new_season = _with_seasons_of(parent.new_season, samples, correction)
    corrected = _with_correction(parent, samples.resampling, correction)
    inverse = TRANSFORMS[parent.transform].inverse
    return AdaptedCalibration(
        calibration=replace(corrected, domain=domain, interval=interval, new_season=new_season),
        correction=correction,
        target=inverse(problem.z),
        before=inverse(z_before),
        after=inverse(z_after),
        unchanged=unchanged,
    )


def _with_range_of(interval: Interval, z: Floats) -> Interval:
    """Count the new samples' range as calibrated, so that the interval does not widen within it."""
    if interval.calibrated is None:
        return interval
    ends = [*interval.calibrated, *z.tolist()]
    return replace(interval, calibrated=(min(ends), max(ends)))


def _with_seasons_of(
    new_season: NewSeason | None, samples: AdaptationSamples, correction: Correction
) -> NewSeason | None:
    """Count the new samples' seasons as seen. A correction from references no longer suits the old ones."""
    if new_season is None or new_season.column is None:
        return new_season
    seen = set(seen_values(new_season.column, new_season.cells(samples.columns) or ()))
    if samples.references is None or correction.method == NONE:
        seen.update(new_season.seen)
    return replace(new_season, seen=tuple(sorted(seen)))


def _pose_problem(parent: Calibration, samples: AdaptationSamples) -> CorrectionProblem:
    """Put the new scans on the model's axis, and work out what the model should predict for them."""
    predict = partial(_predict_or_nan, parent)
    if samples.X_old is None:
        z = TRANSFORMS[parent.transform].forward(np.asarray(samples.references))
        expected_error = (parent.interval.half_width or 0) / NORMAL_QUANTILE
    else:
        z = predict(samples.X_old)
        expected_error = 0
    return CorrectionProblem(
        predict=predict,
        no_transfer=Transfer(samples.resampling.predictors),
        X=samples.resampling(samples.X),
        z=z,
        X_old=None if parent.takes.kind == "named" else samples.X_old,  # only spectra can be standardised
        expected_error=expected_error,
    )


def _predict_or_nan(calibration: Calibration, X: Floats) -> Floats:
    """Predict on the fitted scale, or give NaN for every row if the preprocessing refuses any."""
    try:
        return calibration.predict(calibration.transferred(X))
    except RowError:  # a poor standardisation, such as one that makes a reflectance negative, just loses
        return np.full(len(X), np.nan)


def _new_limits(parent: Calibration, X: Floats, X_old: Floats | None, correction: Correction) -> MovedLimits:
    """Keep the old limits if the new scans X need no correction and lie within them. Otherwise move them."""
    if correction.method == NONE:
        assessment = parent.assess(X)
        if not assessment.outside.any():
            return MovedLimits(parent.domain, assessment.t2, assessment.q)
    if X_old is not None:
        X_old = parent.transferred(X_old)
    return move_limits(parent, parent.transferred(correction.left_out), X_old)


def _is_within_chance(relative_error: float, n: int) -> bool:
    """Tell whether n errors, with this root mean square in half-widths, pass a χ² test at the 10% level."""
    return bool(n * (NORMAL_QUANTILE * relative_error) ** 2 < chdtri(n, 0.1))


def _with_correction(parent: Calibration, resampling: Transfer, correction: Correction) -> Calibration:
    """Put the new transfer before any that the parent has, and the new line after the parent's."""
    standardisation = correction.transfer
    transfer = replace(resampling, offset=standardisation.offset, coefficients=standardisation.coefficients)
    transfers = parent.transfers
    if transfer.offset is not None or transfer.weight:
        transfers = (transfer, *transfers)
    intercept, slope = correction.line
    old_intercept, old_slope = parent.line
    return replace(parent, transfers=transfers, line=(intercept + slope * old_intercept, slope * old_slope))
