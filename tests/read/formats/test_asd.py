import struct

import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    ("name", "version", "flag", "right"),
    [("a.asd", b"as7", -1, [0.25, 0.5, 0]), ("a.asd", b"as8", 0, [1, 4, 2]), ("a.000", b"ASD", 0, [1, 4, 2])],
)
def test_counts_are_divided_only_by_a_reference_that_was_taken(scans, write, name, version, flag, right):
    number = "f" if version == b"ASD" else "d"
    number_type = {"f": 0, "d": 2}[number]
    header = version.ljust(191, b"\0") + struct.pack("<2fB4xH", 350, 2, number_type, 3)
    content = header.ljust(484, b"\0") + struct.pack(f"<3{number}", 1, 4, 2)
    if version != b"ASD":
        content += struct.pack("<h2dH5s3d", flag, 0, 0, 5, b"panel", 4, 8, 0)
    found = scans(write(content, name))
    assert_array_equal([found.axis, found.X[0]], [[350, 352, 354], right])
