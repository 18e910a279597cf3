import numpy as np
import pytest
from numpy.testing import assert_array_equal

from calfold.base import limits
from calfold.base.errors import InputError

HEADER = "sample,fat,900,910,920\n"
BODY = "A,1.5,0.1,0.3,0.2\nB,2.5,0.4,0.6,0.5\nC,3.5,0.7,0.9,0.8\n"
TABLE = HEADER + BODY
X = [[0.1, 0.3, 0.2], [0.4, 0.6, 0.5], [0.7, 0.9, 0.8]]
SPECTRA = "sample,900,910,920\nA,0.1,0.3,0.2\nB,0.4,0.6,0.5\nC,0.7,0.9,0.8\n"
BARE = "0.1 0.3 0.2\n0.4 0.6 0.5\n0.7 0.9 0.8\n"


@pytest.mark.parametrize(
    "table",
    [
        "sep=;\n" + TABLE.replace(",", ";"),
        "Instrument,NIR 5\nProperty,fat\nScans,32\n\n" + TABLE,
        "".join(f"key {i},{i}\n" for i in range(120)) + TABLE,
        "Info,Lab,Spectrum,Spectrum,Spectrum\n" + TABLE,
        HEADER + ",-,-,-,-\n" + BODY,
        HEADER + ",%,AU,AU,AU\n" + BODY,
        "sample,fat,Absorbance,,\n,,900,910,920\n" + BODY,
        ",,900,910,920\nsample,fat,,,\n" + BODY,
        TABLE + "\nExported by bench 2\nOperator: Kim\n\x1a",
        "# " + TABLE + "# end of export\n",
        "# " + TABLE.replace(",", " "),
        "```csv\n" + TABLE + "```\n",
        TABLE.replace("B,", HEADER + "B,"),
        TABLE.replace("sample,", ""),
        TABLE.replace("sample", ""),
        TABLE.replace("sample", "Probe"),
        "".join(f",{line},,\n" for line in TABLE.splitlines()),
        HEADER + BODY.replace("\n", ",\n"),
        TABLE.replace("920\n", "920,remark\n").replace("0.2\n", "0.2,dark\n"),
        TABLE.replace(",", "  ")
        .replace("sample", "Sample ID")
        .replace("0  ", "0 nm  ")
        .replace("920", "920 nm"),
        TABLE.replace(",", "\t").replace("A\t", "A\t\t"),
        TABLE.replace(",", ";").replace(".5;0", ",5;0"),
        TABLE.replace("900", "9.0e+02"),
        TABLE.replace("0.1", "０．１"),
    ],
)
@pytest.mark.usefixtures("_either_parser")
def test_layouts_that_mean_the_same(read, table):
    dataset = read(table)
    assert dataset.samples == ("A", "B", "C")
    assert dataset.predictors.axis == (900, 910, 920)
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["fat"], [1.5, 2.5, 3.5])


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        ("", {}, "table.csv is empty"),
        (",,\n,,\n", {}, "table.csv is empty"),
        (HEADER, {}, "a header but no samples"),
        (bytes(range(256)) * 9, {}, "not a text table"),
        (b"PK\x03\x04broken", {}, r"cannot be read \(.*Save it again as \.xlsx"),
        (TABLE.replace("fat", "fett"), {"response": "fet"}, 'Did you mean "fett"'),
        (
            TABLE.replace("0.6", "n.d."),
            {},
            r'row 3 \(sample B\), column 910: "n.d." is not a number.*data.exclude',
        ),
        (TABLE.replace("2.5", "<0.05"), {}, r'row 3 \(sample B\), column fat: "<0.05".*data.missing'),
        (TABLE.replace("0.4,", ""), {}, "row 3.*5 columns, but this row has 4"),
        (TABLE.replace("2.5", "2,5"), {}, "row 3.*5 columns, but this row has 6"),
        ("x,fat\n1,2,5\n2,3,5\n3,4,5\n", {"predictors": ["x"]}, "2 columns, but this row has 3"),
        (TABLE.replace("B,", '"B,'), {}, "row 3: a quote"),
        (TABLE.replace("910", "900"), {}, "900 heads 2 columns"),
        (TABLE.replace("sample", "fat"), {}, "stands 2 times"),
        ("fat,900,910,920,\n" + BODY.replace("A", "1").replace("B", "2").replace("C", "3"), {}, "slipped"),
        (TABLE.replace("2.5", '"2,500"'), {}, "decimals or thousands.*data.decimal"),
        ("fat;900;910\n1;1.234;987\n2;1.300;990\n", {}, "decimals or thousands.*data.decimal"),
        ("fat,x1,x2,x3\n1,2,3,4\n", {}, "data.predictors; the columns are x1, x2, x3"),
        ("nm,A,B\n" + "".join(f"{900 + i},1,2\n" for i in range(9)), {}, "data.layout to samples-in-columns"),
        ("nm,A,B,C\nfat,1,2,3\n" + "".join(f"{900 + i},1,2,3\n" for i in range(9)), {}, "like wavelengths"),
        (TABLE, {"exclude": {"D": "lost"}}, 'data.exclude: "D" was not found'),
        (TABLE, {"predictors": ["fat", "900"]}, "also a response"),
        (TABLE, {"predictors": {"from": 1, "to": 2}}, "selects no column.*900 to 920"),
        (TABLE, {"group": "batch"}, 'data.group: "batch" was not found'),
        (TABLE, {"reserved": ["set"]}, '"set" was not found'),
        (TABLE, {"header_row": 9}, "row 9 is empty or past the end"),
        (TABLE, {"missing": ["1.5", "2.5", "3.5"]}, 'no sample has a reference value for "fat"'),
        (TABLE.replace("A", "ä").encode("cp1252"), {"encoding": "utf-8"}, "data.encoding"),
        (
            {"a": [["fat", 1, 2], [1, 2, 4]], "b": [["fat", 1, 2], [1, 2, 4]]},
            {},
            "a, b could each.*data.sheet",
        ),
    ],
)
@pytest.mark.usefixtures("_either_parser")
def test_refusals(read, table, keys, message):
    with pytest.raises(InputError, match=message):
        read(table, **keys)


