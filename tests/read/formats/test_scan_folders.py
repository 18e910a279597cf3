"""Folders with one text file for each scan."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calfold.base.errors import InputError
from calfold.read.dataset import Predictors
from calfold.read.new_samples import read_new_samples

AXIS = 990.5 + 2 * np.arange(12)
X = np.random.default_rng(0).normal(size=(3, 12)).round(6)
TITLES = ["", "Opérateur: Zoé\n\n2024-03-01 10:15\n12\nPoints,12\n3 scans, 8 ms\n", "1,2048\n", "x;y\n"]


def text(values, axis=AXIS, separator=",", mark=".", title="Wavelength (nm),Absorbance\n", quote=""):
    """Write one scan as the content of a text file."""
    content = title
    for row in zip(axis, values, strict=True):
        cells = [f"{quote}{number}{quote}".replace(".", mark) for number in row]
        content += separator.join(cells) + "\n"
    return content


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    for number, values in enumerate(X):
        (tmp_path / f"scans/S{number}.csv").write_text(text(values))
    return tmp_path / "scans"


@pytest.mark.parametrize("seed", range(150))
def test_any_way_of_saving_gives_the_same_numbers(scans, folder, seed):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    random = np.random.default_rng(seed)
    separator = pick(",", ", ", ";", "; ", "\t", " ", "   ", "|", " \t")
    mark = pick(".", ",")
    quote = '"' if mark in separator else pick("", "", '"')
    order = slice(None, None, pick(1, -1))
    content = text(X[1, order], AXIS[order], separator, mark, "", quote)
    content = pick(*TITLES) + content.replace("\n", pick("\n", "\n", separator + "\n", "\n\n", "\n  "))
    content += pick("", "\n\n", ">>>>>End<<<<<\n", "\x1a")
    content = content.replace("\n", pick("\n", "\r\n", "\r"))
    (folder / "S1.csv").unlink()
    encoding = pick("utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be", "cp850")
    (folder / pick("S1.csv", "S1.TXT", "S1.dpt")).write_bytes(content.encode(encoding))
    found = scans(folder)
    assert (found.ids, found.unit) == (["S0", "S1", "S2"], "nm")
    assert_array_equal(found.X, X)
    assert_array_equal(found.axis, AXIS)


def test_a_comma_that_may_group_thousands_is_never_guessed(scans, folder):
    (folder / "S1.csv").write_text(
        "998\t0.12\n999\t0.25\n" + text(X[1], [f"1,{n:03}" for n in range(12)], "\t", title="")
    )
    for name in ("S0.csv", "S2.csv"):
        (folder / name).unlink()
    assert_array_equal(scans(folder, decimal=".").axis, range(998, 1012))
    with pytest.raises(InputError, match="decimals or thousands"):
        scans(folder)


def test_the_named_result_is_taken_from_several_columns(scans, folder):
    rows = "".join(f"{x},500,{y},400\n" for x, y in zip(AXIS, X[1], strict=True))
    (folder / "S1.csv").write_text("nm,Reference Signal,Absorbance (AU),Sample Signal\n" + rows)
    assert_array_equal(scans(folder).X, X)


def test_strays_are_named_and_passed_over(scans, folder):
    strays = {
        "README.txt": "Measured on Monday.\n",
        "lab.csv": "sample,fat\n1,2.5\n2,3\n3,4\n4,<0.1\n",
        "log.txt": text(range(12), range(0, 1200, 100), title=""),
        "air.csv": text(X[0], title="nm,Single beam\n"),
        "Background_1.csv": text(X[0]),
        "empty.csv": "",
        "photo.jpg": "",
        "notes.2024": "text",
        "other.spc": "text",
    }
    for name, content in strays.items():
        (folder / name).write_text(content)
    (folder / "old.csv").mkdir()
    found = scans(folder)
    assert_array_equal(found.X, X)
    assert all(name in found.notes for name in [*strays, "old.csv"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text([*X[1, :5], "n.d.", *X[1, 6:]]), r'S1.csv, line 7: "n.d." is not a number'),
        (text([*X[1, :5], "0,5", *X[1, 6:]]), "S1.csv, line 7: it has 3 cells"),
        (text(X[1]) + text(X[1]), "S1.csv, line 14"),
        (text(X[1, :5], AXIS[:5]), "S1.csv has 5 wavelengths"),
        (text(X[1], title="nm,%T\n"), "S1.csv holds %T"),
        (text(X[1], title="cm-1,A\n"), "S1.csv is in cm-1"),
    ],
)
def test_a_damaged_or_unlike_scan_stops_the_read(scans, folder, content, message):
    (folder / "S1.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        scans(folder)


def test_axes_that_differ(scans, folder):
    (folder / "S0.csv").write_text(text(AXIS + 0.5, AXIS + 0.5))
    found = scans(folder)
    assert_allclose(found.X, [AXIS[1:], *X[1:, 1:]])
    assert "S0.csv were interpolated" in found.notes
    assert_allclose(scans(folder, axis=AXIS).X, [[AXIS[0] + 0.5, *AXIS[1:]], *X[1:]])
    (folder / "S0.csv").write_text(text(AXIS + 3, AXIS + 3))
    with pytest.raises(InputError, match=r"data\.interpolate"):
        scans(folder)
    assert_allclose(scans(folder, interpolate=True).X, [AXIS[2:], *X[1:, 2:]])
    with pytest.raises(InputError, match="nothing is extrapolated"):
        scans(folder, axis=AXIS, interpolate=True)


def test_one_scan_file_can_be_predicted(folder):
    predictors = Predictors(tuple(map(str, AXIS)), "wavelengths", tuple(AXIS), "nm")
    [batch] = read_new_samples(folder / "S2.csv", predictors)
    assert batch.samples == ("S2",)
    assert_array_equal(batch.X, X[2:])


def test_a_scanner_export(read, shared):
    dataset = read(shared / "cases/scans", "y", references={"path": shared / "cases/scans-lab.csv"})
    files = [shared / f"cases/scans/{sample}.csv" for sample in dataset.samples]
    assert dataset.samples == tuple(f"S{number}" for number in range(8))
    assert_array_equal(dataset.X, [np.loadtxt(file, delimiter=",", skiprows=4)[:, 1] for file in files])
    assert dataset.predictors.axis == tuple(range(740, 752))


def test_a_damaged_first_line_does_not_vanish_unnamed(scans, folder):
    for file in folder.iterdir():
        file.write_text(text(X[0], ["#N/A", *AXIS[1:]]))
    assert "taken as a title, in S0.csv, S1.csv, S2.csv" in scans(folder).notes


def test_a_missing_value_is_named_and_its_scan_can_be_excluded(read, write, folder):
    (folder / "S1.csv").write_text(text([*X[1, :5], "NaN", *X[1, 6:]]))
    lab = {"path": write("sample,fat\nS0,1\nS1,2\nS2,4\n")}
    with pytest.raises(InputError, match=r"sample S1\), column 1000.5 nm"):
        read(folder, references=lab)
    assert_array_equal(read(folder, references=lab, exclude={"S1": "a gap"}).X[::2], X[::2])
    assert_array_equal(read(folder, references=lab, predictors={"to": 999}).X, X[:, :5])
