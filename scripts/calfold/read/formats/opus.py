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
    if not content.startswith(b"\n\n\xfe\xfe"):
        raise NoSpectrum("it is not an OPUS file")
    import brukeropus

    # The library passes over blocks that are cut off, so a damaged scan would look like a background.
    start, _, count = struct.unpack_from("<3I", content, 12)
    blocks = (struct.unpack_from("<3I", content, start + 12 * index) for index in range(count))
    if any(at + 4 * words > len(content) for _, words, at in blocks):
        raise EOFError
    with np.errstate(invalid="ignore"):  # values that are not numbers are reported with their wavelength
        file = brukeropus.read_opus(str(path))
    for key, quantity in _RESULTS.items():
        if key in file.data_keys:
            block = getattr(file, key)
            return [Spectrum(block.x, np.asarray(block.y, float), _UNITS.get(block.dxu, ""), quantity)]
    raise NoSpectrum("it has no result spectrum, as in a background")
