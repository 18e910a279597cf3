"""Make a new model from an old one and a few new samples, and record how it was made."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.base.rounding import number
from calfold.base.wording import count
from calfold.calibration.disclosure import with_disclosure
from calfold.calibration.fingerprints import take_fingerprints
from calfold.calibration.info import Adaptation, ModelInfo, StatedError
from calfold.calibration.stored import dump_model
from calfold.metrics.definitions import rmse
from calfold.metrics.inference import rmse_estimate
from calfold.read.dataset import first_block_of
from calfold.read.options import ReadOptions
from calfold.service.adapt.calibration import NORMAL_QUANTILE, AdaptedCalibration, adapt_calibration
from calfold.service.adapt.corrections import NONE, SLOPE
from calfold.service.adapt.outliers import without_outliers
from calfold.service.adapt.samples import AdaptationSamples, read_referenced_samples, read_standards
from calfold.service.model import StoredModel

_FEWEST_SAMPLES = 3
_FEWEST_WITHOUT_NOTE = 8
_FEWEST_TO_LOWER_ERROR = 20
_STEEPEST = 4  # slope that a drift may explain; its inverse is the flattest


def adapt_model(
    parent: StoredModel,
    new: Any,
    standards: Any,
    reference: Any,
    missing: Sequence[str],
    options: ReadOptions,
) -> StoredModel:
    """Correct a model from `new` samples with references, or from the same `standards` on its instrument."""
    if standards is None:
        samples = read_referenced_samples(parent, new, reference, missing, options)
    elif reference is None:
        samples = read_standards(parent, new, standards, options)
    else:
        raise InputError("Standards need no references. Give --standards or --reference, not both.")
    if len(samples.names) >= _FEWEST_SAMPLES:
        samples = without_outliers(parent.calibration, samples)
    if len(samples.names) < _FEWEST_SAMPLES:
        raise InputError(
            f"Only {count(len(samples.names), 'sample')} can be used, and it takes {_FEWEST_SAMPLES} to test "
            f"a correction; ten are better. {' '.join(samples.notes)}".strip()
        )
    adapted = adapt_calibration(parent.calibration, samples)
    info = with_disclosure(_adapted_info(parent, samples, adapted), adapted.calibration)
    return StoredModel(info, adapted.calibration)


def _adapted_info(parent: StoredModel, samples: AdaptationSamples, adapted: AdaptedCalibration) -> ModelInfo:
    """Return what the new model states about itself."""
    notes = [
        *samples.notes,
        *_few_samples(len(samples.names)),
        *_slope_notes(adapted),
        *_season_notes(samples, adapted),
    ]
    after = rmse_estimate(adapted.target - adapted.after, np.arange(len(samples.names)))
    adaptation = Adaptation(
        method=adapted.correction.method,
        parent=parent.sha256 or hashlib.sha256(dump_model(parent).encode()).hexdigest(),
        inputs=samples.inputs,
        n=len(samples.names),
        candidates=adapted.correction.errors,
        before=rmse(adapted.target, adapted.before),
        after=after.value,
        after_interval=(float(after.lower), float(after.upper)),
        notes=list(dict.fromkeys(notes)),
    )
    info = replace(parent.info, date=f"{datetime.now(UTC):%Y-%m-%d}", adaptation=adaptation)
    if adapted.calibration.takes != parent.calibration.takes:
        info = replace(info, input_order=None)

    if samples.scans and adapted.correction.method != NONE:
        takes = adapted.calibration.takes
        taken = take_fingerprints(first_block_of(np.concatenate(samples.scans), takes), takes.first_block)
        info = replace(info, fitted_on=[*(info.fitted_on or ()), *taken] or None)
    if samples.references is not None and info.reference_range is not None:
        references = [*info.reference_range, *adapted.target.tolist()]
        info = replace(info, reference_range=[min(references), max(references)])
    info = replace(info, error=_stated_error(info.error, samples, adapted))
    if fault := _why_not_usable(parent.info, info, samples, adapted):
        adaptation = replace(adaptation, notes=[fault, *adaptation.notes])
        return replace(info, usable=False, adaptation=adaptation)
    return info


def _why_not_usable(
    old: ModelInfo, new: ModelInfo, samples: AdaptationSamples, adapted: AdaptedCalibration
) -> str:
    """Say why the new model is not usable, or return "" if it is."""
    _, slope = adapted.correction.line
    if samples.references is not None and not 1 / _STEEPEST <= slope <= _STEEPEST:
        return (
            f"The references follow the predictions with a slope of {number(slope)}, which no drift "
            "explains. Check their column, unit and labels, or calibrate again."
        )
    if _tells_nothing(new):
        return (
            "The error is too large for the range of the references. "
            "Check the samples' values and labels, or calibrate again."
        )
    if old.usable is False:
        return "The model that it comes from was not usable. Calibrate again."
    return ""


def _stated_error(
    old: StatedError | None, samples: AdaptationSamples, adapted: AdaptedCalibration
) -> StatedError | None:
    """Return the error to expect of the new model, given the one that its parent states."""
    found = StatedError("RMSECV", rmse(adapted.target, adapted.after), "adaptation", len(samples.names))
    if old is None:
        return None if samples.references is None else found
    if samples.references is None:  # the instruments' disagreement adds to the old error
        return replace(old, value=float(np.hypot(old.value, found.value)), source="standards")
    if adapted.unchanged:
        return old
    # A line only scales the error that the model had. Few samples that show less were probably lucky.
    _, slope = adapted.correction.line
    scaled = abs(slope) * old.value
    if found.n >= _FEWEST_TO_LOWER_ERROR or found.value >= scaled:
        return found
    return old if slope == 1 else replace(old, value=scaled, source="adaptation")


def _tells_nothing(info: ModelInfo) -> bool:
    """Tell whether a 95% interval from the model's error is wider than the whole range of its references."""
    if info.error is None or info.reference_range is None:
        return False
    return bool(2 * NORMAL_QUANTILE * info.error.value > np.ptp(info.reference_range))


def _season_notes(samples: AdaptationSamples, adapted: AdaptedCalibration) -> list[str]:
    """Say how to get the narrower interval, if the model cannot tell which season it was adapted to."""
    new_season = adapted.calibration.new_season
    if new_season is None or new_season.column is None or new_season.cells(samples.columns) is not None:
        return []
    column = shorten(new_season.column)
    return [
        f"These samples have no column {column}, so others like them keep the wider interval for a new "
        f"{column}. Add that column, and adapt again."
    ]


def _slope_notes(adapted: AdaptedCalibration) -> list[str]:
    if SLOPE in adapted.correction.errors:
        return []
    return [
        "These samples differ too little to test a slope. For that, add some from both ends of the range."
    ]


def _few_samples(n: int) -> list[str]:
    if n >= _FEWEST_WITHOUT_NOTE:
        return []
    return [f"From {n} samples, the correction and its error are rough. Ten or more are better."]
