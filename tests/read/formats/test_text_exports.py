"""The text that instruments' programs export, with several columns, trailers, repeats and either scale."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calfold.base.errors import InputError

AXIS = 400.5 + 2 * np.arange(12)
VALUES = np.random.default_rng(0).uniform(20, 60, 12).round(4)
AVANTES = "leaf\nIntegration time [ms]:  15.000\nAveraging Nr. [scans]: 10\n"
SED = "Comment: \nWavelength Range: 350,2500\nChannels: 12\nData:\n"
CARY_TRAILER = "\n{0},\n{0}\nCollection Time: 3/1/2024 10:15\nStart (nm)    600.00\n2024,3\n<SBW> , 2.0\n"
# For each export: its file, its header, and its lines, in which x is the wavelength and y the value.
EXPORTS = {
    "SVC": ("a.sig", "/*** Spectra Vista SIG Data ***/\ntemp= 30, 4\ndata= \n", "{x}  900.5  80.5  {y}"),
    "SED": ("a.sed", SED + "Wvl\tRad. (Ref.)\tRad. (Target)\tReflect. %\n", " {x}\t2.0E+000\t1.5\t{y}"),
    "SED ratio": ("a.sed", SED + "Wvl\tDN (Ref.)\tDN (Target)\tTgt./Ref. %\n", "{x}\t2\t1\t{y}"),
    "SED channels": ("a.sed", SED + "Chan.#\tWvl\tDN (Target)\tReflect. [1.0]\n", "{n}\t{x}\t1\t{y}"),
    "SED radiance": ("a.sed", SED + "Wvl\tIrrad. (Ref.)\tIrrad. (Target)\n", "{x}\t2\t{y}"),
    "Avantes": (
        "a.TXT",
        AVANTES + "Wave   ;Sample ;Dark ;Reference;Absorbance\n[nm]   ;[counts] ;[counts] ;[counts]\n\n",
        " {x};  5.5;  1.0; 9.5;{y}",
    ),
    "Avantes ratio": ("a.ttt", AVANTES + "Wave   ;Transmittance\n[nm]   ;[%]\n", "{x};{y}"),
    "Avantes counts": ("a.trt", AVANTES + "Wave;Dark;Ref;Sample\n[nm];[counts];[counts];\n", "{x};1;9;{y};"),
    "Avantes corrected": (
        "a.txt",
        AVANTES + "Wave;Sample;Dark;Reference;Scope Corrected for Dark\n[nm];[counts];[counts];[counts]\n",
        "{x};5;1;9;{y}",
    ),
}


def export(header, line, axis=AXIS, values=VALUES):
    readings = enumerate(zip(axis, values, strict=True), start=1)
    return header + "".join(line.format(n=n, x=x, y=y) + "\n" for n, (x, y) in readings)


@pytest.fixture
def save(tmp_path):
    def save(content, name="a.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path

    return save


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("kind", EXPORTS)
def test_the_spectrum_is_found_among_the_columns(scans, save, kind, mark):
    name, header, line = EXPORTS[kind]
    found = scans(save(header + export("", line).replace(".", mark), name))
    assert (found.ids, found.unit) == (["a"], "nm")
    assert_array_equal(found.axis, AXIS)
    assert_array_equal(found.X, [VALUES])


@pytest.mark.parametrize("header", ["", "nm,Abs,%T\n", "nm,Sample 1,Sample 2\n", "Run,Sample,fat\n"])
def test_no_column_is_guessed(scans, save, header):
    with pytest.raises(InputError, match="it has 3 columns"):
        scans(save(export(header, "{x},{y},1")))


def test_counts_among_reflectances_are_passed_over(scans, save):
    save(export(*EXPORTS["SED"][1:]), "leaf.sed")
    found = scans(save(export(*EXPORTS["SED radiance"][1:]), "panel.sed"))
    assert found.ids == ["leaf"]
    assert "single beam, unlike the others: panel.sed" in found.notes


@pytest.mark.parametrize("sample", ["oil", "7", "10 mM", "0.5"])
@pytest.mark.parametrize("baseline", [False, True])
def test_a_cary_export_ends_before_its_trailer(scans, save, sample, baseline):
    header = f"{sample},,\nWavelength (nm),Abs,\n"
    line = "{x},{y},"
    if baseline:
        header = f"Baseline 100%T,,{sample},,\nWavelength (nm),%T,Wavelength (nm),Abs,\n"
        line = "{x},99.5,{x},{y},"
    found = scans(save(export(header, line, AXIS[::-1]) + CARY_TRAILER.format(sample), "a.csv"))
    assert_array_equal(found.axis, AXIS[::-1])
    assert_array_equal(found.X, [VALUES])
    assert ("baselines were passed over" in found.notes) == baseline


@pytest.mark.parametrize("places", [[5, 5.5], [0, 1, 2, 2, 0]])
def test_a_renishaw_map_gives_a_scan_for_each_place(scans, save, places):
    content = "#X\t\t#Y\t\t#Wave\t\t#Intensity\n"
    for number, place in enumerate(places):
        content += export("", f"{place}\t{number}\t{{x}}\t{{y}}", AXIS[::-1], VALUES + number)
    found = scans(save(content))
    assert found.ids[:2] == ["a#1", "a#2"]
    assert_array_equal(found.axis, AXIS[::-1])
    assert_array_equal(found.X, [VALUES + number for number in range(len(places))])


@pytest.mark.parametrize("place", range(12))
def test_a_repeated_wavelength_is_averaged_wherever_it_stands(scans, save, place):
    axis = np.insert(AXIS, place, AXIS[place])
    values = np.insert(VALUES, place, VALUES[place] + 2)
    found = scans(save(export("#Wave\t\t#Intensity\n", "{x}\t{y}", axis, values)))
    assert_array_equal(found.axis, AXIS)
    assert_allclose(found.X, [VALUES + (np.arange(12) == place)])
    assert found.notes == f"Repeated readings at {AXIS[place]} were averaged, in a.txt."


def test_damage_near_the_end_is_no_trailer(scans, save):
    with pytest.raises(InputError, match=r'a\.txt, line 11: "n\.d\." is not a number'):
        scans(save(export("", "{x},{y}", [*AXIS[:10], "n.d.", AXIS[11]])))


def test_interleaved_scans_are_not_averaged(scans, save):
    with pytest.raises(InputError, match=r"a\.txt, at 400\.5.* repeat"):
        scans(save(export("", "{x},{y}", AXIS.repeat(2), VALUES.repeat(2))))


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("sig", {"skiprows": 4}),
        ("sed", {"skiprows": 7}),
        ("units-row-scans", {"skiprows": 5, "delimiter": ";"}),
        ("repeated-wavenumber", {}),
    ],
)
def test_the_cases(read, shared, case, options):
    dataset = read(shared / "cases" / case, "y", references={"path": shared / f"cases/{case}-lab.csv"})
    assert dataset.X.shape == (8, 40)
    for file, values in zip(sorted((shared / "cases" / case).iterdir()), dataset.X, strict=True):
        numbers = np.loadtxt(file, **options)
        right = pd.Series(numbers[:, -1]).groupby(numbers[:, 0]).mean()
        assert_allclose(values, right[list(dataset.predictors.axis)])


def test_detectors_may_share_a_wavelength(read, save, write, tmp_path):
    axis = np.r_[990.0:1014:1.5, 1002.0:1050:4]
    (tmp_path / "scans").mkdir()
    for sample in (1, 2, 3):
        save(export(*EXPORTS["SVC"][1:], axis, np.arange(len(axis)) + sample), f"scans/s{sample}.sig")
    dataset = read(tmp_path / "scans", references={"path": write("sample,fat\ns1,1\ns2,2\ns3,4\n")})
    assert dataset.predictors.axis == tuple(axis)
    assert_array_equal(dataset.X[0], np.arange(len(axis)) + 1)


@pytest.mark.parametrize("header", ["", "nm,Transmittance\n", "nm,%R\n"])
@pytest.mark.parametrize("fractions", [1, 3, 5])
def test_per_cent_and_fractions_do_not_mix(scans, save, header, fractions):
    for number in range(6):
        values = VALUES * (1 + number / 10) / (100 if number < fractions else 1)
        folder = save(export(header, "{x},{y}", AXIS, values), f"s{number}.csv")
    with pytest.raises(InputError, match=rf"fractions in s0.csv.*per cent in s{fractions}.csv"):
        scans(folder)


@pytest.mark.parametrize(
    ("header", "levels"),
    [
        ("nm,%T\n", [90, 45, 22, 11, 5, 2.5, 1.2, 0.6, 0.3]),  # a series of dilutions
        ("nm,%T\n", [80, 70, 0.002, 0]),  # a blocked beam
        ("", [2.5, 3, 3.5, 0.03]),  # absorbances and a blank
        ("", [9000, 7000, 80]),  # counts
        ("nm,Intensity\n", [90, 70, 0.8]),
    ],
)
def test_weak_scans_are_not_taken_for_fractions(scans, save, header, levels):
    for number, level in enumerate(levels):
        folder = save(export(header, "{x},{y}", AXIS, level * VALUES / 50), f"s{number}.csv")
    assert len(scans(folder).ids) == len(levels)


def test_a_hundredfold_among_nearly_opaque_samples_is_named(scans, save):
    save(export("nm,%T\n", "{x},{y}", AXIS, VALUES / 100), "a.csv")
    found = scans(save(export("nm,%T\n", "{x},{y}", AXIS, VALUES / 10_000), "b.csv"))
    assert found.ids == ["a", "b"]
    assert "look like fractions in b.csv" in found.notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_scans_and_jcamp_are_decoded_like_tables(scans, save, encoding):
    jcamp = "##TITLE=Blé\n##XUNITS=µm\n##XYPOINTS=(XY..XY)\n"
    for name, header, end in (("a.csv", "Zoé\nx (µm),y\n", ""), ("a.jdx", jcamp, "##END=\n")):
        found = scans(save(export(header, "{x},{y}") + end, name, encoding))
        assert found.unit == "µm"
        assert_array_equal(found.X, [VALUES])
