"""Collect the scans in a folder, and tell them from the other files that lie there."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from calfold.base import limits
from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.source import Source
from calfold.read.cells.grid import check_limit
from calfold.read.cells.keys import Keys
from calfold.read.cells.spacing import shared_span, usual_step
from calfold.read.cells.wavelengths import describe_axis
from calfold.read.formats.instruments import is_instrument_file, read_spectra
from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, standard_quantity

_TEXT = (".csv", ".txt", ".dpt", ".tsv", ".dat", ".asc", ".prn", ".xy")
_BACKGROUND = re.compile(r"(background|bkgd?)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Scan:
    """A spectrum, with the file that it came from and its sample's ID."""

    file: Path
    sample: str
    spectrum: Spectrum
    axis_key: bytes  # shared by equal axes, which so are compared, and interpolated, once

    def describe(self) -> str:
        """Name the file and its axis, for a message."""
        return f"{self.file.name} has {describe_axis(self.spectrum.axis.tolist(), self.spectrum.unit)}"


@dataclass(frozen=True)
class ScanFolder:
    """The scans of a folder, or of one file."""

    scans: list[Scan]
    passed_over: dict[str, str]  # for the name of each other file, why it is no scan


def read_folder(source: Source, keys: Keys) -> ScanFolder:
    """Read the scans of the folder, or of the one file, at `source.path`. There must be at least one."""
    folder = _read_files(source, keys)
    if not folder.scans:
        reasons = [f"{name}: {why}" for name, why in folder.passed_over.items()]
        shown = "; ".join(reasons[:3]) or "it is empty"
        raise InputError(f"{source.path.name} holds no spectrum ({shown}). Export each scan as two columns.")
    return _without_strays(folder)


def usual_scan(scans: list[Scan]) -> Scan:
    """Return the first scan with the commonest axis among those of the commonest length.

    Where two lengths are equally common, the longer wins.
    """
    by_axis = Counter(scan.axis_key for scan in scans)
    by_length = Counter(len(scan.axis_key) for scan in scans)

    def rank(scan: Scan) -> tuple[int, int, int]:
        length = len(scan.axis_key)
        return by_length[length], length, by_axis[scan.axis_key]

    return max(scans, key=rank)


def resembles_axis(axis: Floats, usual: Floats) -> bool:
    """Tell whether two axes share over half of the shorter range, and have steps of like size."""
    if len(axis) < 2:
        return False
    shorter = min(np.ptp(axis), np.ptp(usual))
    step = usual_step(usual)
    return bool(shared_span(axis, usual) > shorter / 2 and step / 20 < usual_step(axis) < 20 * step)


def list_files(scans: list[Scan]) -> str:
    """Name the first few files that these scans came from, for a message."""
    names = dict.fromkeys(scan.file.name for scan in scans)
    return list_names(list(names), 5)


def _read_files(source: Source, keys: Keys) -> ScanFolder:
    """Read each file that may hold scans, in the order of the names, with S2 before S10."""
    in_folder = source.path.is_dir()
    files = [source.path]
    if in_folder:
        files = [file for file in source.path.iterdir() if not file.name.startswith(".")]
    files.sort(key=_natural_order)
    instrument_stems = {file.stem for file in files if is_instrument_file(file)}

    scans = []
    passed_over = {}
    axis_keys: dict[bytes, bytes] = {}  # so that the bytes of an axis are kept only once
    points = 0
    for file in files:
        try:
            if in_folder:
                _check_entry(file, instrument_stems)
            spectra = read_spectra(file, source, keys)
        except NoSpectrum as reason:
            passed_over[file.name] = str(reason)
            continue
        for number, spectrum in enumerate(spectra, start=1):
            sample = f"{file.stem}#{number}" if len(spectra) > 1 else file.stem
            key = spectrum.axis.tobytes()
            scans.append(Scan(file, sample, spectrum, axis_keys.setdefault(key, key)))
            points += len(spectrum.values)
        check_limit(source.path.name, points, limits.MAX_CELLS // 2, "points")
    return ScanFolder(scans, passed_over)


def _natural_order(file: Path) -> list[int | str]:
    """Return a key that sorts the digits in a file's name as numbers."""
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", file.name)]


def _check_entry(file: Path, instrument_stems: set[str]) -> None:
    """Raise NoSpectrum if an entry of a folder is to be passed over without being read."""
    is_text = file.suffix.lower() in _TEXT
    if not (is_text or is_instrument_file(file)) or not file.is_file():
        raise NoSpectrum("it is not a kind of file that holds a scan")
    if is_text and file.stem in instrument_stems:
        raise NoSpectrum("the instrument's own file of that name was read")
    if _BACKGROUND.match(file.name):
        raise NoSpectrum("it is named as a background")


def _without_strays(folder: ScanFolder) -> ScanFolder:
    """Pass over single beams among finished spectra, and text files whose first column is no such axis.

    Either kind is passed over only where it makes up half of the scans at most. A fault in any other scan
    raises an InputError.
    """
    scans = folder.scans
    usual = usual_scan(scans).spectrum.axis
    axes = {scan.axis_key: scan.spectrum.axis for scan in scans}
    far_axes = {key for key, axis in axes.items() if not resembles_axis(axis, usual)}
    few_are_far = 2 * sum(scan.axis_key in far_axes for scan in scans) <= len(scans)
    quantities = Counter(standard_quantity(scan.spectrum.quantity) for scan in scans)
    with_quantity = len(scans) - quantities[""]
    few_are_beams = 2 * quantities[SINGLE_BEAM] <= with_quantity

    kept = []
    passed_over = dict(folder.passed_over)
    for scan in scans:
        if few_are_beams and standard_quantity(scan.spectrum.quantity) == SINGLE_BEAM:
            passed_over[scan.file.name] = "it is a single beam, unlike the others"
        elif few_are_far and scan.axis_key in far_axes and not is_instrument_file(scan.file):
            passed_over[scan.file.name] = "its first column lies off the others' wavelengths"
        elif scan.spectrum.fault:
            raise InputError(f"{scan.file.name}, {scan.spectrum.fault} Correct the file, or move it out.")
        else:
            kept.append(scan)
    return ScanFolder(kept or scans, passed_over)
