import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calfold.base.errors import InputError

VALUES = [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]


def block(table, points=10, title="oil", units="ABSORBANCE", form="XYDATA=(X++(Y..Y))"):
    return (
        f"##TITLE={title}\n##X UNITS=1/CM\n##YUNITS={units}\n##YFACTOR=0.5 $$ halved\n##FIRSTX=1\n"
        f"##LASTX={points}\n##NPOINTS={points}\n##{form}\n{table}\n##END=\n"
    )


def linked(*blocks):
    return f"##TITLE=all\n##DATA TYPE=LINK\n##BLOCKS={len(blocks)}\n{''.join(blocks)}##END=\n"


@pytest.mark.parametrize(
    "table",
    [
        "1 1 2 3 3 2\n6 1 0 -1 -2 -3",
        "1.0E+00, 1.0E+00, 0.2e1, 3., 3, 2, 1E0, 0, -1, -20E-1, -3",
        "1+1+2+3+3+2+1 0-1-2-3",
        "1 1BCCBA@abc",
        "1AJJ%jjjjjj",
        "1AJT%jX\n10c $$ check",
        "1AJT\n3C%jT\n6AjV\n10c",
        "1ABCT\n5BjW",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_form_of_table(scans, write, table, ending):
    found = scans(write(block(table).replace("\n", ending) + "\x1a", "a.jdx"))
    assert_array_equal(2 * found.X, [VALUES])
    assert_array_equal(found.axis, range(1, 11))
    assert found.unit == "cm⁻¹"


def test_squeezed_fives_are_not_exponents(scans, write):
    assert_array_equal(2 * scans(write(block("1E1E2e3", 3), "a.jdx")).X, [[51, 52, -53]])


def compress(number, positive, negative):
    """Write a number with one letter, from `positive` or `negative`, for its sign and first digit."""
    digits = str(abs(number))
    letters = negative if number < 0 else positive
    return letters[int(digits[0])] + digits[1:]


@pytest.mark.parametrize("seed", range(10))
def test_random_difdup(scans, write, seed):
    random = np.random.default_rng(seed)
    runs = list(zip(random.integers(-300, 300, 40), random.integers(1, 25, 40), strict=True))
    values = [17]
    lines = []
    for start in range(0, 40, 5):
        lines.append(str(len(values)) + compress(values[-1], "@ABCDEFGHI", " abcdefghi"))
        for step, count in runs[start : start + 5]:
            lines[-1] += compress(step, "%JKLMNOPQR", " jklmnopqr") + compress(count, " STUVWXYZs", "")
            values += list(values[-1] + step * np.arange(1, count + 1))
    assert_array_equal(2 * scans(write(block("\n".join(lines), len(values)), "a.dx")).X, [values])


@pytest.mark.parametrize("table", ["1, 2.5; 2, 3; 4, 5", "1,2.5\n2,3\n4,5", "1,0, 2,5\n2,0, 3,0\n4,0, 5,0"])
def test_pairs(scans, write, table):
    found = scans(write(block(table, 3, form="XYPOINTS=(XY..XY)"), "a.jdx"))
    assert_array_equal([found.axis, 2 * found.X[0]], [[1, 2, 4], [2.5, 3, 5]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (block("1AJT\n3D%jT\n6AjV"), "check value fails"),
        (block("1AJT%jW"), "9 points where NPOINTS is 10"),
        (block("1AJs99999999999"), "more points than NPOINTS"),
        (block("1AJs99999999999", 10**12), "NPOINTS is too large"),
        (block("1AJT%jX").replace("##END=", ""), "cut short"),
        (linked(block("1AJT%jX")).replace("BLOCKS=1", "BLOCKS=2")[:-7], "cut short"),
        (block("1AJT%jX").replace("FIRSTX", "OTHER"), "FIRSTX"),
    ],
)
def test_damage(scans, write, content, message):
    with pytest.raises(InputError, match=f"a.jdx cannot be read.*{message}"):
        scans(write(content, "a.jdx"))


def test_dark_and_reference_blocks_are_not_scans(scans, write):
    titles = {"dark roast": "1 2 4 6", "Dark spectrum": "1 0 0 0", "Reference": "1 9 9 9", "oil": "1 4 6 8"}
    found = scans(write(linked(*(block(table, 3, title) for title, table in titles.items())), "a.jdx"))
    assert_array_equal(found.X, [[1, 2, 3], [2, 3, 4]])
    assert "dark and reference blocks were passed over" in found.notes


def test_counts_labelled_as_a_ratio_are_turned_into_it(scans, write):
    titles = {"leaf": "1 2000 3000 5000", "DARK": "1 1000 1000 1000", "REFERENCE": "1 5000 5000 5000"}
    blocks = (block(table, 3, title, "Reflection (%)") for title, table in titles.items())
    assert_allclose(scans(write(linked(*blocks), "a.jdx")).X, [[25, 50, 100]])
