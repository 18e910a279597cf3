"""`augment` adds to a sheet and a study file, and loses nothing that was typed in either."""

import codecs
import os
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
import yaml

from calfold.api.augment import augment
from calfold.base.errors import InputError
from calfold.designs.augment.study_file import Change, with_changes
from calfold.methods.study import load_study
from calfold.read.study_data import read_dataset
from calfold.report.study_text import flow
from calfold.validate.dry_run import split_study, try_model

ROWS = [
    ["run", "Zeit", "Température", "y", "note"],
    ["R01", "1.50", "170", "70.1", "café"],
    ["R02", "2.5", "170", "73.20", ""],
    ["R03", "1.5", "180", "72.0", "007"],
    ["R04", "2.5", "180", "74.9", ""],
    ["R05", "2.0", "175", "80.1", ""],
    ["R06", "2.0", "175", "79.8", ""],
    ["R07", "2.0", "175", "80.2", ""],
]
STUDY = """\
name: mine  # my remark
data:
  path: {path}
  id: run
  responses: {{y: ""}}
  predictors: [Zeit, Température]
split: {{method: none}}
folds: {{method: loo}}
models:
  plane:
    method: surface   # as agreed
    degree: 1

optimise: {{goals: {{y: maximum}}}}
"""
AXIAL = {(1.295, 175), (2.705, 175), (2, 167.95), (2, 182.05), (2, 175)}


def as_text(separator=",", newline="\n", mark="."):
    return "".join(separator.join(cell.replace(".", mark) for cell in row) + newline for row in ROWS)


def write(folder, content, name="runs.csv"):
    (folder / name).write_bytes(content)
    (folder / "study.yaml").write_text(STUDY.format(path=name), encoding="utf-8")
    return folder / "study.yaml"


def assert_has_axial_runs(path):
    study = load_study(path)
    dataset = read_dataset(study.data)
    assert dataset.samples == tuple(f"R{number:02}" for number in range(1, 15))
    assert dataset.references["y"][:7].tolist() == [float(row[3]) for row in ROWS[1:]]
    assert np.isnan(dataset.references["y"][7:]).all()
    assert set(map(tuple, dataset.X[7:].tolist())) == AXIAL
    assert dataset.metadata["block"] == ("1",) * 7 + ("2",) * 7
    assert dataset.metadata["note"][2] == "007"
    try_model(study, split_study(study, dataset), "y", "plane")  # it runs while the new runs are empty


@pytest.mark.parametrize(
    ("text", "encoding", "mark"),
    [
        (as_text(), "utf-8", b""),
        (as_text().rstrip(), "utf-8", b""),
        (as_text(newline="\r"), "utf-8", b""),
        (as_text(";", "\r\n", ","), "cp1252", b""),
        (as_text(";", "\r\n", ","), "utf-8", codecs.BOM_UTF8),
        (as_text("\t", "\r\n"), "utf-16-le", codecs.BOM_UTF16_LE),
        (as_text("|"), "utf-16-be", codecs.BOM_UTF16_BE),
        ("sep=;\nTrial of May\n\n" + as_text(";") + ";;;;\n\n", "utf-8", b""),
        (as_text().replace("café", '"two\nlines, and ""quotes"""'), "utf-8", b""),
        (as_text(newline=",,\n"), "utf-8", b""),
    ],
)
def test_every_typed_line_stays_as_it_was(tmp_path, text, encoding, mark):
    path = write(tmp_path, mark + text.encode(encoding))
    assert augment(path).sheet == tmp_path / "runs.csv"
    assert_has_axial_runs(path)
    content = (tmp_path / "runs.csv").read_bytes()
    assert content.startswith(mark)
    after = content.removeprefix(mark).decode(encoding)
    kept = [line for line in after.splitlines() if "axial" not in line]
    assert all(new.startswith(old) for old, new in zip(text.splitlines(), kept, strict=True))
    assert ("\r\n" in after) == ("\r\n" in text)
    assert ("167,95" in after) == ("73,20" in text)


def test_a_sheet_that_has_the_columns_only_grows_at_its_end(tmp_path):
    path = write(tmp_path, as_text().encode())
    augment(path)
    sheet = tmp_path / "runs.csv"
    runs = pd.read_csv(sheet)
    runs["y"] = runs["y"].fillna(80 - 14 * (runs["Zeit"] - 2) ** 2 - 0.15 * (runs["Température"] - 175) ** 2)
    runs.to_csv(sheet, index=False)
    before = sheet.read_bytes()
    augment(path, add=2, type="confirmation")
    assert sheet.read_bytes().startswith(before)
    assert pd.read_csv(sheet)["block"].tolist()[-3:] == [2, 3, 3]


def test_runs_do_not_pile_up(tmp_path):
    path = write(tmp_path, as_text().encode())
    augment(path)
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    with pytest.raises(InputError, match=r"7 runs without a result \(R08, "):
        augment(path, add=3)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_a_lost_run_is_not_waited_for(tmp_path):
    assert augment(write(tmp_path, as_text().replace("80.2", "NA").encode())).kind == "axial"


