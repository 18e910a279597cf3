"""Bruker OPUS files."""

import struct
from pathlib import Path

import numpy as np

from calfold.read.formats.spectrum import NoSpectrum, Spectrum

_UNITS = {"WN": "cm-1", "MI": "µm"}
_RESULTS = {  # in order of preference; never a single channel or an interferogram
    "a": "absorbance",
    "logr": "absorbance",
    "km": "Kubelka-Munk",
    "atr": "ATR",
    "ra": "Raman",
    "t": "transmittance",
    "r": "reflectance",
    "e": "emission",
    "pas": "photoacoustic",
}


def read_opus(content: bytes, path: Path) -> list[Spectrum]:
    """Read the result spectrum of the OPUS file at `path`, whose bytes are `content`."""
    if not content.startswith(b"\n\n\xfe\xfe"):
        raise NoSpectrum("it is not an OPUS file")
    import brukeropus

    _check_whole(content)
    with np.errstate(invalid="ignore"):  # values that are not numbers are reported with their wavelength
        file = brukeropus.read_opus(str(path))
    for key, quantity in _RESULTS.items():
        if key in file.data_keys:
            block = getattr(file, key)
            return [Spectrum(block.x, np.asarray(block.y, float), _UNITS.get(block.dxu, ""), quantity)]
    raise NoSpectrum("it has no result spectrum, as in a background")


def _check_whole(content: bytes) -> None:
    """Raise an EOFError if the file's directory lists a block that is cut off.

    The library passes over such blocks, so a damaged scan would look like a background.
    """
    directory, _, block_count = struct.unpack_from("<3I", content, 12)
    for index in range(block_count):
        _, words, offset = struct.unpack_from("<3I", content, directory + 12 * index)
        if offset + 4 * words > len(content):
            raise EOFError
