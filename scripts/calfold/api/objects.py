"""Python objects in place of a study file's entries: models with `fit` and `predict`, and splitters."""

import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.errors import InputError
from calfold.base.names import distinct_names, find_name, shorten
from calfold.methods.design import term_predictors
from calfold.methods.study import Study
from calfold.methods.supplied import Supplied
from calfold.read.dataset import Dataset
from calfold.read.tables.data_frame import has_numbered_columns
from calfold.validate.dry_run import split_study

_LONGEST_DESCRIPTION = 400


def as_entries(models: Any) -> Any:
    """Put the entry that a study file would have in the place of each object among the models."""
    if models is None:
        return None
    if not isinstance(models, Mapping):
        raise InputError('models takes a name for each model, as in models={"mine": Ridge()}.')
    return {name: _entry(name, model) for name, model in models.items()}


def _entry(name: str, model: Any) -> Any:
    if isinstance(model, Mapping | str):
        return model
    if isinstance(model, type):
        raise InputError(f"models.{name} is a class. Give an instance of it: {model.__name__}().")
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"models.{name} is neither a method's keys, nor an object with fit and predict.")
    # An address would make each run a new version.
    printed = re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(repr(model).split()))
    return {
        "method": "python",
        "estimator": type(model).__name__,
        "description": shorten(printed, _LONGEST_DESCRIPTION),
    }


def with_objects(study: Study, models: Mapping[str, Any] | None, X: Any, dataset: Dataset) -> Study:
    """Hand each object to the method that stands for it."""
    takes_frame = isinstance(X, pd.DataFrame) and not has_numbered_columns(X)
    labels = {str(label): label for label in X.columns} if takes_frame else {}
    names = term_predictors(dataset.predictors, None).names
    all_labelled = labels.keys() >= set(names)  # scikit-learn refuses headers of mixed types
    headers = {name: labels[name] if all_labelled else name for name in names}
    methods = dict(study.models)
    for (name, method), model in zip(study.models.items(), (models or {}).values(), strict=False):
        if isinstance(method, Supplied) and not isinstance(model, Mapping):
            methods[name] = method.holding(model, headers, takes_frame)
    return study.model_copy(update={"models": methods})


@dataclass(frozen=True)
class _Pairs:
    """Training and test indices that were made beforehand, as a splitter."""

    pairs: list[Any]

    def split(self, X: Any, y: Any, groups: Any) -> list[Any]:
        return self.pairs


def as_folds(folds: Any) -> Any:
    """Turn a splitter's pairs of indices into a splitter, and refuse a bare number."""
    if isinstance(folds, Integral):
        raise InputError(
            f'folds: for {folds} folds, give {{"method": "random", "k": {folds}}}, or a splitter.'
        )
    if isinstance(folds, Iterator):
        folds = list(folds)
    if isinstance(folds, list | tuple) and folds and all(map(_is_pair_of_indices, folds)):
        return _Pairs(list(folds))
    return folds


def _is_pair_of_indices(item: Any) -> bool:
    return isinstance(item, list | tuple) and [np.ndim(part) for part in item] == [1, 1]


def is_splitter(folds: Any) -> bool:
    """Tell whether `folds` is one of scikit-learn's splitters, or like one."""
    return hasattr(folds, "split") and not isinstance(folds, str | pd.Series | pd.DataFrame)


def with_splitters_folds(splitter: Any, study: Study, dataset: Dataset) -> tuple[Dataset, str]:
    """Add a column with the fold that a splitter gives each calibration row, and return its name too."""
    calibration = split_study(study, dataset).calibration
    references = np.array(list(calibration.references.values()))
    measured = np.isfinite(references).any(axis=0)
    rows = calibration.rows[measured] - 1
    groups = None
    if study.data.group:
        cells = pd.Series(dataset.metadata[find_name(study.data.group, dataset.metadata, "groups")]).iloc[
            rows
        ]
        numbers = pd.to_numeric(cells, errors="coerce")  # GroupKFold breaks ties by the labels' order
        groups = (cells if numbers.isna().any() else numbers).to_numpy()

    name = "the list of splits" if isinstance(splitter, _Pairs) else type(splitter).__name__
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            pairs = list(splitter.split(dataset.X[rows], references[0, measured], groups))
    except ValueError as error:
        raise InputError(f"folds: {name} cannot split the calibration rows: {error}") from None
    tested = np.sort([row for _, test in pairs for row in test])
    if len(tested) and tested[-1] >= len(rows):
        raise InputError(
            f"folds: {name} counts {tested[-1] + 1} rows, but {len(rows)} calibrate. Give each row's fold, "
            'or split={"method": "none"} to calibrate on all.'
        )
    trains_on_rest = all(len(train) + len(test) == len(rows) for train, test in pairs)
    if not (trains_on_rest and np.array_equal(tested, np.arange(len(rows)))):
        raise InputError(
            f"folds: {name} must hold each row out once, and train on all the others. "
            'For repeated folds, give {"method": "random", "repeats": 5}.'
        )

    labels = np.full(len(dataset.samples), "", dtype=object)
    for number, (_, test) in enumerate(pairs, start=1):
        labels[rows[list(test)]] = str(number)
    [column] = distinct_names(["fold"], list(dataset.metadata), "given ")
    return replace(dataset, metadata=dataset.metadata | {column: tuple(labels)}), column
