"""Split the lines of a text table, and find what separates its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from calfold.base.errors import InputError
from calfold.base.names import name_key
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import is_number

_BY_PRIORITY = ("\t", ";", "|", ",", " ")
_CELLS_JUDGED = 40
_ONE_NUMBER = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?|NA")


def split_line(line: str, separator: str, following: Iterable[str] = ()) -> list[str]:
    """The cells of a line. A quoted line break draws on `following`; an unclosed quote is a csv.Error."""
    if '"' not in line:
        return line.split() if separator == " " else line.rstrip("\n").split(separator)

    def lines() -> Iterator[str]:
        yield line.replace("\t", " ").strip() + "\n" * (line.count('"') % 2) if separator == " " else line
        for more in following:  # noqa: UP028 - `yield from` would close the caller's iterator
            yield more
        raise csv.Error("unclosed quote")

    return next(csv.reader(lines(), delimiter=separator, skipinitialspace=True))


@dataclass(frozen=True)
class _Trial:
    """How the first lines look under one separator."""

    separator: str
    names_found: int
    numbers: int
    width: int  # the commonest, among lines with numbers
    uniform: bool


def _try(separator: str, lines: Sequence[str], wanted: set[str]) -> _Trial:
    widths: Counter[int] = Counter()
    names_found = numbers = 0
    for line in lines:
        try:
            cells = split_line(line, separator)
        except csv.Error:
            continue
        count = sum(map(is_number, cells[:_CELLS_JUDGED])) + sum(map(is_number, cells[_CELLS_JUDGED:][-5:]))
        if count:
            numbers += count
            widths[len(cells)] += count
        if not widths.total() > 3 * _CELLS_JUDGED:
            names_found = max(names_found, len(wanted.intersection(map(name_key, cells))))
    width = max(widths, key=widths.__getitem__, default=1)
    return _Trial(separator, names_found, numbers, width, len(widths) == 1)


def find_separator(lines: Sequence[str], wanted: Iterable[str], name: str, keys: Keys) -> tuple[str, int]:
    """The separator that yields the wanted names and the numbers, and the usual count of cells."""
    sought = set(map(name_key, wanted))
    present = [s for s in _BY_PRIORITY if s == " " or any(s in line for line in lines)]
    if may_be_one_column(lines):
        if any("," not in line for line in lines[1:]):
            return ";", 1
        raise InputError(
            f'{name}: "{lines[-1].strip()}" could be one number or two cells. Set {keys.decimal} to "," '
            f'for one column with decimal commas, or {keys.separator} to "," for two.'
        )
    trials = [_try(separator, lines, sought) for separator in present]
    most = max(trial.numbers for trial in trials)
    trials = [t for t in trials if t.numbers and (2 * t.numbers + 2 * bool(t.names_found) > most)] or trials
    # Blanks inside names and IDs make "space" look good, so it wins only where the others fail.
    best = max(trials, key=lambda t: (t.names_found, t.width > 1, t.uniform or t.separator in ";|,"))
    if best.separator == " " and best.width == 1:
        return ";", 1  # one column, whose header may hold blanks
    return best.separator, best.width


def may_be_one_column(lines: Sequence[str]) -> bool:
    body = lines[1:] if "," not in lines[0] else lines
    return any("," in line for line in body) and all(_ONE_NUMBER.fullmatch(line.strip()) for line in body)
