"""Which columns tie the samples to the table of references."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from calfold.base.names import name_key
from calfold.read.cells.numbers import is_number, rough_number
from calfold.read.cells.same_ids import match_ids, number_key
from calfold.read.columns.ids import is_counter, sample_ids
from calfold.read.columns.rows import SampleRows

# Such a column counts scans in one table and determinations in the other.
_COUNTS_REPEATS = re.compile(r"(rep(l|licate|eat|etition)?|dup(licate)?|scan|run)\b.*")


@dataclass(frozen=True)
class ColumnPair:
    """A column of the samples' table, and the one among the references that holds the same IDs."""

    ours: int
    theirs: int


def find_matching_columns(
    main: SampleRows, references: SampleRows, free: Collection[int], row_numbers: bool
) -> ColumnPair | None:
    """Find the two columns that share the most IDs, if those are half of either's and no others rival them.

    `free` are the references' columns that hold no response. With `row_numbers`, small whole numbers
    under one header count too.
    """
    # A site or a day would join too, and give each sample the mean of many.
    fewest = len(references) / 2 if references.id_column is None else len(set(references.ids) - {""})
    ours = _id_like_columns(main, main.body.cells)
    theirs = _id_like_columns(references, free)
    found: dict[ColumnPair, dict[str, str]] = {}
    for their_column, listed in theirs.items():
        n_listed = len(set(listed) - {""})
        header = name_key(references.table.names[their_column])
        for our_column, ids in ours.items():
            same_header = name_key(main.table.names[our_column]) == header
            if _are_row_numbers(listed) and not (
                row_numbers and same_header and not _are_offset(ids, listed)
            ):
                continue
            matches = match_ids(ids, listed, suffixes=True) if n_listed >= fewest else {}
            n_shared = len(set(matches.values()))
            if n_shared > 2 and (2 * n_shared >= n_listed or 2 * len(matches) >= len(set(ids))):
                found[ColumnPair(our_column, their_column)] = matches

    sizes = {pair: len(set(matches.values())) for pair, matches in found.items()}
    best = [pair for pair, size in sizes.items() if size == max(sizes.values())]
    joins = {_joined_rows(ours[pair.ours], theirs[pair.theirs], found[pair]) for pair in best}
    return best[0] if len(joins) == 1 else None


def _joined_rows(ids: Sequence[str], listed: Sequence[str], matches: dict[str, str]) -> tuple[int, ...]:
    """Return the last listed row that each ID finds, or −1."""
    rows = {sample: row for row, sample in enumerate(listed)}
    return tuple(rows[matches[sample]] if sample in matches else -1 for sample in ids)


def _id_like_columns(rows: SampleRows, columns: Collection[int]) -> dict[int, tuple[str, ...]]:
    """Return the cells of the headed columns, as IDs, unless they are measurements with decimals."""
    found = {}
    for column in columns:
        ids = sample_ids(rows.body.cells[column])
        is_measured = any(is_number(cell) and not rough_number(cell).is_integer() for cell in ids[:100])
        if column == rows.id_column or (rows.table.headers[column] and not is_measured):
            found[column] = ids
    return found


def _are_row_numbers(ids: Sequence[str]) -> bool:
    """Tell whether the IDs are numbers so small that any two lists of them overlap."""
    return all(abs(rough_number(sample)) <= 3 * len(ids) for sample in ids if sample)


def _are_offset(ids: Sequence[str], listed: Sequence[str]) -> bool:
    """Tell whether one list counts rows from 0, and the other from 1."""
    return is_counter(ids) and is_counter(listed) and number_key(ids[0]) != number_key(listed[0])


def find_telling_column(
    main: SampleRows, references: SampleRows, free: Collection[int], partners: Sequence[str]
) -> ColumnPair | None:
    """Find a column of both tables, such as a barcode or a day, that tells the rows of one ID apart.

    `partners` gives each of the main table's rows its ID among the references, or "".
    """
    if len(set(references.ids)) == len(references):
        return None
    for pair in _shared_columns(main, references, free):
        ours = _values_by_id(partners, main.text(pair.ours))
        theirs = _values_by_id(references.ids, references.text(pair.theirs))
        divided = [sample for sample in ours if len(theirs[sample]) > 1]
        if not divided:
            continue
        # A day of analysis may equal the day of the scan, and a duplicate follow on the next.
        is_an_id = len(set(references.text(pair.theirs))) == len(references)
        n_ours = sum(map(len, ours.values()))
        n_agreeing = sum(len(values & theirs[sample]) for sample, values in ours.items())
        if n_agreeing >= 0.8 * n_ours and (is_an_id or any(len(ours[sample]) > 1 for sample in divided)):
            return pair
    return None


def _shared_columns(main: SampleRows, references: SampleRows, free: Collection[int]) -> Iterator[ColumnPair]:
    theirs = {name_key(references.table.headers[column]): column for column in free}
    for column in main.body.cells:
        header = name_key(main.table.headers[column])
        if header and header in theirs and not _COUNTS_REPEATS.fullmatch(header.replace("_", " ")):
            yield ColumnPair(column, theirs[header])


def _values_by_id(ids: Sequence[str], cells: Sequence[str]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for sample, cell in zip(ids, cells, strict=True):
        if sample:
            values[sample].add(number_key(cell))
    return values
