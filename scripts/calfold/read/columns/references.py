"""Join reference values from a second table to the samples."""

from collections.abc import Collection, Sequence

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.config.data import Data
from calfold.read.cells.keys import REFERENCES
from calfold.read.columns.ids import find_id, suggest_layout
from calfold.read.columns.rows import LIST_AS_MISSING, SampleRows, read_rows
from calfold.read.tables.table import open_table

_MOST_LISTED = 100


def join_references(
    data: Data, parts: Sequence[SampleRows], elsewhere: Collection[str], used: Sequence[bool]
) -> tuple[dict[str, Floats], dict[str, tuple[str, ...]], list[str]]:
    """The table's responses and its other columns, in the order of the samples, with notes.

    `parts` are the data file and any prediction file; `used` marks their rows that are not excluded.
    The responses that are `elsewhere` need not be in the table.
    """
    main = parts[0]
    references, columns = _read_references(data, main, elsewhere)
    if _by_position(data, main, references):
        matches = _match_positions(main, references) + [[] for part in parts[1:] for _ in part.ids]
        notes = ["References were matched to samples by position, as neither table has IDs."]
    else:
        matches, notes = _match_ids(references, parts, used)
    needed = sorted({row for rows, use in zip(matches, used, strict=True) if use for row in rows})
    references.check(needed, "Correct the row.")
    matches = [rows if use else rows[:1] for rows, use in zip(matches, used, strict=True)]
    values, metadata = {}, {}
    for name, column in columns.items():
        numbers = references.numbers(column, needed, data.missing, LIST_AS_MISSING)
        values[name] = np.array([_agreed(references, column, numbers, rows) for rows in matches])
    for column in references.table.columns:
        if column not in columns.values():
            name, text = references.table.names[column], references.text(column)
            metadata[name] = tuple(text[rows[0]] if rows else "" for rows in matches)
    return values, metadata, [*references.notes, *notes]


def _read_references(
    data: Data, main: SampleRows, elsewhere: Collection[str]
) -> tuple[SampleRows, dict[str, int]]:
    """The table, and the column of each response in it."""
    source = data.references
    assert source
    samples_id = None if main.id_column is None else main.table.headers[main.id_column]
    wanted = [*data.responses, *filter(None, [source.id or samples_id])]
    table = open_table(source, wanted, REFERENCES)
    columns = {name: table.find(name, "data.responses") for name in data.responses if table.has(name)}
    stated = source.id or (samples_id if samples_id and table.has(samples_id) else None)
    id_column = find_id(table, stated, columns.values())
    sought = [name for name in data.responses if name not in columns and name not in elsewhere]
    if table.headerless and sought:
        free = [column for column in table.columns if column != id_column and column not in columns.values()]
        if len(free) != 1 or len(sought) != 1:
            raise InputError(
                f"{table.name} has no header, so it must hold one response in one column; it has {len(free)} "
                f'for {list_names(sought)}. Add a header, or use names such as "column 2".'
            )
        columns[sought[0]] = free[0]
    elif sought:
        table.find(sought[0], "data.responses")
    return read_rows(table, id_column, (), table.columns), columns


def _by_position(data: Data, main: SampleRows, references: SampleRows) -> bool:
    """Row numbers serve as IDs where both tables count alike, and as none otherwise."""
    assert data.references
    sides = ((main, data.id), (references, data.references.id))
    real = any(rows.id_column is not None and (key is not None or not rows.numbered) for rows, key in sides)
    without = [rows for rows, _ in sides if rows.id_column is None]
    if real and without:
        other = references if without[0] is main else main
        raise InputError(
            f"{other.table.name} has sample IDs, but none were found in {without[0].table.name}. "
            f"Name that column under {without[0].table.keys.id}."
            f"{suggest_layout(main.table)}"
        )
    return not real and (bool(without) or main.ids[0] != references.ids[0])


def _match_positions(main: SampleRows, references: SampleRows) -> list[list[int]]:
    if len(main) != len(references):
        raise InputError(
            f"{main.table.name} has {len(main)} samples and {references.table.name} has {len(references)}. "
            "There are no IDs. Name their columns under data.id and data.references.id, or write NA for "
            f"each missing reference.{suggest_layout(main.table)}"
        )
    for column in main.body.cells:
        name = main.table.headers[column]
        if name and references.table.has(name):
            theirs = references.text(references.table.find(name, "column"))
            if theirs != main.text(column):
                raise InputError(
                    f'{main.table.name} and {references.table.name} both have a column "{name}", but its '
                    "rows differ. If it holds the sample IDs, name it under data.id."
                )
    gaps = np.diff(references.body.numbers)
    if len(references.table.columns) == 1 and len(set(gaps)) > 1:
        before = int(gaps.argmax())
        raise references.error(before, None, "an empty row follows. Write NA there, or delete it.")
    return [[row] for row in range(len(references))]


def _match_ids(
    references: SampleRows, parts: Sequence[SampleRows], used: Sequence[bool]
) -> tuple[list[list[int]], list[str]]:
    by_id: dict[str, list[int]] = {}
    for row, sample in enumerate(references.ids):
        if sample:
            by_id.setdefault(sample, []).append(row)
    ids = _respell([sample for part in parts for sample in part.ids], by_id)
    if by_id.keys().isdisjoint(ids[: len(parts[0])]):
        raise InputError(
            f"No ID of {parts[0].table.name} ({list_names(parts[0].ids, 3)}) is in {references.table.name} "
            f"({list_names(list(by_id), 3)}). Check data.id and data.references.id."
            f"{suggest_layout(parts[0].table)}"
        )
    lacking = list(dict.fromkeys(s for s, use in zip(ids, used, strict=True) if use and s and s not in by_id))
    spare = sorted(by_id.keys() - set(ids), key=by_id.__getitem__)
    unmatched = {"Sample IDs that the references lack": lacking, "Reference IDs that match no sample": spare}
    notes = [f"{what} ({len(s)}): {list_names(s, _MOST_LISTED)}." for what, s in unmatched.items() if s]
    return [by_id.get(sample, []) for sample in ids], notes


def _respell(ids: Sequence[str], listed: Collection[str]) -> list[str]:
    """m001 finds M001, unless another sample has that very spelling."""
    present = set(ids)
    free = {name_key(name): name for name in listed if name not in present}
    return [sample if sample in listed else free.get(name_key(sample), sample) for sample in ids]


def _agreed(references: SampleRows, column: int, numbers: Floats, rows: Sequence[int]) -> float:
    given = [row for row in rows if not np.isnan(numbers[row])]
    if not given:
        return np.nan
    first = numbers[given[0]]
    for row in given[1:]:
        if numbers[row] != first:
            earlier = references.table.row_name(references.body.numbers[given[0]])
            problem = f"{numbers[row]:g} differs from {first:g}, given for the same ID in {earlier}."
            raise references.error(row, column, f"{problem} Keep one.")
    return float(first)
