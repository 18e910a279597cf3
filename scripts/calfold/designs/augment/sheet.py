"""A study's run sheet: read it, and lay out its content with further runs."""

import csv
import io
import itertools
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.base.names import label_key, list_names, matching_names
from calfold.base.wording import count
from calfold.config.data import Data
from calfold.config.source import Source
from calfold.designs.augment.experiment import PURPOSE, Experiment, NextRuns
from calfold.designs.augment.text_sheet import extend_text
from calfold.designs.augment.workbook_sheet import extend_workbook
from calfold.methods.study import Study
from calfold.read.assembly import assemble_dataset
from calfold.read.cells.grid import cell_text
from calfold.read.cells.numbers import parse_number
from calfold.read.columns.input_table import InputTable, read_input_table
from calfold.read.columns.rows import SampleRows
from calfold.read.dataset import Dataset
from calfold.read.study_data import read_dataset

# The keys under `data` that describe one file, and so do not apply to its copy.
FORMAT_KEYS = tuple(key for key in Source.model_fields if key not in ("path", "id"))
_NUMBERED = re.compile(r"(\D*)(\d+)")


@dataclass(frozen=True)
class Sheet:
    """A run sheet as it was read."""

    data: Data
    content: bytes
    part: InputTable
    dataset: Dataset

    def column(self, name: str) -> int | None:
        """Return the index of the column with this name, if there is one."""
        return next(iter(matching_names(name, self.part.rows.table.names)), None)


@dataclass(frozen=True)
class LongerSheet:
    """A sheet with its new runs, not yet written."""

    path: Path  # the sheet's own, or a new one beside it
    content: bytes
    block: str
    shown: dict[str, list[str]]  # the new runs' names and settings, by header


def read_sheet(study: Study) -> Sheet:
    """Read a study's runs, and refuse them while any waits for its results."""
    data = study.data
    if not isinstance(data.predictors, tuple) or not data.path.is_file():
        raise InputError(
            "augment needs a sheet of runs, with the factors listed under data.predictors. "
            "To choose samples by their spectra, use calfold explore."
        )
    content = data.path.read_bytes()
    part = read_input_table(data, study.label_columns())
    dataset = assemble_dataset(data, [part], study.label_columns())
    waiting = np.isnan(list(dataset.references.values())).all(axis=0)
    for column in part.responses.values():  # a mark such as NA says that no result will come
        waiting &= np.array([not cell for cell in part.rows.text(column)])
    names = [dataset.samples[row] for row in np.flatnonzero(waiting) if row not in dataset.excluded]
    if names:
        raise InputError(
            f"{data.path.name} has {count(len(names), 'run')} without a result ({list_names(names)}), "
            "so none were added. Fill in the results. "
            "For a run that will have none, write NA, or list it under data.exclude."
        )
    return Sheet(data, content, part, dataset)


def with_runs(sheet: Sheet, experiment: Experiment, runs: NextRuns) -> LongerSheet:
    """Lay out the sheet with further runs. Where its format cannot take them, lay out a copy as CSV."""
    table = sheet.part.rows.table
    absent = {experiment.block_column: "1", PURPOSE: ""}
    for name in absent:
        if sheet.column(name) in (*sheet.part.chosen.columns, *sheet.part.responses.values()):
            raise InputError(
                f'{table.name}: augment labels its runs under "{name}", which is a factor or response here. '
                "Rename that column, in the study too."
            )
    columns = {name: earlier for name, earlier in absent.items() if sheet.column(name) is None}
    headers = [*table.names, *columns]
    labels = _labels(sheet, experiment, runs, headers)
    block = labels[matching_names(experiment.block_column, headers)[0]][0]
    plain = labels | _settings(sheet, runs, ".")
    shown = {headers[column]: plain[column] for column in sheet.part.chosen.columns}
    samples = [str(len(sheet.dataset.samples) + 1 + row) for row in range(len(runs.settings))]
    id_column = sheet.part.rows.id_column
    shown = ({"row": samples} if id_column is None else {headers[id_column]: labels[id_column]}) | shown

    header = _header_row(sheet.part.rows)
    if header is None:
        content = None
    elif table.grid.separator is None:
        content = extend_workbook(sheet.content, sheet.part.rows, header, columns, _rows(plain, len(headers)))
    else:
        added = _rows(labels | _settings(sheet, runs, table.decimal.mark), len(headers))
        content = extend_text(sheet.content, sheet.data, sheet.part.rows, header, columns, added)
    if content is not None and _reads_back(sheet, sheet.data, content, runs):
        return LongerSheet(sheet.data.path, content, block, shown)

    path = _free_path(sheet.data.path)
    content = _as_csv(sheet, columns, _rows(plain, len(headers)))
    defaults = {key: Source.model_fields[key].default for key in FORMAT_KEYS}
    if not _reads_back(sheet, sheet.data.model_copy(update=defaults | {"path": path}), content, runs):
        raise InputError(
            f"{table.name} cannot take further runs safely, so none were added. Save it as CSV, with one row "
            "of headers and a row for each run, and name that under data.path."
        )
    return LongerSheet(path, content, block, shown)


