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


def count_unit_rows(body: Sequence[Row]) -> int:
    """How many of the first rows have only words, in any language, above columns of numbers."""
    start = next((i for i, row in enumerate(body[: _MOST_ROWS + 1]) if any(map(is_number, row.cells))), 0)
    if not start:
        return 0
    below = [row.texts for row in body[start : start + _ROWS_JUDGED]]
    return next((i for i in range(start) if not _describes(body[i], below)), start)


def _describes(row: Row, below: Sequence[Sequence[str]]) -> bool:
    """A sample whose measurements failed also has only words, but is labelled as the others are."""
    over_numbers = []
    for column, text in enumerate(row.texts):
        cells = [cells[column] for cells in below if column < len(cells)]
        if not text:
            continue
        if any(map(is_number, cells)):
            over_numbers.append(text)
        elif not is_missing(text) and _is_labelled_alike(text, cells):
            return False
    if any(map(_RESULT.fullmatch, over_numbers)):
        return False
    dashes = len(over_numbers) >= 3 and not "".join(over_numbers).strip("-–—")
    return dashes or not all(map(is_missing, over_numbers))


def _is_labelled_alike(label: str, others: Sequence[str]) -> bool:
    lettered = label.isalpha() and set(map(len, others)) == {len(label)} == {1}
    return lettered or label_pattern(label) in map(label_pattern, others)


def is_under_header(row: Row, above: Row) -> bool:
    """Of two rows of words, the lower one describes the upper. Names are distinct and fill their row."""
    lower, upper = set(row.texts) - {""}, set(above.texts) - {""}
    telling = sum(bool(_SYMBOL.fullmatch(text) or _TYPE.fullmatch(text)) for text in lower)
    return len(lower) < len(upper) or (len(lower) == len(upper) and telling > 0)


def units_in(rows: Sequence[Row], names: Sequence[str], row_names: bool) -> tuple[str, ...]:
    """Each column's unit, from the row that is likeliest to hold them. Type names are none."""
    candidates = []
    for row in rows:
        texts = [""] * (row_names and len(row.cells) < len(names)) + row.texts
        if not any(_TYPE.fullmatch(text) for text in texts[1:] if text.casefold() != "text"):
            bare = [re.sub(r"^[(\[]([^()\[\]]*)[)\]]$", r"\1", text) for text in texts] + [""] * len(names)
            units = ("" if is_missing(u) or u == name else u for u, name in zip(bare, names, strict=False))
            candidates.append(tuple(units))
    return min(candidates, key=lambda units: max(map(len, units)), default=())
