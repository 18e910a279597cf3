"""Laboratory values at either end of a spectrum that has no header."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats
from calfold.read.cells.numbers import parse_cells
from calfold.read.tables.table import Table

_FEWEST_POINTS = 12
_MOST_AT_AN_END = 12
_ROWS_JUDGED = 8
_NEIGHBOURS = 10


def without_end_columns(table: Table, columns: Sequence[int]) -> Sequence[int]:
    """Return the columns that form a smooth spectrum, without a few at its ends that jump away from it.

    Where the middle columns are not smooth either, they are no spectrum, and all are returned.
    """
    most = min(_MOST_AT_AN_END, (len(columns) - _FEWEST_POINTS) // 2)
    last = max(columns, default=0)
    rows = [row.cells for row in table.head[:_ROWS_JUDGED] if len(row.cells) > last]
    if most < 1 or not rows:
        return columns
    values = np.array([parse_cells([cells[column] for column in columns], table.decimal) for cells in rows])
    steps = np.ma.median(np.ma.masked_invalid(np.abs(np.diff(values))), axis=0).filled(np.inf)
    middle = np.ma.masked_invalid(values[:, most:-most])
    is_smooth = np.abs(np.diff(middle)).mean() < 0.5 * np.abs(middle - middle.mean()).mean()
    if not is_smooth:
        return columns
    return columns[_count_foreign(steps, most) : len(columns) - _count_foreign(steps[::-1], most)]


def _count_foreign(steps: Floats, most: int) -> int:
    """Count the columns before the last jump that dwarfs the steps after it, and any within the spectrum.

    The noise at the end of a detector's range grows gradually, and so is no jump.
    """
    usual = np.quantile(np.nan_to_num(steps[most:-most]), 0.95)
    for count in range(most, 0, -1):
        following = steps[count : count + _NEIGHBOURS].max()
        if steps[count - 1] > max(6 * following, 3 * usual):
            carries_on = count > 3 and steps[: count - 1].max() <= 3 * following  # as another detector does
            return 0 if carries_on else count
    return 0
