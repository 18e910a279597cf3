"""ASD (Malvern Panalytical) FieldSpec and LabSpec files, of versions 1 to 8."""

import re
import struct

import numpy as np

from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, ratio, read_array

_HEADER_BYTES = 484
_SETTINGS_OFFSET = 186  # of the kind of data, the axis, the type of the numbers and their count
_REFERENCE_HEADER_BYTES = 20  # a flag, two times, and the length of the description that follows
_NUMBER_TYPES = {0: "<f4", 2: "<f8"}
_RATIOS = {1: "reflectance", 6: "transmittance"}


def read_asd(content: bytes) -> list[Spectrum]:
    """Read the one spectrum of an ASD file, divided by its white reference where one was taken."""
    if not re.match(rb"ASD|as\d", content):
        raise NoSpectrum("it is not an ASD file")
    kind, first, step, number_type, points = struct.unpack_from("<B4x2fB4xH", content, _SETTINGS_OFFSET)
    if number_type not in _NUMBER_TYPES:
        raise ValueError(f"its numbers are of the unknown type {number_type}")
    dtype = _NUMBER_TYPES[number_type]
    axis = first + step * np.arange(points)
    values = read_array(content, dtype, points, _HEADER_BYTES)
    if content.startswith(b"ASD"):  # version 1 holds no reference, and stores what the screen showed
        return [Spectrum(axis, values, "nm", _RATIOS.get(kind, SINGLE_BEAM))]

    offset = _HEADER_BYTES + points * np.dtype(dtype).itemsize
    has_reference, description_bytes = struct.unpack_from("<h16xH", content, offset)
    offset += _REFERENCE_HEADER_BYTES + description_bytes
    white = read_array(content, dtype, points, offset)  # even where it is not used, so that a cut shows
    if not has_reference:
        return [Spectrum(axis, values, "nm", SINGLE_BEAM)]
    note = "Counts were divided by the stored white reference"
    return [Spectrum(axis, ratio(values, white), "nm", _RATIOS.get(kind, "reflectance"), note)]
