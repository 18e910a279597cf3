"""Find a column of sample names that neither its header nor its place gives away."""

from collections.abc import Collection, Sequence

from calfold.base.names import label_pattern
from calfold.read.cells.dates import possible_dates
from calfold.read.cells.grid import cell_text
from calfold.read.cells.numbers import is_missing
from calfold.read.columns.rows import read_rows
from calfold.read.tables.table import Table

_FEWEST_ROWS = 8


def find_names_column(table: Table, taken: Collection[int]) -> int | None:
    """Find the only free column that has a text for each row, all alike but for numbers: N1, N2, …"""
    likely = []
    for column in table.columns:
        if column in taken or not table.headers[column] or table.holds_numbers(column):
            continue
        if _are_numbered_names([cell_text(cell) for cell in table.first_cells(column)]):
            likely.append(column)
    if not likely:
        return None
    rows = read_rows(table, None, (), likely)
    found = [column for column in likely if _are_numbered_names(rows.text(column))]
    return found[0] if len(found) == 1 else None


def _are_numbered_names(texts: Sequence[str]) -> bool:
    if len(set(texts)) < max(len(texts), _FEWEST_ROWS) or any(map(is_missing, texts)):
        return False
    patterns = set(map(label_pattern, texts))
    is_time = any(":" in pattern for pattern in patterns)
    return len(patterns) == 1 and not is_time and not possible_dates(texts)
