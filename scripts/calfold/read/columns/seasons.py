"""Seasons: the years, days, sites or instruments that a column beside the predictors names."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime

import numpy as np

from calfold.base.arrays import Bools
from calfold.base.names import label_key, name_key
from calfold.read.cells.dates import Dates, possible_dates
from calfold.read.cells.numbers import is_missing, is_number
from calfold.read.columns.labels import may_be_label

_MOST_DAYS = 31  # with more, whole months are seasons
_MOST_MONTHS = 24  # with more, whole years are
_FEWEST_MONTHS = 3

_CLOCK = re.compile(r"[T,\s]*(?<!\d)\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s*[ap]m\b)?", re.IGNORECASE)
_WORDS = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")  # of a header, as in harvest_year or HarvestYear
_DATE_WORDS = {"date", "day", "datetime", "timestamp", "datum", "fecha", "jour"}
_SEASON_WORDS = (  # the likeliest to shift the spectra first
    _DATE_WORDS
    | {"year", "yr", "season", "harvest", "vintage", "campaign", "month", "week"}
    | {"jahr", "année", "annee", "año", "ano", "anno", "jaar", "saison"},
    {"instrument", "spectrometer", "device", "analyser", "analyzer", "scanner", "gerät"},
    {"site", "location", "farm", "field", "orchard", "vineyard", "region", "country", "origin", "factory"}
    | {"laboratory", "station", "standort"},
)


def season_rank(header: str, cells: Sequence[str]) -> int | None:
    """Return 0 for a column of times, 1 for instruments and 2 for sites; None if it names no seasons."""
    if _readings(header, cells):
        return 0
    if not all(may_be_label(cell) or is_missing(cell) for cell in map(label_key, set(cells))):
        return None
    words = _words(header)
    return next((rank for rank, known in enumerate(_SEASON_WORDS) if words & known), None)


def name_seasons(header: str, cells: Sequence[str]) -> list[str]:
    """Return each row's season: its cell or, of a date, the day. Many days go by their month or year."""
    readings = _readings(header, cells)
    if not readings:
        return list(cells)
    if len(readings) > 1:  # 03/04/2025 is one day, whichever it is
        return [_without_clock(cell) for cell in cells]
    days = [_day(date) for date in readings[0]]
    months = [day[:7] for day in days]
    n_months = len(set(months) - {""})
    if len(set(days) - {""}) <= _MOST_DAYS or n_months < _FEWEST_MONTHS:
        return days
    if n_months <= _MOST_MONTHS:
        return months
    return [day[:4] for day in days]


def seen_values(header: str, cells: Sequence[str]) -> tuple[str, ...]:
    """List a column's values as `are_seen` compares them. A day stands as it is spelt, and as 2025-03-31."""
    values = [cell for cell in cells if not is_missing(cell)]
    readings = _readings(header, values)
    if readings:
        values = [_without_clock(cell) for cell in values]
    if len(readings) == 1:
        values += map(_day, readings[0])
    return tuple(sorted(set(map(label_key, values))))


def are_seen(header: str, cells: Sequence[str], seen: Collection[str]) -> Bools:
    """Tell which cells hold one of the `seen` values. No cell's answer depends on the others."""
    seen = set(seen)
    answers: dict[str, bool] = {}
    found = []
    for cell in cells:
        day = label_key(_without_clock(cell))
        if day not in answers:
            readings = _readings(header, [cell])
            answers[day] = day in seen or (len(readings) == 1 and _day(readings[0][0]) in seen)
        found.append(answers[day] or label_key(cell) in seen)
    return np.array(found, dtype=bool)


def _readings(header: str, cells: Sequence[str]) -> list[Dates]:
    """Read a column as dates in each way that it allows. Bare numbers need a header that says so."""
    if any(map(is_number, cells)) and not _words(header) & _DATE_WORDS:
        return []
    return possible_dates(cells)


def _words(header: str) -> set[str]:
    return {*map(name_key, _WORDS.findall(header)), name_key(header)}


def _without_clock(cell: str) -> str:
    return _CLOCK.sub("", cell).strip()


def _day(date: datetime | None) -> str:
    return date.date().isoformat() if date else ""