@pytest.mark.parametrize(
    ("headers", "axis"),
    [
        ("998;1,000;1,002", (998, 1000, 1002)),
        ("1,100;1,102;1,104", (1100, 1102, 1104)),
        ("1100,5;1101;1101,5", (1100.5, 1101, 1101.5)),
        ("1.998;2.000;2.002", (1.998, 2, 2.002)),
        ("X4000.cm.1;X3996.cm.1;X3992.cm.1", (4000, 3996, 3992)),
        ("-10;0;10", (-10, 0, 10)),
        ("900 nm;902;904", (900, 902, 904)),
        ("Abs (900 nm);Abs (902 nm);Abs (904 nm)", (900, 902, 904)),
    ],
)
def test_wavelength_headers(read, headers, axis):
    assert read(f"fat;{headers}\n1;0.1;0.2;0.3\n").predictors.axis == axis


@pytest.mark.parametrize(
    "above",
    ["0,{axis}", "NaN,{axis}", "id,{counted}\n,{axis}", "{axis}", None],
    ids=["zero corner", "NaN corner", "numbered header", "one cell short", "headerless"],
)
def test_neither_numeric_ids_nor_the_axis_become_data(read, write, above):
    X = np.random.default_rng(0).random((6, 25))
    axis = ",".join(map(str, range(900, 925)))
    counted = ",".join(f"V{i + 1}" for i in range(25))
    lines = [above.format(axis=axis, counted=counted)] if above else []
    lines += [f"{50 + 7 * i}," + ",".join(map(str, row)) for i, row in enumerate(X)]
    dataset = read("\n".join(lines), references={"path": write("id,fat\n57,1\n50,2\n", "lab.csv")})
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["fat"][:2], [2, 1])


