"""Which columns of a table without spectra are factors, and why each of the others is not."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from calfold.base.names import label_key, name_key, shorten
from calfold.read.cells.grid import cell_text
from calfold.read.cells.numbers import is_missing, is_number, rough_number
from calfold.read.columns.rows import read_rows
from calfold.read.tables.table import Table

_BOOKKEEPING = re.compile(
    r"((std|standard|run)[ ._-]?order|std|run|order|row|index|obs|no\.?|nr\.?|#|rep(licate)?|blo?c?ks?|batch"
    r"|lot|group|set|fold|date|(center|centre)[ ._-]?(pt|point)|(pt|point|space|build)[ ._-]?type"
    r"|comments?|remarks?|notes?)([ ._-]?(id|no\.?|nr\.?|number))?"
)
WHOLE_PLOTS = re.compile(r"((whole|main)[ ._-]?plots?|wp)([ ._-]?(id|no\.?|nr\.?|number))?")
PREDICTION_MARK = re.compile(r"(test|val|valid|validation|pred|prediction)( set)?")
_POINT_TYPE = re.compile(r"factorial|cube|axial|star|cent(er|re|roid)|vertex|edge")
_DATE = re.compile(r"\d{1,4}([-./])\w{1,3}\1\d{1,4}\b.*|\d\d?:\d\d:\d\d")
_MOST_LEVELS = 20
_MOST_READ_WHOLE = 20  # columns; those of a wider table that hold fractions are judged by their first rows


@dataclass(frozen=True)
class _Column:
    cells: tuple[str, ...]  # as labels are compared; "" where a value is missing
    counts: Counter[str]  # of the values
    numeric: bool

    def whole_numbers(self) -> list[int]:
        """The distinct values in order, if all are whole."""
        values = sorted(map(rough_number, self.counts))
        return list(map(int, values)) if all(value.is_integer() for value in values) else []


def lacks_a_level(cell: str) -> bool:
    """A minus sign is a design's low level, and Na is sodium."""
    return cell not in ("-", "--", "–", "Na") and is_missing(cell)


def find_factors(
    table: Table, id_column: int | None, responses: Collection[int]
) -> tuple[list[str], list[str], dict[str, str]]:
    """The factors' names, those of them that are categorical, and why each other column is none."""
    columns = _read_columns(table, id_column, responses)
    why = {column: _why_no_factor(table.headers[column], found) for column, found in columns.items()}
    kept = {column: found for column, found in columns.items() if not why[column]}
    counters = [column for column in kept if _numbers_the_rows(kept[column], kept.values())]
    if len(counters) < len(kept):  # otherwise they are the settings, as x = 1, 2, 3, …
        why |= dict.fromkeys(counters, "it numbers the rows")
    for column in reversed(kept):
        others = (other for other in kept if other != column and not why[other])
        if not why[column] and _holds_labels(kept[column]):
            nested = next((other for other in others if _lies_within(kept[column], kept[other])), None)
            why[column] = "" if nested is None else f"each of its labels has one {table.names[nested]}"
    for column in kept:
        if not why[column] and WHOLE_PLOTS.fullmatch(name_key(table.names[column])):
            why[column] = "it marks the whole plots"
    factors = [column for column in kept if not why[column]]
    return (
        [table.names[column] for column in factors],
        [table.names[column] for column in factors if not kept[column].numeric],
        {table.names[column]: reason for column, reason in why.items() if reason},
    )


def _read_columns(table: Table, id_column: int | None, responses: Collection[int]) -> dict[int, _Column]:
    free = [column for column in table.columns if column != id_column and column not in responses]
    texts: dict[int, Sequence[str]] = {c: list(map(cell_text, table.first_cells(c))) for c in free}
    whole = free
    if len(free) > _MOST_READ_WHOLE:
        whole = [c for c in free if not any(rough_number(cell) % 1 > 0 for cell in texts[c])]
        whole = sorted(whole, key=table.holds_numbers)[:_MOST_READ_WHOLE]
    rows = read_rows(table, id_column, (), [*whole, *responses])
    texts |= {column: rows.text(column) for column in whole}
    return {column: _column(cells) for column, cells in texts.items()}


def _column(texts: Sequence[str]) -> _Column:
    filled = {text: is_number(text) for text in set(texts) if not lacks_a_level(text)}
    numbers = sum(filled.get(text, 0) for text in texts)
    numeric = 2 * numbers > sum(text.strip("-–") in filled for text in texts)
    labels = {text: label_key(text) for text in filled if not numeric or text.strip("-–")}
    cells = tuple(labels.get(text, "") for text in texts)
    return _Column(cells, Counter(filter(None, cells)), numeric)


def _why_no_factor(header: str, column: _Column) -> str:
    counts = column.counts
    if not header:
        return "it has no header"
    if 2 * counts.total() < len(column.cells):
        return "most of its cells are empty"
    if len(counts) < 2:
        return "it never varies"
    if _BOOKKEEPING.fullmatch(name_key(header)):
        return "it records how the runs were made"
    if column.numeric:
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


def _numbers_the_rows(column: _Column, columns: Collection[_Column]) -> bool:
    """From 0 or 1 in any order; or, beside a design's few levels, from anywhere and with runs deleted."""
    n, numbers = column.counts.total(), column.whole_numbers()
    if len(numbers) < max(n, 4):
        return False
    span = numbers[-1] - numbers[0] + 1
    is_design = sum(2 * len(other.counts) <= n for other in columns) >= 2
    return (numbers[0] in (0, 1) and span == n) or (is_design and numbers[0] >= 0 and span <= 1.5 * n)


def _holds_labels(column: _Column) -> bool:
    """Text, or the codes 1, 2, 3, … with each used again."""
    codes = list(range(1, len(column.counts) + 1))
    repeated = min(column.counts.values()) > 1
    return not column.numeric or (len(codes) > 3 and repeated and column.whole_numbers() == codes)


def _lies_within(labels: _Column, factor: _Column) -> bool:
    """As whole plots or treatment numbers do. A model could not tell such labels from the factor."""
    too_few_codes = labels.numeric and len(labels.counts) <= len(factor.counts)
    if too_few_codes or len(labels.cells) != len(factor.cells):
        return False
    pairs = {pair for pair in zip(labels.cells, factor.cells, strict=True) if all(pair)}
    return len(pairs) == len({label for label, _ in pairs})
