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
from calfold.split.laboratory import without_discordant
from calfold.split.sealing import sealed_dataset, shown_split
from calfold.versions.digests import digest


def write_tables_and_data(results: Results, dataset: Dataset, split: Split, folder: Path) -> None:
    """Write a version's tables, models, workbook and `data/` folder."""
    write_tables(results, folder)
    write_workbook(results, folder / "tables.xlsx")
    _write_used_data(results.study, dataset, split, folder / "data")
    _write_split(split, results.study.split.sealed, folder / "data")


def _write_used_data(study: Study, dataset: Dataset, split: Split, folder: Path) -> None:
    """Write the columns that the study used. A sealed version gets no held-out reference."""
    used = {find_name(name, dataset.metadata, "column") for name in study.kept_columns()}
    metadata = {name: cells for name, cells in dataset.metadata.items() if name in used}
    dataset = replace(dataset, metadata=metadata)
    further = {}
    if study.split.sealed:
        withheld = {name: y.tolist() for name, y in split.prediction.references.items()}
        further["withheld_digest"] = digest(withheld)
        dataset = sealed_dataset(dataset, split)
    write_dataset(dataset, study.data, folder, **further)


def _write_split(split: Split, sealed: bool, folder: Path) -> None:
    split = shown_split(split, sealed)
    roster = replace(split.roster, notes=split.roster.shown_notes(sealed))
    document = {"roster": asdict(roster)}
    for name, block in (("calibration", split.calibration), ("prediction", split.prediction)):
        document[name] = {"rows": block.rows, "units": block.specimens, "groups": block.groups}
    (folder / "split.json").write_text(json.dumps(document, default=np.ndarray.tolist), encoding="utf-8")


def read_split(folder: Path) -> Split:
    """Read a version's `data/` folder into its blocks."""
    document = json.loads((folder / "split.json").read_bytes())
    roster = read_roster(document["roster"])
    dataset = without_discordant(load_dataset(folder), roster.discordant)

    def block(name: str) -> Block:
        found = {key: np.array(value, np.intp) for key, value in document[name].items() if value is not None}
        return make_block(dataset, found["rows"] - 1, found["units"], found.get("groups"))

    return Split(block("calibration"), block("prediction"), roster)


def read_roster(document: dict) -> Roster:
    """Build the roster from its part of split.json."""
    found = as_tuples(document)
    reasons = {int(row): reason for row, reason in found["reasons"].items()}
    notes = tuple(Note(**note) for note in found["notes"])
    return Roster(found["samples"], found["groups"], reasons, notes, found.get("discordant", {}))
