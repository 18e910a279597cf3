"""A dataset as a version keeps it: the columns that the study used, as they were read."""

import json
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.base.errors import InputError
from calfold.read.dataset import Dataset, Duplicate, Predictors

if TYPE_CHECKING:
    from calfold.config.data import Data

LABELS = "dataset.json"
_MATRIX = "predictors.npy"


def write_dataset(dataset: Dataset, data: "Data", folder: Path, **further: Any) -> None:
    """Write X as an array, and all else as JSON, with the keys that it was read with and any `further`."""
    document = {name: value for name, value in vars(dataset).items() if name != "X"}
    document["predictors"] = asdict(dataset.predictors)
    document["read_with"] = _reading_keys(data)
    document.update(further)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / LABELS).write_text(json.dumps(document, default=_as_list), encoding="utf-8")
    np.save(folder / _MATRIX, dataset.X)


def load_dataset(folder: Path, data: "Data | None" = None) -> Dataset:
    """Load a stored dataset. A new run gives its `data`, which must ask for the data as they were read."""
    try:
        document = as_tuples(json.loads((folder / LABELS).read_bytes()))
        dataset = Dataset(
            X=np.load(folder / _MATRIX, allow_pickle=False),
            predictors=_predictors(document["predictors"]),
            samples=document["samples"],
            has_id=np.array(document["has_id"]),
            references={name: np.array(y, dtype=float) for name, y in document["references"].items()},
            metadata=document["metadata"],
            excluded={int(row): reason for row, reason in document["excluded"].items()},
            n_from_prediction_file=document["n_from_prediction_file"],
            notes=document["notes"],
            reference_ids=document.get("reference_ids", ()),
            duplicates={
                response: tuple(Duplicate(*fields) for fields in found)
                for response, found in document.get("duplicates", {}).items()
            },
        )
    except (OSError, ValueError, LookupError, TypeError, EOFError):
        raise InputError(f"The stored data in {folder.name} are damaged. Restore them from a copy.") from None
    if data is not None:
        _check_reuse(document, data)
    return dataset


def _predictors(fields: dict[str, Any]) -> Predictors:
    blocks = tuple(map(_predictors, fields.get("blocks", ())))
    return replace(Predictors(**fields), blocks=blocks)


def as_tuples(value: Any) -> Any:
    """Turn JSON's lists back into the tuples that they were, at any depth."""
    if isinstance(value, dict):
        return {key: as_tuples(item) for key, item in value.items()}
    if isinstance(value, list):
        return tuple(map(as_tuples, value))
    return value


def _check_reuse(document: dict[str, Any], data: "Data") -> None:
    """Refuse a new run on sealed data, or one that would read the data otherwise."""
    if "withheld_digest" in document:
        raise InputError("A sealed version lacks the held-out references. Name the original under data.path.")
    read_with = {"covariates": (), **document["read_with"]}
    for key, value in as_tuples(_reading_keys(data)).items():
        if key in read_with and read_with[key] != value:
            raise InputError(
                f"A version keeps its data as they were read, so data.{key} cannot change. "
                "Name the original file under data.path."
            )


def _reading_keys(data: "Data") -> dict[str, Any]:
    """Return the keys that decide what is read. Paths, units and the rule for duplicates do not."""
    keys = data.model_dump(
        mode="json", exclude={"path": True, "duplicates": True, "units": True, "references": {"path"}}
    )
    keys["responses"] = list(data.responses)
    return keys


def _as_list(values: np.ndarray) -> list[Any]:
    """Return an array as JSON can hold it, with None for NaN."""
    return [None if math.isnan(value) else value for value in values.tolist()]
