"""Open a file of any format as a table with named columns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Literal

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.source import Source
from calfold.read.cells.grid import Grid, Row, take_head
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import Decimal, find_decimal, is_number
from calfold.read.cells.wavelengths import find_bands
from calfold.read.formats.failures import reading
from calfold.read.formats.frame import open_frame
from calfold.read.formats.instruments import is_instrument_file
from calfold.read.formats.matlab import read_matlab
from calfold.read.formats.parquet import read_parquet
from calfold.read.formats.r import read_r
from calfold.read.formats.scan_grid import is_scan_for, open_spectra
from calfold.read.formats.variables import open_variable
from calfold.read.tables.header import find_header
from calfold.read.tables.long_table import widen
from calfold.read.tables.paired_columns import unpair
from calfold.read.tables.table import Table
from calfold.read.tables.transpose import transpose
from calfold.read.tables.widths import usual_width

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STORED = (".mat", ".rdata", ".rda", ".rds", ".parquet")


def open_table(
    source: Source, wanted: Sequence[str], keys: Keys, spectra: bool = False, axis: Sequence[float] = ()
) -> Table:
    """Open a file, or a folder of scans, as a table with a row for each sample.

    `wanted` are names that the header may hold. `spectra` says that spectra are expected, which picks
    their sheet and widens a long table. Files of a folder whose axes differ are each put straight onto
    `axis`, where a model gives one.
    """
    path = source.path
    try:
        if path.is_dir():
            grid = open_spectra(source, keys, axis)
        elif _is_workbook(source):
            return _open_workbook(source, wanted, keys, spectra, axis)
        else:
            grid = _open_file(source, wanted, keys, spectra, axis)
        return _lay_out(grid, source, wanted, keys, spectra, axis)
    except OSError as error:
        raise InputError(f"{path.name} cannot be opened: {error.strerror}. Check the path.") from None


def _is_workbook(source: Source) -> bool:
    with source.path.open("rb") as file:
        return file.read(6).startswith(_WORKBOOK_SIGNATURES)


def _open_file(
    source: Source, wanted: Sequence[str], keys: Keys, spectra: bool, axis: Sequence[float]
) -> Grid:
    """Return the cells of any file but a workbook."""
    path = source.path
    if source.sheet is not None:
        raise InputError(f"{path.name} is not a workbook, so it has no sheets. Remove {keys.sheet}.")
    if path.suffix.lower() in _STORED:
        return _open_stored(source, wanted, keys, spectra)
    if is_instrument_file(path) or is_scan_for(axis, source, keys):
        return open_spectra(source, keys, axis)
    from calfold.read.formats.text import open_text

    return open_text(source, wanted, keys)


def _open_stored(source: Source, wanted: Sequence[str], keys: Keys, spectra: bool) -> Grid:
    """Return the cells of a Parquet file, or of one variable in a MATLAB or R file."""
    path = source.path
    with reading(path.name):
        if path.suffix.lower() == ".parquet":
            return open_frame(path.name, read_parquet(path), source, keys)
        if path.suffix.lower() == ".mat":
            named = [source.variable, source.axis_variable or source.variable] if source.variable else []
            frames = read_matlab(path, named)
        else:
            frames = read_r(path)
    return open_variable(frames, source, wanted, spectra, keys)


def _open_workbook(
    source: Source, wanted: Sequence[str], keys: Keys, spectra: bool, axis: Sequence[float]
) -> Table:
    """Open the sheet that is named, or else the one that best fits what is wanted."""
    from calfold.read.formats.workbook import open_sheets

    best: dict[str, Table] = {}
    best_rank: tuple[int, ...] = ()
    failures = []
    n_sheets = 0
    for sheet, grid in open_sheets(source.path, source.sheet):
        n_sheets += 1
        try:
            table = _lay_out(grid, source, wanted, keys, spectra, axis)
        except InputError as failure:
            failures.append(failure)
            continue
        rank = _rank_sheet(table, wanted, spectra)
        if rank > best_rank:
            best = {sheet: table}
            best_rank = rank
        elif rank == best_rank:
            best[sheet] = table

    if failures and not any(best_rank):  # the sheet that was meant is likely one of those that failed
        raise failures[0]
    if not best:
        raise InputError(f"{source.path.name} is empty. Export it again.")
    if len(best) > 1:
        raise InputError(
            f"{source.path.name}: the sheets {list_names(list(best))} could each be meant. "
            f"Name one under {keys.sheet}."
        )
    [(sheet, table)] = best.items()
    if n_sheets == 1:
        return table
    return replace(table, notes=(*table.notes, f'Of {n_sheets} sheets, "{sheet}" was read.'))


def _rank_sheet(table: Table, wanted: Sequence[str], spectra: bool) -> tuple[bool, int, bool]:
    """Rank a sheet by its spectra, then by the wanted names in it, then by having a column of numbers."""
    has_spectra = spectra and bool(find_bands(table.headers, (), table.decimal))
    n_wanted = sum(map(table.has, wanted))
    first_cells = (table.first_cells(column)[:3] for column in table.columns)
    has_numbers = len(table.head) > 1 and any(all(map(is_number, cells)) for cells in first_cells)
    return has_spectra, n_wanted, has_numbers


def _lay_out(
    grid: Grid, source: Source, wanted: Sequence[str], keys: Keys, spectra: bool, axis: Sequence[float]
) -> Table:
    """Give the grid a row for each sample, and find its header and its decimal mark."""
    if next(grid.rows(None), None) is None:
        raise InputError(f"{grid.name} is empty. Export it again.")
    presumed = _presume_decimal(grid, source)
    if spectra and grid.header_row is None:
        grid = unpair(grid, source, presumed, wanted, keys, axis) or grid
    header_row = grid.header_row
    if header_row is None and source.layout == "samples-in-columns":
        grid = transpose(grid, source, presumed, wanted, keys)
        header_row = grid.header_row
    elif header_row is None:
        header_row = source.header_row
    header = find_header(grid, _first_rows(grid, header_row), header_row, wanted, keys)

    widened = widen(grid, header, wanted) if spectra else None
    if widened is not None:
        grid = widened
        header = find_header(grid, take_head(grid.rows(None)), grid.header_row, wanted, keys)

    headers = header.names or ("",) * usual_width(header.body)
    decimal = find_decimal((cell for row in header.body for cell in row.cells), presumed)
    notes = grid.notes + header.notes
    return Table(grid, keys, headers, header.body, decimal, notes, header.units, header.captions)


def _presume_decimal(grid: Grid, source: Source) -> Decimal:
    """Return the decimal mark that is stated, or else the one that is usual with the separator."""
    if source.decimal:
        return Decimal(source.decimal, declared=True)
    return Decimal("," if grid.separator == ";" else ".")


def _first_rows(grid: Grid, header_row: int | Literal["none"] | None) -> list[Row]:
    """Return the first rows, starting at the header where its number is known."""
    rows = grid.rows(None)
    if isinstance(header_row, int):
        rows = dropwhile(lambda row: row.number < header_row, rows)
    return take_head(rows)
