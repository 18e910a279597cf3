"""Files as their authors published them, against tidy copies read by NumPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


def tidy(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False).replace("", "nan")


@pytest.mark.parametrize(
    "name",
    ["clean.csv", "decimal-comma.csv", "prefixed-headers.tsv", "title-rows.csv", "samples-in-columns.csv"],
)
def test_every_spelling_gives_the_same_numbers(shared, read, name):
    folder = shared / "data/respelled"
    turned = {"layout": "samples-in-columns", "references": {"path": folder / "references-shuffled.csv"}}
    dataset = read(folder / name, **(turned if "columns" in name else {}))
    clean = tidy(folder / "clean.csv")
    assert_array_equal(dataset.X, clean.iloc[:, 2:].to_numpy().astype(float))
    assert_array_equal(dataset.references["fat"], clean["fat"].to_numpy().astype(float))
    assert dataset.samples == tuple(clean["sample"])
    assert dataset.predictors.axis == tuple(range(850, 1050, 10))


def test_gasoline_from_r_and_without_headers(shared, read):
    folder = shared / "data/as-found"
    clean = tidy(shared / "data/gasoline.csv").iloc[:, 1:].to_numpy().astype(float)
    from_r = read(folder / "gasoline-from-r.csv", "octane")
    bare = read(
        folder / "gasoline-spectra.txt", "octane", references={"path": folder / "gasoline-octane.txt"}
    )
    for dataset in (from_r, bare):
        assert_array_equal(dataset.X, clean[:, 1:])
        assert_array_equal(dataset.references["octane"], clean[:, 0])
    assert (from_r.predictors.unit, from_r.predictors.axis[-1]) == ("nm", 1700)
    assert bare.predictors.kind == "headerless"
    assert not bare.has_id.any()


def test_sugarcane(shared, read):
    folder = shared / "data/as-found"
    dataset = read(
        folder / "sugarcane-spectra.CSV", "TS", references={"path": folder / "sugarcane-references.csv"}
    )
    assert dataset.X.shape == (60, 125)
    assert dataset.samples[:2] == ("100", "101")
    assert_array_equal(dataset.references["TS"][:4], [4.76, 48.4, 3.79, np.nan])


@pytest.mark.parametrize("sheets", [({}, {}), ({"sheet": "spectra", "id": "Sample"}, {"sheet": "Hardness"})])
def test_tablets(shared, read, sheets):
    path = shared / "data/as-found/tablets.xlsx"
    dataset = read(path, "Hardness", references={"path": path, **sheets[1]}, **sheets[0])
    assert dataset.X.shape == (155, 650)
    assert dataset.references["Hardness"][dataset.samples.index("M155")] == 195.300003051758
    assert any("match no sample (4)" in note for note in dataset.notes)


@pytest.mark.parametrize("keys", [{}, {"id": "#"}])
def test_coffee(shared, read, keys):
    path = shared / "data/as-found/coffee.xlsx"
    dataset = read(path, "% (w/w) of Barley", path, "Internal-Test-Set", sheet="Training-Set", **keys)
    assert dataset.X.shape == (147, 751)
    assert dataset.n_from_prediction_file == 30
    assert (dataset.X[117, 0], dataset.samples[117]) == (0.5905077, "prediction 1")
