"""A dataset as a version keeps it: the columns that the study used, as they were read."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.base.errors import InputError
from calfold.read.dataset import Dataset, Predictors

if TYPE_CHECKING:
    from calfold.config.data import Data

LABELS = "dataset.json"


def write_dataset(dataset: Dataset, data: "Data", folder: Path, **further: Any) -> None:
    document = {name: value for name, value in vars(dataset).items() if name != "X"}
    document |= {"predictors": asdict(dataset.predictors), "read_with": _reading(data)} | further
    folder.mkdir(parents=True, exist_ok=True)
    (folder / LABELS).write_text(json.dumps(document, default=_listed), encoding="utf-8")
    np.save(folder / "predictors.npy", dataset.X)


def load_dataset(folder: Path, data: "Data | None" = None) -> Dataset:
    """With `data`, for a new run: that must ask for the data as they were read."""
    try:
        found = as_tuples(json.loads((folder / LABELS).read_bytes()))
        dataset = Dataset(
            np.load(folder / "predictors.npy", allow_pickle=False),
            Predictors(**found["predictors"]),
            found["samples"],
            np.array(found["has_id"]),
            {name: np.array(values, dtype=float) for name, values in found["references"].items()},
            found["metadata"],
            {int(row): reason for row, reason in found["excluded"].items()},
            found["n_from_prediction_file"],
            found["notes"],
        )
    except (OSError, ValueError, LookupError, TypeError, EOFError):
        raise InputError(f"The stored data in {folder.name} are damaged. Restore them from a copy.") from None
    if data is not None and "withheld_digest" in found:
        raise InputError("A sealed version lacks the held-out references. Name the original under data.path.")
    asked = {} if data is None else as_tuples(_reading(data))
    if changed := [key for key, value in asked.items() if found["read_with"].get(key, value) != value]:
        raise InputError(
            f"A version keeps its data as they were read, so data.{changed[0]} cannot change. "
            "Name the original file under data.path."
        )
    return dataset


def as_tuples(value: Any) -> Any:
    """JSON's lists as the tuples that they were, at any depth."""
    if isinstance(value, dict):
        return {key: as_tuples(item) for key, item in value.items()}
    return tuple(map(as_tuples, value)) if isinstance(value, list) else value


def _reading(data: "Data") -> dict[str, Any]:
    keys = data.model_dump(
        mode="json", exclude={"path": True, "duplicates": True, "units": True, "references": {"path"}}
    )
    return keys | {"responses": list(data.responses)}


def _listed(values: np.ndarray) -> list[Any]:
    return [None if value != value else value for value in values.tolist()]
