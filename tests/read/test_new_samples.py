import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from calfold.base.errors import InputError
from calfold.read.dataset import Predictors
from calfold.read.named_columns import read_columns
from calfold.read.new_samples import open_samples, read_new_samples
from calfold.read.options import ReadOptions
from calfold.read.scans import read_scans
from calfold.read.tables import batches

SPECTRUM = Predictors(("900", "910", "920"), "wavelengths", (900, 910, 920), "nm")
FACTORS = Predictors(("Catalyst", "Time"), "named", levels={"Catalyst": ("Ni", "Pt")})
RANGE = Predictors(("column 2", "column 3"), "headerless", (2, 3), width=4)


@pytest.mark.parametrize(
    ("predictors", "table", "options", "sample", "x"),
    [
        (SPECTRUM, "id,920,930,910,900\n007,.3,n.d.,.2,.1\n", {}, "007", [0.1, 0.2, 0.3]),
        (SPECTRUM, "900,910,920\n.1,.2,.3\n", {}, "1", [0.1, 0.2, 0.3]),
        (SPECTRUM, "900,910,920\n30100,30200,30300\n", {}, "1", [30100, 30200, 30300]),
        (SPECTRUM, "X900.001;X910;X920\n0,1;0,2;0,3\n", {}, "1", [0.1, 0.2, 0.3]),
        (SPECTRUM, "nm,A\n900,.1\n910,.2\n920,.3\n", {"layout": "samples-in-columns"}, "A", [0.1, 0.2, 0.3]),
        (SPECTRUM, "900,.1\n910,.2\n920,.3\n", {"layout": "samples-in-columns"}, "1", [0.1, 0.2, 0.3]),
        (FACTORS, "time,catalyst\n80,Pt\n", {}, "1", [1, 80]),
        (RANGE, "0.4 0.2 0.3 0.1\n", {}, "1", [0.2, 0.3]),
    ],
)
def test_columns_are_matched(write, predictors, table, options, sample, x):
    [batch] = read_new_samples(write(table), predictors, ReadOptions(**options))
    assert batch.samples == (sample,)
    assert_array_equal(batch.X, [x])


@pytest.mark.parametrize(
    ("predictors", "table", "options", "message"),
    [
        (SPECTRUM, "id,910,920,930\nA,1,2,3\n", {}, "It lacks 900"),
        (SPECTRUM, "id,900cm-1,910cm-1,920cm-1\nA,1,2,3\n", {}, "same axis"),
        (SPECTRUM, "0.1,0.3,0.2\n", {}, "no columns are headed by wavelengths"),
        (SPECTRUM, "id,900,910,920\nA,1,2,3\n", {"header_row": "7"}, "--header-row"),
        (SPECTRUM, "nm,A\n900,1\n", {"header_row": "7", "layout": "samples-in-columns"}, "--header-row"),
        (SPECTRUM, "id,900,910,920\nA,1,2,3\n", {"layout": "wide"}, "--layout"),
        (RANGE, "0.4 0.2 0.3\n", {}, "3 columns of values, but the calibration had 4"),
    ],
)
def test_refusals(write, predictors, table, options, message):
    with pytest.raises(InputError, match=message):
        list(read_new_samples(write(table), predictors, ReadOptions(**options)))


@pytest.mark.parametrize(
    ("predictors", "table", "message"),
    [
        (SPECTRUM, "id,900,910,920\nA,1,,3\nB,1,2,3\n", "row 2 (sample A), column 910: the cell is empty"),
        (FACTORS, "Time,Catalyst\n80,Pd\n90,Pt\n", 'no level "Pd"'),
    ],
)
def test_a_faulty_row_is_marked(write, predictors, table, message):
    [batch] = read_new_samples(write(table), predictors)
    assert list(batch.faults) == [0] and message in batch.faults[0]


def test_memory_does_not_grow_with_the_file(write, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CELLS", 600)
    peaks = []
    for n in (2_000, 8_000):
        stream = read_new_samples(write("900,910,920\n" + ".1,.3,.2\n" * n), SPECTRUM)
        next(stream)
        tracemalloc.start()
        for batch in stream:
            last = batch.samples[-1]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert last == str(n)
    assert peaks[1] < 1.5 * peaks[0]


def test_named_columns(write):
    path = write("Report\nsample;Lab;NIR;site\nS1;1,5;1,4;x\nS2;NA;2;y\nMean;1,5;1,7;\n")
    columns = read_columns(path, ["lab", "NIR"], ["site"])
    assert (columns.samples, columns.text) == (("S1", "S2"), {"site": ("x", "y")})
    assert_array_equal(columns.numbers["lab"], [1.5, np.nan])
    with pytest.raises(InputError, match=r'row 3 \(sample S1\), column site: "x" is not a number'):
        read_columns(path, ["site"])


@pytest.mark.parametrize(("name", "cells"), [("time", ("80", "90")), ("Catalyst", ("Pt", "Ni"))])
def test_a_predictor_can_have_another_role_too(write, name, cells):
    samples = open_samples(write("Time,Catalyst\n80,Pt\n90,Ni\n"), FACTORS, other=[name])
    scans = read_scans(samples, FACTORS)
    assert scans.text(name) == cells
    assert_array_equal(scans.X, [[1, 80], [0, 90]])


def test_numpy_floats_in_a_frame_are_numbers():
    frame = pd.DataFrame([[0.1, 0.2, 0.3]])
    frame["fat"] = pd.array([22.5], dtype="Float64")
    frame.columns = [*np.linspace(900, 920, 3), "fat"]
    scans = read_scans(open_samples(frame, None, other=["fat"]), None)
    assert scans.predictors.axis == (900, 910, 920)
    assert_array_equal(scans.values("fat"), [22.5])


def test_all_rows_at_once(write, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CELLS", 100)
    X = np.random.default_rng(0).random((300, 3)).round(4)
    lines = [",".join(map(str, row)) for row in X]
    lines[250] = ".1,,.3"
    X[250] = 0.1, np.nan, 0.3
    scans = read_scans(open_samples(write("\n".join(["900,910,920", *lines])), SPECTRUM), SPECTRUM)
    assert_array_equal(scans.X, X)
    assert (scans.samples[-1], scans.row_numbers[-1], list(scans.faults)) == ("300", 301, [250])
