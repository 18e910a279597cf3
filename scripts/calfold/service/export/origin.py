"""What the version that a model comes from can add to an export: its verdict, and its other models."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from calfold.base.cells import as_text
from calfold.calibration.info import ModelInfo
from calfold.service.model import ModelOrPath, StoredModel


def find_version(model: ModelOrPath) -> Path | None:
    """Return the version's folder that is given, or in which the given file lies."""
    if isinstance(model, StoredModel):
        return None
    path = Path(model)
    folders = (
        [path] if path.is_dir() else [folder.parent for folder in path.parents[:2] if folder.name == "models"]
    )
    return next((folder for folder in folders if (folder / "manifest.json").is_file()), None)


def read_verdict(version: Path, info: ModelInfo) -> str | None:
    """Return the version's verdict, if this is the model that it judged."""
    if info.adaptation is not None:
        return None
    for row in _rows(version / "verdicts.csv", info):
        if row["model"] == as_text(info.model):
            return row["verdict"]
    return None


def other_models(version: Path, info: ModelInfo) -> Iterator[Path]:
    """Yield the files of the response's other models, from the lowest RMSECV."""
    slugs = json.loads((version / "manifest.json").read_bytes())["slugs"]
    stems = {as_text(model): slug for model, slug in slugs["models"].items()}
    rows = [row for row in _rows(version / "summary.csv", info) if row["model"] != as_text(info.model)]
    for row in sorted(rows, key=lambda row: float(row["RMSECV"] or "inf")):
        file = version / "models" / slugs["responses"][info.response] / f"{stems[row['model']]}.json"
        if file.is_file():
            yield file


def _rows(table: Path, info: ModelInfo) -> list[dict[str, str]]:
    """Read the response's rows of a table, which a version of an earlier format may lack."""
    if not table.is_file():
        return []
    with table.open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if row["response"] == as_text(info.response)]
