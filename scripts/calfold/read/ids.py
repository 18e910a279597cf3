"""Which column holds the sample IDs, and which rows are not samples."""

import re
from collections.abc import Collection, Sequence

from calfold.read.grid import Cell, cell_text
from calfold.read.names import name_key
from calfold.read.numbers import is_missing, is_number, rough_number
from calfold.read.table import Table
from calfold.read.wavelengths import is_ordered

_ID_NAMES = (
    re.compile(r"(sample|specimen|spectrum|scan)[ ._-]?(id|name|code|no\.?|nr\.?|number|#)"),
    re.compile(r"samples?|specimen|id"),
)
_UNNAMED = re.compile(r"|unnamed: 0|\.\.\.1|row\.?names")
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|mean|average|avg|median|st(an)?d(ard)?\.? ?dev\w*\.?|"
    r"summe|gesamt|mittelwert|moyenne):?"
)
_SUMMARY_COMPANION = re.compile(r"(sd|std|rsd|cv|min(imum)?|max(imum)?|range|count|n):?")


def find_id(table: Table, stated: str | None, taken: Collection[int]) -> int | None:
    """The stated column, or else one that can only be meant as IDs. `taken` columns have other roles."""
    if stated is not None:
        return table.find(stated, table.keys.id)
    first = table.columns[0]
    if table.grid.first_column_is_id and first not in taken:
        return first
    for pattern in _ID_NAMES:
        for column in table.columns:
            if column not in taken and pattern.fullmatch(name_key(table.headers[column])):
                return column
    if first in taken or len(table.columns) == 1:
        return None
    cells = [cell for cell in table.first_cells(first) if not is_missing(cell)]
    is_text = bool(cells) and 2 * sum(map(is_number, cells)) < len(cells)
    if table.headerless:
        return first if is_text or (len(cells) >= 4 and is_counter(cells)) else None
    if _UNNAMED.fullmatch(name_key(table.headers[first])):
        return first
    return first if is_text and len(set(cells)) == len(cells) else None


def is_counter(cells: Sequence[Cell]) -> bool:
    """Row numbers, from 0 or 1."""
    start = rough_number(cells[0])
    return start in (0, 1) and all(rough_number(cell) == start + i for i, cell in enumerate(cells))


def suggest_layout(table: Table) -> str:
    """A sentence to add to a message, where the first column looks like wavelengths."""
    values = [rough_number(cell) for cell in table.first_cells(table.columns[0])][-20:]
    if table.grid.row_word == "row" and len(values) >= 5 and is_ordered(values) and min(values) > 150:
        return f" If each sample is a column, set {table.keys.layout} to samples-in-columns."
    return ""


def summary_rows(labels: Sequence[Cell]) -> dict[int, str]:
    """Rows such as Total and Mean at the foot of a table, by index, with the reason to leave them out."""
    keys = [name_key(cell_text(label)) for label in labels[-10:]]
    start = len(keys)
    while start and (_SUMMARY.fullmatch(keys[start - 1]) or _SUMMARY_COMPANION.fullmatch(keys[start - 1])):
        start -= 1
    foot = range(len(labels) - len(keys) + start, len(labels))
    is_level = not set(labels[foot.start :]).isdisjoint(labels[: foot.start])  # such as the grade "average"
    if is_level or not any(map(_SUMMARY.fullmatch, keys[start:])):
        return {}
    return {index: f'"{cell_text(labels[index])}" is a summary row, not a sample' for index in foot}
