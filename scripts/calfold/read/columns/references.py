"""Join reference values from a second table to the samples."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from statistics import mean

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.data import Data
from calfold.read.cells.keys import REFERENCES
from calfold.read.columns.partners import find_partners
from calfold.read.columns.roles import StatedColumns, assign_roles
from calfold.read.columns.rows import LIST_AS_MISSING, SampleRows, read_rows
from calfold.read.dataset import Duplicate
from calfold.read.tables.opening import open_table


@dataclass(frozen=True)
class JoinedReferences:
    """The columns of the table of references, in the order of the samples."""

    values: dict[str, Floats] = field(default_factory=dict)  # by response; NaN where a sample has none
    metadata: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the other columns, by header
    notes: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()  # under which each sample found its references, or ""
    duplicates: dict[str, tuple[Duplicate, ...]] = field(default_factory=dict)  # by response
    table: str = ""  # its name, for messages


def join_references(
    data: Data, parts: Sequence[SampleRows], elsewhere: Collection[str], used: Sequence[bool]
) -> JoinedReferences:
    """Read the table under data.references, and match its rows to the samples by ID or by position.

    `parts` are the data file and any prediction file; `used` marks their rows that are not excluded.
    The responses that are `elsewhere` need not be in the table.
    """
    references, responses = _read_references(data, parts[0], elsewhere)
    others = [column for column in references.table.columns if column not in responses.values()]
    partners = find_partners(data, parts, references, others, used)
    rows_in_use: dict[str, list[int]] = {}
    for row, sample in enumerate(partners.ids):
        if sample and used[row]:
            rows_in_use.setdefault(sample, []).append(row)
    needed = sorted(row for sample in rows_in_use for row in partners.rows[sample])
    references.check(needed, "Correct the row.")

    values = {}
    duplicates = {}
    for name, column in responses.items():
        numbers = references.numbers(column, needed, data.missing, LIST_AS_MISSING).tolist()
        given = {
            sample: [numbers[row] for row in rows if not math.isnan(numbers[row])]
            for sample, rows in partners.rows.items()
        }
        means = {
            sample: mean(found) if len(found) > 1 else found[0] for sample, found in given.items() if found
        }
        values[name] = np.array([means.get(sample, np.nan) for sample in partners.ids])
        duplicates[name] = tuple(
            Duplicate(tuple(rows), tuple(given[sample]))
            for sample, rows in rows_in_use.items()
            if len(given[sample]) > 1
        )
    metadata = {}
    for column in others:
        text = references.text(column)
        metadata[references.table.names[column]] = tuple(
            text[partners.rows[sample][0]] if sample else "" for sample in partners.ids
        )
    ids = () if partners.by_position else partners.ids
    notes = (*references.notes, *partners.notes)
    return JoinedReferences(values, metadata, notes, ids, duplicates, references.table.name)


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
    stated = source.id or None
    if stated is None and samples_id and table.has(samples_id):
        stated = samples_id
    roles = assign_roles(table, StatedColumns(stated, list(data.responses)))
    responses = dict(roles.responses)

    absent = [name for name in data.responses if name not in responses and name not in elsewhere]
    if absent and table.headerless:
        free = [column for column in table.columns if column not in roles.taken]
        if len(free) != 1 or len(absent) != 1:
            raise InputError(
                f"{table.name} has no header, so it must hold one response in one column; it has {len(free)} "
                f'for {list_names(absent)}. Add a header, or use names such as "column 2".'
            )
        responses[absent[0]] = free[0]
    elif absent:
        table.find(absent[0], "data.responses")  # refuses the name, and offers the nearest
    return read_rows(table, roles.id_column, (), table.columns), responses
