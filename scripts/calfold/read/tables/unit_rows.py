"""Rows of units or type names between a header and its numbers."""

import re
from collections.abc import Sequence

from calfold.base.names import label_pattern
from calfold.read.cells.grid import Row
from calfold.read.cells.numbers import is_missing, is_number

_MOST_ROWS = 4
_ROWS_JUDGED = 8
_RESULT = re.compile(r"[<>≤≥].*|#\w.*|[-+]?inf|n\.? ?d\.?|[-+]?\d*[.,]\d+.*|\d+ *%", re.IGNORECASE)
_SYMBOL = re.compile(r"[(\[].*[)\]]|[%°].*|\w{1,4}/\w{1,4}")
_TYPE = re.compile(
    r"<?(u?int(eger)?|float|double|dbl|real|num(eric|ber)?|decimal|continuous|str(ing)?|text)\d*>?",
    re.IGNORECASE,
)
_IN_BRACKETS = re.compile(r"^[(\[]([^()\[\]]*)[)\]]$")


def count_unit_rows(body: Sequence[Row]) -> int:
    """Count the first rows that have only words, in any language, above columns of numbers."""
    with_numbers = (at for at, row in enumerate(body[: _MOST_ROWS + 1]) if any(map(is_number, row.cells)))
    start = next(with_numbers, 0)
    if start == 0:
        return 0
    samples = [row.texts for row in body[start : start + _ROWS_JUDGED]]
    for at in range(start):
        if not _describes(body[at], samples):
            return at
    return start


def without_unit_rows(body: Sequence[Row]) -> Sequence[Row]:
    """Return the rows that follow any rows of units or types."""
    return body[count_unit_rows(body) :]


def _describes(row: Row, samples: Sequence[Sequence[str]]) -> bool:
    """Tell whether a row of words describes the columns of the samples below it.

    A sample whose measurements failed also has only words, but is labelled as the others are.
    """
    over_numbers = []
    for column, text in enumerate(row.texts):
        if not text:
            continue
        below = [sample[column] for sample in samples if column < len(sample)]
        if any(map(is_number, below)):
            over_numbers.append(text)
        elif not is_missing(text) and _is_labelled_alike(text, below):
            return False
    if any(map(_RESULT.fullmatch, over_numbers)):
        return False
    only_dashes = len(over_numbers) >= 2 and not "".join(over_numbers).strip("-–—")
    return only_dashes or not all(map(is_missing, over_numbers))


def _is_labelled_alike(label: str, others: Sequence[str]) -> bool:
    """Tell whether a label follows the others' pattern: M9 among M1 and M2, or A among B and C."""
    is_letter = label.isalpha() and len(label) == 1
    if is_letter and set(map(len, others)) == {1}:
        return True
    return label_pattern(label) in map(label_pattern, others)


def is_under_header(row: Row, above: Row) -> bool:
    """Tell whether the lower of two rows of words describes the upper.

    Names are distinct and fill their row, while units and types repeat or leave gaps.
    """
    lower = set(row.texts) - {""}
    upper = set(above.texts) - {""}
    if len(lower) != len(upper):
        return len(lower) < len(upper)
    return any(_SYMBOL.fullmatch(text) or _TYPE.fullmatch(text) for text in lower)


def find_units(rows: Sequence[Row], names: Sequence[str], has_row_names: bool) -> tuple[str, ...]:
    """Return each column's unit, from the row with the shortest texts. A row of type names gives none."""
    candidates = []
    for row in rows:
        texts = row.texts
        if has_row_names and len(texts) < len(names):
            texts = ["", *texts]
        names_types = any(_TYPE.fullmatch(text) for text in texts[1:] if text.casefold() != "text")
        if not names_types:
            padded = texts + [""] * len(names)
            candidates.append(tuple(map(_as_unit, padded, names)))
    return min(candidates, key=lambda units: max(map(len, units)), default=())


def _as_unit(text: str, name: str) -> str:
    """Return the text without its brackets, or "" where it is a dash or only repeats the column's name."""
    unit = _IN_BRACKETS.sub(r"\1", text)
    return "" if is_missing(unit) or unit == name else unit
