"""Arrays and DataFrames as a study and its dataset."""

from collections.abc import Mapping
from typing import Any

from calfold.base.errors import InputError
from calfold.base.names import find_name
from calfold.designs.plan.proposal import propose
from calfold.methods.study import Study, study_from_mapping
from calfold.read.dataset import Dataset
from calfold.read.in_memory import as_frame, dataset_from_frame
from calfold.read.tables.data_frame import (
    column_beside,
    columns_beside,
)
from calfold.validate.proposal import SIMPLEST

_GROUP = "group"


def study_of(X: Any, y: Any, groups: Any, sections: Mapping[str, Any]) -> tuple[Study, Dataset]:
    """`sections` are those of a study file. Of split, folds and models, any that is absent is proposed."""
    frame = as_frame(X)
    references = columns_beside(X, len(frame), y, "y")
    data = {"path": "arrays", "responses": dict.fromkeys(references, "")} | dict(sections.get("data") or {})
    data |= {} if groups is None else {"group": _GROUP}
    given = {"name": "study"} | {key: value for key, value in sections.items() if value is not None}
    study = study_from_mapping(SIMPLEST | given | {"data": data}, None)
    if study.split.method == "file":
        raise InputError("split.method is file. Put both blocks in X, and mark them with tail or column.")
    columns = {
        name: references[find_name(name, references, "data.responses")] for name in study.data.responses
    }
    labels = {} if groups is None else {_GROUP: column_beside(X, len(frame), groups, "groups")}
    dataset = dataset_from_frame(frame, study.data, study.kept_columns(), columns, labels)
    return study_from_mapping(propose(given | {"data": data}, dataset), None), dataset
