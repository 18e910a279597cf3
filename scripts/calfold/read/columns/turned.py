"""Notice a table that was read with its samples in rows, but has them in columns."""

from calfold.base.errors import InputError
from calfold.base.names import name_key
from calfold.config.data import Data
from calfold.read.cells.grid import take_head
from calfold.read.cells.numbers import rough_number
from calfold.read.cells.spacing import is_ordered
from calfold.read.cells.wavelengths import Band, standard_unit
from calfold.read.tables.table import Table
from calfold.read.tables.widths import wide_rows


def suggest_layout(table: Table) -> str:
    """Return a sentence to add to a message where the first column looks like wavelengths, or else ""."""
    values = [rough_number(cell) for cell in table.first_cells(table.columns[0])][-20:]
    if table.grid.row_word == "row" and len(values) >= 5 and is_ordered(values) and min(values) > 150:
        return f" If each sample is a column, set {table.keys.layout} to samples-in-columns."
    return ""


def refuse_turned(table: Table, data: Data, band: Band) -> None:
    """Refuse a table with samples in columns whose row "fat, 22.5, 40.1, …" passed for wavelengths."""
    if data.header_row is not None or table.headerless:
        return
    remedy = suggest_layout(table)
    if not remedy:
        return
    wide = wide_rows(take_head(table.grid.rows(None)))
    above_data = [row for row in wide if row.number < table.head[0].number]
    first = table.names[table.columns[0]]
    if name_key(first) in map(name_key, data.responses):
        is_turned = len(above_data) > 1 or not is_ordered(band.axis)
    else:
        is_turned = bool(standard_unit(first)) or name_key(first).startswith("wave")
    if is_turned:
        header_row = above_data[-1].number if above_data else 1
        raise InputError(
            f'{table.name}: the values under "{first}" look like wavelengths.{remedy} '
            f"If not, set {table.keys.header_row} to {header_row}."
        )