def write_workbook(path, change=None):
    """Write the runs from B3 of a second sheet, with a formula, a chart and an empty row that has a style."""
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("About").write(0, 0, "Trial of May")
        sheet = workbook.add_worksheet("R&D")
        style = workbook.add_format({"border": 1})
        sheet.write_row(2, 1, ROWS[0], style)
        for row, (run, *numbers, note) in enumerate(ROWS[1:], 3):
            sheet.write_row(row, 1, [run, *map(float, numbers), note], style)
        sheet.write_formula("E4", "=70+0.1", style, 70.1)
        sheet.write_row(11, 1, [""] * 5, style)
        chart = workbook.add_chart({"type": "line"})
        chart.add_series({"values": ["R&D", 3, 4, 9, 4]})
        sheet.insert_chart("K2", chart)
        if change:
            change(sheet)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_a_workbook_keeps_its_cells_formulas_and_charts(tmp_path):
    path = write(tmp_path, b"", "runs.xlsx")
    write_workbook(tmp_path / "runs.xlsx")
    before = members(tmp_path / "runs.xlsx")
    assert augment(path).sheet == tmp_path / "runs.xlsx"
    assert_has_axial_runs(path)
    after = members(tmp_path / "runs.xlsx")
    typed = re.findall(r"<c [^>]*[^/]>.*?</c>", before.pop("xl/worksheets/sheet2.xml"))
    xml = after.pop("xl/worksheets/sheet2.xml")
    assert after == before
    assert len(typed) == sum(bool(cell) for row in ROWS for cell in row)
    assert all(cell in xml for cell in typed)
    assert "<v>167.95</v>" in xml


@pytest.mark.parametrize("lock", ["~$runs.csv", ".~lock.runs.csv#"])
def test_a_sheet_that_is_open_is_left_alone(tmp_path, lock):
    path = write(tmp_path, as_text().encode())
    (tmp_path / lock).touch()
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    with pytest.raises(InputError, match="is open in a spreadsheet"):
        augment(path)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "change",
    [
        None,
        lambda sheet: sheet.protect(),
        lambda sheet: sheet.add_table("B3:F10", {"columns": [{"header": name} for name in ROWS[0]]}),
        lambda sheet: sheet.write_formula("C12", '=""', None, ""),
    ],
    ids=["blanks", "protected", "table", "cell in the way"],
)
def test_other_sheets_get_a_copy_which_the_study_then_reads(tmp_path, change):
    name = "runs.xlsx" if change else "runs.txt"
    path = write(tmp_path, as_text(" ").replace(" \n", " none\n").encode(), name)
    if change:
        write_workbook(tmp_path / name, change)
    (tmp_path / "runs-2.csv").write_text("mine")
    before = (tmp_path / name).read_bytes()
    assert augment(path).sheet == tmp_path / "runs-3.csv"
    assert (tmp_path / name).read_bytes() == before
    assert (tmp_path / "runs-2.csv").read_text() == "mine"
    assert_has_axial_runs(path)


def test_a_dry_run_and_a_refusal_write_nothing(tmp_path):
    path = write(tmp_path, as_text().encode())
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    assert len(augment(path, dry_run=True).runs) == 7
    for wrong, message in [
        ({"add": 0}, "from 1 to"),
        ({"type": "axal"}, 'Did you mean "axial"'),
        ({"type": "axial", "add": 3}, "at least two for each"),
        ({"type": "fold-over"}, "needs a fraction"),
    ]:
        with pytest.raises(InputError, match=message):
            augment(path, **wrong)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


@pytest.mark.skipif(os.name == "nt", reason="it needs links and modes")
def test_a_link_and_a_mode_are_kept(tmp_path):
    path = write(tmp_path, as_text().encode())
    (tmp_path / "runs.csv").rename(tmp_path / "real.csv")
    (tmp_path / "runs.csv").symlink_to("real.csv")
    (tmp_path / "real.csv").chmod(0o640)
    augment(path)
    assert (tmp_path / "runs.csv").is_symlink()
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o640
    assert_has_axial_runs(path)


def test_the_study_keeps_its_lines(tmp_path):
    path = write(tmp_path, as_text().encode())
    before = path.read_text(encoding="utf-8").splitlines()
    augment(path)
    after = path.read_text(encoding="utf-8").splitlines()
    [new] = [line for line in after if "reduce" in line]
    after.remove(new)
    assert [line.replace("  # ", "  ", 1) if line.startswith("  # ") else line for line in after] == before
    model = load_study(path).models["plane"]
    assert model.block == "block"
    assert model.terms == ("Zeit", "Température", "Zeit*Température", "Zeit^2", "Température^2")


def test_a_study_that_cannot_be_changed_gets_the_edit_stated(tmp_path):
    path = write(tmp_path, as_text().encode())
    config = yaml.safe_load(path.read_text(encoding="utf-8"))
    path.write_text(flow(config), encoding="utf-8")
    lines = augment(path).lines
    assert path.read_text(encoding="utf-8") == flow(config)
    start = next(place for place, line in enumerate(lines) if "could not be changed" in line)
    path.write_text(flow(config | yaml.safe_load("\n".join(lines[start + 1 : -1]))), encoding="utf-8")
    assert_has_axial_runs(path)


@pytest.mark.parametrize(
    "text",
    [
        "models: {a: {degree: 1}, b: {degree: 2}}\nseed: 1\n",
        "seed: 1\r\nmodels:\r\n    b: {degree: 2}\r\n    a: {degree: 1}",
        "\ufeffmodels:\n  a:\n    terms:\n    - x\n    - z\n  # why b\n  b: {degree: 2}\nseed: 1\n",
    ],
)
def test_a_change_touches_only_its_entry(text):
    changed = with_changes(text.encode(), [Change("models", "a", {"degree": 3})], flow).decode()
    assert yaml.safe_load(changed) == {"models": {"a": {"degree": 3}, "b": {"degree": 2}}, "seed": 1}
    assert all(line.strip() in changed for line in text.splitlines())
