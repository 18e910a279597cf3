"""A column of dates as people type them. The order of day and month is never guessed."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from dateutil import parser

from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.read.cells.numbers import is_missing

# 31.3.2025 or 03/31/25: two numbers that are the day and the month in some order, and then the year.
_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})[./ -] ?(\d{1,2})[./ -] ?(\d{4}|\d{2})(?![\d:])")
_SERIAL = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # a spreadsheet's day count, from 1982 to 2091
_SERIAL_ZERO = datetime(1899, 12, 30)


def read_dates(
    cells: Sequence[str], place: Callable[[int], str], day_first: bool | None = None
) -> list[datetime | None]:
    """Read a column of dates, with None for an empty cell. `place` names a cell by its index, for messages.

    Unless `day_first` is given, the dates themselves must show the order of day and month.
    """
    numeric: dict[int, re.Match[str]] = {}
    for row, cell in enumerate(cells):
        match = _NUMERIC.search(cell)
        if match:
            numeric[row] = match
    if day_first is None:
        day_first = _is_day_first(numeric, place)
    month_group = 2 if day_first else 1

    dates: list[datetime | None] = []
    for row, cell in enumerate(cells):
        if row in numeric and int(numeric[row][month_group]) > 12:
            order = "day" if day_first else "month"
            raise InputError(f'{place(row)}: "{cell}" cannot have the {order} first. Write all dates alike.')
        if is_missing(cell) or cell == "NaT":
            dates.append(None)
            continue
        try:
            dates.append(_parse_date(cell, day_first and row in numeric))
        except (ValueError, OverflowError):
            raise InputError(
                f'{place(row)}: "{shorten(cell)}" is not a whole date. Write it like 2025-03-31.'
            ) from None
    return dates


def _is_day_first(numeric: dict[int, re.Match[str]], place: Callable[[int], str]) -> bool:
    """Tell whether the dates that are written as three numbers begin with the day. Raise if it is unclear."""
    order_matters = [row for row, match in numeric.items() if int(match[1]) != int(match[2])]
    if not order_matters:
        return False
    firsts = [int(match[1]) for match in numeric.values()]
    seconds = [int(match[2]) for match in numeric.values()]
    lasts = [int(match[3]) for match in numeric.values()]
    day_is_first = max(firsts) > 12
    day_is_second = max(seconds) > 12

    # In 25-03-01, 25-03-17, … the first number varies less than the last, as a year would.
    short_years = all(len(match[3]) == 2 for match in numeric.values())
    first_varies_less = max(firsts) - min(firsts) < max(lasts) - min(lasts)
    if short_years and first_varies_less and not day_is_second:
        problem = "could begin with the year. Write the year in full, or give --day-first or --month-first"
    elif day_is_first or day_is_second:
        return day_is_first
    else:
        problem = "could have the day or the month first. Give --day-first or --month-first"
    row = order_matters[0]
    raise InputError(f'{place(row)}: "{numeric[row][0]}" {problem}.')


def _parse_date(cell: str, day_first: bool) -> datetime:
    """Read one date, or raise a ValueError unless it gives the day, the month and the year."""
    if _SERIAL.fullmatch(cell):
        days = float(cell.replace(",", "."))
        return _SERIAL_ZERO + timedelta(seconds=round(86400 * days))
    # The parser fills what is absent from its default, so two defaults show whether anything was.
    date = parser.parse(cell, default=datetime(2000, 1, 1), dayfirst=day_first, ignoretz=True)
    again = parser.parse(cell, default=datetime(2004, 3, 2), dayfirst=day_first, ignoretz=True)
    if date != again or date.year < 1900 or re.fullmatch(r"\d{1,7}", cell):
        raise ValueError
    return date
