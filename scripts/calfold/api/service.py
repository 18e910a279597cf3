"""`calfold.predict`, and how all the functions for a model in service take their model and data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import find_name, list_names
from calfold.calibration.assessment import Calibration
from calfold.read.new_samples import OpenedSamples, open_samples
from calfold.read.options import ReadOptions
from calfold.read.scans import Scans, read_scans
from calfold.read.tables.data_frame import column_beside
from calfold.service.model import StoredModel, load_models
from calfold.service.predict.predicting import predict_frame
from calfold.service.predict.reasons import FAILED, assess_rows

if TYPE_CHECKING:
    import pandas as pd

Model = StoredModel | str | Path  # or its file, or a version's folder
_MOST_NAMED = 5


def predict(model: Model, data: Any, **options: Any) -> "pd.DataFrame":
    """The table of `calfold predict`, from a path, a DataFrame or an array. `options` are the command's."""
    models = [model] if isinstance(model, StoredModel) else load_models(Path(model))
    labelled = not isinstance(model, StoredModel) and Path(model).is_dir()
    return predict_frame(models, _table(data, models[0]), ReadOptions(**options), labelled)


def open_model(model: Model, response: str | None) -> StoredModel:
    found = [model] if isinstance(model, StoredModel) else load_models(Path(model))
    models = {each.about["response"]: each for each in found}
    if response is None and len(models) > 1:
        raise InputError(f"{model} has models for {list_names(list(models))}. Name one with --response.")
    return found[0] if response is None else models[find_name(response, models, "--response")]


def _table(data: Any, model: StoredModel | None) -> "Path | pd.DataFrame":
    if isinstance(data, str | Path):
        return Path(data)
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return data
    return model.labelled(data) if model else pd.DataFrame(np.atleast_2d(data))


def open_data(
    data: Any,
    model: StoredModel | None,
    options: ReadOptions,
    other: Sequence[str] = (),
    own_axis: bool = False,
) -> OpenedSamples:
    expected = model.calibration.takes if model else None
    return open_samples(_table(data, model), expected, options, other, own_axis)


def with_references(
    model: StoredModel, data: Any, reference: Any, missing: Sequence[str], options: ReadOptions, *other: str
) -> tuple[Scans, Floats]:
    """`reference` is a column's name, None for that of the model's response, or the values themselves."""
    reference = model.about["response"] if reference is None else reference
    named = [reference] if isinstance(reference, str) else []
    opened = open_data(data, model, options, [*named, *other])
    for name in named:
        opened.table.find(name, "the column of references (--reference)")
    scans = read_scans(opened, model.calibration.takes)
    marks = list(map(str, np.ravel(missing)))
    if named:
        return scans, scans.values(reference, marks)
    return scans, scans.values("reference", marks, column_beside(data, len(scans.X), reference, "reference"))


def usable_rows(
    scans: Scans, calibration: Calibration, notes: list[str], lacking: Mapping[str, Bools] | None = None
) -> tuple[Ints, dict[str, Any]]:
    """The rows that can be predicted and lack nothing, and every row's assessment. Notes name the others."""
    found = assess_rows(calibration, scans.X, scans.faults)
    left, own = found["flag"] == FAILED, list(scans.notes)
    for row in np.flatnonzero(left)[:_MOST_NAMED]:
        where = "" if row in scans.faults else f"{scans.table.name}, sample {scans.samples[row]}: "
        own.append(f"Left out: {where}{found['reason'][row]}")
    if more := scans.names(np.flatnonzero(left)[_MOST_NAMED:]):
        own.append(f"Also left out for a faulty scan: {list_names(more, 20)}.")
    for what, lacks in (lacking or {}).items():
        if names := scans.names(np.flatnonzero(lacks & ~left)):
            own.append(f"Left out for want of {what}: {list_names(names, 20)}.")
        left = left | lacks
    if left.all():
        raise InputError(f"No row of {scans.table.name} can be used. {' '.join(own)}")
    notes += own
    return np.flatnonzero(~left), found
