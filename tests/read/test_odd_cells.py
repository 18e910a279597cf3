"""Codes for missing values, class names, IDs that name nothing, rows of units, and gzip."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.cells.keys import OPTIONS
from calfold.read.cells.missing_codes import find_codes
from calfold.read.named_columns import read_columns
from calfold.read.new_samples import read_new_samples
from calfold.read.survey import SurveyHints, survey
from calfold.read.tables.opening import open_table

FAT = [22.5, 40.1, 8.4, 5.9, 25.5, 42.7, 10.6]


def table(fat=FAT, ids=None):
    X = np.random.default_rng(0).random((len(fat), 3)).round(4)
    ids = ids or [f"M{i}" for i in range(len(fat))]
    rows = [f"{name},{y},{a},{b},{c}\n" for name, y, (a, b, c) in zip(ids, fat, X, strict=True)]
    return "sample,fat,900,910,920\n" + "".join(rows)


@pytest.mark.parametrize(
    "code", [-9, -99, -999, -9999.0, -99.9, -999.25, 999, 99999, -888, -32768, -1000, 1e30]
)
def test_a_code_stops_the_read_until_it_is_listed(read, code):
    text = table([code, *FAT, code])
    with pytest.raises(InputError, match=r"row 2 \(sample M0\), row 10 \(sample M8\).*data.missing"):
        read(text)
    assert_array_equal(read(text, missing=[str(code)]).references["fat"], [np.nan, *FAT, np.nan])
    assert len(read(text, exclude={"M0": "lost", "M8": "lost"}).X) == 9


def test_codes_in_a_second_table_and_in_most_rows(read, write):
    lab = write(table([-999] * 20 + FAT), "lab.csv")
    with pytest.raises(InputError, match=r"lab.csv, column fat: -999 in row 2 "):
        read(table([1] * 27).replace("fat", "other"), references={"path": lab})


@pytest.mark.parametrize(
    "values",
    [
        [95.1, 95.4, 95.2, 95.9, 95.5, 99.9],
        [120, 450, 999, 80, 1300, 30],
        [-12, -9, 3, 7, 15, -2],
        [0.1, 0.2, 0.1, 0.4, 0.3, 0.5, 812.0],
        [0.4, 0.1, -1, 2.2, 0.8, 1.3],
    ],
)
def test_measurements_are_not_codes(values):
    assert not find_codes(np.array(values, float)).any()


def test_real_data_hold_no_codes(shared):
    for path in [*shared.glob("data/*.csv"), *shared.glob("data/[bd]e*/*.csv")]:
        for name, values in pd.read_csv(path).iloc[:, :12].select_dtypes("number").items():
            assert not find_codes(values.to_numpy(float)).any(), (path.name, name)


def test_the_shared_code(shared):
    with pytest.raises(InputError, match=r"-999 in row 5 \(sample M004\).*--missing"):
        read_columns(shared / "cases/missing-code.csv", ["Lab", "NIR"])


def test_classes_are_refused_as_such(read):
    with pytest.raises(InputError, match=r"\(arabica, robusta\).*calfold does regression"):
        read(table(["arabica", "robusta", "NA", "arabica"]))


def test_ids_that_name_nothing_link_nothing(read):
    dataset = read(table(ids=["n/a", "M1", "n/a", "NA", "?", "NA", "M1"]))
    assert dataset.has_id.tolist() == [False, True, False, False, False, False, True]


WORDS = [
    "deg C",
    "g pro 100 g",
    "% m/m",
    "吸光度",
    "log(1/R)",
    "float64",
    "unités",
    "[mg kg-1]",
    "ratio",
    "cP",
]


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize("seed", range(60))
def test_random_rows_of_units_change_nothing(read, write, seed):
    rng = np.random.default_rng(seed)
    header, body = table().split("\n", 1)
    header = header.replace("9", str(rng.choice(["9", "X9", "nm_9"])))
    rows = [
        [
            rng.choice(["", "Einheit", "string"]),
            rng.choice(WORDS),
            *rng.choice([*WORDS, ""], 3 if seed % 2 else 1),
        ]
        for _ in range(rng.integers(1, 3))
    ]
    text = "\n".join([header, *(",".join((row + row[-1:] * 2)[:5]) for row in rows), body])
    clean = read(table())
    found = read(text)
    assert found.samples == clean.samples
    assert_array_equal(found.X, clean.X)
    assert_array_equal(found.references["fat"], FAT)
    assert "row 2 was taken as units" in found.notes[0]
    [batch] = read_new_samples(write(text), clean.predictors)
    assert_array_equal(batch.X, clean.X)


@pytest.mark.parametrize(
    "row", ["M9,failed,failed,failed,failed", ",n.d.,<0.1,<0.1,<0.1", "M9,,,,", ",NA,NA,NA,NA"]
)
def test_a_failed_first_sample_is_not_units(read, row):
    with pytest.raises(InputError, match="row 2"):
        read(table().replace("\n", f"\n{row}\n", 1))


@pytest.mark.parametrize(
    ("rows", "units"),
    [
        (
            "sample,fat,900,910,920\ntext,float,float,float,float\n,[g/kg],AU,AU,-\n",
            ("", "g/kg", "AU", "AU", ""),
        ),
        ("sample,fat,Absorbance,,\n,% m/m,900,910,920\n", ("", "% m/m", "", "", "")),
        ("sample,fat,900,910,920\nunicode,float,float,float,float\n", ()),
    ],
)
def test_units_are_kept_and_types_are_not(write, rows, units):
    source = Source(path=write(rows + table().split("\n", 1)[1]))
    assert open_table(source, ["fat"], OPTIONS).units == units


def test_the_shared_units_and_types(shared, read):
    path = shared / "cases/units-in-words.csv"
    assert read(path, "Yield", predictors=["A:Temp", "B:Time"]).X.shape == (13, 2)
    assert open_table(Source(path=path), [], OPTIONS).units == ("", "", "deg C", "min", "%")
    dataset = read(shared / "cases/two-spectra-and-types.csv", "Fat", predictors={"prefix": "spectrum"})
    assert (len(dataset.X), dataset.predictors.axis) == (12, tuple(range(740, 752)))


def test_gzipped_text_reads_as_plain_text(read, write, monkeypatch):
    text = table(ids=["Blé", *"BCDEFG"])
    packed = gzip.compress(text.encode("cp1252"))
    dataset = read(write(packed, "table.csv.gz"))
    assert dataset.samples[0] == "Blé"
    assert_array_equal(dataset.X, read(text).X)
    with pytest.raises(InputError, match="incomplete gzip file"):
        read(packed[:-20])
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read(gzip.compress(text.encode() + b"\n" * 2000))


@pytest.mark.parametrize("remark", ["x", "the sample was dried and then ground"])
def test_an_accent_past_the_bytes_examined_is_never_misread(read, monkeypatch, remark):
    monkeypatch.setattr(limits, "MAX_ENCODING_BYTES", 20_000)
    text = table([*FAT] * 200, [f"{remark} {i}" for i in range(1399)] + ["Müller"])
    assert read(text.encode()).samples[-1] == "Müller"
    with pytest.raises(InputError, match=r"data\.encoding"):
        read(text.encode("cp1252"))


def test_an_id_column_that_no_row_reaches(write):
    path = write("Time,Temp,Yield,id\n80,170,80.5\n80,180,81.5\n90,170,82.0\n90,180,83.5\n")
    dataset = survey(Source(path=path), SurveyHints(["Yield"])).dataset
    assert dataset.predictors.names == ("Time", "Temp") and not dataset.has_id.any()
    assert_array_equal(dataset.references["Yield"], [80.5, 81.5, 82.0, 83.5])


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize("workbook", [False, True])
@pytest.mark.parametrize("column", [0, 2, 5])
def test_a_column_without_a_header_that_fills_late_is_named(read, workbook, column):
    rows = [line.split(",") for line in table(FAT * 60).splitlines()]
    for row in rows:
        row.insert(column, "")

    def dataset():
        return read({"Data": rows} if workbook else "\n".join(map(",".join, rows)))

    clean = dataset()
    rows[350][column] = rows[400][column] = "scan again"
    remarked = dataset()
    assert_array_equal(remarked.X, clean.X)
    [note] = set(remarked.notes) ^ set(clean.notes)
    assert 'row 351: "scan again" stands in a column without a header' in note
