"""From a cell to a correctly rounded number, under either decimal mark."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.names import MISSING_MARKS, name_key, shorten
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.cells.keys import Keys

# 12.5, ,5 or 1.2D3. Group 1 or 2 is the decimal mark.
_PLAIN = re.compile(r"[-+]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eEdD][-+]?\d+)?")
# 1,234.5 or 1 234 567. Group 1 is the mark between thousands, and group 2 the decimal mark.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")
# 1.234 or 1,234, which could hold decimals or thousands.
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# 50 (-1) or -1 (50): a setting beside its code, as papers print them. Group 1 is the first number.
_CODE = r"[-+]?[0-2](?:[.,]\d+)?"
_WITH_CODE = re.compile(rf"({_CODE}(?= ?\([-+]?[\d.,]+\))|[-+]?[\d.,]+(?= ?\({_CODE}\))) ?\([^()]+\)")
_TO_PYTHON = str.maketrans(",dD", ".ee")
_DASHES = "−–—‐‑‒"  # a minus sign, and what word processors make of a hyphen
_LONGEST = 400  # characters in a number


@dataclass(frozen=True)
class Decimal:
    """The decimal mark of a table."""

    mark: str = "."
    declared: bool = False  # by the user, so that the other mark can only group thousands


POINT = Decimal(".")
COMMA = Decimal(",")


def parse_number(cell: Cell, decimal: Decimal) -> float:
    """Return the cell's value, or NaN where it is not one finite number beyond doubt. 67.4% is 67.4."""
    try:
        if not isinstance(cell, str):
            value = cell
        elif "_" in cell or (decimal.mark == "," and "." in cell):  # float() would take 1_0, or the point
            value = _parse_spelling(cell, decimal)
        else:
            value = float(cell.replace(decimal.mark, "."))
    except ValueError:
        value = _parse_spelling(str(cell), decimal)
    return value if math.isfinite(value) else math.nan


def parse_cells(cells: Sequence[Cell], decimal: Decimal) -> Floats:
    """Return what `parse_number` gives for each cell, several times as fast where all are plain."""
    values = parse_plain_cells(cells, decimal)
    if values is None:
        return np.array([parse_number(cell, decimal) for cell in cells], dtype=np.float64)
    return values


def parse_plain_cells(cells: Sequence[Cell], decimal: Decimal) -> Floats | None:
    """Parse cells in one pass, or return None if any needs a closer look."""
    # A look at the first cell spares a row of text the pass over all types.
    all_stored_as_numbers = len(cells) and not isinstance(cells[0], str) and str not in set(map(type, cells))
    if all_stored_as_numbers:
        return _finite(np.array(cells, dtype=np.float64))
    with suppress(TypeError, ValueError):  # a workbook's numbers, or a cell that needs a closer look
        text = "\0".join(cast(Sequence[str], cells))
        if "_" not in text and (decimal.mark == "." or "." not in text):
            plain = cells
            if decimal.mark != "." or not text.isascii():
                plain = _with_hyphens(text).replace(decimal.mark, ".").split("\0")
            values = np.array(list(map(float, plain)))
            return _finite(values.reshape(len(cells)))  # fails if a cell held a \0 of its own
    return None


def _finite(values: Floats) -> Floats:
    """Replace infinities with NaN."""
    return np.where(np.isfinite(values), values, np.nan)


def _parse_spelling(cell: str, decimal: Decimal) -> float:
    """Read a number that float() cannot: with grouped thousands, the other mark, or typographic signs."""
    text = cell_text(cell)
    if len(text) > _LONGEST:
        return math.nan
    text = _bare_number(text)

    plain = _PLAIN.fullmatch(text)
    if plain:
        mark = plain[1] or plain[2]
        if mark in (None, decimal.mark):
            return float(text.translate(_TO_PYTHON))
        if not decimal.declared:  # the other mark will do as well, unless it could group thousands
            return math.nan if _EITHER_WAY.fullmatch(text) else float(text.translate(_TO_PYTHON))

    grouped = _GROUPED.fullmatch(text)
    if not grouped:
        return math.nan
    thousands_mark = grouped[1]
    if decimal.declared and thousands_mark == decimal.mark:
        return math.nan
    return float(text.replace(thousands_mark, "").translate(_TO_PYTHON))


