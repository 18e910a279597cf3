"""Which columns of a table without spectra are factors, and why each of the others is not."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.names import label_key, name_key, shorten
from calfold.read.cells.grid import cell_text
from calfold.read.cells.numbers import POINT, is_missing, is_number, parse_cells, rough_number
from calfold.read.columns.captions import find_stated_roles
from calfold.read.columns.coded import find_restated
from calfold.read.columns.labels import PREDICTION_MARK, WHOLE_PLOTS
from calfold.read.columns.levels import Levels
from calfold.read.columns.marked_runs import holds_marks
from calfold.read.columns.rows import read_rows
from calfold.read.columns.set_columns import find_measured
from calfold.read.dataset import level_codes
from calfold.read.tables.table import Table

_BOOKKEEPING = re.compile(
    r"((std|standard|run)[ ._-]?order|std|run|order|row|index|obs|no\.?|nr\.?|#|rep(licate)?|blo?c?ks?|batch"
    r"|lot|group|set|fold|date|(center|centre)[ ._-]?(pt|point)|(pt|point|space|build)[ ._-]?type"
    r"|comments?|remarks?|notes?|(row|run)[ ._-]?status|outlier)"
    r"([ ._-]?(id|no\.?|nr\.?|number))?"
)
_POINT_TYPE = re.compile(r"factorial|cube|axial|star|cent(er|re|roid)|vertex|edge")
_DATE = re.compile(r"\d{1,4}([-./])\w{1,3}\1\d{1,4}\b.*|\d\d?:\d\d:\d\d")
_DASHES = "-–"
_MOST_LEVELS = 20
_MOST_READ_WHOLE = 20  # columns; those of a wider table that hold fractions are judged by their first rows
_LARGEST_SHEET = 30_000  # cells; so few are read whole, however wide the table
_MOST_COMPARED = 100  # columns
_FEWEST_RUNS = 4

_CALLED_RESPONSE = "the sheet calls it a response"
_NOT_SET = "it was not set by the design"
REASONS_OF_RESULTS = (_CALLED_RESPONSE, _NOT_SET)


@dataclass(frozen=True)
class FactorColumns:
    """The names of the columns that are factors, and of those that are not."""

    factors: list[str]
    categorical: list[str]  # those of the factors that hold text
    left_out: dict[str, str]  # each with the reason


@dataclass(frozen=True)
class _ColumnValues:
    """What a column holds."""

    cells: tuple[str, ...]  # as labels are compared; "" where a value is missing
    counts: Counter[str]  # of the values
    numeric: bool
    numbers: Floats  # by row; NaN where a cell is none

    def whole_numbers(self) -> list[int]:
        """Return the distinct values in order if all are whole, and else none."""
        values = np.unique(self.numbers[~np.isnan(self.numbers)])
        if len(values) < len(self.counts) or np.any(values % 1):
            return []
        return list(map(int, values))

    def levels(self) -> Levels:
        """Return the column as numbers, with an index for each text."""
        if self.numeric:
            return Levels(self.numbers)
        labels = tuple(sorted(self.counts))
        return Levels(level_codes(self.cells, labels), labels)


def lacks_a_level(cell: str) -> bool:
    """Tell whether a factor's level is missing. A minus sign is a design's low level, and Na is sodium."""
    return cell not in ("-", "--", "–", "Na") and is_missing(cell)


def find_factors(table: Table, id_column: int | None, responses: Collection[int]) -> FactorColumns:
    """Sort the columns other than the ID and the responses into factors and the rest."""
    columns = _read_columns(table, id_column, responses)
    references = {column: columns.pop(column) for column in set(responses)}
    stated_factors, stated_results = find_stated_roles(table)
    reasons = {column: _why_no_factor(table.headers[column], values) for column, values in columns.items()}
    reasons |= {column: _CALLED_RESPONSE for column in columns if column in stated_results}
    factors = {column: values for column, values in columns.items() if not reasons[column]}

    def leave_out(column: int, reason: str) -> None:
        reasons[column] = reason
        del factors[column]

    counters = [column for column, values in factors.items() if _numbers_the_rows(values, factors.values())]
    if len(counters) < len(factors):  # otherwise they are the settings, as x = 1, 2, 3, …
        for column in counters:
            leave_out(column, "it numbers the rows")
    n_rows = max((len(values.cells) for values in [*columns.values(), *references.values()]), default=0)
    for column, reason in find_restated(_as_levels(factors, n_rows), table.names).items():
        leave_out(column, reason)
    for column in reversed(list(factors)):
        outer = _find_outer_factor(column, factors)
        if outer is not None:
            leave_out(column, f"each of its labels has one {table.names[outer]}")
    for column in list(factors):
        if WHOLE_PLOTS.fullmatch(name_key(table.names[column])):
            leave_out(column, "it marks the whole plots")
    for column in find_measured(_as_levels(factors, n_rows), _as_levels(references, n_rows).values()):
        if column not in stated_factors:
            leave_out(column, _NOT_SET)
    return FactorColumns(
        factors=[table.names[column] for column in factors],
        categorical=[table.names[column] for column, values in factors.items() if not values.numeric],
        left_out={table.names[column]: reason for column, reason in reasons.items() if reason},
    )


def _read_columns(
    table: Table, id_column: int | None, responses: Collection[int]
) -> dict[int, _ColumnValues]:
    """Read the responses and each free column. Of a large table, plain measurements are not read in full."""
    free = [column for column in table.columns if column != id_column and column not in responses]
    columns = {}
    in_full = free
    if len(free) > _MOST_READ_WHOLE:
        texts = {column: [cell_text(cell) for cell in table.first_cells(column)] for column in free}
        columns = {column: _count_values(cells) for column, cells in texts.items()}
        without_fractions = [column for column in free if not _has_fractions(texts[column])]
        in_full = sorted(without_fractions, key=table.holds_numbers)[:_MOST_READ_WHOLE]
        in_full += [column for column in free if _why_no_factor(table.headers[column], columns[column])]
    rows = read_rows(table, id_column, (), [*in_full, *responses])
    if in_full is not free and len(rows) * len(free) <= _LARGEST_SHEET:
        in_full = free
        rows = read_rows(table, id_column, (), [*in_full, *responses])
    return columns | {column: _count_values(rows.text(column)) for column in [*in_full, *responses]}


def _as_levels(columns: dict[int, _ColumnValues], n_rows: int) -> dict[int, Levels]:
    """Return the columns that vary, as numbers. A table too large or too small for a run sheet gives none."""
    are_whole = all(len(values.cells) == n_rows for values in columns.values())
    if not are_whole or n_rows < _FEWEST_RUNS or len(columns) > _MOST_COMPARED:
        return {}
    levels = {column: values.levels() for column, values in columns.items()}
    return {column: values for column, values in levels.items() if values.n_distinct > 1}


def _has_fractions(texts: Sequence[str]) -> bool:
    return any(rough_number(text) % 1 > 0 for text in texts)


def _count_values(texts: Sequence[str]) -> _ColumnValues:
    """Count a column's values. A dash is a level among texts or beside "+", but a gap among numbers."""
    values = parse_cells(texts, POINT)
    counts = Counter(texts)
    has_one_spelling_each = len(np.unique(values)) == len(counts)
    if texts and not np.isnan(values).any() and has_one_spelling_each:
        return _ColumnValues(tuple(texts), counts, True, values)
    filled = {text for text in counts if not lacks_a_level(text)}
    numbers = set(filter(is_number, filled))
    n_numbers = sum(text in numbers for text in texts)
    n_filled = sum(text.strip(_DASHES) in filled for text in texts)
    numeric = 2 * n_numbers > n_filled and "+" not in filled
    if numeric:
        filled = {text for text in filled if text.strip(_DASHES)}
    labels = {text: label_key(text) for text in filled}
    cells = tuple(labels.get(text, "") for text in texts)
    values = np.array(list(map(rough_number, cells)))
    return _ColumnValues(cells, Counter(filter(None, cells)), numeric, values)


