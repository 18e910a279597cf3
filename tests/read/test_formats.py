"""Workbooks, MATLAB files and instrument files."""

import struct
import zipfile

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal
from scipy.io import savemat

from calfold.base.errors import InputError

ROWS = [["sample", "fat", 900, 910.5], ["001", 1.5, 0.1, 0.2], [2, "2,5", "0,3", 0.4]]


def test_the_sheet_with_the_table_is_found(read, write):
    book = {
        "Notes": [["Year", 2024]],
        "Empty": [],
        "Data": [[], ["", "Title"], *[["", *row] for row in ROWS]],
    }
    dataset = read(write(book, "misnamed.xls"))
    assert dataset.samples == ("001", "2")
    assert_array_equal(dataset.X, [[0.1, 0.2], [0.3, 0.4]])
    assert_array_equal(dataset.references["fat"], [1.5, 2.5])


def test_error_cells_and_merged_cells(read, tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Data")
        for number, row in enumerate([["batch", "fat", 900, 910], ["", 1, 0.1, 0.2], ["", 2, 0.3, 0.4]]):
            sheet.write_row(2 + number, 1, row)
        sheet.merge_range(3, 1, 4, 1, "north")
        sheet.write_formula(4, 2, "=1/0", value="#DIV/0!")
    with pytest.raises(InputError, match=r'sheet Data, row 5.*column fat: "#DIV/0!"'):
        read(path)
    assert read(path, missing=["#DIV/0!"], group="batch").metadata["batch"] == ("north", "north")


def test_a_far_cell_is_refused_but_far_formatting_is_not(read, tmp_path):
    for name, value in (("formatted.xlsx", None), ("stray.xlsx", "x")):
        with xlsxwriter.Workbook(tmp_path / name) as workbook:
            sheet = workbook.add_worksheet()
            for number, row in enumerate(ROWS):
                sheet.write_row(number, 0, row)
            sheet.write(1_000_000, 90, value, workbook.add_format({"bold": True}))
    assert len(read(tmp_path / "formatted.xlsx").X) == 2
    with pytest.raises(InputError, match="limit of 20,000,000 cells"):
        read(tmp_path / "stray.xlsx")


@pytest.mark.parametrize(
    ("repeats", "error"), [(1, ""), (10**7, "limit of 20,000,000 cells"), ("x", "book.ods cannot be read")]
)
def test_opendocument(read, tmp_path, repeats, error):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    rows = rows.replace("<table:table-row>", f'<table:table-row table:number-rows-repeated="{repeats}">', 1)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Data">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    if not error:
        assert_array_equal(read(tmp_path / "book.ods").X, [[0.1, 0.2], [0.3, 0.4]])
    else:
        with pytest.raises(InputError, match=error):
            read(tmp_path / "book.ods")


def test_matlab(read, tmp_path):
    X = np.random.default_rng(0).random((5, 3))
    path = tmp_path / "corn.mat"
    savemat(
        path, {"m5": {"data": X}, "turned": X.T, "y": np.arange(5.0), "nm": [900, 902, 904], "note": "hi"}
    )
    lab = {"references": {"path": path, "variable": "y"}}
    dataset = read(path, variable="m5.data", axis_variable="nm", **lab)
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["fat"], range(5))
    assert dataset.predictors.axis == (900, 902, 904)
    assert_array_equal(read(path, variable="turned", layout="samples-in-columns", **lab).X, X)
    for keys, message in (
        ({}, r"turned \(3 × 5\).*data.variable"),
        ({"variable": "m5"}, "as in m5.data"),
        ({"variable": "note"}, "not a full matrix"),
        ({"variable": "turned", "axis_variable": "nm"}, "holds 3 wavelengths"),
    ):
        with pytest.raises(InputError, match=message):
            read(path, **keys, **lab)


