"""What a sealed version keeps in place of its data: the split, without the held-out references."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from calfold.notes import Note
from calfold.read.dataset import Predictors
from calfold.split.block import Block, Roster, Split
from calfold.versions.digests import digest
from calfold.versions.format import as_tuples


def write_sealed_split(split: Split, version: Path) -> None:
    folder = version / "data"
    folder.mkdir(parents=True, exist_ok=True)
    withheld = split.prediction.references
    # Zero for a reference that exists, since samples.csv says as much. Other columns may hold other results.
    hidden = {"references": {name: values * 0 + 0 for name, values in withheld.items()}, "metadata": {}}
    document = {
        "predictors": asdict(split.calibration.predictors),
        "roster": asdict(split.roster),
        "calibration": _labels(split.calibration),
        "prediction": _labels(split.prediction) | hidden,
        "prediction_references_digest": digest({name: values.tolist() for name, values in withheld.items()}),
    }
    (folder / "split.json").write_text(json.dumps(document, default=_listed), encoding="utf-8")
    for name in ("calibration", "prediction"):
        np.save(folder / f"{name}.npy", getattr(split, name).X)


def read_sealed_split(version: Path) -> Split:
    document = as_tuples(json.loads((version / "data" / "split.json").read_bytes()))
    predictors, roster = Predictors(**document["predictors"]), document["roster"]

    def block(name: str) -> Block:
        found = document[name]
        return Block(
            np.load(version / "data" / f"{name}.npy", allow_pickle=False),
            predictors,
            np.array(found["rows"], dtype=np.intp),
            found["samples"],
            np.array(found["units"], dtype=np.intp),
            {response: np.array(values, dtype=float) for response, values in found["references"].items()},
            found["metadata"],
        )

    reasons = {int(row): reason for row, reason in roster["reasons"].items()}
    notes = tuple(Note(**note) for note in roster["notes"])
    return Split(
        block("calibration"), block("prediction"), Roster(roster["samples"], roster["groups"], reasons, notes)
    )


def _labels(block: Block) -> dict[str, Any]:
    return {name: getattr(block, name) for name in ("rows", "samples", "units", "references", "metadata")}


def _listed(values: np.ndarray) -> list[Any]:
    return [None if value != value else value for value in values.tolist()]
