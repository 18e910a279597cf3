"""From a cell to a correctly rounded number, under either decimal mark."""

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
from calfold.base.names import name_key, shorten
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.cells.keys import Keys

MISSING_MARKS = frozenset(
    ["", "na", "n/a", "n.a.", "nan", "#n/a", "#nv", "<na>", "null", "missing", "-", "--", "–", "—", "?", "."]
)

_PLAIN = re.compile(r"[-+]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eEdD][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_TO_PYTHON = str.maketrans(",dD", ".ee")
_LONGEST = 400


@dataclass(frozen=True)
class Decimal:
    mark: str = "."
    declared: bool = False  # by the user, so that the other mark can only group thousands


POINT, COMMA = Decimal("."), Decimal(",")


def parse_number(cell: Cell, decimal: Decimal) -> float:
    """The cell's value, or NaN where it is not one finite number beyond doubt."""
    try:
        if not isinstance(cell, str):
            value = cell
        elif "_" in cell or (decimal.mark == "," and "." in cell):
            value = _parse_spelling(cell, decimal)
        else:
            value = float(cell.replace(decimal.mark, "."))
    except ValueError:
        value = _parse_spelling(str(cell), decimal)
    return value if math.isfinite(value) else math.nan


def parse_cells(cells: Sequence[Cell], decimal: Decimal) -> Floats:
    """As `parse_number` for each, and several times as fast where all are plain."""
    if len(cells) and not isinstance(cells[0], str) and str not in set(map(type, cells)):
        return _finite(np.array(cells, dtype=np.float64))
    with suppress(TypeError, ValueError):  # a workbook's numbers, or a cell that needs a closer look
        text = "\0".join(cast(Sequence[str], cells))
        if "_" not in text and (decimal.mark == "." or "." not in text):
            plain = cells if decimal.mark == "." else text.replace(",", ".").split("\0")
            return _finite(np.array(list(map(float, plain))).reshape(len(cells)))
    return np.array([parse_number(cell, decimal) for cell in cells], dtype=np.float64)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def _parse_spelling(cell: str, decimal: Decimal) -> float:
    text = cell_text(cell)
    if len(text) > _LONGEST:
        return math.nan
    if not text.isascii():
        text = re.sub(r"[^\S ]", " ", text).replace("−", "-")
        if not any(unicodedata.category(character) == "No" for character in text):  # 10² is not 102
            text = unicodedata.normalize("NFKC", text)
    if plain := _PLAIN.fullmatch(text):
        own_mark = (plain[1] or plain[2]) in (None, decimal.mark)
        if own_mark or not (decimal.declared or _EITHER_WAY.fullmatch(text)):
            return float(text.translate(_TO_PYTHON))
        if not decimal.declared:
            return math.nan
    grouped = _GROUPED.fullmatch(text)
    if grouped and not (decimal.declared and grouped[1] == decimal.mark):
        return float(text.replace(grouped[1], "").translate(_TO_PYTHON))
    return math.nan


def rough_number(cell: Cell) -> float:
    """A reading under whichever mark fits, good enough to tell numbers from text."""
    return parse_number(cell, COMMA if isinstance(cell, str) and "," in cell else POINT)


def is_number(cell: Cell) -> bool:
    return not math.isnan(rough_number(cell))


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and name_key(cell_text(cell)) in MISSING_MARKS


def find_decimal(cells: Iterable[Cell], presumed: Decimal) -> Decimal:
    """The mark that most cells prove. 1.234 and 1,234 prove nothing."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    if presumed.declared or ".,".strip(presumed.mark) not in "".join(texts):
        return presumed
    votes: Counter[str] = Counter()
    for text in map(str.strip, texts):
        if len(text) <= _LONGEST and not _EITHER_WAY.fullmatch(text):
            if plain := _PLAIN.fullmatch(text):
                votes[plain[1] or plain[2]] += 1
            elif grouped := _GROUPED.fullmatch(text):
                votes[grouped[2]] += 1
    return presumed if votes["."] == votes[","] else Decimal(max(".,", key=votes.__getitem__))


def why_not_a_number(cell: Cell, keys: Keys) -> str:
    text = cell_text(cell)
    if not text:
        return "the cell is empty."
    if _EITHER_WAY.fullmatch(text):
        return f'"{text}" could hold decimals or thousands. Set {keys.decimal} to "." or ",".'
    if is_number(cell):
        return f'"{shorten(text)}" does not fit {keys.decimal}.'
    return f'"{shorten(text)}" is not a number.'


def parse_runs(runs: Sequence[str], separator: str, width: int, decimal: Decimal) -> Floats | None:
    """Many rows of `width` separated numbers at once, or None if any cell needs a closer look.

    pandas before 3.1 rounds correctly only when asked. Given the cells as one long column, it builds no frame
    of a thousand columns, and its result is already in row order.
    """
    import pandas as pd

    if separator == decimal.mark or math.isnan(parse_number(runs[0].partition(separator)[0], decimal)):
        return None  # pandas would cast a block of True and False
    if any(run.count(separator) != width - 1 for run in runs):
        return None
    try:
        values = pd.read_csv(
            io.BytesIO(separator.join(runs).encode()),
            header=None,
            index_col=None,
            sep="\x01",
            lineterminator=separator,
            decimal=decimal.mark,
            dtype=np.float64,
            quoting=3,  # none
            na_filter=False,
            skip_blank_lines=False,
            low_memory=False,
            float_precision="round_trip" if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else None,
        ).to_numpy()
    except ValueError:
        return None
    whole = values.shape == (len(runs) * width, 1) and np.isfinite(values).all()
    return values.reshape(len(runs), width) if whole else None
