import numpy as np
import pytest

from calfold.base.errors import InputError

AXIS = np.arange(700.0, 500, -10)
X = np.random.default_rng(0).uniform(size=(6, 20)).round(4)
LAB = "sample,fat\n" + "".join(f"s{row},{row + 0.5}\n" for row in range(6))


def pairs(lengths=(20,) * 6, names="s0 s1 s2 s3 s4 s5", quantities=("Abs",) * 6):
    rows = [
        [cell for name in names.split() for cell in (name, "")],
        [cell for quantity in quantities for cell in ("Wavelength (nm)", quantity)],
    ]
    for point, wavelength in enumerate(AXIS.tolist()):
        scans = zip(X[:, point].tolist(), lengths, strict=True)
        rows.append(
            [cell for x, length in scans for cell in ((wavelength, x) if point < length else ("", ""))]
        )
    return rows


def as_text(rows, separator=","):
    log = [[], ["s0", ""], ["Collection Time: 1/1/2020 1:00:00 PM"], ["Peaks"], [650.0, 0.5]]
    return "".join(separator.join(map(str, row)) + separator + "\n" for row in rows + log)


@pytest.fixture
def lab(write):
    return {"path": write(LAB, "lab.csv")}


@pytest.mark.parametrize(
    "table",
    [
        as_text(pairs()),
        as_text(pairs(), ";").replace(".", ","),
        as_text([[cell for row in range(6) for cell in ("nm", f"s{row}")], *pairs()[2:]], "\t"),
        {"scans": pairs()},
    ],
    ids=["cary", "semicolons", "one header row", "workbook"],
)
def test_each_pair_is_a_scan(read, lab, table):
    dataset = read(table, references=lab)
    assert np.array_equal(dataset.X, X)
    assert dataset.predictors.axis == tuple(AXIS)
    assert dataset.predictors.unit == "nm"
    assert dataset.references["fat"].tolist() == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]


def test_scans_of_different_lengths_keep_the_shared_range(read, lab):
    dataset = read(as_text(pairs((18, 20, 20, 17, 20, 20))), references=lab)
    assert np.array_equal(dataset.X, X[:, :17])
    assert "left out: 530, 520, 510." in " ".join(dataset.notes)


def test_a_scan_that_was_cut_off_does_not_shorten_the_others(read, write, lab):
    path = write(as_text(pairs((20, 20, 6, 20, 20, 20))))
    with pytest.raises(InputError, match=r"sample s2\), column 640 nm: the cell is empty"):
        read(path, references=lab)
    assert read(path, references=lab, exclude={"s2": "cut off"}).X.shape == (6, 20)


def test_a_baseline_is_passed_over(read, lab):
    dataset = read(
        as_text(pairs(names="Baseline s1 s2 s3 s4 s5", quantities=["%T", *["Abs"] * 5])), references=lab
    )
    assert np.array_equal(dataset.X, X[1:])
    assert '"Baseline" was passed over' in " ".join(dataset.notes)


def test_faults_are_named(read, lab):
    with pytest.raises(InputError, match="s0 holds transmittance, but s5 holds absorbance"):
        read(as_text(pairs(quantities=["%T", *["Abs"] * 5])), references=lab)
    with pytest.raises(InputError, match="do not come in pairs"):
        read(as_text([row[1:] for row in pairs()]), references=lab)
    rows = pairs()
    rows[12][3] = "over"
    with pytest.raises(InputError, match='row 13, column 4: "over" is not a number'):
        read(as_text(rows), references=lab)


def test_spectra_sorted_by_size_are_no_pairs(read, write):
    rows = np.sort(X, axis=0)
    lab = {"path": write("fat\n1\n2\n3\n4\n5\n6.5\n", "lab.csv")}
    for header in ([], [list(range(900, 920))], [[f"V{column}" for column in range(1, 21)]]):
        text = "\n".join(",".join(map(str, row)) for row in header + rows.tolist())
        assert np.array_equal(read(text, references=lab).X, rows)


@pytest.mark.parametrize("corner", ["", "Pixel"])
def test_uneven_wavelengths_over_counts_of_like_size(read, lab, corner):
    axis = 560 + np.cumsum(np.linspace(2.3, 2.9, 20)).round(2)
    rows = [[corner, *axis], *([f"s{row}", *(1000 * x + 0.5)] for row, x in enumerate(X))]
    dataset = read("\n".join(",".join(map(str, row)) for row in rows), references=lab)
    assert dataset.predictors.axis == tuple(axis)
    assert np.array_equal(dataset.X, 1000 * X + 0.5)


@pytest.mark.parametrize(
    ("case", "response", "shape"),
    [("paired-columns", "conc", (12, 40)), ("counts-under-blank-corner", "sugar", (24, 200))],
)
def test_cases(read, shared, case, response, shape):
    cases = shared / "cases"
    dataset = read(cases / f"{case}.csv", response, references={"path": cases / f"{case}-lab.csv"})
    assert dataset.X.shape == shape
    assert np.isfinite(dataset.references[response]).all()