def jcamp_text(values, last=904):
    return (
        "##TITLE=t\n##JCAMP-DX=4.24\n##XUNITS=NANOMETERS\n##YUNITS=ABSORBANCE\n##XFACTOR=1\n##YFACTOR=0.5\n"
        f"##FIRSTX=900\n##LASTX={last}\n##NPOINTS=3\n##XYDATA=(X++(Y..Y))\n900 {values}\n##END=\n"
    )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "spectra").mkdir()
    return tmp_path / "spectra"


@pytest.fixture
def lab(write):
    return {"references": {"path": write("sample,fat\ns10,2\ns2,1\n", "lab.csv")}}


def test_jcamp_folder(read, folder, lab):
    (folder / "s10.jdx").write_text(jcamp_text("2 4 6"))
    (folder / "s2.DX").write_text(jcamp_text("1 2 3"))
    dataset = read(folder, **lab)
    assert (dataset.samples, dataset.predictors.unit) == (("s2", "s10"), "nm")
    assert_array_equal(dataset.X, [[0.5, 1, 1.5], [1, 2, 3]])
    assert_array_equal(dataset.references["fat"], [1, 2])
    for content, message in (
        (jcamp_text("1 2"), "cannot be read"),
        (jcamp_text("1 2 3", last=906), "900 to 906"),
        (jcamp_text("1 2 3").replace("ABSORBANCE", "TRANSMITTANCE"), "TRANSMITTANCE"),
    ):
        (folder / "s3.jdx").write_text(content)
        with pytest.raises(InputError, match=f"(?=.*s3.jdx).*{message}"):
            read(folder, **lab)


def test_spc_folder(read, folder, lab):
    # Galactic's new format: a 512-byte header, a 32-byte subheader, then float32 values (exponent 0x80).
    header = struct.pack("<BBBBIddIBB", 0, 0x4B, 0, 0x80, 3, 4000, 3992, 1, 1, 2).ljust(512, b"\0")
    (folder / "s2.spc").write_bytes(header + b"\0\x80".ljust(32, b"\0") + struct.pack("<3f", 0.5, 1, 2))
    dataset = read(folder, **lab)
    assert_array_equal(dataset.X, [[0.5, 1, 2]])
    assert (dataset.predictors.axis, dataset.predictors.unit) == ((4000, 3996, 3992), "cm⁻¹")


def opus_bytes(values):
    def parameter(name, kind, payload):
        return name + b"\0" + struct.pack("<2h", kind, len(payload) // 2) + payload

    reals = {b"FXV": 4000, b"LXV": 3992, b"CSF": 1, b"MXY": max(values), b"MNY": min(values)}
    status = b"".join(parameter(name, 1, struct.pack("<d", value)) for name, value in reals.items())
    status += parameter(b"NPT", 0, struct.pack("<i", 3)) + parameter(b"DPF", 0, struct.pack("<i", 1))
    status += parameter(b"DXU", 3, b"WN\0\0") + parameter(b"END", 0, b"")
    entries = [
        (0x3400, 12, 24),
        (0x100F, 3, 72),
        (0x101F, len(status) // 4, 84),
    ]  # directory, absorbance, status
    directory = b"".join(struct.pack("<3i", *entry) for entry in entries).ljust(48, b"\0")
    return (
        b"\n\n\xfe\xfe"
        + struct.pack("<d3i", 920622, 24, 4, 3)
        + directory
        + struct.pack("<3f", *values)
        + status
    )


def test_opus_folder(read, folder, lab):
    pytest.importorskip("brukeropus")
    (folder / "s2.0").write_bytes(opus_bytes([0.5, 1, 2]))
    (folder / "s2.1").write_bytes(opus_bytes([0.25, 1, 2]))
    dataset = read(folder, **lab)
    assert dataset.samples == ("s2", "s2")
    assert_array_equal(dataset.X, [[0.5, 1, 2], [0.25, 1, 2]])
    (folder / "s3.0").write_bytes(b"not OPUS")
    assert "Passed over, as it is not an OPUS file: s3.0." in read(folder, **lab).notes
