"""The numbers in a JCAMP-DX table: (XY..XY) pairs, or (X++(Y..Y)) lines in any compression."""

import re

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.names import shorten

# Each character stands for a sign and a first digit: of a value (SQZ), a difference (DIF) or a count (DUP).
_SIGNED_DIGITS = [*"0123456789", *(f"-{digit}" for digit in "123456789")]
_SQZ = dict(zip("@ABCDEFGHIabcdefghi", _SIGNED_DIGITS, strict=True))
_DIF = dict(zip("%JKLMNOPQRjklmnopqr", _SIGNED_DIGITS, strict=True))
_DUP = dict(zip("STUVWXYZs", "123456789", strict=True))
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_COMPRESSED_TOKEN = re.compile(rf"[@%A-Za-s]\d*\.?\d*|{_PLAIN}|[^\s,;]")
_PLAIN_TOKEN = re.compile(rf"{_PLAIN}(?:[eE][-+]?\d+)?|[^\s,;]")
_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]")  # E alone may be an exponent
_MISSING = "?"


def read_pairs(table: str) -> tuple[Floats, Floats]:
    """Return the X and the Y values of an (XY..XY) table, before any factor is applied."""
    has_decimal_commas = "." not in table and re.search(r"\d,\d+, ", table)
    if has_decimal_commas:
        table = re.sub(r",(?=\d)", ".", table)
    tokens = _PLAIN_TOKEN.findall(table)
    numbers = np.array([np.nan if token == _MISSING else float(token) for token in tokens])
    return numbers[::2], numbers[1::2]


def read_ordinates(table: str, points: int) -> Floats:
    """Return the Y values of an (X++(Y..Y)) table that should hold so many, before any factor is applied."""
    lines = [line for line in table.split("\n") if line.strip()]
    # A plain table has a number for each point, and an X for each line.
    compressed = _COMPRESSED.search(table) or len(_PLAIN_TOKEN.findall(table)) < len(lines) + points
    pattern = _COMPRESSED_TOKEN if compressed else _PLAIN_TOKEN
    values: list[float] = []
    opens_with_check = False  # after a line that ends in a difference, the next repeats its last value
    for line in lines:
        tokens = pattern.findall(line)[1:]  # without the X
        found, ends_in_difference = _expand(tokens, points)
        if opens_with_check and found:
            closing = line is lines[-1] and found == [0]  # some writers close with a zero for the check
            check = found.pop(0)
            if abs(check - values[-1]) > 1e-6 and not closing:
                raise ValueError(f'the check value fails in the line "{shorten(line.strip(), 20)}"')
        values += found
        opens_with_check = ends_in_difference
        if len(values) > points:
            raise ValueError(f"it has more points than NPOINTS, {points:,}")
    return np.array(values)


def _expand(tokens: list[str], points: int) -> tuple[list[float], bool]:
    """Return the values that one line's tokens stand for, and whether the last came from a difference."""
    values: list[float] = []
    difference = None
    for token in tokens:
        first = token[0]
        rest = token[1:]
        if first in _DUP and values:
            repeats = int(_DUP[first] + rest) - 1
            room = points + 2 - len(values)  # enough to show too many points, but not to fill the memory
            for _ in range(min(repeats, room)):
                values.append(values[-1] + (difference or 0))
        elif first in _DIF and values:
            difference = float(_DIF[first] + rest)
            values.append(values[-1] + difference)
        else:
            difference = None
            values.append(np.nan if token == _MISSING else float(_SQZ.get(first, first) + rest))
    return values, difference is not None