def test_metadata_never_predicts(read):
    header = "id,2024,fat,Rep1,Rep2,C18,900,910,920,930,940,T1000\n"
    dataset = read(header + "007,1,2,3,4,5,.1,.2,.3,.4,.5, 9 \n", predictors={"from": 930, "to": 900})
    assert dataset.predictors.axis == (900, 910, 920, 930)
    assert dataset.metadata == {
        "id": ("007",), "2024": ("1",), "Rep1": ("3",), "Rep2": ("4",), "C18": ("5",), "T1000": ("9",)
    }  # fmt: skip


def test_two_spectra_in_a_row_need_a_choice(read):
    table = "fat,NIR900,NIR910,MIR900,MIR910\n1,.1,.2,.3,.4\n"
    with pytest.raises(InputError, match="more than one spectrum"):
        read(table)
    assert_array_equal(read(table, predictors={"prefix": "mir"}).X, [[0.3, 0.4]])


def test_keys_settle_doubts(read):
    assert_array_equal(read("fat;900;910\n1;1.234;987\n", decimal=",").X, [[1234, 987]])
    assert_array_equal(read("fat;900;910\n1;1.234;987\n", decimal=".").X, [[1.234, 987]])
    assert_array_equal(read("fat;900;910\n1;1.234,5;1\u00a0234,5\n").X, [[1234.5, 1234.5]])
    assert read(TABLE.replace("A", "Ж").encode("cp1251"), encoding="cp1251").samples[0] == "Ж"


def test_missing_and_excluded(read):
    table = HEADER + "A,NA,1,2,3\nB,n.d.,1,2,3\nC,-999.0,1,2,3\nD,oops,1,\nE,4,1,2,3\n"
    dataset = read(table, missing=["N.D.", "-999"], exclude={"d": "vial cracked"})
    assert_array_equal(dataset.references["fat"][:5], [np.nan] * 4 + [4])
    assert dataset.excluded == {3: "vial cracked"}


def test_a_total_without_a_label_is_left_out(read):
    table = "fat,900,910,920,930,940\n" + "1,.1,.2,.3,.4,.5\n" * 4 + "4,.4,.8,1.2,1.6,2\n"
    assert len(read(table).X) == 4


def test_named_and_categorical_predictors(read):
    table = "run,Catalyst,fat,Time,CO,Co\n1,Pt,1,80,1,2\n2,Ni,2,90,3,4\n"
    dataset = read(table, predictors=["time", "catalyst", "Co"], categorical=["CATALYST"])
    assert_array_equal(dataset.X, [[80, 1, 2], [90, 0, 4]])
    assert dataset.predictors.levels == {"Catalyst": ("Ni", "Pt")}
    assert dataset.samples == ("1", "2")
    with pytest.raises(InputError, match='"Pt" is not a number'):
        read(table, predictors=["Catalyst"])


@pytest.mark.parametrize(
    ("spectra", "references", "expected"),
    [
        (SPECTRA, "Sample;fat\nc;3,5\nZ;bad\nA;1,5\nA;1,5\n", [1.5, np.nan, 3.5]),
        (SPECTRA, "Results\nProperty,fat\nLab no,fat\nC,3.5\nB,2.5\nA,1.5\n", [1.5, 2.5, 3.5]),
        (SPECTRA, "C 3.5\nB 2.5\nA 1.5\n", [1.5, 2.5, 3.5]),
        (SPECTRA, "fat\nC,3.5\nB,2.5\nA,1.5\n", [1.5, 2.5, 3.5]),
        (BARE, "1.5\nNA\n3.5\n", [1.5, np.nan, 3.5]),
        (BARE, "NA\n2.5\n3.5\n", [np.nan, 2.5, 3.5]),
        (BARE, "fat\n1,5\n2\n3,5\n", [1.5, 2, 3.5]),
        ("900 910 920\n" + BARE, '"","fat"\n"1",1.5\n"2",2.5\n"3",3.5\n', [1.5, 2.5, 3.5]),
    ],
)
def test_references(read, write, spectra, references, expected):
    dataset = read(spectra, references={"path": write(references, "lab.csv")})
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["fat"], expected)


