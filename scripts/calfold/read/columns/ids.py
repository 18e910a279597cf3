"""Which column holds the sample IDs."""

import re
from collections.abc import Collection, Sequence

from calfold.base.names import ID_NAMES, MISSING_MARKS, name_key
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.cells.numbers import is_missing, is_number, rough_number
from calfold.read.tables.table import Table

_UNNAMED = re.compile(r"|0|nan|unnamed: 0|\.\.\.1|row\.?names")  # what pandas and R put over row names
_NO_ID = MISSING_MARKS | {"none", "unknown"}


def find_id(table: Table, stated: str | None, taken: Collection[int]) -> int | None:
    """Find the stated column, or else one that can only be meant as IDs. `taken` columns have other roles."""
    if stated is not None:
        return table.find(stated, table.keys.id)
    first = table.columns[0]
    if table.grid.first_column_is_id and first not in taken:
        return first
    for pattern in ID_NAMES:
        for column in table.columns:
            if column not in taken and pattern.fullmatch(name_key(table.headers[column])):
                return column
    if first not in taken and len(table.columns) > 1 and _starts_with_ids(table):
        return first
    return None


def _starts_with_ids(table: Table) -> bool:
    """Tell whether the first column holds IDs, though its header does not say so."""
    first, second = table.columns[:2]
    cells = [cell for cell in table.first_cells(first) if not is_missing(cell)]
    numbers = [cell for cell in cells if is_number(cell) and "(" not in str(cell)]  # 101 (2) may be a scan
    is_text = 2 * len(numbers) < len(cells)
    if table.headerless:
        return is_text or (len(cells) >= 4 and (is_counter(cells) or _are_codes(table, cells)))
    starts_an_axis = table.headers[first] == "0" and abs(rough_number(table.headers[second])) < 100
    if _UNNAMED.fullmatch(name_key(table.headers[first])) and not starts_an_axis:
        return True
    return is_text and _are_distinct(cells)


def _are_codes(table: Table, cells: Sequence[Cell]) -> bool:
    """Tell whether the cells are distinct whole numbers in front of a spectrum of fractions."""
    if len(table.columns) <= 20 or not _are_distinct(cells) or not all(map(_is_whole, cells)):
        return False
    following = [cell for column in table.columns[1:4] for cell in table.first_cells(column)]
    n_fractions = sum(not _is_whole(cell) for cell in following)
    return n_fractions > 0.8 * len(following)


def _is_whole(cell: Cell) -> bool:
    return rough_number(cell).is_integer()


def _are_distinct(cells: Sequence[Cell]) -> bool:
    return len(set(cells)) == len(cells)


def is_counter(cells: Sequence[Cell]) -> bool:
    """Tell whether the cells are row numbers, from 0 or 1."""
    if not cells:
        return False
    start = rough_number(cells[0])
    return start in (0, 1) and all(rough_number(cell) == start + row for row, cell in enumerate(cells))


def note_on_missing_ids(table: Table, id_column: int | None, ids: Sequence[str]) -> tuple[str, ...]:
    """Return a note if the column of IDs is empty in every row, and else none."""
    if id_column is None or any(ids):
        return ()
    return (f'{table.name}: "{table.names[id_column]}" holds no IDs, so the samples go by their position.',)


def sample_ids(cells: Sequence[Cell]) -> tuple[str, ...]:
    """Return the cells as IDs. A mark such as n/a becomes "", so that it links no rows.

    NA is a name where only one row has it.
    """
    ids = list(map(cell_text, cells))
    keys = list(map(str.casefold, ids))
    marks = _NO_ID - {"na"} if keys.count("na") == 1 else _NO_ID
    return tuple("" if key in marks else sample for sample, key in zip(ids, keys, strict=True))
