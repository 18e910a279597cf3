"""Find each sample's rows in the table of references."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.config.data import Data
from calfold.read.cells.same_ids import match_ids, number_key
from calfold.read.columns.ids import sample_ids
from calfold.read.columns.join_columns import ColumnPair, find_matching_columns, find_telling_column
from calfold.read.columns.rows import SampleRows
from calfold.read.columns.turned import suggest_layout

_MOST_LISTED = 100


@dataclass(frozen=True)
class Partners:
    """Which rows of the references belong to which sample."""

    ids: tuple[str, ...]  # for each row of the dataset: its ID among the references, or ""
    rows: dict[str, list[int]]  # of the references, by ID
    notes: tuple[str, ...]
    by_position: bool = False


def find_partners(
    data: Data,
    parts: Sequence[SampleRows],
    references: SampleRows,
    free: Collection[int],
    used: Sequence[bool],
) -> Partners:
    """Match the rows of `parts` to the references: by their IDs, by other columns that match, or by position.

    `free` are the references' columns that hold no response. `used` marks the rows that are not excluded.
    """
    assert data.references
    main = parts[0]
    lack_ids = not _has_real_ids(main, data.id) and not _has_real_ids(references, data.references.id)
    notes = []
    if not (data.id and data.references.id) and not _mostly_match(main, references):
        theirs = free if data.references.id is None else [references.id_column or 0]
        if pair := find_matching_columns(main, references, theirs, row_numbers=lack_ids):
            if (pair.ours, pair.theirs) != (main.id_column, references.id_column):
                notes.append(
                    f'References were joined by "{main.table.names[pair.ours]}", which matches '
                    f'"{references.table.names[pair.theirs]}" in {references.table.name}.'
                )
            parts = [_with_ids(part, _column_like(part, main, pair.ours)) for part in parts]
            return _by_id(parts, _with_ids(references, pair.theirs), free, used, notes)
    if lack_ids and not _count_alike(main, references):
        return _by_position(main, references, len(used))
    for rows, other in ((main, references), (references, main)):
        if rows.id_column is None:
            raise InputError(
                f"{other.table.name} has sample IDs, but none were found in {rows.table.name}. "
                f"Name that column under {rows.table.keys.id}.{suggest_layout(main.table)}"
            )
    return _by_id(parts, references, free, used, notes)


def _has_real_ids(rows: SampleRows, stated: str | None) -> bool:
    """Tell whether a table has IDs that the study names, or that are more than row numbers."""
    return rows.id_column is not None and (stated is not None or not rows.numbered)


def _count_alike(main: SampleRows, references: SampleRows) -> bool:
    """Tell whether both tables number their rows from the same start, so that the numbers serve as IDs."""
    return bool(main.ids[0]) and number_key(main.ids[0]) == number_key(references.ids[0])


def _mostly_match(main: SampleRows, references: SampleRows) -> bool:
    """Tell whether half of either table's IDs are in the other."""
    matches = match_ids(main.ids, references.ids, suffixes=True)
    return 2 * len(matches) >= min(len(set(main.ids)), len(set(references.ids)))


def _column_like(part: SampleRows, main: SampleRows, column: int) -> int | None:
    """Return the column of a prediction file that is headed as this one of the data, if it has been read."""
    if part is main:
        return column
    header = name_key(main.table.names[column])
    return next((at for at in part.body.cells if name_key(part.table.names[at]) == header), None)


def _with_ids(rows: SampleRows, column: int | None) -> SampleRows:
    if column is None:
        return rows
    return replace(rows, id_column=column, ids=sample_ids(rows.body.cells[column]))


def _by_position(main: SampleRows, references: SampleRows, n_rows: int) -> Partners:
    _check_positions(main, references)
    rows = {str(row): [row] for row in range(len(main))}
    ids = (*rows, *[""] * (n_rows - len(main)))
    note = "References were matched to samples by position, as neither table has IDs."
    return Partners(ids, rows, (note,), by_position=True)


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
            if list(map(number_key, theirs)) != list(map(number_key, main.text(column))):
                raise InputError(
                    f'{main.table.name} and {references.table.name} both have a column "{name}", but its '
                    "rows differ. If it holds the sample IDs, name it under data.id."
                )
    steps = np.diff(references.body.row_numbers)
    if len(references.table.columns) == 1 and len(set(steps)) > 1:
        before_gap = int(steps.argmax())
        raise references.error(before_gap, None, "an empty row follows. Write NA there, or delete it.")


