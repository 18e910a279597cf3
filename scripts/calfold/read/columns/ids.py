"""Which column holds the sample IDs."""

import re
from collections.abc import Collection, Sequence

from calfold.base.names import ID_NAMES, name_key
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.cells.numbers import MISSING_MARKS, is_missing, is_number, rough_number
from calfold.read.cells.spacing import is_ordered
from calfold.read.tables.table import Table

_UNNAMED = re.compile(r"|0|nan|unnamed: 0|\.\.\.1|row\.?names")
_NO_ID = MISSING_MARKS | {"none", "unknown"}


def find_id(table: Table, stated: str | None, taken: Collection[int]) -> int | None:
    """The stated column, or else one that can only be meant as IDs. `taken` columns have other roles."""
    if stated is not None:
        return table.find(stated, table.keys.id)
    first = table.columns[0]
    if table.grid.first_column_is_id and first not in taken:
        return first
    for pattern in ID_NAMES:
        for column in table.columns:
            if column not in taken and pattern.fullmatch(name_key(table.headers[column])):
                return column
    if first in taken or len(table.columns) == 1:
        return None
    cells = [cell for cell in table.first_cells(first) if not is_missing(cell)]
    is_text = bool(cells) and 2 * sum(map(is_number, cells)) < len(cells)
    if table.headerless:
        are_ids = is_text or (len(cells) >= 4 and (is_counter(cells) or _are_codes(table, cells)))
        return first if are_ids else None
    starts_an_axis = table.headers[first] == "0" and abs(rough_number(table.headers[table.columns[1]])) < 100
    if _UNNAMED.fullmatch(name_key(table.headers[first])) and not starts_an_axis:
        return first
    return first if is_text and len(set(cells)) == len(cells) else None


def _are_codes(table: Table, cells: Sequence[Cell]) -> bool:
    """Distinct whole numbers in front of a spectrum of fractions."""
    others = [cell for column in table.columns[1:4] for cell in table.first_cells(column)]
    fractions = sum(not rough_number(cell).is_integer() for cell in others)
    whole = all(rough_number(cell).is_integer() for cell in cells) and len(set(cells)) == len(cells)
    return whole and len(table.columns) > 20 and fractions > 0.8 * len(others)


def is_counter(cells: Sequence[Cell]) -> bool:
    """Row numbers, from 0 or 1."""
    counts = (all(rough_number(cell) == i for i, cell in enumerate(cells, start)) for start in (0, 1))
    return bool(cells) and any(counts)


def suggest_layout(table: Table) -> str:
    """A sentence to add to a message, where the first column looks like wavelengths."""
    values = [rough_number(cell) for cell in table.first_cells(table.columns[0])][-20:]
    if table.grid.row_word == "row" and len(values) >= 5 and is_ordered(values) and min(values) > 150:
        return f" If each sample is a column, set {table.keys.layout} to samples-in-columns."
    return ""


def sample_ids(cells: Sequence[Cell]) -> tuple[str, ...]:
    """A mark such as n/a becomes "", so that it links no rows. NA is a name where only one row has it."""
    ids = list(map(cell_text, cells))
    keys = list(map(str.casefold, ids))
    marks = _NO_ID - {"na"} if keys.count("na") == 1 else _NO_ID
    return tuple("" if key in marks else sample for sample, key in zip(ids, keys, strict=True))
