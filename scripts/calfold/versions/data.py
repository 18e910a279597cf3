"""A version's `data/` folder: what the study used, and the blocks that it was cut into."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from calfold.base.names import find_name
from calfold.base.notes import Note
from calfold.methods.study import Study
from calfold.read.dataset import Dataset
from calfold.read.stored import as_tuples, load_dataset, write_dataset
from calfold.report.workbook import write_workbook
from calfold.results.files import write_tables
from calfold.results.results import Results
from calfold.split.block import Block, Roster, Split, make_block
from calfold.versions.digests import digest


def write_tables_and_data(results: Results, dataset: Dataset, split: Split, version: Path) -> None:
    write_tables(results, version)
    write_workbook(results, version / "tables.xlsx")
    _write_data(results.study, dataset, split, version / "data")


def _write_data(study: Study, dataset: Dataset, split: Split, folder: Path) -> None:
    named = [
        study.data.group,
        study.data.by,
        *study.label_columns(),
        *(name for model in study.models.values() for name in model.label_columns()),
    ]
    used = {find_name(name, dataset.metadata, "column") for name in named if name}
    dataset = replace(
        dataset, metadata={name: cells for name, cells in dataset.metadata.items() if name in used}
    )
    further = {}
    if study.split.sealed:
        further["withheld_digest"] = digest(
            {name: y.tolist() for name, y in split.prediction.references.items()}
        )
        # Zero for a reference that exists, since samples.csv says as much.
        calibrates = np.isin(np.arange(len(dataset.samples)) + 1, split.calibration.rows)
        dataset = replace(
            dataset, references={name: y * calibrates + 0.0 for name, y in dataset.references.items()}
        )
    write_dataset(dataset, study.data, folder, **further)
    roster = replace(split.roster, notes=split.roster.shown_notes(study.split.sealed))
    document = {"roster": asdict(roster)} | {
        name: {"rows": block.rows, "units": block.units, "groups": block.groups}
        for name, block in (("calibration", split.calibration), ("prediction", split.prediction))
    }
    (folder / "split.json").write_text(json.dumps(document, default=np.ndarray.tolist), encoding="utf-8")


def read_split(folder: Path) -> Split:
    dataset, document = load_dataset(folder), json.loads((folder / "split.json").read_bytes())

    def block(name: str) -> Block:
        rows, units, groups = (document[name][key] for key in ("rows", "units", "groups"))
        return make_block(
            dataset,
            np.array(rows, np.intp) - 1,
            np.array(units, np.intp),
            None if groups is None else np.array(groups, np.intp),
        )

    return Split(block("calibration"), block("prediction"), read_roster(document["roster"]))


def read_roster(document: dict) -> Roster:
    found = as_tuples(document)
    reasons = {int(row): reason for row, reason in found["reasons"].items()}
    return Roster(found["samples"], found["groups"], reasons, tuple(Note(**note) for note in found["notes"]))