def _bare_number(text: str) -> str:
    """Replace typographic blanks, minus signs and digits with a keyboard's, and drop a final % or code."""
    if not text.isascii():
        text = _with_hyphens(re.sub(r"[^\S ]", " ", text))
        if not any(unicodedata.category(character) == "No" for character in text):  # 10² is not 102
            text = unicodedata.normalize("NFKC", text)
    if with_code := _WITH_CODE.fullmatch(text):
        return with_code[1]
    return text.removesuffix("%").rstrip()


def _with_hyphens(text: str) -> str:
    """Replace each typographic minus sign with a keyboard's."""
    if text.isascii():
        return text
    for dash in _DASHES:
        text = text.replace(dash, "-")
    return text


def rough_number(cell: Cell) -> float:
    """Read a cell under whichever decimal mark fits, which is good enough to tell numbers from text."""
    has_comma = isinstance(cell, str) and "," in cell
    return parse_number(cell, COMMA if has_comma else POINT)


def is_number(cell: Cell) -> bool:
    """Tell whether a cell is a finite number under either decimal mark."""
    return not math.isnan(rough_number(cell))


def is_missing(cell: Cell) -> bool:
    """Tell whether a cell is empty, or holds a usual mark for a missing value, such as NA."""
    if not isinstance(cell, str):
        return math.isnan(cell)
    return name_key(cell_text(cell)) in MISSING_MARKS


def find_decimal(cells: Iterable[Cell], presumed: Decimal) -> Decimal:
    """Find the decimal mark that most cells prove. `presumed` stands if it was declared, and in a tie."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    other_mark = "," if presumed.mark == "." else "."
    if presumed.declared or other_mark not in "".join(texts):
        return presumed
    votes = Counter(_proven_mark(_bare_number(text.strip())) for text in texts)
    if votes["."] == votes[","]:
        return presumed
    return POINT if votes["."] > votes[","] else COMMA


def _proven_mark(text: str) -> str | None:
    """Return the decimal mark that a number must have, if any. 1.234 and 1,234 prove nothing."""
    if len(text) > _LONGEST or _EITHER_WAY.fullmatch(text):
        return None
    plain = _PLAIN.fullmatch(text)
    if plain:
        return plain[1] or plain[2]
    grouped = _GROUPED.fullmatch(text)
    return grouped[2] if grouped else None


def why_not_a_number(cell: Cell, keys: Keys) -> str:
    """Say, for a message, why `parse_number` gave NaN for a cell."""
    text = cell_text(cell)
    if not text:
        return "the cell is empty."
    if _EITHER_WAY.fullmatch(_bare_number(text)):
        return f'"{text}" could hold decimals or thousands. Set {keys.decimal} to "." or ",".'
    if is_number(cell):
        return f'"{shorten(text)}" does not fit {keys.decimal}.'
    return f'"{shorten(text)}" is not a number.'


def parse_runs(runs: Sequence[str], separator: str, width: int, decimal: Decimal) -> Floats | None:
    """Parse many rows of `width` separated numbers at once, or return None if any cell needs a closer look.

    Given the cells as one long column, pandas builds no frame of a thousand columns, and its result is
    already in row order.
    """
    import pandas as pd

    if separator == decimal.mark:
        return None
    first_cell = runs[0].partition(separator)[0]
    if math.isnan(parse_number(first_cell, decimal)):
        return None  # pandas would cast a block of True and False
    if any(run.count(separator) != width - 1 for run in runs):
        return None
    pandas_version = tuple(map(int, pd.__version__.split(".")[:2]))
    try:
        values = pd.read_csv(
            io.BytesIO(_with_hyphens(separator.join(runs)).encode()),
            header=None,
            index_col=None,
            sep="\x01",
            lineterminator=separator,
            decimal=decimal.mark,
            dtype=np.float64,
            quoting=csv.QUOTE_NONE,
            na_filter=False,
            skip_blank_lines=False,
            low_memory=False,
            # Before 3.1, pandas rounds correctly only when asked.
            float_precision="round_trip" if pandas_version < (3, 1) else None,
        ).to_numpy()
    except ValueError:
        return None
    if values.shape != (len(runs) * width, 1) or not np.isfinite(values).all():
        return None
    return values.reshape(len(runs), width)
