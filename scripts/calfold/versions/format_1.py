"""Read the blocks of a version in format 1. It holds a copy of its input files or, if sealed, the split."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Ints
from calfold.base.errors import InputError
from calfold.base.specimens import link_specimens
from calfold.methods.study import Study
from calfold.read.dataset import Predictors
from calfold.read.stored import as_tuples
from calfold.split.block import Block, Roster, Split, make_block
from calfold.versions.data import read_roster
from calfold.versions.inputs import read_snapshot


def read_split(
    folder: Path, study: Study, inputs: dict[str, str], table: Callable[[str], pd.DataFrame]
) -> Split:
    """Read a version's `data/` folder into blocks. `table` reads one of its tables by name.

    The tables say where each row went, whatever way of splitting and linking put it there.
    """
    if study.split.sealed:
        return _read_sealed_split(folder)
    _, sheet = study.prediction_source()
    dataset = read_snapshot(folder, study.data, inputs, sheet, study.label_columns())
    count = len(dataset.samples)
    samples = table("samples").astype({"row": int}).drop_duplicates("row")
    if count != len(samples):
        raise InputError(
            f"The version has {len(samples):,} samples, but its data are now read as {count:,}. "
            f"{' '.join(dataset.notes)} Run the study again."
        )
    links = _stored_links(table("predictions"), count)
    scores = table("scores")

    def block(name: str) -> Block:
        rows = scores["row"][scores["block"] == name].to_numpy(np.intp) - 1
        return make_block(dataset, rows, link_specimens(links, rows), None)

    calibration = block("calibration")
    prediction = block("prediction")
    in_a_block = np.concatenate([calibration.rows, prediction.rows]) - 1
    left_out = np.setdiff1d(range(count), in_a_block).tolist()
    reasons = {row: samples["note"][row] for row in left_out}
    return Split(calibration, prediction, Roster(dataset.samples, tuple(samples["group"]), reasons, ()))


def _stored_links(predictions: pd.DataFrame, count: int) -> list[Ints]:
    """Return, for each response, a label for each of `count` rows that the rows of one specimen share."""
    links = []
    for _, rows in predictions.astype({"row": int}).groupby("response"):
        labels = -1 - np.arange(count)  # a row without a prediction shares its label with none
        labels[rows["row"] - 1] = rows["sample_unit"].astype(int)
        links.append(labels)
    return links


def _read_sealed_split(folder: Path) -> Split:
    document = json.loads((folder / "split.json").read_bytes())
    calibration = _read_sealed_block(folder, document, "calibration")
    prediction = _read_sealed_block(folder, document, "prediction")
    return Split(calibration, prediction, read_roster(document["roster"]))


def _read_sealed_block(folder: Path, document: dict[str, Any], name: str) -> Block:
    stored = as_tuples(document[name])
    return Block(
        X=np.load(folder / f"{name}.npy", allow_pickle=False),
        predictors=Predictors(**as_tuples(document["predictors"])),
        rows=np.array(stored["rows"], dtype=np.intp),
        samples=stored["samples"],
        specimens=np.array(stored["units"], dtype=np.intp),
        references={response: np.array(y, dtype=float) for response, y in stored["references"].items()},
        metadata=stored["metadata"],
    )
