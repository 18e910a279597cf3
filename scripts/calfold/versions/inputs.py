"""The study's data files: their digests, and the copy that a run reads."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calfold.base.errors import InputError
from calfold.versions.digests import files_in, input_digest
from calfold.versions.latest import copy_files

if TYPE_CHECKING:
    from calfold.config.data import Data
    from calfold.methods.study import Study
    from calfold.read.dataset import Dataset

# The section of the config that holds each input's path.
_PLACES = {"data": ("data",), "references": ("data", "references"), "prediction": ("split",)}


def input_paths(study: "Study") -> dict[str, Path]:
    """Return the path of each input that the study has, by its role: data, references or prediction."""
    paths = {
        "data": study.data.path,
        "references": study.data.references and study.data.references.path,
        "prediction": getattr(study.split, "path", None),
    }
    return {role: path for role, path in paths.items() if isinstance(path, Path)}


def with_paths(study: "Study", paths: Mapping[str, Any]) -> dict[str, Any]:
    """Return the resolved config, with something else in the place of each input's path."""
    config = study.model_dump(mode="json", exclude_none=True)
    for role, path in paths.items():
        section = config
        for key in _PLACES[role]:
            section = section[key]
        section["path"] = path
    return config


def take_snapshot(paths: Mapping[str, Path], digests: Mapping[str, str], folder: Path) -> None:
    """Copy each input to <digest>/<its name>, so that no edit from now on can reach the run."""
    for role, path in paths.items():
        copy = folder / digests[role][:8] / path.name
        if copy.parent.exists():
            continue
        copy_files(path, copy, files_in(path))
        if not copy.exists():
            raise InputError(f"{path.name} is an empty folder. Name the data under data.path.")
        if input_digest(copy) != digests[role]:
            raise InputError(f"{path.name} changed while the run was starting. Run the same command again.")


def read_snapshot(
    snapshot: Path, data: "Data", digests: Mapping[str, str], sheet: str | None, reserved: list[str]
) -> "Dataset":
    """Read the data from the copies that `take_snapshot` made. `sheet` holds the prediction block, if any."""
    from calfold.read.study_data import read_dataset

    paths = {role: next((snapshot / value[:8]).iterdir()) for role, value in digests.items()}
    references = data.references and data.references.model_copy(update={"path": paths["references"]})
    data = data.model_copy(update={"path": paths["data"], "references": references})
    prediction = paths.get("prediction")
    if prediction is None and sheet:  # it is a sheet of the data's own workbook
        prediction = paths["data"]
    return read_dataset(data, prediction, sheet, reserved)
