"""A column of dates as people type them. The order of day and month is never guessed."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from dateutil import parser

from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.read.cells.numbers import is_missing

_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})[./ -] ?(\d{1,2})[./ -] ?(\d{4}|\d{2})(?![\d:])")
_SERIAL = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # a spreadsheet's day count, from 1982 to 2091
_SERIAL_ZERO = datetime(1899, 12, 30)


def read_dates(
    cells: Sequence[str], place: Callable[[int], str], day_first: bool | None = None
) -> list[datetime | None]:
    """None for an empty cell. `place` names a cell by its index."""
    fields = {row: found for row, cell in enumerate(cells) if (found := _NUMERIC.search(cell))}
    if day_first is None:
        day_first = _find_order(fields, place)
    dates: list[datetime | None] = []
    for row, cell in enumerate(cells):
        if row in fields and int(fields[row][2 if day_first else 1]) > 12:
            order = "day" if day_first else "month"
            raise InputError(f'{place(row)}: "{cell}" cannot have the {order} first. Write all dates alike.')
        empty = is_missing(cell) or cell == "NaT"
        try:
            dates.append(None if empty else _parse(cell, day_first and row in fields))
        except (ValueError, OverflowError):
            raise InputError(
                f'{place(row)}: "{shorten(cell)}" is not a whole date. Write it like 2025-03-31.'
            ) from None
    return dates


def _find_order(fields: dict[int, re.Match[str]], place: Callable[[int], str]) -> bool:
    numbers = [[int(each) for each in found.groups()] for found in fields.values()]
    day, month = (any(each[position] > 12 for each in numbers) for position in (0, 1))
    unclear = [row for row, found in fields.items() if int(found[1]) != int(found[2])]
    if not unclear:
        return False
    first, _, last = (max(each) - min(each) for each in zip(*numbers, strict=True))
    if all(len(found[3]) == 2 for found in fields.values()) and first < last and not month:
        problem = "could begin with the year. Write the year in full, or give --day-first or --month-first"
    elif day or month:
        return day
    else:
        problem = "could have the day or the month first. Give --day-first or --month-first"
    raise InputError(f'{place(unclear[0])}: "{fields[unclear[0]][0]}" {problem}.')


def _parse(cell: str, day_first: bool) -> datetime:
    if _SERIAL.fullmatch(cell):
        return _SERIAL_ZERO + timedelta(seconds=round(86400 * float(cell.replace(",", "."))))
    # The parser fills what is absent from its default, so two defaults show whether anything was.
    date = parser.parse(cell, default=datetime(2000, 1, 1), dayfirst=day_first, ignoretz=True)
    again = parser.parse(cell, default=datetime(2004, 3, 2), dayfirst=day_first, ignoretz=True)
    if date != again or date.year < 1900 or re.fullmatch(r"\d{1,7}", cell):
        raise ValueError
    return date
