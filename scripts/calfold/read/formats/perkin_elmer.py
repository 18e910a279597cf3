"""PerkinElmer .sp files: a chain of members, each an ID, a length, a type code and a value."""

import struct

import numpy as np

from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, read_array

_HEADER_BYTES = 44
_MEMBER_HEADER_BYTES = 6  # the ID and the length
_TYPE_CODE_BYTES = 2

# The IDs of the members.
_DATA_SET = 120
_RANGE = 35698
_POINTS = 35701
_X_LABEL = 35703
_Y_LABEL = 35704
_VALUES = 35708

_QUANTITIES = {"A": "absorbance", "EGY": SINGLE_BEAM}


def read_sp(content: bytes) -> list[Spectrum]:
    """Read the one spectrum of a binary .sp file."""
    if not content.startswith(b"PEPE"):
        raise NoSpectrum("it is not a binary PerkinElmer file")
    members = _read_members(content)
    first, last = struct.unpack("<2d", members.get(_RANGE, b""))
    [points] = struct.unpack("<I", members.get(_POINTS, b""))
    values = read_array(members[_VALUES], "<f8", points, offset=4)  # past the length of the array
    unit = _text(members.get(_X_LABEL, b""))
    label = _text(members.get(_Y_LABEL, b""))
    return [Spectrum(np.linspace(first, last, points), values, unit, _QUANTITIES.get(label, label))]


def _read_members(content: bytes) -> dict[int, bytes]:
    """Map each ID to the value of its first member. A file that ends too soon raises a struct.error."""
    members: dict[int, bytes] = {}
    offset = _HEADER_BYTES
    while _VALUES not in members or offset + _MEMBER_HEADER_BYTES <= len(content):
        member, size = struct.unpack_from("<HI", content, offset)
        offset += _MEMBER_HEADER_BYTES
        if member != _DATA_SET:  # which encloses the others
            members.setdefault(member, content[offset + _TYPE_CODE_BYTES : offset + size])
            offset += size
    return members


def _text(value: bytes) -> str:
    """Decode a member that holds text, which follows two bytes for its length."""
    return value[2:].decode("latin-1")
