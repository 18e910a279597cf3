"""Find the row that names the columns, under any title rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import is_id_name, list_names, name_key
from calfold.read.cells.grid import Grid, Row, is_filled
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import is_missing, is_number, rough_number
from calfold.read.cells.spacing import is_even, is_ordered
from calfold.read.cells.wavelengths import find_bands
from calfold.read.tables.unit_rows import count_unit_rows, is_under_header, units_in


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...] | None  # None where there is no header; "" for a column without a name
    body: list[Row]  # the first rows of data
    notes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  # by column, where a row gives them


def usual_width(rows: Sequence[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def wide_rows(head: Sequence[Row]) -> list[Row]:
    """The rows that fill over half of the table's width. Titles and export details do not."""
    counts = [sum(map(is_filled, row.cells)) + _lacks_only_its_corner(row) for row in head]
    data = [count for row, count in zip(head, counts, strict=True) if any(map(is_number, row.cells))]
    widest = max(data or counts)
    return [row for row, count in zip(head, counts, strict=True) if 2 * count > widest]


def _lacks_only_its_corner(row: Row) -> bool:
    return len(row.cells) == 2 and not is_filled(row.cells[0])


def find_header(
    grid: Grid, head: list[Row], stated: int | Literal["none"] | None, wanted: Sequence[str], keys: Keys
) -> Header:
    if stated == "none":
        return Header(None, head)
    if stated is None:
        wide = wide_rows(head)
        row = _by_names(head, wide, wanted) or _by_shape(grid, wide, keys)
        if row is None:
            return _headerless(grid, head, wide[0], keys)
    elif not (row := next((row for row in head if row.number == stated), None)):
        raise InputError(f"{grid.name}: row {stated} is empty or past the end. Correct {keys.header_row}.")
    at = head.index(row)
    names, body = row.texts, head[at + 1 :]
    described: list[Row] = []
    if at and not _has_band(row) and _continues(head[at - 1], body, names):
        names = [own or above for own, above in zip(names, head[at - 1].texts, strict=True)]
    if len(body) > 1 and _continues(body[0], body[1:], names):
        second, asked = body.pop(0), set(map(name_key, wanted))
        pairs = zip(names, second.texts, strict=True)
        names = [upper if name_key(upper) in asked else lower or upper for upper, lower in pairs]
        if any(units := [lower * (name != lower) for name, lower in zip(names, second.texts, strict=True)]):
            described.append(Row(second.number, [*units]))
    count = count_unit_rows(body)
    described, body = described + body[:count], body[count:]
    if not body:
        raise InputError(f"{grid.name} has a header but no samples. Export it again.")
    if grid.separator == " " and names[0] == "#" and len(names) == usual_width(body) + 1:
        del names[0]  # NumPy's savetxt
    if grid.separator and names[0] not in wanted:
        names[0] = re.sub(r"^#\s+(?=\S)|^#(?=\d)", "", names[0])
    row_names = _has_row_names(grid, names, body)
    names = [""] * row_names + names
    notes = tuple(
        f"{grid.name}, {grid.row_word} {row.number} was taken as units or types, not as a sample: "
        f"{list_names(list(dict.fromkeys(filter(None, row.texts))), 5)}."
        for row in described
    )
    return Header(tuple(names), body, notes, units_in(described, names, row_names))


def _headerless(grid: Grid, head: list[Row], first: Row, keys: Keys) -> Header:
    start = head.index(first)
    if start and all(map(is_number, filter(is_filled, head[start - 1].cells))):
        raise InputError(
            f"{grid.name}, {grid.row_word} {head[start - 1].number}: these numbers could be a title or "
            f"a sample with gaps. Delete them, or complete the sample."
        )
    return Header(None, head[start:])


def _by_names(head: Sequence[Row], wide: Sequence[Row], wanted: Sequence[str]) -> Row | None:
    """The row that holds most of the names that the study asks for."""
    keys = {name_key(name) for name in wanted if not is_number(name)}
    if not keys:
        return None
    wide_numbers = {row.number for row in wide}
    best, best_score = None, (0, 0)
    for at, row in enumerate(head):
        found = len(keys & {name_key(cell) for cell in row.cells if isinstance(cell, str)})
        if found and (row.number in wide_numbers or _is_short_header(head, at)):
            score = found, len(set(row.texts) - {""})
            # "Property, fat" above the header ties with it in a narrow table; the data come after both.
            title = best is not None and not any(is_number(c) for r in head[best:at] for c in r.cells)
            if score > best_score or (score == best_score and title):
                best, best_score = at, score
    return None if best is None else head[best]


def _is_short_header(head: Sequence[Row], at: int) -> bool:
    """A row that fills little of the width can be R's header of one column, or half of a header."""
    names, below = head[at].texts, head[at + 1 :]
    one_short = len(below) > 0 and len(names) == 1 and len(below[0].cells) == 2
    under_axis = at > 0 and _continues(head[at - 1], below, names)
    return one_short or under_axis or (len(below) > 1 and _continues(below[0], below[1:], names))