def _why_no_factor(header: str, values: _ColumnValues) -> str:
    """Say why a column, seen alone, is no factor. Return "" if it may be one."""
    counts = values.counts
    if not header:
        return "it has no header"
    if holds_marks(header, values.cells):
        return "it marks the runs to leave out"
    if 2 * counts.total() < len(values.cells):
        return "most of its cells are empty"
    if len(counts) < 2:
        return "it never varies"
    if _BOOKKEEPING.fullmatch(name_key(header)):
        return "it records how the runs were made"
    if values.numeric:
        return ""
    if any(map(PREDICTION_MARK.fullmatch, counts)):
        return "it marks a split"
    if all(map(_POINT_TYPE.fullmatch, counts)) or all(map(_DATE.fullmatch, counts)):
        return "it records how the runs were made"
    if len(counts) > min(_MOST_LEVELS, counts.total() / 2):
        return f"it has {len(counts):,} different texts"
    lone = [label for label, rows in counts.items() if rows == 1]
    if len(counts) - len(lone) >= 2 and len(lone) <= max(1, counts.total() / 20):
        return ""  # a slip of the keyboard costs its row, and not the factor
    return f'only one row has "{shorten(lone[0])}"'


def _numbers_the_rows(values: _ColumnValues, columns: Collection[_ColumnValues]) -> bool:
    """Tell whether a column numbers the rows, in any order.

    It counts from 0 or 1. Beside a design's few levels, it may start anywhere and have runs deleted.
    """
    n = values.counts.total()
    numbers = values.whole_numbers()
    if len(numbers) < max(n, 4):
        return False
    span = numbers[-1] - numbers[0] + 1
    if numbers[0] in (0, 1) and span == n:
        return True
    is_design = sum(2 * len(other.counts) <= n for other in columns) >= 2
    return is_design and numbers[0] >= 0 and span <= 1.5 * n


def _find_outer_factor(column: int, factors: dict[int, _ColumnValues]) -> int | None:
    """Find another factor within whose levels this column's labels lie."""
    if _holds_labels(factors[column]):
        for other, values in factors.items():
            if other != column and _lies_within(factors[column], values):
                return other
    return None


def _holds_labels(values: _ColumnValues) -> bool:
    """Tell whether a column holds text, or the codes 1, 2, 3, … with each used again."""
    if not values.numeric:
        return True
    codes = list(range(1, len(values.counts) + 1))
    return len(codes) > 3 and min(values.counts.values()) > 1 and values.whole_numbers() == codes


def _lies_within(labels: _ColumnValues, factor: _ColumnValues) -> bool:
    """Tell whether each label has one level of the factor, as whole plots or treatment numbers do.

    A model could not tell such labels from the factor.
    """
    too_few_codes = labels.numeric and len(labels.counts) <= len(factor.counts)
    if too_few_codes or len(labels.cells) != len(factor.cells):
        return False
    pairs = {pair for pair in zip(labels.cells, factor.cells, strict=True) if all(pair)}
    return len(pairs) == len({label for label, _ in pairs})