def _header_row(rows: SampleRows) -> int | None:
    """Return the number of the row that holds the headers, if the runs are rows below it."""
    table = rows.table
    if (
        table.grid.header_row is not None or table.headerless
    ):  # turned or widened, so its rows are not the file's
        return None
    headers = set(table.headers) - {""}
    for row in table.grid.rows(None):
        if row.number >= rows.body.row_numbers[0]:
            break
        if headers <= set(row.texts):
            return row.number
    return None


def _labels(sheet: Sheet, experiment: Experiment, runs: NextRuns, headers: list[str]) -> dict[int, list[str]]:
    """Return the new runs' blocks, purposes, IDs and whole plots, by column."""
    rows = sheet.part.rows
    n = len(runs.settings)
    [block_column, *_] = matching_names(experiment.block_column, headers)
    earlier = rows.text(block_column) if block_column in rows.body.cells else ("1",)
    is_new = experiment.next_block(n) > experiment.blocks.max()
    block = _following(earlier, 1, "block")[0] if is_new else earlier[-1]
    labels = {block_column: [block] * n, matching_names(PURPOSE, headers)[0]: [str(runs.kind)] * n}
    if rows.id_column is not None:
        labels.setdefault(rows.id_column, _following(rows.ids, n, "run"))
    group = sheet.column(sheet.data.group) if sheet.data.group else None
    if group is not None:  # each run is set up afresh, and so is a whole plot of its own
        labels.setdefault(group, _following(rows.text(group), n, "plot"))
    return labels


def _following(labels: Sequence[str], n: int, noun: str) -> list[str]:
    """Continue a numbering such as 1, 2 or R01, R02. After other labels come "run 9", "run 10" and so on."""
    taken = set(map(label_key, labels))
    numbered = [_NUMBERED.fullmatch(label.removesuffix(".0")) for label in labels if label]
    matches = [match for match in numbered if match]
    prefix = f"{noun} "
    digits = 1
    last = len(taken)
    if matches and numbered[-1]:
        prefix = numbered[-1][1]
        digits = len(numbered[-1][2]) if any(match[2].startswith("0") for match in matches) else 1
        last = max(int(match[2]) for match in matches if match[1] == prefix)
    candidates = (f"{prefix}{number:0{digits}}" for number in itertools.count(last + 1))
    free = (str(as_text(label)) for label in candidates if label_key(label) not in taken)
    return list(itertools.islice(free, n))


def _settings(sheet: Sheet, runs: NextRuns, mark: str) -> dict[int, list[str]]:
    """Return the new runs' settings by column. A level is written as the sheet first has it."""
    rows = sheet.part.rows
    predictors = sheet.dataset.predictors
    cells = {}
    for index, (name, column) in enumerate(zip(predictors.names, sheet.part.chosen.columns, strict=True)):
        values = runs.settings[:, index]
        if name in predictors.levels:
            first_rows = [np.argmax(sheet.dataset.X[:, index] == value) for value in values]
            cells[column] = [rows.text(column)[row] for row in first_rows]
        else:
            sign = "%" if column in rows.table.per_cent else ""
            cells[column] = [f"{value:z.12g}{sign}".replace(".", mark) for value in values]
    return cells


def _rows(cells: dict[int, list[str]], width: int) -> list[list[str]]:
    empty = [""] * len(next(iter(cells.values())))
    return [list(row) for row in zip(*(cells.get(column, empty) for column in range(width)), strict=True)]


def _free_path(path: Path) -> Path:
    stem = path.name.partition(".")[0]
    paths = (path.with_name(f"{stem}-{number}.csv") for number in itertools.count(2))
    return next(each for each in paths if not (each.exists() or each.is_symlink()))


def _as_csv(sheet: Sheet, columns: dict[str, str], added: list[list[str]]) -> bytes:
    """Copy the runs as plain CSV, with the new columns and rows."""
    rows = sheet.part.rows
    table = rows.table
    with_numbers = {*sheet.part.chosen.numeric, *sheet.part.responses.values()}
    numbers = set(rows.body.row_numbers)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, [*table.names, *columns]))
    for row in table.grid.rows(None):
        if row.number not in numbers:
            continue
        cells = []
        for column in range(len(table.names)):
            cell = row.cells[column] if column < len(row.cells) else ""
            value = parse_number(cell, table.decimal) if column in with_numbers else np.nan
            cells.append(as_text(cell_text(cell)) if np.isnan(value) else cell_text(value))
        writer.writerow([*cells, *columns.values()])
    for new in added:
        writer.writerow(
            cell.removesuffix("%") if column in with_numbers else as_text(cell)
            for column, cell in enumerate(new)
        )
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _reads_back(sheet: Sheet, data: Data, content: bytes, runs: NextRuns) -> bool:
    """Tell whether a study would read from this content the earlier runs as before, and then the new."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / data.path.name
        path.write_bytes(content)
        try:
            after = read_dataset(data.model_copy(update={"path": path}))
        except InputError:
            return False
    before = sheet.dataset
    X = np.vstack([before.X, runs.settings])
    empty = np.full(len(runs.settings), np.nan)
    return (
        after.X.shape == X.shape
        and np.allclose(after.X, X, rtol=1e-10, atol=1e-12 * np.nanmax(np.abs(X)), equal_nan=True)
        and after.excluded.keys() == before.excluded.keys()
        and all(
            np.array_equal(after.references[name], np.append(y, empty), equal_nan=True)
            for name, y in before.references.items()
        )
    )
