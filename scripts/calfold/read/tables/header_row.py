"""Find which row is the header: by the names in it, or else by where the numbers start."""

from collections.abc import Sequence

from calfold.base.errors import InputError
from calfold.base.names import name_key
from calfold.read.cells.grid import Grid, Row, is_filled
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import is_missing, is_number
from calfold.read.tables.axis_row import completes_header, has_wavelengths, is_axis
from calfold.read.tables.unit_rows import is_under_header, without_unit_rows
from calfold.read.tables.widths import usual_width


def find_row_by_names(head: Sequence[Row], wide: Sequence[Row], wanted: Sequence[str]) -> Row | None:
    """Find the row that holds most of the wanted names. `wide` are the rows of `head` that fill the table."""
    wanted_keys = {name_key(name) for name in wanted if not is_number(name)}
    if not wanted_keys:
        return None
    wide_numbers = {row.number for row in wide}
    best = None
    best_score = (0, 0)
    for at, row in enumerate(head):
        found = wanted_keys & {name_key(cell) for cell in row.cells if isinstance(cell, str)}
        if not found:
            continue
        if row.number not in wide_numbers and not _is_short_header(head, at):
            continue
        score = (len(found), len(set(row.texts) - {""}))
        # A title such as "Property, fat" ties with the header of a narrow table; the data come after both.
        follows_title = score == best_score and not _hold_numbers(head[best:at])
        if score > best_score or follows_title:
            best = at
            best_score = score
    return None if best is None else head[best]


def _hold_numbers(rows: Sequence[Row]) -> bool:
    return any(is_number(cell) for row in rows for cell in row.cells)


def _is_short_header(head: Sequence[Row], at: int) -> bool:
    """Tell whether a row that fills little of the width is R's header of one column, or half of a header."""
    names = head[at].texts
    below = head[at + 1 :]
    if below and len(names) == 1 and len(below[0].cells) == 2:
        return True
    if at > 0 and completes_header(head[at - 1], below, names):
        return True
    return len(below) > 1 and completes_header(below[0], below[1:], names)


def find_row_by_shape(grid: Grid, wide: Sequence[Row], keys: Keys) -> Row | None:
    """Find the last row of names before the numbers start, or a first row of numbers that is an axis."""
    start = _start_of_numbers(wide)
    named = _rows_of_names(wide[:start])
    if start < len(wide):
        first = wide[start]
        below = without_unit_rows(wide[start + 1 :])
        first_is_axis = is_axis(first, below)
        if first_is_axis:
            if named and completes_header(first, below, named[-1].texts):
                return named[-1]
            if not (named and has_wavelengths(named[-1])):
                return first
        elif first_is_axis is None and not named:
            raise InputError(
                f"{grid.name}, {grid.row_word} {first.number} could be a header or the first sample. "
                f"Set {keys.header_row} to {first.number} or to none."
            )
    elif named:  # a table of text alone
        return named[0]

    width = usual_width(wide[start:] or wide)
    full = [row for row in named if len(row.cells) >= width - 1]
    candidates = full or named or wide[:start]
    return candidates[-1] if candidates else None


def _start_of_numbers(wide: Sequence[Row]) -> int:
    """Return the index of the first row of data, counting in any rows of missing values just above it."""
    start = next((at for at, row in enumerate(wide) if _is_like_data(row, wide[-1])), len(wide))
    while start > 0 and all(map(is_missing, wide[start - 1].cells)):
        start -= 1
    return start


def _is_like_data(row: Row, last: Row) -> bool:
    """Tell whether a row is rich in numbers. A header with a numeric name or two, such as 2024, is not."""
    n_numbers = sum(map(is_number, row.cells))
    if n_numbers == 0:
        return False
    expected = min(sum(map(is_number, last.cells)), sum(map(is_filled, row.cells)))
    return 2 * n_numbers >= expected


def _rows_of_names(rows: Sequence[Row]) -> list[Row]:
    """Return the rows whose cells mostly differ, less those that stand under the header, as units do."""
    named = [row for row in rows if 2 * len(set(row.cells)) > sum(map(is_filled, row.cells))]
    with_wavelengths = [at for at, row in enumerate(named) if has_wavelengths(row)]
    if with_wavelengths:
        return named[: with_wavelengths[-1] + 1]
    while len(named) > 1 and is_under_header(named[-1], named[-2]):
        named.pop()
    return named
