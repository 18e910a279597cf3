"""PerkinElmer .sp files: a chain of members, each an ID, a length, a type code and a value."""

import struct

import numpy as np

from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, read_array

_HEADER = 44
_DATA_SET, _RANGE, _POINTS, _X_LABEL, _Y_LABEL, _VALUES = 120, 35698, 35701, 35703, 35704, 35708
_QUANTITIES = {"A": "absorbance", "EGY": SINGLE_BEAM}


def read_sp(content: bytes) -> list[Spectrum]:
    if not content.startswith(b"PEPE"):
        raise NoSpectrum("it is not a binary PerkinElmer file")
    members: dict[int, bytes] = {}
    at = _HEADER
    while _VALUES not in members or at + 6 <= len(content):
        member, size = struct.unpack_from("<HI", content, at)
        at += 6
        if member != _DATA_SET:  # which encloses the others
            members.setdefault(member, content[at + 2 : at + size])
            at += size
    first, last = struct.unpack("<2d", members.get(_RANGE, b""))
    [points] = struct.unpack("<I", members.get(_POINTS, b""))
    values = read_array(members[_VALUES], "<f8", points, 4)
    unit, label = (members.get(member, b"")[2:].decode("latin-1") for member in (_X_LABEL, _Y_LABEL))
    return [Spectrum(np.linspace(first, last, points), values, unit, _QUANTITIES.get(label, label))]
