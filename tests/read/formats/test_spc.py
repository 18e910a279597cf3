"""Every kind of SPC file that SPC.H describes."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from calfold.base.errors import InputError

AXIS = np.array([4000.0, 3996, 3992, 3988])
X = np.array([[1.0, -1, 0.25, 0.5], [3, -2.5, 0.125, 7], [-0.0625, 0.03125, 0, 0.015625]])
EXPONENTS = (2, 4, -2)

# The flags of SPC.H.
TSPREC = 1
TMULTI = 4
TXYXYS = 64
TXVALS = 128


def encode(values, exponent, kind, order):
    """Store values as floats, or as integers scaled by the exponent."""
    if kind == "f4":
        return values.astype(order + kind).tobytes()
    bits = 8 * int(kind[1])
    return (values / 2.0**exponent * 2**bits).astype(order + kind).tobytes()


def new_format(count, kind, order, axis):
    """Write `count` spectra, whose axis is even, shared, their own, or their own with a directory."""
    own_axes = axis in ("own", "directory")
    flags = 0
    if kind == "i2":
        flags |= TSPREC
    if count > 1:
        flags |= TMULTI
    if axis != "even":
        flags |= TXVALS
    if own_axes:
        flags |= TXYXYS

    x = AXIS.astype(order + "f4").tobytes()
    exponents = [-128] * 3 if kind == "f4" else EXPONENTS
    subfiles = []
    for values, exponent in zip(X[:count], exponents, strict=False):
        subfile = struct.pack(order + "xb14xI12x", exponent if count > 1 else 9, 4)  # the 9 must be ignored
        if own_axes:
            subfile += x
        subfiles.append(subfile + encode(values, exponent, kind, order))

    points = 0 if own_axes else 4
    body = b"".join(subfiles)
    if axis == "shared":
        body = x + body
    if axis == "directory":  # which lets the subfiles stand in any order
        points = 512 + len(body)
        size = len(subfiles[0])
        entries = [struct.pack(order + "IIf", points - size * (i + 1), size, 0) for i in range(count)]
        body = b"".join([*subfiles[::-1], *entries])
    version = 0x4B if order == "<" else 0x4C
    header = struct.pack(order + "BBxbIddIBB", flags, version, exponents[0], points, 4000, 3988, count, 1, 2)
    return header.ljust(512, b"\0") + body


@pytest.mark.parametrize("axis", ["even", "shared", "own", "directory"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["i2", "i4", "f4"])
@pytest.mark.parametrize("count", [1, 3])
def test_new_format(scans, write, count, kind, order, axis):
    content = new_format(count, kind, order, axis)
    found = scans(write(content + b"a log=with=anything\xff", "a.spc"))
    assert_array_equal(found.X, X[:count])
    assert_array_equal(found.axis, AXIS)
    assert found.ids == (["a"] if count == 1 else ["a#1", "a#2", "a#3"])
    with pytest.raises(InputError, match=r"a\.spc cannot be read \(it is cut short\)"):
        scans(write(content[:-9], "a.spc"))


@pytest.mark.parametrize("kind", ["i2", "i4"])
def test_old_format(scans, write, kind):
    flags = TMULTI | TSPREC if kind == "i2" else TMULTI
    content = struct.pack("<BBhfffBB", flags, 0x4D, 2, 4, 4000, 3988, 1, 2).ljust(224, b"\0")
    for values, exponent in zip(X, EXPONENTS, strict=True):
        words = np.frombuffer(encode(values, exponent, kind, ">"), ">u2").astype("<u2")
        content += struct.pack("<xb30x", exponent) + words.tobytes()
    assert_array_equal(scans(write(content, "a.spc")).X, X)


def test_references_go_by_spectrum_or_by_file(read, write, tmp_path):
    (tmp_path / "scans").mkdir()
    for name in "ab":
        write(new_format(2, "f4", "<", "even"), f"scans/{name}.spc")
    lab = {"path": write("sample,fat\na#1,1\na#2,2\nb#1,3\nb#2,4\n")}
    assert list(read(tmp_path / "scans", references=lab).references["fat"]) == [1, 2, 3, 4]
    lab = {"path": write("sample,fat\nb,2\na,1\n")}
    assert list(read(tmp_path / "scans", references=lab, id="file").references["fat"]) == [1, 1, 2, 2]
