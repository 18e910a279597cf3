"""Galactic (Thermo GRAMS) SPC files, as laid out in Galactic's SPC.H of 1997."""

import struct
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, read_array

# The second byte of a file gives its version.
_NEW = b"\x4b"
_NEW_BIG_ENDIAN = b"\x4c"
_OLD = b"\x4d"
_SHIMADZU = b"\xcf"

# The flags in the first byte, under their names in SPC.H.
_TSPREC = 1  # integers have 16 bits, not 32
_TMULTI = 4  # there are several subfiles, each with one spectrum
_TXYXYS = 64  # each subfile has its own axis
_TXVALS = 128  # the axis is stored, not evenly spaced

_FLOATS = -128  # in place of an exponent
_NEW_HEADER_BYTES = 512
_OLD_HEADER_BYTES = 224
_SUBHEADER_BYTES = 32
_DIRECTORY_ENTRY_BYTES = 12
_UNITS = {1: "cm-1", 2: "µm", 3: "nm", 4: "s", 5: "min", 6: "Hz", 9: "m/z", 10: "ppm", 13: "cm-1"}
_QUANTITIES = {
    **dict.fromkeys((1, 4, 12, 14, 130), SINGLE_BEAM),
    **dict.fromkeys((2, 10), "absorbance"),
    3: "Kubelka-Munk",
    128: "transmittance",
    129: "reflectance",
}


@dataclass(frozen=True)
class _SpcHeader:
    """What the start of a file says about all its spectra."""

    is_old: bool
    byte_order: str  # as struct and NumPy write it
    size: int  # in bytes
    flags: int
    exponent: int  # of 2, by which integers are scaled
    points: int  # with TXYXYS, the offset of the directory of subfiles instead, or 0 for none
    first: float  # wavelength
    last: float
    subfiles: int
    unit: str
    quantity: str


def read_spc(content: bytes) -> list[Spectrum]:
    """Read the spectrum in each subfile of an SPC file."""
    header = _read_header(content)
    order = header.byte_order
    offset = header.size
    points = header.points
    has_own_axes = header.flags & _TXYXYS
    directory = header.points if has_own_axes else 0
    axis = None
    if header.flags & _TXVALS and not has_own_axes:
        axis = read_array(content, order + "f4", points, offset)
        offset += 4 * points

    spectra = []
    for index in range(header.subfiles):
        if directory:
            [offset] = struct.unpack_from(order + "I", content, directory + _DIRECTORY_ENTRY_BYTES * index)
        own_exponent, own_points = struct.unpack_from(order + "xb14xI12x", content, offset)
        offset += _SUBHEADER_BYTES
        if has_own_axes:
            points = own_points
            axis = read_array(content, order + "f4", points, offset)
            offset += 4 * points
        if points < 2:
            raise ValueError(f"spectrum {index + 1} has {points} points")
        # SPC.H: "if TMULTI is not set, then the subexp is ignored in favor of fexp".
        exponent = header.exponent
        if header.flags & _TMULTI and exponent != _FLOATS:
            exponent = own_exponent
        values = _read_values(content, offset, points, exponent, header)
        offset += _value_bytes(header, exponent) * points
        if axis is None:  # only now that the values were there: a damaged count could fill the memory
            axis = np.linspace(header.first, header.last, points)
        spectra.append(Spectrum(axis, values, header.unit, header.quantity))
    return spectra


def _read_header(content: bytes) -> _SpcHeader:
    """Read the header of the old or the new format."""
    version = content[1:2]
    if version == _SHIMADZU:
        raise NoSpectrum("it is in Shimadzu's own format")
    if version not in (_NEW, _NEW_BIG_ENDIAN, _OLD):
        raise NoSpectrum("it is not an SPC file")
    order = ">" if version == _NEW_BIG_ENDIAN else "<"
    if version == _OLD:
        size = _OLD_HEADER_BYTES
        flags, exponent, points, first, last, x_type, y_type = struct.unpack_from("<Bxh3f2B", content)
        points = int(points)
        subfile_bytes = _SUBHEADER_BYTES + points * (2 if flags & _TSPREC else 4)
        # The count is not stored. It is rounded up, so that a cut shows.
        subfiles, left_over = divmod(len(content) - size, subfile_bytes)
        if left_over:
            subfiles += 1
    else:
        size = _NEW_HEADER_BYTES
        fields = struct.unpack_from(order + "B2xbI2dI2B", content)
        flags, exponent, points, first, last, subfiles, x_type, y_type = fields
    return _SpcHeader(
        is_old=version == _OLD,
        byte_order=order,
        size=size,
        flags=flags,
        exponent=exponent,
        points=points,
        first=first,
        last=last,
        subfiles=subfiles if flags & _TMULTI else 1,
        unit=_UNITS.get(x_type, ""),
        quantity=_QUANTITIES.get(y_type, ""),
    )


def _value_bytes(header: _SpcHeader, exponent: int) -> int:
    """Return the size of one stored value of a spectrum with this exponent."""
    return 2 if header.flags & _TSPREC and exponent != _FLOATS else 4


def _read_values(content: bytes, offset: int, points: int, exponent: int, header: _SpcHeader) -> Floats:
    """Read a spectrum's values, which are floats, or integers to be scaled by 2^(exponent − their bits)."""
    if exponent == _FLOATS:
        return read_array(content, header.byte_order + "f4", points, offset)
    size = _value_bytes(header, exponent)
    if header.is_old and size == 4:  # the more significant word comes first
        words = read_array(content, "<i2", 2 * points, offset)
        integers = words[::2] * 2**16 + words[1::2] % 2**16
    else:
        integers = read_array(content, f"{header.byte_order}i{size}", points, offset)
    return integers * 2.0 ** (exponent - 8 * size)
