"""A column of dates as people type them. One order of day, month and year holds for the whole column."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Literal, get_args

from dateutil import parser

from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.read.cells.numbers import is_missing

First = Literal["day", "month", "year"]  # what the first number of 01/02/03 is
Dates = list[datetime | None]

_ISO = re.compile(r"(?<!\d)(19|20)\d\d([./-]\d\d?[./-]\d|(0\d|1[0-2])[0-3]\d)")  # 2025-03-31 or 20250331
_SEPARATED = re.compile(r"(?<![\d:./-])(\d{1,2})[./ -] ?(\d{1,2})[./ -] ?(\d{4}|\d{1,2})(?![\d:])")
_COMPACT = re.compile(r"(\d\d)(\d\d)(\d{4}|\d\d)(?![\d.,])")  # 310325 or 31032025
_SERIAL = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # a spreadsheet's day count, from 1982 to 2091
_SERIAL_ZERO = datetime(1899, 12, 30)
_BEFORE_OFFSET = re.compile(r"(UTC|GMT) ?(?=[-+]\d)")  # the parser takes UTC+2 for two hours behind

# Hours ahead of UTC. Names with several meanings, such as CST and IST, are left out.
_ZONES = {
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
    **{"AEST": 10, "AEDT": 11, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8},
}
_UNKNOWN_ZONE = timedelta(seconds=1)  # no real zone has this offset

# Days that are taken for years scatter a column over decades.
_MOST_EXTRA_SPAN = timedelta(days=5 * 366)


def read_dates(cells: Sequence[str], place: Callable[[int], str], first: First | None = None) -> Dates:
    """Read a column of dates, with None for an empty cell. `place` names a cell by its index, for messages.

    Unless `first` is given, the dates themselves must show their order. Times from several zones are all
    given in the most easterly, so that a date at midnight keeps its day across summer time.
    """
    readings = _read_in_orders(cells, [first] if first else get_args(First))
    whole = _likely_readings(readings, cells)
    if not whole:
        raise _unreadable(readings, cells, place)
    dates, *rivals = whole.values()
    for row, date in enumerate(dates):
        if any(rival[row] != date for rival in rivals):
            meanings = dict.fromkeys(f"{reading[row]:%d %B %Y}".lstrip("0") for reading in whole.values())
            options = [f"--{order}-first" for order in whole]
            raise InputError(
                f'{place(row)}: "{shorten(cells[row])}" could be {" or ".join(meanings)}, and the other '
                f"dates do not settle it. Give {' or '.join(options)}."
            )
    _refuse_unknown_zone(dates, cells, place)
    return _in_one_zone(dates)


def possible_dates(cells: Sequence[str]) -> list[Dates]:
    """Return each reading that a column allows: none unless it holds dates, several if their order is open.

    Whole numbers of five, six or eight digits may pass for dates.
    """
    readings = _likely_readings(_read_in_orders(cells, get_args(First)), cells)
    distinct = dict.fromkeys(tuple(_in_one_zone(dates)) for dates in readings.values())
    return [list(dates) for dates in distinct if any(dates)]


def _read_in_orders(cells: Sequence[str], orders: Sequence[First]) -> dict[First, Dates]:
    """Read the column in each order, up to the first cell that does not fit it."""
    texts = _with_leading_zeros(cells)
    readings: dict[First, Dates] = {}
    for first in orders:
        known: dict[str, datetime | None] = {}
        readings[first] = []
        with suppress(ValueError, OverflowError):
            for text in texts:
                if text not in known:
                    known[text] = _parse_date(text, first)
                readings[first].append(known[text])
    return readings


def _with_leading_zeros(cells: Sequence[str]) -> list[str]:
    """Give 40325 beside 130325 the zero that a spreadsheet took, so that it is no count of days."""
    widths = {len(cell) for cell in cells if cell.isdigit()} & {6, 8}
    padded = {width - 1 for width in widths}
    return ["0" + cell if cell.isdigit() and len(cell) in padded else cell for cell in cells]


def _likely_readings(readings: dict[First, Dates], cells: Sequence[str]) -> dict[First, Dates]:
    """Keep the readings that fit every cell, but none that spans years more than another."""
    spans = {first: _span(dates) for first, dates in readings.items() if len(dates) == len(cells)}
    likely = [first for first, span in spans.items() if span <= min(spans.values()) + _MOST_EXTRA_SPAN]
    if not any(map(_three_numbers, _with_leading_zeros(cells))):
        likely = likely[:1]  # 01-Feb-24 has the day first by convention
    return {first: readings[first] for first in likely}


def _span(dates: Dates) -> timedelta:
    days = [date.date() for date in dates if date]
    return max(days) - min(days) if days else timedelta()


def _unreadable(
    readings: dict[First, Dates], cells: Sequence[str], place: Callable[[int], str]
) -> InputError:
    """Return an error for the cell that stops the order which fits the most cells."""
    first = max(readings, key=lambda order: len(readings[order]))
    row = len(readings[first])
    cell = f'{place(row)}: "{shorten(cells[row])}"'
    if _three_numbers(cells[row]) and possible_dates([cells[row]]):
        return InputError(f"{cell} cannot have the {first} first. Write all dates alike, as in 2025-03-31.")
    return InputError(f"{cell} is not a whole date. Write it like 2025-03-31.")


def _three_numbers(text: str) -> re.Match[str] | None:
    """Find a date whose order its spelling does not show."""
    if _ISO.search(text):
        return None
    return _COMPACT.match(text) or _SEPARATED.search(text)


def _parse_date(text: str, first: First) -> datetime | None:
    """Read one date, or raise a ValueError unless it gives the day, the month and the year."""
    if is_missing(text) or text == "NaT":
        return None
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", "."))
        return _SERIAL_ZERO + timedelta(seconds=round(86400 * days))
    if numbers := _three_numbers(text):
        text = text[: numbers.start()] + _as_iso(numbers.groups(), first) + text[numbers.end() :]
    if _ISO.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)  # a hundred times as fast as the parser

    # The parser fills what is absent from its default, so two defaults show whether anything was.
    text = _BEFORE_OFFSET.sub("", text)
    date, again = (
        parser.parse(text, default=default, yearfirst=first == "year", tzinfos=_find_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if date != again or date.year < 1900 or re.fullmatch(r"\d{1,7}([.,]\d*)?", text):
        raise ValueError
    return date


def _as_iso(numbers: Sequence[str], first: First) -> str:
    """Write a date's three numbers as in 2025-03-31, or raise a ValueError if they do not fit that order."""
    pattern = {"day": "%d %m %y", "month": "%m %d %y", "year": "%y %m %d"}[first]
    if len(numbers[2]) == 4:
        pattern = pattern.replace(" %y", " %Y")
    date = datetime.strptime(" ".join(numbers), pattern)
    if date.year < 1900:
        raise ValueError
    return f"{date:%Y-%m-%d}"


