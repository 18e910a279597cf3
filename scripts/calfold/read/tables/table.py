"""Open a file of any format as a table with named columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile

from calfold.base.errors import InputError
from calfold.base.names import find_name, list_names, name_key, shorten
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, is_filled, take_head
from calfold.read.cells.keys import Keys
from calfold.read.cells.numbers import Decimal, find_decimal, is_number
from calfold.read.cells.wavelengths import find_bands
from calfold.read.formats.failures import reading
from calfold.read.formats.frame import open_frame
from calfold.read.formats.instruments import is_instrument_file
from calfold.read.formats.parquet import read_parquet
from calfold.read.formats.r import read_r
from calfold.read.formats.scan_grid import is_scan_for, open_spectra
from calfold.read.formats.variables import open_variable
from calfold.read.tables.header import find_header, usual_width
from calfold.read.tables.long_table import widen
from calfold.read.tables.transpose import transpose

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STORED = (".mat", ".rdata", ".rda", ".rds", ".parquet")


@dataclass(frozen=True)
class Table:
    grid: Grid
    keys: Keys
    headers: tuple[str, ...]  # as in the file; "" for a column that has none
    head: list[Row]  # the first rows of data
    decimal: Decimal
    notes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  # by column, where a row under the header gives them

    @property
    def name(self) -> str:
        return self.grid.name

    @property
    def headerless(self) -> bool:
        return not any(self.headers)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The headers, with "column 3" for an unnamed column and "" for an empty one."""
        names, count = [], 0
        for column, header in enumerate(self.headers):
            used = bool(header) or any(map(is_filled, self.first_cells(column)))
            count += used
            names.append(header or (f"column {count}" if used else ""))
        return tuple(names)

    @cached_property
    def columns(self) -> list[int]:
        return [column for column, name in enumerate(self.names) if name]

    def first_cells(self, column: int) -> list[Cell]:
        return [row.cells[column] for row in self.head if column < len(row.cells)]

    def holds_numbers(self, column: int) -> bool:
        return any(map(is_number, self.first_cells(column)))

    def has(self, name: str) -> bool:
        return name_key(name) in self._keys

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(map(name_key, self.names)) - {""}

    def find(self, name: str, what: str) -> int:
        """The column with this name. `what` says who asks, as in "data.group"."""
        return self.names.index(find_name(name, self.names, f"{self.name}, {what}"))

    def row_name(self, number: int, sample: str = "") -> str:
        return f"{self.grid.row_word} {number}" + f" (sample {shorten(sample)})" * bool(sample)

    def place(self, number: int, sample: str = "", column: int | None = None) -> str:
        text = f"{self.name}, {self.row_name(number, sample)}"
        if column is None:
            return text
        return f"{text}, {self.grid.column_word} {shorten(self.names[column].removeprefix('column '))}"


def open_table(
    source: Source, wanted: Sequence[str], keys: Keys, spectra: bool = False, axis: Sequence[float] = ()
) -> Table:
    """`wanted` are names that the header may hold. `spectra` picks their sheet, and widens a long table.

    Files of a folder whose axes differ are each put straight onto `axis`, where a model gives one.
    """
    path = source.path
    try:
        if path.is_dir():
            return _lay_out(open_spectra(source, keys, axis), source, wanted, keys, spectra)
        with path.open("rb") as file:
            signature = file.read(6)
        if signature.startswith(_WORKBOOK_SIGNATURES):
            return _open_workbook(source, wanted, keys, spectra)
        if source.sheet is not None:
            raise InputError(f"{path.name} is not a workbook, so it has no sheets. Remove {keys.sheet}.")
        if path.suffix.lower() in _STORED:
            grid = _open_stored(source, wanted, keys, spectra)
        elif is_instrument_file(path) or is_scan_for(axis, source, keys):
            grid = open_spectra(source, keys, axis)
        else:
            from calfold.read.formats.text import open_text

            grid = open_text(source, wanted, keys)
        return _lay_out(grid, source, wanted, keys, spectra)
    except OSError as error:
        raise InputError(f"{path.name} cannot be opened: {error.strerror}. Check the path.") from None


def _open_stored(source: Source, wanted: Sequence[str], keys: Keys, spectra: bool) -> Grid:
    path = source.path
    with reading(path.name):
        if path.suffix.lower() == ".parquet":
            return open_frame(path.name, read_parquet(path), source, keys)
        if path.suffix.lower() == ".mat":
            from calfold.read.formats.matlab import read_matlab  # SciPy is slow to import

            named = [source.variable, source.axis_variable or source.variable] if source.variable else []
            frames = read_matlab(path, named)
        else:
            frames = read_r(path)
    return open_variable(frames, source, wanted, spectra, keys)


def _open_workbook(source: Source, wanted: Sequence[str], keys: Keys, spectra: bool) -> Table:
    from calfold.read.formats.workbook import open_sheets

    best: dict[str, Table] = {}
    best_rank: tuple[int, ...] = ()
    failures, count = [], 0
    for sheet, grid in open_sheets(source.path, source.sheet):
        count += 1
        try:
            table = _lay_out(grid, source, wanted, keys, spectra)
        except InputError as failure:
            failures.append(failure)
            continue
        rank = (
            spectra and bool(find_bands(table.headers, (), table.decimal)),
            sum(map(table.has, wanted)),
            len(table.head) > 1 and any(all(map(is_number, table.first_cells(c)[:3])) for c in table.columns),
        )
        if rank > best_rank:
            best, best_rank = {}, rank
        if rank == best_rank:
            best[sheet] = table
    if not best or (failures and not any(best_rank)):
        raise failures[0] if failures else InputError(f"{source.path.name} is empty. Export it again.")
    if len(best) > 1:
        raise InputError(
            f"{source.path.name}: the sheets {list_names(list(best))} could each be meant. "
            f"Name one under {keys.sheet}."
        )
    [(sheet, table)] = best.items()
    if count == 1:
        return table
    return replace(table, notes=(*table.notes, f'Of {count} sheets, "{sheet}" was read.'))


def _lay_out(grid: Grid, source: Source, wanted: Sequence[str], keys: Keys, spectra: bool) -> Table:
    presumed = Decimal(source.decimal or ("," if grid.separator == ";" else "."), bool(source.decimal))
    if next(grid.rows(None), None) is None:
        raise InputError(f"{grid.name} is empty. Export it again.")
    stated = source.header_row if grid.header_row is None else grid.header_row
    if source.layout == "samples-in-columns" and grid.header_row is None:
        grid = transpose(grid, source, presumed, wanted, keys)
        stated = grid.header_row
    rows = grid.rows(None)
    head = take_head(dropwhile(lambda row: row.number < stated, rows) if isinstance(stated, int) else rows)
    header = find_header(grid, head, stated, wanted, keys)
    if spectra and (wide := widen(grid, header, wanted)):
        grid, header = wide, find_header(wide, take_head(wide.rows(None)), wide.header_row, wanted, keys)
    headers = header.names or ("",) * usual_width(header.body)
    decimal = find_decimal((cell for row in header.body for cell in row.cells), presumed)
    return Table(grid, keys, headers, header.body, decimal, grid.notes + header.notes, header.units)
