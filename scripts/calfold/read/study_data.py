"""Read a study's files into one dataset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from calfold.base.errors import InputError
from calfold.config.data import Data
from calfold.read.assembly import assemble_dataset
from calfold.read.columns.input_table import InputTable, read_input_table
from calfold.read.dataset import Dataset
from calfold.read.stored import LABELS, load_dataset
from calfold.read.tables.table import Table


def read_dataset(
    data: Data,
    prediction_path: Path | None = None,
    prediction_sheet: str | None = None,
    reserved: Sequence[str] = (),
    table: Table | None = None,
) -> Dataset:
    """Read the data, any references and any prediction file, or else the data that a version keeps.

    `reserved` names the split, fold and block columns: they land in `metadata` and never predict. A `table`
    in memory stands in for the data file.
    """
    if table is None and (data.path / LABELS).is_file():
        return load_dataset(data.path, data)
    main = read_input_table(data, reserved, table=table)
    parts = [main]
    if prediction_path is not None:
        parts.append(_read_prediction_file(data, prediction_path, prediction_sheet, reserved, main))
    return assemble_dataset(data, parts, reserved)


def _read_prediction_file(
    data: Data, path: Path, sheet: str | None, reserved: Sequence[str], main: InputTable
) -> InputTable:
    source = data.model_copy(update={"path": path, "sheet": sheet})
    part = read_input_table(source, reserved, main)
    name = part.rows.table.name
    if path == data.path and name == main.rows.table.name:
        raise InputError(f"{name} is both the data and the prediction block. Correct split.")
    if main.rows.numbered and part.rows.numbered:  # each file counts its own rows, so these link nothing
        without_ids = replace(part.rows, id_column=None, ids=("",) * len(part.rows))
        return replace(part, rows=without_ids)
    return part
