"""Set aside the samples whose error is far beyond all the others', as with a slipped decimal point."""

from dataclasses import replace

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.rounding import number
from calfold.calibration.assessment import Calibration
from calfold.calibration.interval import Interval
from calfold.methods.transforms import TRANSFORMS
from calfold.service.adapt.calibration import NORMAL_QUANTILE
from calfold.service.adapt.samples import AdaptationSamples
from calfold.service.predict.assess import AssessedRows, assess_rows
from calfold.validate.review.spread import robust_sd

_FAR = 6  # standard deviations, as in a study's review
_MOST_SET_ASIDE = 1 / 3  # of the samples
_MOST_EXPLAINED = 5
_TINY = 1e-100  # keeps a divisor above zero


def without_outliers(parent: Calibration, samples: AdaptationSamples) -> AdaptationSamples:
    """Return the samples that one line can explain, with a note on each of the others."""
    new = assess_rows(parent, samples.resampling(samples.X), {})
    if samples.X_old is None:
        target = np.asarray(samples.references)
        what = "its reference is"
    else:
        target = assess_rows(parent, samples.X_old, {}).prediction
        what = "the first instrument gives"
    forward = TRANSFORMS[parent.transform].forward
    z_hat = forward(new.prediction)
    far = _far_from_the_others(z_hat, forward(target), _expected_errors(parent.interval, z_hat, new))

    rows = np.flatnonzero(far)
    names = [samples.names[row] for row in rows]
    if len(rows) > _MOST_SET_ASIDE * len(far):
        raise InputError(
            f"{list_names(names)} disagree with the other samples, far more than the model errs. "
            "That is too many to set aside. Check the values and labels."
        )
    notes = [
        f"Set aside: {samples.names[row]}, since {what} {number(target[row])} and its scan gives "
        f"{number(new.prediction[row])}, unlike the other samples. Check its value, label and scan."
        for row in rows[:_MOST_EXPLAINED]
    ]
    if others := names[_MOST_EXPLAINED:]:
        notes.append(f"Also set aside: {list_names(others)}.")
    return replace(samples.only(np.flatnonzero(~far)), notes=[*samples.notes, *notes])


def _expected_errors(interval: Interval, z_hat: Floats, new: AssessedRows) -> Floats:
    """Return the standard deviation of each sample's error, if nothing has changed."""
    errors = np.full(len(z_hat), (interval.half_width or 0) / NORMAL_QUANTILE)
    if interval.spread is not None:
        errors *= interval.spread.factor(z_hat, new.t2, new.q)
    return errors


def _far_from_the_others(z_hat: Floats, z: Floats, expected: Floats) -> Bools:
    """Mark the samples that are far both from the others' bias and from their line."""
    expected = np.fmax(expected, 1e-8 * np.median(np.abs(z)) + _TINY)
    far = _are_far(z - z_hat, expected)
    if far.any() and np.ptp(z_hat) > 0:
        from scipy.stats import siegelslopes  # its repeated median withstands a swapped pair

        far &= _are_far(z - siegelslopes(z, z_hat).slope * z_hat, expected)
    return far


def _are_far(errors: Floats, expected: Floats) -> Bools:
    """Mark errors far from their median. A few may agree by chance, so they scatter at least as expected."""
    relative = (errors - np.median(errors)) / expected
    return np.abs(relative) > _FAR * max(float(robust_sd(relative)), 1)
