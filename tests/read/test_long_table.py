"""A table that pandas has melted reads as the wide one. A designed experiment stays as it is."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.cells.keys import OPTIONS
from calfold.read.new_samples import read_new_samples
from calfold.read.tables.opening import open_table


def wide(rng, n=6, p=24):
    table = pd.DataFrame(rng.random((n, p)).round(4), columns=1100 + 2.5 * np.arange(p))
    return table.assign(sample=[f"S{i}" for i in range(n)], fat=rng.random(n).round(3), farm="north")


def melted(table, axis="wavelength"):
    return table.melt(["sample", "fat", "farm"], var_name=axis, value_name="signal")


@pytest.mark.parametrize("seed", range(40))
def test_any_order_of_rows_and_columns(read, write, seed):
    rng = np.random.default_rng(seed)
    table = wide(rng, rng.integers(2, 40))
    long = melted(table, str(rng.choice(["wavelength", "Wellenlänge", "x"])))
    long = [long, long.sort_values("sample", kind="stable"), long.sample(frac=1, random_state=seed)][seed % 3]
    if seed % 4 == 0:
        long = long.assign(fat=long["fat"].mask(long["sample"].duplicated()))
    long = long[rng.permutation(long.columns)].reset_index(drop=True)
    dialect = {"sep": ";", "decimal": ","} if seed % 2 else {}
    text = long.to_csv(index=seed % 5 == 0, **dialect)
    dataset = read(text)
    expected = table.set_index("sample").loc[long["sample"].unique()]
    assert dataset.samples == tuple(expected.index)
    assert dataset.predictors.axis == tuple(table.columns[:24])
    assert_array_equal(dataset.X, expected.iloc[:, :24])
    assert_array_equal(dataset.references["fat"], expected["fat"])
    assert 'spectra of "signal"' in dataset.notes[0]
    assert_array_equal(next(read_new_samples(write(text), dataset.predictors)).X, dataset.X)


@pytest.mark.parametrize("numbered", [False, True])
def test_replicate_scans_become_rows_with_one_id(read, numbered):
    first = wide(np.random.default_rng(0))
    second = first.copy()
    second.iloc[:, :24] = np.random.default_rng(1).random((6, 24)).round(4)
    scans = [melted(table, "Wavelength (nm)") for table in (first, second)]
    long = pd.concat([scan.assign(scan=i) if numbered else scan for i, scan in enumerate(scans)])
    dataset = read(long.to_csv(index=False))
    assert dataset.samples == tuple(first["sample"]) * 2
    assert dataset.predictors.unit == "nm"
    assert_array_equal(dataset.X, pd.concat([first, second]).iloc[:, :24])


def test_a_lost_point_is_named(read):
    with pytest.raises(InputError, match=r"\(sample S1\), column 1102.5: the cell is empty"):
        read(melted(wide(np.random.default_rng(0))).drop(7).to_csv(index=False))


def test_named_predictors_keep_the_table_long(read):
    text = melted(wide(np.random.default_rng(0))).to_csv(index=False)
    assert read(text, predictors=["wavelength", "signal"]).X.shape == (144, 2)


@pytest.mark.parametrize("decimals", [0, 3])
@pytest.mark.parametrize("factor", ["wavelength", "time"])
def test_a_full_factorial_is_not_long(write, factor, decimals):
    runs = pd.DataFrame(product("ABC", range(400, 700, 10), (1, 2)), columns=["sample", factor, "rep"])
    runs[["y", "other"]] = np.random.default_rng(0).random((len(runs), 2)).round(decimals)
    table = open_table(Source(path=write(runs.to_csv(index=False))), ["y"], OPTIONS, spectra=True)
    assert table.headers == tuple(runs.columns)


def test_the_shared_tables(shared, read):
    dataset = read(shared / "cases/long-format.csv", "y")
    expected = pd.read_csv(shared / "cases/long-format.csv").pivot_table("absorbance", "sample", "wavelength")
    assert dataset.X.shape == (12, 40)
    assert_array_equal(dataset.X, expected)
    for path in shared.glob("data/designs/*.csv"):
        assert not open_table(Source(path=path), [], OPTIONS, spectra=True).grid.notes


@pytest.mark.parametrize("name", ["absorbance", "signal"])
@pytest.mark.parametrize("order", ["sample", "wavelength"])
@pytest.mark.parametrize("n", [2, 3])
def test_new_samples_that_open_with_wavelengths_are_no_single_scan(read, write, name, order, n):
    long = melted(wide(np.random.default_rng(0), n)).sort_values(order, kind="stable")
    text = (
        long[["wavelength", "sample", "fat", "signal"]].rename(columns={"signal": name}).to_csv(index=False)
    )
    dataset = read(text)
    assert_array_equal(next(read_new_samples(write(text), dataset.predictors)).X, dataset.X)
