"""Propose data.exclude, by reading the table with the keys that are proposed so far."""

from contextlib import suppress
from typing import Any

from calfold.base.errors import InputError
from calfold.config.data import Data
from calfold.read.columns.copies import CopiedResponseError
from calfold.read.data_keys.hints import SurveyHints
from calfold.read.dataset import Dataset
from calfold.read.study_data import read_dataset
from calfold.read.unusable import find_unusable


def read_with_keys(keys: dict[str, Any], hints: SurveyHints) -> Dataset:
    return read_dataset(Data.model_validate(keys), reserved=hints.reserved, table=hints.table)


def read_without_copies(
    keys: dict[str, Any], hints: SurveyHints, reasons: dict[str, str]
) -> tuple[Dataset, dict[str, str]]:
    """Read the usable data. A file's column that copies a response moves from the `keys` to the `reasons`.

    In memory it is refused, as whoever passed it in X meant it to predict.
    """
    while True:
        try:
            return _read_usable(keys, hints)
        except CopiedResponseError as copy:
            proposed = keys.get("predictors")
            if hints.table or not isinstance(proposed, list) or len(proposed) == 1:
                raise
            proposed.remove(copy.predictor)
            keys.get("units", {}).pop(copy.predictor, None)
            reasons[copy.predictor] = f"it is {copy.response} in other units"


def wholly_excluded(dataset: Dataset) -> dict[str, str]:
    """Return the reason for each sample that has no row in use, as data.exclude would give it."""
    in_use = {sample for row, sample in enumerate(dataset.samples) if row not in dataset.excluded}
    reasons = {dataset.samples[row]: reason for row, reason in dataset.excluded.items()}
    return {sample: reason for sample, reason in reasons.items() if sample not in in_use}


def _read_usable(keys: dict[str, Any], hints: SurveyHints) -> tuple[Dataset, dict[str, str]]:
    """Read the data without any samples that cannot be used, and return those too, each with its reason."""
    if "exclude" in hints.stated:
        return read_with_keys(keys, hints), {}
    if "categorical" not in keys:
        with suppress(InputError):  # a sound file is read only once; a fault that remains is raised below
            return read_with_keys(keys, hints), {}
    unusable = find_unusable(Data.model_validate(keys), hints.reserved, hints.table)
    if unusable:
        keys = keys | {"exclude": unusable}
    return read_with_keys(keys, hints), unusable
