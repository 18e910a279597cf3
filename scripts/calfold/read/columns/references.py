"""Join reference values from a second table to the samples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.config.data import Data
from calfold.read.cells.keys import REFERENCES
from calfold.read.columns.ids import find_id
from calfold.read.columns.rows import LIST_AS_MISSING, SampleRows, read_rows
from calfold.read.columns.turned import suggest_layout
from calfold.read.tables.opening import open_table

_MOST_LISTED = 100


@dataclass(frozen=True)
class JoinedReferences:
    """The columns of the table of references, in the order of the samples."""

    values: dict[str, Floats] = field(default_factory=dict)  # by response; NaN where a sample has none
    metadata: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the other columns, by header
    notes: tuple[str, ...] = ()


def join_references(
    data: Data, parts: Sequence[SampleRows], elsewhere: Collection[str], used: Sequence[bool]
) -> JoinedReferences:
    """Read the table under data.references, and match its rows to the samples by ID or by position.

    `parts` are the data file and any prediction file; `used` marks their rows that are not excluded.
    The responses that are `elsewhere` need not be in the table.
    """
    main = parts[0]
    references, responses = _read_references(data, main, elsewhere)
    matches: list[list[int]]  # for each sample, its rows among the references
    if _go_by_position(data, main, references):
        _check_positions(main, references)
        matches = [[row] if row < len(main) else [] for row in range(len(used))]
        notes = ["References were matched to samples by position, as neither table has IDs."]
    else:
        matches, notes = _match_ids(references, parts, used)
    needed = sorted({row for rows, use in zip(matches, used, strict=True) if use for row in rows})
    references.check(needed, "Correct the row.")
    # The rows of an excluded sample need not agree.
    matches = [rows if use else rows[:1] for rows, use in zip(matches, used, strict=True)]

    values = {}
    for name, column in responses.items():
        numbers = references.numbers(column, needed, data.missing, LIST_AS_MISSING)
        values[name] = np.array([_agreed_value(references, column, numbers, rows) for rows in matches])
    metadata = {}
    for column in references.table.columns:
        if column not in responses.values():
            text = references.text(column)
            metadata[references.table.names[column]] = tuple(
                text[rows[0]] if rows else "" for rows in matches
            )
    return JoinedReferences(values, metadata, (*references.notes, *notes))


def _read_references(
    data: Data, main: SampleRows, elsewhere: Collection[str]
) -> tuple[SampleRows, dict[str, int]]:
    """Read the table, and find the column of each response in it."""
    source = data.references
    assert source
    samples_id = None if main.id_column is None else main.table.headers[main.id_column]
    wanted = list(data.responses)
    if id_name := source.id or samples_id:
        wanted.append(id_name)
    table = open_table(source, wanted, REFERENCES)
    responses = {name: table.find(name, "data.responses") for name in data.responses if table.has(name)}
    stated = source.id or None
    if stated is None and samples_id and table.has(samples_id):
        stated = samples_id
    id_column = find_id(table, stated, responses.values())

    absent = [name for name in data.responses if name not in responses and name not in elsewhere]
    if absent and table.headerless:
        free = [column for column in table.columns if column not in (id_column, *responses.values())]
        if len(free) != 1 or len(absent) != 1:
            raise InputError(
                f"{table.name} has no header, so it must hold one response in one column; it has {len(free)} "
                f'for {list_names(absent)}. Add a header, or use names such as "column 2".'
            )
        responses[absent[0]] = free[0]
    elif absent:
        table.find(absent[0], "data.responses")  # refuses the name, and offers the nearest
    return read_rows(table, id_column, (), table.columns), responses


def _go_by_position(data: Data, main: SampleRows, references: SampleRows) -> bool:
    """Tell whether rows are matched by position. Row numbers serve as IDs where both tables count alike."""
    assert data.references
    if not _has_real_ids(main, data.id) and not _has_real_ids(references, data.references.id):
        return main.id_column is None or references.id_column is None or main.ids[0] != references.ids[0]
    for rows, other in ((main, references), (references, main)):
        if rows.id_column is None:
            raise InputError(
                f"{other.table.name} has sample IDs, but none were found in {rows.table.name}. "
                f"Name that column under {rows.table.keys.id}.{suggest_layout(main.table)}"
            )
    return False


def _has_real_ids(rows: SampleRows, stated: str | None) -> bool:
    """Tell whether a table has IDs that the study names, or that are more than row numbers."""
    return rows.id_column is not None and (stated is not None or not rows.numbered)


def _check_positions(main: SampleRows, references: SampleRows) -> None:
    """Refuse any sign that the rows of the two tables do not pair off in order."""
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
    steps = np.diff(references.body.row_numbers)
    if len(references.table.columns) == 1 and len(set(steps)) > 1:
        before_gap = int(steps.argmax())
        raise references.error(before_gap, None, "an empty row follows. Write NA there, or delete it.")


def _match_ids(
    references: SampleRows, parts: Sequence[SampleRows], used: Sequence[bool]
) -> tuple[list[list[int]], list[str]]:
    """Return each sample's rows among the references, and notes on the IDs that found no partner."""
    main = parts[0]
    by_id: dict[str, list[int]] = {}
    for row, sample in enumerate(references.ids):
        if sample:
            by_id.setdefault(sample, []).append(row)
    ids = _respell([sample for part in parts for sample in part.ids], by_id)
    if by_id.keys().isdisjoint(ids[: len(main)]):
        raise InputError(
            f"No ID of {main.table.name} ({list_names(main.ids, 3)}) is in {references.table.name} "
            f"({list_names(list(by_id), 3)}). Check data.id and data.references.id."
            f"{suggest_layout(main.table)}"
        )
    in_use = dict.fromkeys(sample for sample, use in zip(ids, used, strict=True) if use and sample)
    lacking = [sample for sample in in_use if sample not in by_id]
    present = set(ids)
    spare = [sample for sample in by_id if sample not in present]
    notes = []
    if lacking:
        notes.append(_note_on_ids("Sample IDs that the references lack", lacking))
    if spare:
        notes.append(_note_on_ids("Reference IDs that match no sample", spare))
    return [by_id.get(sample, []) for sample in ids], notes


def _note_on_ids(what: str, ids: Sequence[str]) -> str:
    return f"{what} ({len(ids)}): {list_names(ids, _MOST_LISTED)}."


def _respell(ids: Sequence[str], listed: Collection[str]) -> list[str]:
    """Spell IDs as they are listed: m001 finds M001, unless another sample has that very spelling."""
    present = set(ids)
    unclaimed = {name_key(name): name for name in listed if name not in present}
    return [sample if sample in listed else unclaimed.get(name_key(sample), sample) for sample in ids]


def _agreed_value(references: SampleRows, column: int, numbers: Floats, rows: Sequence[int]) -> float:
    """Return the value that these rows of one ID give, or NaN if none does. Refuse two that differ."""
    given = [row for row in rows if not np.isnan(numbers[row])]
    if not given:
        return np.nan
    first = numbers[given[0]]
    for row in given[1:]:
        if numbers[row] != first:
            earlier = references.table.row_name(references.body.row_numbers[given[0]])
            problem = f"{numbers[row]:g} differs from {first:g}, given for the same ID in {earlier}."
            raise references.error(row, column, f"{problem} Keep one.")
    return float(first)
