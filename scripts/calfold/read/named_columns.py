"""Read a few named columns of any table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from calfold.base.arrays import Floats
from calfold.read.cells.keys import OPTIONS
from calfold.read.columns.ids import find_id
from calfold.read.columns.rows import GIVE_AS_MISSING, read_rows
from calfold.read.options import ReadOptions
from calfold.read.tables.table import open_table


@dataclass(frozen=True)
class NamedColumns:
    samples: tuple[str, ...]  # IDs, or positions from 1 where the file has none
    has_id: tuple[bool, ...]
    numbers: dict[str, Floats]  # by the name asked for; NaN where a value is missing
    text: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]


def read_columns(
    path: Path,
    numeric: Sequence[str],
    text: Sequence[str] = (),
    options: ReadOptions | None = None,
    missing: Sequence[str] = (),
) -> NamedColumns:
    """Summary rows such as Total are left out, with a note. `missing` adds marks for a missing value."""
    source = (options or ReadOptions()).source(path)
    table = open_table(source, [*numeric, *text, *filter(None, [source.id])], OPTIONS)
    columns = {name: table.find(name, "column") for name in (*numeric, *text)}
    id_column = find_id(table, source.id, [columns[name] for name in numeric])
    rows = read_rows(table, id_column, (), list(columns.values()))
    rows.check(range(len(rows)), "Correct the row.")
    return NamedColumns(
        tuple(sample or str(position) for position, sample in enumerate(rows.ids, start=1)),
        tuple(map(bool, rows.ids)),
        {name: rows.numbers(columns[name], range(len(rows)), missing, GIVE_AS_MISSING) for name in numeric},
        {name: rows.text(columns[name]) for name in text},
        rows.notes,
    )
