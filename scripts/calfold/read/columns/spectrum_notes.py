"""Say what was left out of a spectrum, so that a mistyped wavelength does not drop out unseen."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.read.cells.numbers import is_missing
from calfold.read.cells.wavelengths import Band
from calfold.read.columns.spectra import first_values, rival_spectra
from calfold.read.tables.table import Table

_LIKE_A_WAVELENGTH_OR_ERROR = re.compile(r"\d{3}|^#.")  # such as 912x5, or a spreadsheet's #REF!


def refuse_slipped_headers(table: Table, whole: Band) -> None:
    """Refuse a column of numbers without a header just after the spectrum."""
    after = whole.columns[-1] + 1
    if after < len(table.names) and not table.headers[after] and table.holds_numbers(after):
        raise InputError(
            f"{table.name}: the numbers after {table.names[after - 1]} have no header, so the headers may "
            "have slipped by one cell. Line them up, or name that column."
        )


def notes_on_neighbours(
    table: Table, whole: Band, used: Band, spectral: Collection[int], taken: Collection[int]
) -> list[str]:
    """Name the columns that could belong to the `whole` spectrum, but were not read as part of it."""
    strays = sorted(whole.strays.keys() - set(used.columns))
    doubtful = []
    for column in table.columns:
        if column not in spectral and column not in strays and _may_belong(table, column, whole, taken):
            doubtful.append(table.names[column])
    notes = []
    if doubtful:
        notes.append(f"Not taken as wavelengths: {list_names(doubtful)}.")
    if strays:
        notes.append(
            f"Not taken as wavelengths, being off the axis of {whole.span(table.names)}: "
            f"{list_names([table.names[column] for column in strays])}. If one is mistyped, correct it."
        )
    return notes


def _may_belong(table: Table, column: int, whole: Band, taken: Collection[int]) -> bool:
    """Tell whether a column lies within the spectrum, has a damaged header, or carries the spectrum on."""
    first = whole.columns[0]
    last = whole.columns[-1]
    if column in taken:
        if table.headers[column]:  # its name gave it its role
            return False
    elif first < column <= last or _has_damaged_header(table, column):
        return True
    if column == first - 1:
        return _continues(table, column, whole.columns)
    if column == last + 1:
        return _continues(table, column, whole.columns[::-1])
    return False


def _has_damaged_header(table: Table, column: int) -> bool:
    if not table.holds_numbers(column):
        return False
    header = table.headers[column]
    return is_missing(header) or bool(_LIKE_A_WAVELENGTH_OR_ERROR.search(header))


def _continues(table: Table, column: int, spectrum: Sequence[int]) -> bool:
    """Tell whether a column's values would pass for the point before the first of `spectrum`."""
    jumps = np.abs(np.diff(first_values(table, [column, *spectrum[:20]])))
    if not len(jumps):
        return False
    largest_within = np.median(jumps[:, 1:], axis=0).max()
    return bool(np.median(jumps[:, 0]) <= 3 * largest_within)


def notes_on_spectra(table: Table, bands: list[Band], used: Sequence[Band]) -> list[str]:
    """Name the spectra that were passed over, and the detectors of those that are used."""
    notes = []
    in_use = {column for band in used for column in band.columns}
    others = [band.span(table.names) for band in rival_spectra(bands) if in_use.isdisjoint(band.columns)]
    if others:
        subject = "The spectrum used is" if len(used) == 1 else "The spectra used are"
        spans = [band.span(table.names) for band in used]
        notes.append(f"{subject} {list_names(spans)}, and not {list_names(others)}.")
    for band in used:
        detectors = band.detectors()
        if len(detectors) > 1:
            spans = [f"{band.axis[detector][0]:g} to {band.axis[detector][-1]:g}" for detector in detectors]
            notes.append(
                f"The wavelengths overlap, and were taken as {len(spans)} detectors: {list_names(spans)}. "
                "Each is smoothed and differentiated alone."
            )
    return notes
