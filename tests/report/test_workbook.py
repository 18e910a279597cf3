import zipfile
from dataclasses import fields

import pandas as pd

from calfold.report import workbook
from calfold.results.tables.result_tables import ResultTables
from simulated import config, spectra


def sheets(path):
    return pd.read_excel(path, sheet_name=None, engine="calamine")


def test_sheets_equal_the_csv_files(published):
    version = published("usual")
    found = sheets(version / "tables.xlsx")
    assert set(found.pop("contents")["table"]) == set(found) == {path.stem for path in version.glob("*.csv")}
    for name, sheet in found.items():
        exact = "round_trip" if pd.__version__.startswith("3.0") else None  # later ones are exact unasked
        expected = pd.read_csv(version / f"{name}.csv", float_precision=exact)[sheet.columns]
        pd.testing.assert_frame_equal(sheet, expected, check_dtype=False, rtol=1e-13, atol=0)


def test_the_contents_describe_every_table():
    tables = {field.name: pd.DataFrame() for field in fields(ResultTables)}
    contents = workbook._contents(tables)
    assert contents["table"].tolist() == list(tables)
    assert all(contents["holds"])


def test_text_stays_text(published, typed):
    path = published("awkward_names") / "tables.xlsx"
    assert sheets(path)["samples"]["sample"].tolist()[:6] == typed["samples"][:6]
    with zipfile.ZipFile(path) as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


def test_a_table_past_the_limit_is_named_and_never_cut(run_study, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_CELLS", 1000)
    workbook.write_workbook(run_study(config(), {"data.csv": spectra()}), tmp_path / "tables.xlsx")
    found = sheets(tmp_path / "tables.xlsx")
    assert "predictions" not in found
    assert "predictions.csv" in found["contents"].set_index("table")["note"]["predictions"]