def _by_shape(grid: Grid, wide: Sequence[Row], keys: Keys) -> Row | None:
    """The last row of names before the numbers start, or a first row of numbers that is an axis."""
    start = next((i for i, row in enumerate(wide) if _is_data_like(row, wide[-1])), len(wide))
    while start and all(map(is_missing, wide[start - 1].cells)):
        start -= 1
    named = [row for row in wide[:start] if len(set(row.cells)) * 2 > sum(map(is_filled, row.cells))]
    named = named[: max((i + 1 for i, row in enumerate(named) if _has_band(row)), default=None)]
    while len(named) > 1 and not _has_band(named[-1]) and is_under_header(named[-1], named[-2]):
        named.pop()
    if start < len(wide):
        first, rest = wide[start], wide[start + 1 :]
        rest = rest[count_unit_rows(rest) :]
        verdict = _is_axis(first, rest)
        if verdict and named and _continues(first, rest, named[-1].texts):
            return named[-1]
        if verdict and not (named and _has_band(named[-1])):
            return first
        if verdict is None and not named:
            raise InputError(
                f"{grid.name}, {grid.row_word} {first.number} could be a header or the first sample. "
                f"Set {keys.header_row} to {first.number} or to none."
            )
    elif named:
        return named[0]
    full = [row for row in named if len(row.cells) >= usual_width(wide[start:] or wide) - 1]
    return next(reversed(full or named or wide[:start]), None)


def _is_data_like(row: Row, last: Row) -> bool:
    """A header with a numeric name or two, such as 2024, is not."""
    count = sum(map(is_number, row.cells))
    return count > 0 and 2 * count >= min(sum(map(is_number, last.cells)), sum(map(is_filled, row.cells)))


def _has_band(row: Row) -> bool:
    return any(not band.counted for band in find_bands(row.texts))


def _numbers(row: Row, width: int) -> Floats:
    """Aligned on the right, as R's short header is."""
    cells = row.cells[-width:]
    return np.array([np.nan] * (width - len(cells)) + [rough_number(cell) for cell in cells])


def _is_axis(first: Row, rest: Sequence[Row]) -> bool | None:
    """Whether a row with numbers is a header of wavelengths. None where nothing settles it."""
    width = len(first.cells)
    values = _numbers(first, width)
    others = np.array([_numbers(row, width) for row in rest[:6]]).reshape(-1, width)
    columns = np.flatnonzero(~np.isnan(values))
    texts = [c for c, cell in enumerate(first.cells) if np.isnan(values[c]) and not is_missing(cell)]
    text_over_numbers = len(rest) > 0 and bool((~np.isnan(others[:, texts])).all(axis=0).any())
    if len(columns) < 3:
        return text_over_numbers or (len(columns) == 2 and _far_apart(values[columns], others[:, columns]))
    bands = find_bands(first.texts)
    if bands and not bands[0].prefix and len(bands[0].columns) >= len(columns) - 2:
        columns, values[list(bands[0].columns)] = np.array(bands[0].columns), bands[0].axis
    axis, others = values[columns], others[:, columns]
    steps = np.diff(axis)
    far = _far_apart(axis, others)
    whole = [bool((row == row.round()).all()) for row in (axis, *others)]
    if whole[0] and len(others) > 1 and not any(whole[1:]) and axis.min() >= 100:
        return True
    if any(is_id_name(str(first.cells[column])) for column in texts):
        return True
    if not is_ordered(axis):
        nearly = max((steps > 0).mean(), (steps < 0).mean()) >= 0.9  # detectors that overlap
        if far and (nearly or text_over_numbers):
            return True
        return None if text_over_numbers or (far and len(axis) >= 10) else False
    even = is_even(axis)
    others_ordered = [is_ordered(row) for row in others]
    if far or text_over_numbers or (even and len(axis) >= 5 and not any(others_ordered)):
        return True
    if not len(others):
        return None if even else False
    return False if not even and (any(others_ordered) or len(axis) < 6) else None


def _far_apart(axis: Floats, others: Floats) -> bool:
    """The row differs from those below it by far more than they differ among themselves."""
    others = others[:, ~np.isnan(others).any(axis=0)]
    if not others.size or np.median(axis) <= 0:
        return False
    low, high = np.quantile(others, [0.05, 0.95])
    reach = 3 * max(high - low, abs(high))
    return bool(np.median(axis) > high + reach or (np.min(axis) >= 100 and np.max(axis) < low / 2))


def _continues(row: Row, rest: Sequence[Row], names: Sequence[str]) -> bool:
    """The other row of a header: wavelengths for blanks, V1, V2, … or a name such as Absorbance."""
    if len(names) != len(row.cells) or not (bands := find_bands(row.texts)):
        return False
    band, rest = bands[0], rest[count_unit_rows(rest) :]
    labelled = bool(band.prefix or band.unit)
    numbered = [other.axis[:2] in ((0, 1), (1, 2)) for other in find_bands(names)] == [True]
    if numbered and not labelled:
        return len(rest) > 1 and min(band.axis) >= 100 and is_ordered(band.axis) and _stands_out(row, rest)
    above = {names[column] for column in band.columns} - {""}
    return (len(above) <= 1 or numbered) and (labelled or bool(_is_axis(row, rest)))


def _stands_out(row: Row, rest: Sequence[Row]) -> bool:
    values = np.array([_numbers(other, len(row.cells)) for other in (row, *rest[:6])])
    columns = ~np.isnan(values[0])
    return _far_apart(values[0, columns], values[1:, columns])


def _has_row_names(grid: Grid, names: Sequence[str], body: Sequence[Row]) -> bool:
    rows = [row.cells for row in body if len(row.cells) == len(names) + 1]
    if not grid.separator or 2 * len(rows) <= len(body) or not any(is_filled(cells[-1]) for cells in rows):
        return False
    points = any("." in str(cell) for cells in rows for cell in cells[1:])
    split_decimals = grid.separator == "," and not points and len(names) < 10
    return len({cells[0] for cells in rows}) == len(rows) and not split_decimals
