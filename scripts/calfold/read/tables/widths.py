"""How wide a table is, and which rows fill it."""

from collections import Counter
from collections.abc import Sequence

from calfold.read.cells.grid import Row, is_filled
from calfold.read.cells.numbers import is_number


def usual_width(rows: Sequence[Row]) -> int:
    """Return the commonest count of cells in these rows."""
    [(width, _)] = Counter(len(row.cells) for row in rows).most_common(1)
    return width


def wide_rows(head: Sequence[Row]) -> list[Row]:
    """Return the rows that fill over half of the table's width. Titles and export details do not."""
    counts = [_count_filled(row) for row in head]
    with_numbers = [count for row, count in zip(head, counts, strict=True) if any(map(is_number, row.cells))]
    widest = max(with_numbers or counts)
    return [row for row, count in zip(head, counts, strict=True) if 2 * count > widest]


def _count_filled(row: Row) -> int:
    """Count a row's filled cells. The header of two columns may leave its corner empty, so that counts."""
    count = sum(map(is_filled, row.cells))
    if len(row.cells) == 2 and not is_filled(row.cells[0]):
        count += 1
    return count
