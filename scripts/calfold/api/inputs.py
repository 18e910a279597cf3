"""Arrays and DataFrames as a study and its dataset."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import find_name, list_names
from calfold.config.data import Data
from calfold.methods.study import Study, study_from_mapping
from calfold.read.dataset import Dataset, Predictors
from calfold.read.ids import find_id
from calfold.read.new_samples import frame_table
from calfold.read.predictors import choose_predictors
from calfold.read.study_data import check_by, with_axis_unit
from calfold.read.wavelengths import find_bands
from calfold.validate.proposal import SIMPLEST, propose

_GROUP = "group"


def study_of(X: Any, y: Any, groups: Any, sections: Mapping[str, Any]) -> tuple[Study, Dataset]:
    """`sections` are those of a study file. Of split, folds and models, any that is absent is proposed."""
    frame = as_frame(X)
    references = _references(y, frame)
    data = {"path": "arrays", "responses": dict.fromkeys(references, "")} | dict(sections.get("data") or {})
    data |= {} if groups is None else {"group": _GROUP}
    given = {"name": "study"} | {key: value for key, value in sections.items() if value is not None}
    study = study_from_mapping(SIMPLEST | given | {"data": data}, None)
    if study.split.method == "file":
        raise InputError("split.method is file. Put both blocks in X, and mark them with tail or column.")
    labels = [name for name in study.kept_columns() if groups is None or name != _GROUP]
    references = {
        name: references[find_name(name, references, "data.responses")] for name in study.data.responses
    }
    dataset = _dataset(frame, study.data, references, labels)
    if groups is not None:
        dataset.metadata[_GROUP] = _text(_column(groups, frame, "groups").iloc[:, 0])
    return study_from_mapping(propose(given | {"data": data}, dataset), None), dataset


def predictors_of(frame: pd.DataFrame) -> Predictors:
    """Of a frame in which every column is a predictor."""
    dataset = _dataset(frame, Data.model_validate({"path": "arrays", "responses": {"y": ""}}), {}, ())
    if dataset.metadata:
        raise InputError(f"X must hold predictors alone, but has {list_names(list(dataset.metadata))} too.")
    return dataset.predictors


def as_frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame) and np.ndim(X) != 2:
        raise InputError(f"X has shape {np.shape(X)}. Give one row per sample and one column per predictor.")
    return pd.DataFrame(X)


def _column(values: Any, frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Rows go by position, so labelled rows in another order are a mistake."""
    table = pd.DataFrame(values)
    if len(table) != len(frame):
        raise InputError(f"{name} has {len(table)} rows, but X has {len(frame)}. Give one for each sample.")
    labelled = all(isinstance(getattr(each, "index", None), pd.Index) for each in (values, frame))
    if labelled and not table.index.equals(frame.index) and table.index.isin(frame.index).all():
        raise InputError(f"{name} and X have different indexes. Align them, as with {name}.loc[X.index].")
    return table


def _references(y: Any, frame: pd.DataFrame) -> dict[str, Floats]:
    table = _column(y, frame, "y")
    if isinstance(table.columns, pd.RangeIndex):
        table.columns = ["y"] if table.shape[1] == 1 else [f"y{i + 1}" for i in table.columns]
    try:
        references = {str(name): column.to_numpy(float, na_value=np.nan) for name, column in table.items()}
    except (TypeError, ValueError):
        raise InputError("y must hold numbers: calfold does regression, not classification.") from None
    if any(np.isinf(values).any() for values in references.values()):
        raise InputError("y holds an infinite value. Write NaN for a missing reference.")
    return references


def _text(column: Any) -> tuple[str, ...]:
    return tuple("" if pd.isna(cell) else str(cell).strip() for cell in column)


def _dataset(
    frame: pd.DataFrame, data: Data, references: dict[str, Floats], labels: Collection[str]
) -> Dataset:
    headerless = list(frame.columns) == list(range(frame.shape[1]))
    table = frame_table(frame, headerless)
    taken = {table.find(name, "column") for name in (*labels, *references) if name and table.has(name)}
    id_column = None if headerless else find_id(table, data.id, taken)
    taken |= set() if id_column is None else {id_column}
    if not (headerless or data.predictors or find_bands(table.headers, taken, table.decimal)):
        free = [column for column in table.columns if column not in taken]
        text = [column for column in free if frame.dtypes.iloc[column].kind not in "fiub"]
        names = {
            key: tuple(table.names[c] for c in each)
            for key, each in (("predictors", free), ("categorical", text))
        }
        data = data.model_copy(update=names | ({"categorical": data.categorical} if data.categorical else {}))
    choice = choose_predictors(table, data, taken)
    X, predictors = _values(frame.iloc[:, list(choice.columns)], choice.predictors)
    # An index of whole numbers is what is left of another table's row numbers.
    index = [""] * len(frame) if frame.index.dtype.kind in "iu" else frame.index
    ids = _text(index if id_column is None else frame.iloc[:, id_column])
    samples = tuple(sample or str(row) for row, sample in enumerate(ids, start=1))
    reasons = {find_name(name, set(samples), "data.exclude"): reason for name, reason in data.exclude.items()}
    excluded = {row: reasons[sample] for row, sample in enumerate(samples) if sample in reasons}
    for row, column in np.argwhere(~np.isfinite(X)):
        if row not in excluded:
            raise InputError(
                f"X, row {row + 1} (sample {samples[row]}), {predictors.names[column]}: this is not a finite "
                "number. Correct it, or list the sample under data.exclude."
            )
    others = sorted(set(table.columns).difference(choice.columns, choice.spectral))
    metadata = {table.names[column]: _text(frame.iloc[:, column]) for column in others}
    unused = [table.names[column] for column in others if column not in taken]
    notes = (*choice.notes, *[f"Not predictors: {list_names(unused)}."] * bool(unused))
    check_by(data, metadata)
    predictors = with_axis_unit(predictors, data)
    return Dataset(X, predictors, samples, np.array(ids) != "", references, metadata, excluded, notes=notes)


def _values(frame: pd.DataFrame, predictors: Predictors) -> tuple[Floats, Predictors]:
    frame, levels = frame.set_axis(predictors.names, axis=1), {}
    for name in predictors.levels:
        frame[name], found = pd.factorize(pd.Series(_text(frame[name])).replace("", None), sort=True)
        frame[name], levels[name] = frame[name].where(frame[name] >= 0), tuple(found)
    if len(frame.select_dtypes(exclude=["number", "bool"]).columns):
        frame = frame.apply(pd.to_numeric, errors="coerce")
    return np.array(frame.to_numpy(float, na_value=np.nan), order="C"), replace(predictors, levels=levels)