def _find_zone(name: str | None, offset: int | None) -> tzinfo | None:
    """Return the zone for the name and the offset in seconds that the parser found."""
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name is None:
        return None
    return timezone(timedelta(hours=_ZONES[name]) if name in _ZONES else _UNKNOWN_ZONE, name)


def _refuse_unknown_zone(dates: Dates, cells: Sequence[str], place: Callable[[int], str]) -> None:
    """Refuse a zone that is known only by its name, unless it is the only one."""
    zoned = {row: date for row, date in enumerate(dates) if date and date.tzinfo}
    if len({date.tzname() for date in zoned.values()}) < 2:
        return
    for row, date in zoned.items():
        if date.utcoffset() == _UNKNOWN_ZONE:
            raise InputError(
                f'{place(row)}: the time zone in "{shorten(cells[row])}" is not known, and other rows have '
                "another. Write it as an offset, as in 2025-03-31 14:00+02:00."
            )


def _in_one_zone(dates: Dates) -> Dates:
    """Give all times in the most easterly of their zones. One without a zone stays as it is written."""
    offsets = [date.utcoffset() or timedelta() for date in dates if date and date.tzinfo]
    if not offsets:
        return dates
    zone = timezone(max(offsets))
    return [date.astimezone(zone).replace(tzinfo=None) if date and date.tzinfo else date for date in dates]
