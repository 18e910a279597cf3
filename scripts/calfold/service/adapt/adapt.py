"""Make a new model from an old one and a few new samples, and record how it was made."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import list_names, shorten
from calfold.base.wording import count
from calfold.calibration.info import Adaptation, ModelInfo, StatedError
from calfold.calibration.stored import dump_model
from calfold.metrics.definitions import rmse
from calfold.read.options import ReadOptions
from calfold.service.adapt.calibration import AdaptedCalibration, adapt_calibration
from calfold.service.adapt.samples import AdaptationSamples, read_referenced_samples, read_standards
from calfold.service.model import StoredModel

_FEWEST_SAMPLES = 3
_FEWEST_WITHOUT_NOTE = 8
_FAR_LARGER = 8  # times the median error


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
    if len(samples.names) < _FEWEST_SAMPLES:
        raise InputError(
            f"Only {count(len(samples.names), 'sample')} can be used, and it takes {_FEWEST_SAMPLES} to test "
            f"a correction; ten are better. {' '.join(samples.notes)}".strip()
        )
    adapted = adapt_calibration(parent.calibration, samples)
    return StoredModel(_adapted_info(parent, samples, adapted), adapted.calibration)


def _adapted_info(parent: StoredModel, samples: AdaptationSamples, adapted: AdaptedCalibration) -> ModelInfo:
    """Return what the new model states about itself."""
    notes = [*samples.notes, *_cautions(samples, adapted), *_season_notes(samples, adapted)]
    adaptation = Adaptation(
        method=adapted.correction.method,
        parent=parent.sha256 or hashlib.sha256(dump_model(parent).encode()).hexdigest(),
        inputs=samples.inputs,
        n=len(samples.names),
        candidates=adapted.correction.errors,
        before=rmse(adapted.target, adapted.before),
        after=rmse(adapted.target, adapted.after),
        notes=list(dict.fromkeys(notes)),
    )
    info = replace(parent.info, date=f"{datetime.now(UTC):%Y-%m-%d}", adaptation=adaptation)
    if adapted.calibration.takes != parent.calibration.takes:
        info = replace(info, input_order=None)

    if samples.references is None:  # the instruments' disagreement adds to the old error
        if info.error is not None:
            combined = float(np.hypot(info.error.value, adaptation.after))
            info = replace(info, error=replace(info.error, value=combined, source="standards"))
        return info
    if info.reference_range is not None:
        references = [*info.reference_range, *adapted.target.tolist()]
        info = replace(info, reference_range=[min(references), max(references)])
    if info.error is None or not adapted.unchanged:
        info = replace(info, error=StatedError("RMSECV", adaptation.after, "adaptation", adaptation.n))
        info = replace(info, usable=None)  # the verdict was on the error that this one replaces
    return info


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


def _cautions(samples: AdaptationSamples, adapted: AdaptedCalibration) -> list[str]:
    """Return notes on any samples with far larger errors than the others, and on too few samples."""
    notes = []
    sizes = np.abs(adapted.target - adapted.after)
    rounding_error = 1e-8 * np.abs(adapted.target).max()
    odd = np.flatnonzero(sizes > _FAR_LARGER * np.median(sizes) + rounding_error)
    if len(odd):
        named = list_names([samples.names[row] for row in odd])
        notes.append(f"Far larger errors than the others, and kept: {named}. Check their scans and labels.")
    n = len(samples.names)
    if n < _FEWEST_WITHOUT_NOTE:
        notes.append(f"From {n} samples, the correction and its error are rough. Ten or more are better.")
    return notes
