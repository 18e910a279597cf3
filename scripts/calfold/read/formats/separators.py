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
_CELLS_JUDGED = 40  # at the start of each line
_LAST_CELLS_JUDGED = 5
_NUMBERS_PAST_HEADER = 3 * _CELLS_JUDGED  # once so many were seen, no line can be the header
_ONE_NUMBER = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?|NA")


def split_line(line: str, separator: str, following: Iterable[str] = ()) -> list[str]:
    """Split a line into its cells. The separator " " stands for any run of blanks.

    A quoted line break draws on the lines in `following`, and an unclosed quote raises a csv.Error.
    """
    if '"' not in line:
        return line.split() if separator == " " else line.rstrip("\n").split(separator)
    if separator == " ":
        line = line.replace("\t", " ").strip()
        if line.count('"') % 2:  # the line break is inside a quoted cell
            line += "\n"

    def lines() -> Iterator[str]:
        yield line
        for more in following:  # noqa: UP028 - `yield from` would close the caller's iterator
            yield more
        raise csv.Error("unclosed quote")

    return next(csv.reader(lines(), delimiter=separator, skipinitialspace=True))


@dataclass(frozen=True)
class _Trial:
    """How the first lines look under one separator."""

    separator: str
    names_found: int  # the most of the wanted names in one line
    numbers: int
    width: int  # the commonest, among lines with numbers
    uniform: bool  # all lines with numbers have that width


def find_separator(lines: Sequence[str], wanted: Iterable[str], name: str, keys: Keys) -> tuple[str, int]:
    """Find the separator that yields the wanted names and the numbers, and the usual count of cells.

    `lines` are the first of the file `name`. A table of one column gets ";", which splits no number.
    """
    if may_be_one_column(lines):
        if any("," not in line for line in lines[1:]):
            return ";", 1
        raise InputError(
            f'{name}: "{lines[-1].strip()}" could be one number or two cells. Set {keys.decimal} to "," '
            f'for one column with decimal commas, or {keys.separator} to "," for two.'
        )
    sought = set(map(name_key, wanted))
    trials = []
    for separator in _BY_PRIORITY:
        if separator == " " or any(separator in line for line in lines):
            trials.append(_try_separator(separator, lines, sought))
    best = max(_with_enough_numbers(trials), key=_rank)
    if best.separator == " " and best.width == 1:
        return ";", 1  # one column, whose header may hold blanks
    return best.separator, best.width


def may_be_one_column(lines: Sequence[str]) -> bool:
    """Tell whether the lines, below any header, could each be one number with a decimal comma."""
    body = lines if "," in lines[0] else lines[1:]
    return any("," in line for line in body) and all(_ONE_NUMBER.fullmatch(line.strip()) for line in body)


def _try_separator(separator: str, lines: Sequence[str], sought: set[str]) -> _Trial:
    """Split the lines by one separator, and count the numbers and the sought names that appear."""
    numbers_by_width: Counter[int] = Counter()
    numbers = 0
    names_found = 0
    for line in lines:
        try:
            cells = split_line(line, separator)
        except csv.Error:
            continue
        judged = cells[:_CELLS_JUDGED] + cells[_CELLS_JUDGED:][-_LAST_CELLS_JUDGED:]
        count = sum(map(is_number, judged))
        if count:
            numbers += count
            numbers_by_width[len(cells)] += count
        if numbers <= _NUMBERS_PAST_HEADER:
            names_found = max(names_found, len(sought.intersection(map(name_key, cells))))
    width = max(numbers_by_width, key=lambda width: numbers_by_width[width], default=1)
    return _Trial(separator, names_found, numbers, width, uniform=len(numbers_by_width) == 1)


def _with_enough_numbers(trials: list[_Trial]) -> list[_Trial]:
    """Keep the trials with over half as many numbers as the best, or all if none has a number.

    Finding a wanted name counts as one more number.
    """
    most = max(trial.numbers for trial in trials)
    kept = []
    for trial in trials:
        evidence = trial.numbers + 1 if trial.names_found else trial.numbers
        if trial.numbers and evidence > most / 2:
            kept.append(trial)
    return kept or trials


def _rank(trial: _Trial) -> tuple[int, bool, bool]:
    """Return a key that is highest for the likeliest separator. A tie goes by priority."""
    # Blanks inside names and IDs make "space" look good, so it wins only where the others fail.
    believable = trial.uniform or trial.separator in (";", "|", ",")
    return trial.names_found, trial.width > 1, believable
