"""Galactic (Thermo GRAMS) SPC files, as laid out in Galactic's SPC.H of 1997."""

import struct

import numpy as np

from calfold.base.arrays import Floats
from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, Spectrum, read_array

_NEW, _NEW_BIG_ENDIAN, _OLD, _SHIMADZU = b"\x4b", b"\x4c", b"\x4d", b"\xcf"
_TSPREC, _TMULTI, _TXYXYS, _TXVALS = 1, 4, 64, 128
_FLOATS = -128  # in place of an exponent
_SUBHEADER = 32
_UNITS = {1: "cm-1", 2: "µm", 3: "nm", 4: "s", 5: "min", 6: "Hz", 9: "m/z", 10: "ppm", 13: "cm-1"}
_QUANTITIES = {
    **dict.fromkeys((1, 4, 12, 14, 130), SINGLE_BEAM),
    **dict.fromkeys((2, 10), "absorbance"),
    3: "Kubelka-Munk",
    128: "transmittance",
    129: "reflectance",
}


def read_spc(content: bytes) -> list[Spectrum]:
    version = content[1:2]
    if version == _SHIMADZU:
        raise NoSpectrum("it is in Shimadzu's own format")
    if version not in (_NEW, _NEW_BIG_ENDIAN, _OLD):
        raise NoSpectrum("it is not an SPC file")
    order = ">" if version == _NEW_BIG_ENDIAN else "<"
    if version == _OLD:
        flags, exponent, points, first, last, x_type, y_type = struct.unpack_from("<Bxh3f2B", content)
        points, at = int(points), 224
        size = _SUBHEADER + points * (2 if flags & _TSPREC else 4)
        count = -((at - len(content)) // size)  # not stored; rounded up, so that a cut shows
    else:
        header = struct.unpack_from(order + "B2xbI2dI2B", content)
        flags, exponent, points, first, last, count, x_type, y_type = header
        at = 512
    count = count if flags & _TMULTI else 1
    axis, directory = None, 0
    if flags & _TXYXYS:
        directory = points
    elif flags & _TXVALS:
        axis = read_array(content, order + "f4", points, at)
        at += 4 * points
    spectra = []
    for index in range(count):
        if directory:
            [at] = struct.unpack_from(order + "I", content, directory + 12 * index)
        own_exponent, own_points = struct.unpack_from(order + "xb14xI12x", content, at)
        at += _SUBHEADER
        if flags & _TXYXYS:
            points = own_points
            axis = read_array(content, order + "f4", points, at)
            at += 4 * points
        if points < 2:
            raise ValueError(f"spectrum {index + 1} has {points} points")
        # SPC.H: "if TMULTI is not set, then the subexp is ignored in favor of fexp".
        scale = own_exponent if flags & _TMULTI and exponent != _FLOATS else exponent
        width = 2 if flags & _TSPREC and scale != _FLOATS else 4
        values = _read_values(content, at, points, scale, width, version)
        at += width * points
        axis = np.linspace(first, last, points) if axis is None else axis
        spectra.append(Spectrum(axis, values, _UNITS.get(x_type, ""), _QUANTITIES.get(y_type, "")))
    return spectra


def _read_values(content: bytes, at: int, points: int, exponent: int, width: int, version: bytes) -> Floats:
    order = ">" if version == _NEW_BIG_ENDIAN else "<"
    if exponent == _FLOATS:
        return read_array(content, order + "f4", points, at)
    if version == _OLD and width == 4:  # the more significant word comes first
        words = read_array(content, "<i2", 2 * points, at)
        integers = words[::2] * 2**16 + words[1::2] % 2**16
    else:
        integers = read_array(content, f"{order}i{width}", points, at)
    return integers * 2.0 ** (exponent - 8 * width)
