"""Read a table's header, which may stand under title rows, take two rows, and have units below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.read.cells.grid import Grid, Row, is_filled
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import is_number
from calfold.read.tables.axis_row import completes_header, has_wavelengths
from calfold.read.tables.header_row import find_row_by_names, find_row_by_shape
from calfold.read.tables.unit_rows import count_unit_rows, find_units
from calfold.read.tables.widths import usual_width, wide_rows

_COMMENT_SIGN = re.compile(r"^#\s+(?=\S)|^#(?=\d)")


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and the first rows under them."""

    names: tuple[str, ...] | None  # None where there is no header; "" for a column without a name
    body: list[Row]  # the first rows of data
    notes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  # by column, where a row gives them
    captions: tuple[str, ...] = ()  # by column: the row above the names


def find_header(
    grid: Grid, head: list[Row], stated: int | Literal["none"] | None, wanted: Sequence[str], keys: Keys
) -> Header:
    """Find the header among the first rows, `head`, unless its row number is `stated`, and read it."""
    if stated == "none":
        return Header(None, head)
    if stated is None:
        wide = wide_rows(head)
        row = find_row_by_names(head, wide, wanted) or find_row_by_shape(grid, wide, keys)
        if row is None:
            return _without_header(grid, head, head.index(wide[0]))
    else:
        row = next((row for row in head if row.number == stated), None)
        if row is None:
            raise InputError(
                f"{grid.name}: row {stated} is empty or past the end. Correct {keys.header_row}."
            )
    return _read_header(grid, head, head.index(row), wanted)


def _without_header(grid: Grid, head: list[Row], start: int) -> Header:
    """Take the rows from `start` as data, unless the row above them could be a sample too."""
    if start > 0:
        above = head[start - 1]
        if all(is_number(cell) for cell in above.cells if is_filled(cell)):
            raise InputError(
                f"{grid.name}, {grid.row_word} {above.number}: these numbers could be a title or "
                f"a sample with gaps. Delete them, or complete the sample."
            )
    return Header(None, head[start:])


def _read_header(grid: Grid, head: list[Row], at: int, wanted: Sequence[str]) -> Header:
    """Read the header in `head[at]`, with any second row above or below it, and any rows of units."""
    names = head[at].texts
    body = head[at + 1 :]
    unit_rows: list[Row] = []
    if at > 0 and not has_wavelengths(head[at]) and completes_header(head[at - 1], body, names):
        names = [own or above for own, above in zip(names, head[at - 1].texts, strict=True)]
    if len(body) > 1 and completes_header(body[0], body[1:], names):
        second = body.pop(0)
        names, units = _merge_second_row(names, second.texts, wanted)
        if any(units):
            unit_rows.append(Row(second.number, [*units]))

    count = count_unit_rows(body)
    unit_rows += body[:count]
    body = body[count:]
    if not body:
        raise InputError(f"{grid.name} has a header but no samples. Export it again.")

    names = _without_comment_sign(grid, names, body, wanted)
    has_row_names = _has_row_names(grid, names, body)
    if has_row_names:
        names = ["", *names]
    notes = tuple(_note_on_unit_row(grid, row) for row in unit_rows)
    captions = tuple(head[at - 1].texts) if at > 0 else ()
    return Header(tuple(names), body, notes, find_units(unit_rows, names, has_row_names), captions)


def _merge_second_row(
    upper: Sequence[str], lower: Sequence[str], wanted: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return the names and the units of a header of two rows.

    The lower cell names a column, unless it is empty or the upper one is wanted. It is then the unit.
    """
    wanted_keys = set(map(name_key, wanted))
    names = []
    units = []
    for above, below in zip(upper, lower, strict=True):
        name = above if name_key(above) in wanted_keys or not below else below
        names.append(name)
        units.append("" if name == below else below)
    return names, units


def _without_comment_sign(
    grid: Grid, names: list[str], body: Sequence[Row], wanted: Sequence[str]
) -> list[str]:
    """Remove the # that NumPy's savetxt writes before the header of a text file."""
    if grid.separator == " " and names[0] == "#" and len(names) == usual_width(body) + 1:
        names = names[1:]
    if grid.separator and names[0] not in wanted:
        names = [_COMMENT_SIGN.sub("", names[0]), *names[1:]]
    return names


def _has_row_names(grid: Grid, names: Sequence[str], body: Sequence[Row]) -> bool:
    """Tell whether the rows start with a name that has no header, as R writes them."""
    longer = [row.cells for row in body if len(row.cells) == len(names) + 1]
    if not grid.separator or 2 * len(longer) <= len(body):
        return False
    if not any(is_filled(cells[-1]) for cells in longer):  # only a separator at the end of each line
        return False
    has_points = any("." in str(cell) for cells in longer for cell in cells[1:])
    may_be_decimal_comma = grid.separator == "," and not has_points and len(names) < 10
    are_distinct = len({cells[0] for cells in longer}) == len(longer)
    return are_distinct and not may_be_decimal_comma


def _note_on_unit_row(grid: Grid, row: Row) -> str:
    distinct = list(dict.fromkeys(text for text in row.texts if text))
    return (
        f"{grid.name}, {grid.row_word} {row.number} was taken as units or types, not as a sample: "
        f"{list_names(distinct, 5)}."
    )
