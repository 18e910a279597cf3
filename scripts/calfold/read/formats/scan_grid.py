"""Open a folder of scans, or one instrument file, as rows of cells with the files' names as IDs."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import cast

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, Run
from calfold.read.cells.keys import Keys
from calfold.read.cells.wavelengths import standard_unit
from calfold.read.formats.instruments import is_instrument_file, read_spectra
from calfold.read.formats.scan_axis import CommonAxis, find_common_axis
from calfold.read.formats.scan_folder import Scan, ScanFolder, list_files, read_folder, resembles_axis
from calfold.read.formats.scan_scale import check_one_scale
from calfold.read.formats.spectrum import NoSpectrum, standard_quantity

_LARGEST_SCAN_BYTES = 1_000_000  # a larger text file is taken as a table
_MOST_LISTED = 100


def is_scan_for(axis: Sequence[float], source: Source, keys: Keys) -> bool:
    """Tell whether a text file is one scan, with its wavelengths in a column, for a model with this axis."""
    if (
        len(axis) < 3
        or source.path.stat().st_size > _LARGEST_SCAN_BYTES
        or source.layout != "samples-in-rows"
    ):
        return False
    try:
        spectra = read_spectra(source.path, source, keys)
    except (NoSpectrum, InputError):
        return False
    own = spectra[0].axis
    is_long_table = 2 * len(np.unique(own)) <= len(own)  # its wavelengths come again for each sample
    return len(spectra) == 1 and not is_long_table and resembles_axis(own, np.asarray(axis))


def open_spectra(source: Source, keys: Keys, axis: Sequence[float] = ()) -> Grid:
    """Open the scans at `source.path` as a grid, with a row for each.

    Spectra whose axes differ are put onto `axis`, or else onto the commonest of their own.
    """
    folder = read_folder(source, keys)
    unit = _common_unit(folder.scans)
    _check_one_quantity(folder.scans)
    scale_notes = check_one_scale(folder.scans)
    common = find_common_axis(folder.scans, np.asarray(axis), source.interpolate, keys)
    return Grid(
        source.path.name,
        partial(_rows, folder.scans, common, unit),
        header_row=0,
        first_column_is_id=True,
        packs_arrays=True,
        row_word="spectrum",
        notes=(*scale_notes, *common.notes, *_notes(folder)),
    )


def _common_unit(scans: list[Scan]) -> str:
    """Return the unit of the scans' axes, or raise an InputError if they state several."""
    statements = {}
    for scan in _one_of_each_kind(scans):
        unit = standard_unit(scan.spectrum.unit)
        if unit:  # a file that states none fits any
            statements[unit] = f"{scan.file.name} is in {scan.spectrum.unit}"
    _refuse_several(list(statements.values()))
    return next(iter(statements), "")


def _check_one_quantity(scans: list[Scan]) -> None:
    """Raise an InputError if the scans hold several quantities, such as absorbance and transmittance."""
    statements = {}
    for scan in _one_of_each_kind(scans):
        quantity = standard_quantity(scan.spectrum.quantity)
        # An instrument's word for an unknown quantity counts. A text file's header might be any title.
        if not quantity and is_instrument_file(scan.file):
            quantity = scan.spectrum.quantity.casefold()
        if quantity:  # a file that states none fits any
            statements[quantity] = f"{scan.file.name} holds {scan.spectrum.quantity}"
    _refuse_several(list(statements.values()))


def _one_of_each_kind(scans: list[Scan]) -> list[Scan]:
    """List the first scan for each wording of the unit and the quantity."""
    kinds = {(scan.spectrum.unit, scan.spectrum.quantity): scan for scan in reversed(scans)}
    return list(kinds.values())


def _refuse_several(statements: list[str]) -> None:
    if len(statements) > 1:
        raise InputError(
            f"{statements[0]}, but {statements[1]}. Export all spectra alike; none is converted."
        )


def _rows(scans: list[Scan], common: CommonAxis, unit: str, run: Run | None) -> Iterator[Row]:
    """Yield the header as row 0, and then each scan. Its values stay one array if `run` is just those."""
    several_in_a_file = any(scan.sample != scan.file.stem for scan in scans)
    id_headers = ["spectrum", "file"] if several_in_a_file else ["file"]
    wavelength_headers = [f"{wavelength:.10g} {unit}" for wavelength in common.wavelengths]
    yield Row(0, [*id_headers, *wavelength_headers])

    wants_arrays = run is not None and run.start == len(id_headers) and run.stop == run.width
    for number, scan in enumerate(scans, start=1):
        ids = [scan.sample, scan.file.stem] if several_in_a_file else [scan.sample]
        values = common.values_of(scan)
        if wants_arrays and math.isfinite(values.sum()):
            yield Row(number, [*ids, cast(Cell, values)], packed=True)
        else:
            yield Row(number, [*ids, *values.tolist()])


def _notes(folder: ScanFolder) -> list[str]:
    """Say how the values of any scans were arrived at, and which files were passed over and why."""
    scans_by_note: dict[str, list[Scan]] = {}
    for scan in folder.scans:
        if scan.spectrum.note:
            scans_by_note.setdefault(scan.spectrum.note, []).append(scan)
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in folder.passed_over.items():
        names_by_reason.setdefault(reason, []).append(name)

    notes = []
    for note, scans in scans_by_note.items():
        notes.append(f"{note}, in {list_files(scans)}.")
    for reason, names in names_by_reason.items():
        notes.append(f"Passed over, as {reason}: {list_names(names, _MOST_LISTED)}.")
    return notes
