"""Pick the reader for a file that holds spectra, and check what it gives."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from calfold.base import limits
from calfold.config.source import Source
from calfold.read.cells.grid import check_limit
from calfold.read.cells.keys import Keys
from calfold.read.formats.asd import read_asd
from calfold.read.formats.encoding import find_encoding
from calfold.read.formats.failures import reading
from calfold.read.formats.jcamp import read_jcamp
from calfold.read.formats.omnic import read_spa
from calfold.read.formats.opus import read_opus
from calfold.read.formats.perkin_elmer import read_sp
from calfold.read.formats.scan_text import read_scans
from calfold.read.formats.spc import read_spc
from calfold.read.formats.spectrum import NoSpectrum, Spectrum

_READERS: dict[str, Callable[[bytes], list[Spectrum]]] = {
    ".asd": read_asd,
    ".sp": read_sp,
    ".spa": read_spa,
    ".spc": read_spc,
}
_JCAMP = (".dx", ".jcamp", ".jcm", ".jdx")
_TEXT_SCANS = (".sed", ".sig", ".tat", ".tit", ".trt", ".ttt")  # of Spectral Evolution, SVC and Avantes
_REMEDY = "Export it again, or move it out."


def is_instrument_file(path: Path) -> bool:
    """Tell whether a file has the extension of an instrument's own format. OPUS and ASD number theirs."""
    suffix = path.suffix.lower()
    return suffix in _READERS or suffix in _JCAMP or suffix in _TEXT_SCANS or suffix[1:].isdigit()


def read_spectra(path: Path, source: Source, keys: Keys) -> list[Spectrum]:
    """Read the spectra of an instrument's file, or the scans of a text file.

    Raise NoSpectrum for a sound file that holds something else, and an InputError for a damaged one.
    """
    suffix = path.suffix.lower()
    with reading(path.name, _REMEDY), path.open("rb", buffering=0) as file:
        check_limit(path.name, os.fstat(file.fileno()).st_size, limits.MAX_SPECTRUM_BYTES, "bytes")
        content = file.readall()
        if suffix in _READERS:
            spectra = _READERS[suffix](content)
        elif suffix in _JCAMP:
            spectra = read_jcamp(_decode(content, source))
        elif not suffix[1:].isdigit():
            return read_scans(_decode(content, source), source, keys)
        elif content.startswith((b"ASD", b"as")):
            spectra = read_asd(content)
        else:
            spectra = read_opus(content, path)
        _check_sound(spectra)
    return spectra


def _decode(content: bytes, source: Source) -> str:
    """Return the text of a scan's file. Its ID is the file's name, so an unknown letter does no harm."""
    encoding = source.encoding or find_encoding(content)
    if encoding is None:
        raise NoSpectrum("it is not text")
    return content.decode(encoding, "replace").lstrip("\ufeff")


def _check_sound(spectra: list[Spectrum]) -> None:
    """Raise an error, for `reading` to word, unless each spectrum is whole and has a usable axis."""
    if not spectra:
        raise EOFError
    for spectrum in spectra:
        if len(spectrum.values) < 2 or len(spectrum.values) != len(spectrum.axis):
            raise EOFError
    for spectrum in spectra:
        if not np.isfinite(spectrum.axis).all() or np.ptp(spectrum.axis) == 0:
            raise ValueError("its axis is damaged")