def test_unmatched_ids_are_listed_and_metadata_joins(read, write):
    lab = write("sample,fat,farm\nC,3,north\nZ,9,east\nA,1,south\n", "lab.csv")
    dataset = read(SPECTRA, references={"path": lab}, group="Farm", id="sample")
    assert dataset.metadata["farm"] == ("south", "", "north")
    assert dataset.notes == (
        "Sample IDs that the references lack (1): B.",
        "Reference IDs that match no sample (1): Z.",
    )


@pytest.mark.parametrize(
    ("spectra", "references", "message"),
    [
        (SPECTRA, "fat\n1\n2\n3\n", "none were found in lab.csv"),
        (BARE, "sample,fat\nA,1\nB,2\nC,3\n", "none were found in table.csv"),
        (BARE, "1\n2\n", "3 samples and lab.csv has 2"),
        (BARE, "1\n\n2\n3\n", "an empty row follows"),
        (BARE, "1,5\n2,5\n3,5\n", "data.references.decimal"),
        (BARE, "5 1\n2 7\n3 3\n", "one response in one column"),
        (SPECTRA, "sample,fat\nX,1\nY,2\n", "No ID of table.csv"),
        ("vial,900,910\n7,.1,.2\n9,.3,.4\n", "vial,fat\n9,1\n7,2\n", 'both have a column "vial"'),
        ("1 2 3 4\n2 4 6 8\n3 5 7 9\n", "1\n2\n3\n", "could be a header or the first sample"),
    ],
)
def test_references_refused(read, write, spectra, references, message):
    with pytest.raises(InputError, match=message):
        read(spectra, references={"path": write(references, "lab.csv")})


def test_prediction_file(read, write):
    dataset = read(TABLE, prediction=write("920nm;FAT;900nm;910nm\n3;9;1;2\n", "new.csv"))
    assert_array_equal(dataset.X, [*X, [1, 2, 3]])
    assert (dataset.samples[3], dataset.references["fat"][3]) == ("prediction 1", 9)
    assert dataset.has_id.tolist() == [True, True, True, False]
    with pytest.raises(InputError, match="It lacks 920"):
        read(TABLE, prediction=write("fat,890,900,910\n9,1,2,3\n", "new.csv"))


def test_row_numbers_do_not_link_two_files(read, write):
    table = '"fat","X900","X910"\n"1",1.5,0.1,0.2\n"2",2.5,0.3,0.4\n'
    assert read(table, prediction=write(table, "new.csv")).samples == (
        "1",
        "2",
        "prediction 1",
        "prediction 2",
    )


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("MAX_TEXT_BYTES", 9),
        ("MAX_LINE_CHARACTERS", 9),
        ("MAX_ROWS", 2),
        ("MAX_COLUMNS", 4),
        ("MAX_CELLS", 14),
    ],
)
def test_limits(read, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"limit of {value} "):
        read(TABLE)


@pytest.mark.usefixtures("_either_parser")
def test_damage_never_crashes(read):
    rng = np.random.default_rng(0)
    outcomes = set()
    for _ in range(400):
        characters = list(TABLE[: rng.integers(1, 2 * len(TABLE))])
        for at in rng.integers(len(characters), size=rng.integers(6)):
            characters[at] = str(rng.choice([*',;"\n\t #.e-', ""]))
        try:
            dataset = read(
                "".join(characters), layout=str(rng.choice(["samples-in-rows", "samples-in-columns"]))
            )
            outcomes.add(bool(np.isfinite(dataset.X).all()))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
@pytest.mark.parametrize("remark", ["x", "the sample was dried and then ground "])
def test_the_first_accent_may_come_after_megabytes(read, encoding, remark):
    rows = [f"S{i},{i},{remark * (100_000 // len(remark))},1,2" for i in range(170)]
    table = "\n".join(["sample,fat,remark,900,910", *rows, "Müller,1,,1,2"])
    assert read(table.encode(encoding)).samples[-1] == "Müller"
