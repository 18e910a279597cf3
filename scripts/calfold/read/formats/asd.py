"""ASD (Malvern Panalytical) FieldSpec and LabSpec files, of versions 1 to 8."""

import re
import struct

import numpy as np

from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, ratio, read_array

_HEADER = 484
_NUMBER_TYPES = {0: "<f4", 2: "<f8"}
_RATIOS = {1: "reflectance", 6: "transmittance"}


def read_asd(content: bytes) -> list[Spectrum]:
    if not re.match(rb"ASD|as\d", content):
        raise NoSpectrum("it is not an ASD file")
    kind, first, step, number_type, points = struct.unpack_from("<B4x2fB4xH", content, 186)
    if number_type not in _NUMBER_TYPES:
        raise ValueError(f"its numbers are of the unknown type {number_type}")
    dtype = _NUMBER_TYPES[number_type]
    axis, values = first + step * np.arange(points), read_array(content, dtype, points, _HEADER)
    if content.startswith(b"ASD"):  # version 1 holds no reference, and stores what the screen showed
        return [Spectrum(axis, values, "nm", _RATIOS.get(kind, SINGLE_BEAM))]
    at = _HEADER + points * np.dtype(dtype).itemsize
    has_reference, description = struct.unpack_from("<h16xH", content, at)
    white = read_array(content, dtype, points, at + 20 + description)
    if not has_reference:
        return [Spectrum(axis, values, "nm", SINGLE_BEAM)]
    note = "Counts were divided by the stored white reference"
    return [Spectrum(axis, ratio(values, white), "nm", _RATIOS.get(kind, "reflectance"), note)]
