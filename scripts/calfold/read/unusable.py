"""Find the few samples that a study must exclude before its table can be read."""

from collections import Counter
from collections.abc import Sequence

from calfold.base.names import label_key
from calfold.config.data import Data
from calfold.read.assembly import name_samples
from calfold.read.cells.numbers import is_missing
from calfold.read.columns.factors import lacks_a_level
from calfold.read.columns.input_table import InputTable, read_input_table
from calfold.read.columns.rows import SampleRows
from calfold.read.tables.table import Table


def find_unusable(data: Data, reserved: Sequence[str] = (), table: Table | None = None) -> dict[str, str]:
    """Return the reason for each sample with an empty predictor cell or a level of its own.

    Where most samples are such, the fault lies elsewhere, and none is returned.
    """
    part = read_input_table(data, reserved, table=table)
    rows = part.rows
    reasons = _find_empty_cells(rows) | _find_odd_levels(part)
    if 2 * len(reasons) > len(rows):
        return {}
    samples = name_samples([part])
    unusable = {}
    for index in sorted(reasons):
        unusable[samples[index]] = f"{reasons[index]} in {rows.table.row_name(rows.body.row_numbers[index])}"
    return unusable


def _find_empty_cells(rows: SampleRows) -> dict[int, str]:
    """Return a reason for each row whose fault is a gap. X keeps no text, so the file is read again."""
    if not rows.body.faults:
        return {}
    index_by_number = {rows.body.row_numbers[index]: index for index in rows.body.faults}
    reasons = {}
    for number, cells, _ in rows.table.grid.rows(None):
        if number not in index_by_number:
            continue
        index = index_by_number[number]
        column = rows.body.faults[index].column
        if column is not None and (column >= len(cells) or is_missing(cells[column])):
            reasons[index] = f"no value for {rows.table.names[column]}"
    return reasons


def _find_odd_levels(part: InputTable) -> dict[int, str]:
    """Return a reason for each row that lacks a level, or is alone in having it."""
    reasons = {}
    for name, column in part.chosen.categorical.items():
        levels = part.rows.text(column)
        counts = Counter(map(label_key, levels))
        for index, level in enumerate(levels):
            if lacks_a_level(level):
                reasons[index] = f"no value for {name}"
            elif counts[label_key(level)] == 1:
                reasons[index] = f"{name} is {level} only"
    return reasons
