"""Read a few named columns of any table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from calfold.base.arrays import Floats
from calfold.read.cells.keys import OPTIONS
from calfold.read.columns.ids import note_on_missing_ids
from calfold.read.columns.roles import StatedColumns, assign_roles
from calfold.read.columns.rows import GIVE_AS_MISSING, read_rows
from calfold.read.options import ReadOptions
from calfold.read.tables.opening import open_table


@dataclass(frozen=True)
class NamedColumns:
    """Some columns of a table, by the names that were asked for."""

    samples: tuple[str, ...]  # IDs, or positions from 1 where the file has none
    has_id: tuple[bool, ...]
    numbers: dict[str, Floats]  # NaN where a value is missing
    text: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]


def read_columns(
    path: Path,
    numeric: Sequence[str],
    text: Sequence[str] = (),
    options: ReadOptions | None = None,
    missing: Sequence[str] = (),
) -> NamedColumns:
    """Read some columns as numbers and some as text. Summary rows such as Total are left out, with a note.

    `missing` adds marks for a missing value.
    """
    source = (options or ReadOptions()).source(path)
    wanted = [*numeric, *text]
    if source.id:
        wanted.append(source.id)
    table = open_table(source, wanted, OPTIONS)
    columns = {name: table.find(name, "column") for name in (*numeric, *text)}
    id_column = assign_roles(table, StatedColumns(source.id, reserved=numeric, groups=text)).id_column
    rows = read_rows(table, id_column, (), list(columns.values()))
    every_row = range(len(rows))
    rows.check(every_row, "Correct the row.")
    return NamedColumns(
        samples=tuple(sample or str(position) for position, sample in enumerate(rows.ids, start=1)),
        has_id=tuple(map(bool, rows.ids)),
        numbers={name: rows.numbers(columns[name], every_row, missing, GIVE_AS_MISSING) for name in numeric},
        text={name: rows.text(columns[name]) for name in text},
        notes=rows.notes + note_on_missing_ids(table, id_column, rows.ids),
    )
