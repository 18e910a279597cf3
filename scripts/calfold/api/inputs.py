"""Arrays and DataFrames as a study and its dataset."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from calfold.api.objects import as_entries, as_folds, is_splitter, with_objects, with_splitters_folds
from calfold.base.errors import InputError
from calfold.base.names import find_name
from calfold.config.source import Source
from calfold.designs.plan.first_study import propose_study
from calfold.designs.plan.proposal import propose
from calfold.methods.study import Study, study_from_mapping
from calfold.read.constraints import with_constraints
from calfold.read.data_keys.hints import SurveyHints
from calfold.read.dataset import Dataset
from calfold.read.in_memory import GivenTable, as_frame, every_column, table_of
from calfold.read.study_data import read_dataset
from calfold.read.survey import Survey
from calfold.read.tables.data_frame import FrameTable
from calfold.validate.dry_run import Config
from calfold.validate.proposal import SIMPLEST

BOTH_BLOCKS_IN_X = "Put both blocks in X, and mark them with tail or column."
_WIDEST_UNCHECKED = 5  # columns, with y: scikit-learn's own checks fit such an array to its first column


def study_of(
    X: Any, y: Any, groups: Any, sections: Mapping[str, Any], all_predictors: bool = False
) -> tuple[Study, Dataset]:
    """Return the study and the dataset that these arguments of `calibrate` describe.

    `sections` are those of a study file. Whatever they leave open is as `calfold init` would write it for the
    same table. With `all_predictors`, every column of X predicts and every row counts, as in scikit-learn.
    """
    models = sections.get("models")
    folds = as_folds(sections.get("folds"))
    config = {"name": "study", **sections, "models": as_entries(models), "folds": None}
    if is_splitter(folds):
        study, dataset = _study_of(X, table_of(X, y, groups), config, all_predictors)
        dataset, column = with_splitters_folds(folds, study, dataset)
        config = study.model_dump(mode="json", by_alias=True, exclude_unset=True)
        config["folds"] = {"method": "column", "column": column}
        if models is None:  # the folds bound the number of components
            del config["models"]
        study = study_from_mapping(propose(config, dataset), None)
    else:
        has_labels = np.ndim(folds) > 0
        given = table_of(X, y, groups, folds if has_labels else None)
        config["folds"] = {"method": "column", "column": given.fold} if has_labels else folds
        study, dataset = _study_of(X, given, config, all_predictors)
    return with_objects(study, models, X, dataset), dataset


def _study_of(X: Any, given: GivenTable, sections: Config, all_predictors: bool) -> tuple[Study, Dataset]:
    """Read the table, and complete the sections, which hold plain values or None."""
    config = {key: value for key, value in sections.items() if value is not None}
    stated = dict(config.get("data") or {})
    if given.group:
        stated["group"] = given.group
    if all_predictors:
        stated["predictors"] = every_column(as_frame(X))
        if given.table.headerless and len(given.table.columns) <= _WIDEST_UNCHECKED:
            stated["measured"] = given.table.names
    # Constraints name predictors, so they wait until those are known.
    constraints = None if "predictors" in stated else stated.pop("constraints", None)
    config["data"] = {"path": "arrays", "responses": dict.fromkeys(given.responses, "")} | stated
    draft = _check(config, given)
    if all_predictors:
        dataset = read_dataset(draft.data, reserved=draft.label_columns(), table=given.table)
        return study_from_mapping(propose(config, dataset), None), dataset

    hints = SurveyHints(
        list(draft.data.responses),
        stated=draft.data.model_dump(mode="json", by_alias=True, include=set(stated)),
        reserved=[name for name in draft.kept_columns() if name not in (draft.data.group, draft.data.by)],
        table=given.table,
    )
    config, found = propose_study(Source(path=draft.data.path, id=draft.data.id), hints, config)
    dataset = _with_unused_columns_named(found, given.table, stated)
    if constraints is None:
        return study_from_mapping(config, None), dataset
    study = study_from_mapping(config | {"data": config["data"] | {"constraints": constraints}}, None)
    return study, with_constraints(dataset, study.data)


def _with_unused_columns_named(found: Survey, table: FrameTable, stated: Config) -> Dataset:
    """Return the dataset with a note on the columns that are no predictors, as no study file names them."""
    id_name = found.data.get("id")
    if id_name and "id" not in stated and table.find(id_name, "data.id") not in table.index_columns:
        found = replace(found, left_out={id_name: "it holds the sample IDs"} | found.left_out)
    unused = found.describe_left_out()
    return replace(found.dataset, notes=(*found.dataset.notes, unused)) if unused else found.dataset


def _check(config: Config, given: GivenTable) -> Study:
    """Check what was stated, as a study with the simplest of all that is yet to be proposed."""
    data = config["data"]
    if data.get("categorical") and "predictors" not in data and "covariates" not in data:
        data = data | {"predictors": data["categorical"]}
    draft = study_from_mapping(SIMPLEST | config | {"data": data}, None)
    if draft.split.method == "file":
        raise InputError(f"split.method is file. {BOTH_BLOCKS_IN_X}")
    for name in draft.data.responses:
        find_name(name, given.responses, "data.responses")
    return draft