def _by_id(
    parts: Sequence[SampleRows],
    references: SampleRows,
    free: Collection[int],
    used: Sequence[bool],
    notes: Sequence[str],
) -> Partners:
    """Match by ID, and by a further column where one tells the rows of an ID apart."""
    main = parts[0]
    samples = [sample for part in parts for sample in part.ids]
    matches = match_ids(samples, references.ids, suffixes=True)
    if matches.keys().isdisjoint(main.ids):
        raise InputError(
            f"No ID of {main.table.name} ({list_names(main.ids, 3)}) is in {references.table.name} "
            f"({list_names(list(_rows_by_id(references.ids)), 3)}). Check data.id and data.references.id."
            f"{suggest_layout(main.table)}"
        )
    ids = [matches.get(sample, "") for sample in samples]
    listed = list(references.ids)
    notes = [*notes, *_note_on_suffixes(matches)]
    if pair := find_telling_column(main, references, free, ids[: len(main)]):
        ids, listed = _told_apart(parts, references, pair, ids)
        notes.append(
            f'{references.table.name} has some IDs more than once, so "{main.table.names[pair.ours]}" was '
            "matched too."
        )
    rows = _rows_by_id(listed)
    ids = [sample if sample in rows else "" for sample in ids]
    lacking = [sample for sample, found, use in zip(samples, ids, used, strict=True) if use and not found]
    _refuse_lost_zeros(lacking, rows, references)
    present = set(ids)
    spare = [sample for sample in rows if sample not in present]
    notes += _note_on_ids("Sample IDs that the references lack", lacking)
    notes += _note_on_ids("Reference IDs that match no sample", spare)
    return Partners(tuple(ids), rows, tuple(notes))


def _rows_by_id(ids: Sequence[str]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, sample in enumerate(ids):
        if sample:
            rows.setdefault(sample, []).append(row)
    return rows


def _told_apart(
    parts: Sequence[SampleRows], references: SampleRows, pair: ColumnPair, ids: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return new IDs for the samples and the references, which take in their cells in `pair`."""
    cells: list[str] = []
    for part in parts:
        column = _column_like(part, parts[0], pair.ours)
        cells += [""] * len(part) if column is None else part.text(column)
    theirs = references.text(pair.theirs)
    if len(set(theirs)) == len(theirs) and all(cells):  # a barcode needs no other ID
        matches = match_ids(cells, theirs)
        return [matches.get(cell, "") for cell in cells], list(theirs)
    repeated = {sample for sample, rows in _rows_by_id(references.ids).items() if len(rows) > 1}

    def extend(samples: Sequence[str], cells: Sequence[str]) -> list[str]:
        rows = zip(samples, cells, strict=True)
        return [f"{sample} ({number_key(cell)})" if sample in repeated else sample for sample, cell in rows]

    return extend(ids, cells), extend(references.ids, theirs)


def _refuse_lost_zeros(lacking: Sequence[str], rows: dict[str, list[int]], references: SampleRows) -> None:
    """Refuse 1.1 twice among the references where 1.10 is lacking: those are no duplicates."""
    repeated = {number_key(sample): sample for sample, found in rows.items() if len(found) > 1}
    for sample in lacking:
        twin = repeated.get(number_key(sample), sample)
        if twin != sample:
            problem = (
                f'"{twin}" stands more than once, and the sample "{sample}" not at all. A spreadsheet may '
                "have taken the IDs for numbers. Type them as text."
            )
            raise references.error(rows[twin][1], references.id_column, problem)


def _note_on_suffixes(matches: dict[str, str]) -> list[str]:
    respelt = [sample for sample, found in matches.items() if sample != found]
    scans = [sample for sample in respelt if number_key(sample) != number_key(matches[sample])]
    if not scans:
        return []
    return [
        f'Scans found their references without the end of their IDs ({len(scans)}): "{scans[0]}" is a scan '
        f'of "{matches[scans[0]]}". The scans of one sample are replicates.'
    ]


def _note_on_ids(what: str, ids: Sequence[str]) -> list[str]:
    distinct = list(dict.fromkeys(filter(None, ids)))
    if not distinct:
        return []
    return [f"{what} ({len(distinct)}): {list_names(distinct, _MOST_LISTED)}."]
