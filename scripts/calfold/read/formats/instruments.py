"""A folder of scans, or one instrument file, as a table with file names as IDs."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from calfold.base import limits
from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, Run, check_limit
from calfold.read.cells.interpolation import Interpolation, find_interpolation, locate
from calfold.read.cells.keys import Keys
from calfold.read.cells.spacing import usual_step
from calfold.read.cells.wavelengths import describe_axis, same_axis, standard_unit
from calfold.read.formats.asd import read_asd
from calfold.read.formats.failures import reading
from calfold.read.formats.jcamp import read_jcamp
from calfold.read.formats.omnic import read_spa
from calfold.read.formats.opus import read_opus
from calfold.read.formats.perkin_elmer import read_sp
from calfold.read.formats.scan_text import read_scan
from calfold.read.formats.spc import read_spc
from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, standard_quantity

_READERS: dict[str, Callable[[bytes], list[Spectrum]]] = {
    **dict.fromkeys((".jdx", ".dx", ".jcm", ".jcamp"), read_jcamp),
    ".spc": read_spc,
    ".spa": read_spa,
    ".sp": read_sp,
    ".asd": read_asd,
}
_TEXT = (".csv", ".txt", ".dpt", ".tsv", ".dat", ".asc", ".prn", ".xy")
_BACKGROUND = re.compile(r"(background|bkgd?)(?![a-z])", re.IGNORECASE)
_REMEDY = "Export it again, or move it out."
_MOST_LISTED = 100


@dataclass(frozen=True)
class _Scan:
    file: Path
    sample: str
    spectrum: Spectrum
    axis: bytes  # equal axes are compared, and interpolated, once

    def describe(self) -> str:
        return f"{self.file.name} has {describe_axis(self.spectrum.axis.tolist(), self.spectrum.unit)}"


def is_instrument_file(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in _READERS or suffix[1:].isdigit()


def is_scan_for(axis: Sequence[float], source: Source, keys: Keys) -> bool:
    """Whether a text file is one scan, with its wavelengths in a column, for a model with this axis."""
    if len(axis) < 3 or source.path.stat().st_size > 1_000_000 or source.layout != "samples-in-rows":
        return False
    try:
        [spectrum] = _read_file(source.path, source, keys)
    except (NoSpectrum, InputError):
        return False
    return _overlaps(spectrum.axis, np.asarray(axis))


def open_spectra(source: Source, keys: Keys, axis: Sequence[float] = ()) -> Grid:
    """Spectra whose axes differ are put onto `axis`, or else onto the commonest of their own."""
    path = source.path
    scans, passed = _read_folder(source, keys)
    if not scans:
        reasons = "; ".join(f"{name}: {why}" for name, why in list(passed.items())[:3])
        raise InputError(
            f"{path.name} holds no spectrum ({reasons or 'it is empty'}). Export each scan as two columns."
        )
    scans = _without_strays(scans, passed)
    unit = _check_alike(scans)
    common, moves, notes = _one_axis(scans, np.asarray(axis), source.interpolate, keys)
    several = any(scan.sample != scan.file.stem for scan in scans)

    def rows(run: Run | None) -> Iterator[Row]:
        yield Row(0, [*["spectrum"] * several, "file", *(f"{x:.10g} {unit}" for x in common)])
        for number, scan in enumerate(scans, start=1):
            values = moves[scan.axis](scan.spectrum.values) if scan.axis in moves else scan.spectrum.values
            ids = [scan.sample, *[scan.file.stem] * several]
            if run and (run.start, run.stop) == (len(ids), run.width) and math.isfinite(values.sum()):
                yield Row(number, [*ids, cast(Cell, values)], packed=True)
            else:
                yield Row(number, [*ids, *values.tolist()])

    for note in dict.fromkeys(scan.spectrum.note for scan in scans if scan.spectrum.note):
        notes.append(f"{note}, in {_list_files([scan for scan in scans if scan.spectrum.note == note])}.")
    for why in dict.fromkeys(passed.values()):
        names = [name for name in passed if passed[name] == why]
        notes.append(f"Passed over, as {why}: {list_names(names, _MOST_LISTED)}.")
    return Grid(
        path.name,
        rows,
        header_row=0,
        first_column_is_id=True,
        packs_arrays=True,
        row_word="spectrum",
        notes=tuple(notes),
    )


def _list_files(scans: list[_Scan]) -> str:
    return list_names(list(dict.fromkeys(scan.file.name for scan in scans)), 5)


def _read_folder(source: Source, keys: Keys) -> tuple[list[_Scan], dict[str, str]]:
    """The scans, and why each other entry is none."""
    folder = source.path.is_dir()
    files = [file for file in source.path.iterdir() if file.name[0] != "."] if folder else [source.path]
    files.sort(key=lambda file: [int(p) if p.isdecimal() else p for p in re.split(r"(\d+)", file.name)])
    originals = {file.stem for file in files if is_instrument_file(file)}
    scans: list[_Scan] = []
    passed, points = {}, 0
    axes: dict[bytes, bytes] = {}
    for file in files:
        try:
            is_text = file.suffix.lower() in _TEXT
            if folder and not ((is_text or is_instrument_file(file)) and file.is_file()):
                raise NoSpectrum("it is not a kind of file that holds a scan")
            if is_text and file.stem in originals:
                raise NoSpectrum("the instrument's own file of that name was read")
            if folder and _BACKGROUND.match(file.name):
                raise NoSpectrum("it is named as a background")
            spectra = _read_file(file, source, keys)
        except NoSpectrum as reason:
            passed[file.name] = str(reason)
            continue
        for number, spectrum in enumerate(spectra, start=1):
            axis = spectrum.axis.tobytes()
            sample = f"{file.stem}#{number}" if len(spectra) > 1 else file.stem
            scans.append(_Scan(file, sample, spectrum, axes.setdefault(axis, axis)))
            points += len(spectrum.values)
        check_limit(source.path.name, points, limits.MAX_CELLS // 2, "points")
    return scans, passed


def _read_file(path: Path, source: Source, keys: Keys) -> list[Spectrum]:
    suffix = path.suffix.lower()
    with reading(path.name, _REMEDY), path.open("rb", buffering=0) as file:
        check_limit(path.name, os.fstat(file.fileno()).st_size, limits.MAX_SPECTRUM_BYTES, "bytes")
        content = file.readall()
        if suffix in _READERS:
            spectra = _READERS[suffix](content)
        elif suffix[1:].isdigit():
            spectra = read_asd(content) if content.startswith((b"ASD", b"as")) else read_opus(content, path)
        else:
            return read_scan(content, source, keys)
        if not spectra or any(len(s.values) < 2 or len(s.values) != len(s.axis) for s in spectra):
            raise EOFError
        if not all(np.isfinite(spectrum.axis).all() and np.ptp(spectrum.axis) for spectrum in spectra):
            raise ValueError("its axis is damaged")
    return spectra


def _overlaps(axis: Floats, usual: Floats) -> bool:
    """Over half of the shorter range is shared, and the steps are of like size."""
    if len(axis) < 2:
        return False
    shared = min(axis.max(), usual.max()) - max(axis.min(), usual.min())
    step = usual_step(usual)
    return bool(shared > min(np.ptp(axis), np.ptp(usual)) / 2 and step / 20 < usual_step(axis) < 20 * step)


def _usual(scans: list[_Scan]) -> _Scan:
    """The first with the commonest axis, among those of the commonest length; the longer in a tie."""
    axes, lengths = Counter(scan.axis for scan in scans), Counter(len(scan.axis) for scan in scans)
    return max(scans, key=lambda scan: (lengths[len(scan.axis)], len(scan.axis), axes[scan.axis]))


def _without_strays(scans: list[_Scan], passed: dict[str, str]) -> list[_Scan]:
    """Drop single beams among finished spectra, and text files whose first column is not such an axis."""
    usual = _usual(scans).spectrum.axis
    near = {key: _overlaps(found, usual) for key, found in {s.axis: s.spectrum.axis for s in scans}.items()}
    quantities = Counter(standard_quantity(scan.spectrum.quantity) for scan in scans)
    few_beams = 2 * quantities[SINGLE_BEAM] <= len(scans) - quantities[""]
    few_far = 2 * sum(not near[scan.axis] for scan in scans) <= len(scans)
    kept = []
    for scan in scans:
        if few_beams and standard_quantity(scan.spectrum.quantity) == SINGLE_BEAM:
            passed[scan.file.name] = "it is a single beam, unlike the others"
        elif few_far and not near[scan.axis] and not is_instrument_file(scan.file):
            passed[scan.file.name] = "its first column lies off the others' wavelengths"
        elif scan.spectrum.fault:
            raise InputError(f"{scan.file.name}, {scan.spectrum.fault} Correct the file, or move it out.")
        else:
            kept.append(scan)
    return kept or scans


def _check_alike(scans: list[_Scan]) -> str:
    """The unit of the axis. A file that states no unit or quantity fits any."""
    units: dict[str, str] = {}
    quantities: dict[str, str] = {}
    for (unit, quantity), scan in {(s.spectrum.unit, s.spectrum.quantity): s for s in scans[::-1]}.items():
        units[standard_unit(unit)] = f"{scan.file.name} is in {unit}"
        known = standard_quantity(quantity) or quantity.casefold() * is_instrument_file(scan.file)
        quantities[known] = f"{scan.file.name} holds {quantity}"
    for stated in (units, quantities):
        stated.pop("", None)
        if len(stated) > 1:
            first, second, *_ = stated.values()
            raise InputError(f"{first}, but {second}. Export all spectra alike; none is converted.")
    return next(iter(units), "")


def _one_axis(
    scans: list[_Scan], wanted: Floats, asked: bool, keys: Keys
) -> tuple[Floats, dict[bytes, Interpolation], list[str]]:
    """The axis for all, how to get there from each other one, and notes."""
    usual = _usual(scans)
    axis = usual.spectrum.axis
    distinct = {scan.axis: scan for scan in scans[::-1]}
    others = {key: scan for key, scan in distinct.items() if not same_axis(axis, scan.spectrum.axis)}
    if not others:
        return axis, {}, []
    notes = []
    if not len(wanted):
        covered = np.ones(len(axis), bool)
        for scan in others.values():
            located = locate(scan.spectrum.axis, axis)
            covered &= located.covered | (located.shift < 0.01)
            if not (asked or located.slight):
                raise InputError(
                    f"{scan.describe()}, but {usual.describe()}. Export all spectra alike, move that file "
                    f"out, or set {keys.interpolate} to interpolate within the range that all share."
                )
        wanted = axis[covered]
        if len(wanted) < 2:
            raise InputError(f"{scan.describe()}, but {usual.describe()}. No range is shared by all scans.")
        if not covered.all():
            lost = list_names([f"{x:.8g}" for x in axis[~covered]], 5)
            notes.append(f"Wavelengths that not every scan reaches were left out: {lost}.")
    moves = {
        key: find_interpolation(scan.spectrum.axis, wanted, asked, scan.file.name, keys)
        for key, scan in distinct.items()
    }
    shifts = {key: move.shift.max() for key, move in moves.items()}
    if moved := [scan for scan in scans if shifts[scan.axis] > 0]:
        notes.insert(0, moves[max(shifts, key=shifts.__getitem__)].note(_list_files(moved)))
    return wanted, moves, notes
