"""LibreOffice, recalculating a workbook, gives the numbers of `predict`."""

import re
import shutil
import subprocess
import zipfile
from dataclasses import replace
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pytest
from xlsxwriter.utility import xl_rowcol_to_cell

import calfold
from calfold.methods.fitted import regressors_of
from calfold.methods.linear import Linear
from calfold.service.export import workbook
from export_cases import EXPORTED

FIRST_ROW = 4
FIRST_COLUMN = 6


def is_linear(model):
    return all(isinstance(each.regression, Linear) for each in regressors_of(model.calibration.model))


def paste(source, target, rows):
    """Copy a workbook, with these rows in the yellow cells of its first sheet."""
    cells = {}
    for row, values in enumerate(rows, start=FIRST_ROW):
        for column, value in enumerate(values, start=FIRST_COLUMN):
            cell = xl_rowcol_to_cell(row, column)
            if isinstance(value, str):
                cells[cell] = f'<c r="{cell}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
            elif not np.isnan(value):
                cells[cell] = f'<c r="{cell}"><v>{float(value)!r}</v></c>'

    def fill_row(row):
        filled = re.sub(r'<c r="(\w+)" s="\d+"/>', lambda blank: cells.pop(blank[1], blank[0]), row[1])
        beyond = [text for cell, text in cells.items() if re.fullmatch(rf"[A-Z]+{row[2]}", cell)]
        return "".join([filled, *beyond, "</row>"])

    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            text = old.read(name).decode()
            if name.endswith("/sheet1.xml"):
                text = re.sub(r'(<row r="(\d+)".*?)</row>', fill_row, text)
            new.writestr(name, text)


def read(path, sheet, header=3):
    return pd.read_excel(path, sheet, header=header, engine="calamine", dtype=object)


@pytest.fixture(scope="module")
def recalculated(cases, tmp_path_factory):
    """Return the folder of each linear model's workbook, filled in, as LibreOffice saves it."""
    program = shutil.which("soffice")
    if program is None:
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("workbooks")
    (folder / "filled").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workbook, "_SAMPLES", (12, 12))
        for name in EXPORTED:
            if is_linear(cases[name].model):
                [file] = calfold.export(cases[name].model, folder / f"{name}.xlsx").files
                paste(file, folder / "filled" / file.name, cases[name].new.to_numpy())
    row = cases["pls"].new.iloc[0].tolist()
    slips = [row, [], row[:-1], [7, *row], [np.nan, *row], [str(row[0]), *row[1:]]]
    paste(folder / "pls.xlsx", folder / "filled/slips.xlsx", slips)
    words = [program, f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    words += ["--convert-to", "xlsx", "--outdir", folder / "saved", *(folder / "filled").iterdir()]
    subprocess.run(words, check=True, capture_output=True, timeout=600)
    return folder / "saved"


@pytest.mark.parametrize("name", EXPORTED)
def test_the_workbook_gives_the_numbers_of_predict_or_is_refused(cases, name, recalculated, tmp_path):
    case = cases[name]
    if not is_linear(case.model):
        with pytest.raises(calfold.InputError, match="linear ones, so a workbook cannot hold it"):
            calfold.export(case.model, tmp_path / "m.xlsx")
        return
    found = read(recalculated / f"{name}.xlsx", "Predict")[: len(case.new)]
    incomplete = case.new.isna().any(axis=1).to_numpy()
    assert found["note"][incomplete].str.startswith("needs").all()
    assert found["note"].notna().tolist() == case.expected()["outside"].tolist()
    case.assert_agrees(found.assign(outside=found["outside"].mask(incomplete, True)))
    assert read(recalculated / f"{name}.xlsx", "Check")["note"].tolist() == ["agrees with calfold"] * 2


def test_an_empty_short_long_or_shifted_row_gives_no_number(recalculated):
    found = read(recalculated / "slips.xlsx", "Predict")[:6]
    for name in ("prediction", "lower", "upper"):
        assert found[name].notna().tolist() == [True] + [False] * 5
    assert found["note"].fillna("").str[:5].tolist() == ["", "", "needs", "needs", "faile", "faile"]


@pytest.mark.parametrize("name", ["pls scaled", "detrend", "ipls", "falling axis", "standardised", "log"])
def test_a_linear_chain_gives_coefficients_for_the_raw_spectrum(cases, name, tmp_path):
    case = cases[name]
    [file] = calfold.export(case.model, tmp_path / "m.xlsx").files
    table = read(file, "Coefficients", header=0)
    assert table["term"].tolist() == ["intercept", *case.new.columns]
    intercept, *coefficients = table["coefficient"]
    z = intercept + case.new.to_numpy()[:6] @ coefficients
    prediction = np.exp(z) if name == "log" else z
    np.testing.assert_allclose(prediction, case.expected()["prediction"][:6], rtol=0, atol=1e-9 * case.sd)


def test_the_coefficients_name_the_scale_that_they_give(cases, tmp_path):
    case = cases["reciprocal"]
    [file] = calfold.export(case.model, tmp_path / "m.xlsx").files
    table = read(file, "Coefficients", header=0)
    assert table.columns[-1].startswith("−1/y = intercept")
    intercept, *coefficients = table["coefficient"]
    z = intercept + case.new.to_numpy()[:6] @ coefficients
    np.testing.assert_allclose(z, -1 / case.expected()["prediction"][:6])


def test_a_chain_that_is_not_linear_has_no_coefficients_and_says_why(cases, tmp_path):
    [file] = calfold.export(cases["snv"].model, tmp_path / "m.xlsx").files
    sheets = read(file, None, header=None)
    assert "Coefficients" not in sheets
    assert "the step snv is not linear" in sheets["About"].set_index(0)[1]["coefficients"]


def test_users_text_stays_text(cases, tmp_path):
    model = cases["categorical surface"].model
    model = replace(model, info=replace(model.info, response="=SECRET()", unit="{=SECRET()}"))
    [file] = calfold.export(model, tmp_path / "m.xlsx").files
    with zipfile.ZipFile(file) as book:
        parts = "".join(book.read(name).decode() for name in book.namelist())
    formulas = "".join(re.findall(r"<(?:f|formula1?)\b[^>]*>(.*?)</", parts))
    assert "SUMPRODUCT" in formulas
    for text in ("SECRET", "Coating", "1+1<"):
        assert text in parts and text not in formulas
