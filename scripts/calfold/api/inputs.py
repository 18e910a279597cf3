"""Arrays and DataFrames as a study and its dataset."""

from collections.abc import Mapping
from typing import Any

from calfold.base.errors import InputError
from calfold.base.names import find_name
from calfold.designs.plan.proposal import propose
from calfold.methods.study import Study, study_from_mapping
from calfold.read.dataset import Dataset
from calfold.read.in_memory import as_frame, dataset_from_frame
from calfold.read.tables.data_frame import column_beside, columns_beside
from calfold.validate.proposal import SIMPLEST

_GROUP = "group"


def study_of(X: Any, y: Any, groups: Any, sections: Mapping[str, Any]) -> tuple[Study, Dataset]:
    """Return the study and the dataset that these arguments of `calibrate` describe.

    `sections` are those of a study file. Of split, folds and models, any that is absent is proposed.
    """
    frame = as_frame(X)
    y_columns = columns_beside(X, len(frame), y, "y").columns
    config = _write_config(sections, list(y_columns), has_groups=groups is not None)

    # A proposal needs the dataset, and reading that needs a study. The simplest one serves.
    draft = study_from_mapping(SIMPLEST | config, None)
    if draft.split.method == "file":
        raise InputError("split.method is file. Put both blocks in X, and mark them with tail or column.")
    references = {}
    for name in draft.data.responses:
        references[name] = y_columns[find_name(name, y_columns, "data.responses")]
    labels = {}
    if groups is not None:
        labels[_GROUP] = column_beside(X, len(frame), groups, "groups")
    dataset = dataset_from_frame(frame, draft.data, draft.kept_columns(), references, labels)
    return study_from_mapping(propose(config, dataset), None), dataset


def _write_config(sections: Mapping[str, Any], responses: list[str], has_groups: bool) -> dict[str, Any]:
    """Return the sections that were given, with a name and a data section such as a file would have."""
    data: dict[str, Any] = {"path": "arrays", "responses": dict.fromkeys(responses, "")}
    data.update(sections.get("data") or {})
    if has_groups:
        data["group"] = _GROUP
    given = {key: value for key, value in sections.items() if value is not None}
    return {"name": "study", **given, "data": data}
