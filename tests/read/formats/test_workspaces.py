"""MATLAB, R and Parquet files."""

import os
import struct
import subprocess
import sys
from itertools import chain
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import loadmat, savemat

from calfold.base.errors import InputError
from calfold.read.formats import reader_process
from calfold.read.formats.r import read_r

X = np.random.default_rng(0).random((5, 4))
FAT = [1.5, 2, np.nan, 4, 5]
IDS = ("a", "b", "c", "d", "é")
AXIS = (900, 902, 904, 906)


def assert_right(dataset):
    assert (dataset.samples, dataset.predictors.axis) == (IDS, AXIS)
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["fat"], FAT)


def test_a_numbered_response_of_another_matrix_leaves_the_spectra_whole(read, tmp_path):
    path = tmp_path / "corn.mat"
    Y = np.random.default_rng(1).random((5, 3))
    savemat(path, {"X": X, "Y": Y})
    dataset = read(path, "column 3", variable="X", references={"path": path, "variable": "Y"})
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["column 3"], Y[:, 2])


def test_dataset_objects(read, shared):
    path = shared / "data/instruments/dataset-objects.mat"
    right = read(shared / "data/tecator.csv")
    for keys, lab in (({}, {}), ({"variable": "spectra"}, {"variable": "lab"})):
        dataset = read(path, **keys, references={"path": path, **lab})
        assert (dataset.samples, dataset.predictors.axis) == (right.samples[:30], right.predictors.axis)
        assert_array_equal(dataset.X, right.X[:30])
        assert_array_equal(dataset.references["fat"], right.references["fat"][:30])


@pytest.mark.filterwarnings("error")
def test_a_matrix_beside_tables(read, write, shared):
    path = shared / "data/instruments/workspace-with-tables.mat"
    dataset = read(path, references={"path": write("fat\n" + "1\n2\n" * 10)})
    assert_array_equal(dataset.X, loadmat(path, variable_names=["X"])["X"])


def save_hdf5(path, variables):
    """Save structs, cell arrays, text and matrices as MATLAB's -v7.3 lays them out."""
    h5py = pytest.importorskip("h5py")

    def put(group, name, value):
        if isinstance(value, dict):
            node = group.create_group(name)
            for field, member in value.items():
                put(node, field, member)
            return node
        value = np.atleast_2d(value)
        kind = "double"
        if value.dtype == object:
            kind = "cell"
            cells = file.require_group("#refs#")
            references = [put(cells, str(len(cells)), cell).ref for cell in value.ravel()]
            value = np.array(references, h5py.ref_dtype).reshape(value.shape)
        elif value.dtype.kind == "U":
            kind = "char"
            value = value.T.copy().view(np.uint32).astype(np.uint16)
        node = group.create_dataset(name, data=value.T)
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


def cells(*values):
    return np.fromiter(values, object).reshape(2, -1)


@pytest.mark.parametrize("save", [savemat, save_hdf5])
def test_both_versions_of_matlab_file(read, tmp_path, save):
    path = tmp_path / "a.mat"
    spectra = {
        "data": X,
        "label": cells(np.array(IDS), "x", "x", "x"),
        "axisscale": cells(0.0, "x", np.array(AXIS, float), "Wavelength (nm)"),
        "include": cells(np.array([1.0, 3, 4, 5]), np.arange(1.0, 5)),
    }
    lab = {
        **spectra,
        "data": np.c_[X[:, 0], FAT],
        "label": cells(np.array(IDS), "x", ["water", "fat  "], "x"),
    }
    save(path, {"nir": spectra, "lab": lab, "s": {"X": X}, "y": FAT, "note": "text"})
    dataset = read(path, references={"path": path})
    assert_right(dataset)
    assert dataset.predictors.unit == "nm"
    assert "These rows are marked as excluded in nir, but were read: b." in dataset.notes
    assert_array_equal(read(path, variable="s.X", references={"path": path, "variable": "y"}).X, X)


def table():
    frame = pd.DataFrame(X, columns=list(map(str, AXIS)))
    site = pd.Categorical(list("NSNSN"), pd.Index(["N", "S"], object))  # rdata cannot write Arrow's strings
    frame = frame.assign(sample=pd.Series(IDS, dtype=object), fat=FAT, site=site)
    return frame.set_axis(frame.columns.astype(object), axis=1)


def save_parquet(path):
    pytest.importorskip("pyarrow")
    table().to_parquet(path)


SAVE = {
    "a.parquet": save_parquet,
    "a.rds": lambda path: pytest.importorskip("rdata").write_rds(path, table()),
    "a.RData": lambda path: pytest.importorskip("rdata").write_rda(path, {"x": X, "meat.nir": table()}),
}


@pytest.mark.parametrize("name", SAVE)
def test_data_frames(read, tmp_path, name):
    SAVE[name](tmp_path / name)
    dataset = read(tmp_path / name)
    assert_right(dataset)
    assert dataset.metadata["site"] == tuple("NSNSN")


def text(value):
    return [9 | 64 << 12, len(value), value]


def strings(*values):
    items = [16, len(values)]
    for value in values:
        items += text(value)
    return items


def named(**members):
    items = []
    for name, value in members.items():
        items += [1026, 1, *text(name), *value]
    return [*items, 254]


def workspace(**variables):
    """Write variables in R's ASCII form."""
    return "\n".join(map(str, ["RDA2", "A", 2, 262400, 131840, *named(**variables), ""]))


def test_a_matrix_as_a_column_of_an_r_data_frame(read, write):
    """Read spectra as the pls package keeps them, in R's ASCII form, after a function that rdata fails on."""
    pytest.importorskip("rdata")

    shape = named(dim=[13, 2, 5, 4], dimnames=[19, 2, 254, *strings(*map(str, AXIS))])
    columns = [14, 5, *("NA" if np.isnan(y) else y for y in FAT), 14 | 512, 20, *X.ravel("F"), *shape]
    attributes = {
        "names": strings("fat", "NIR"),
        "class": strings("data.frame"),
        "row.names": strings(*"abcde"),
    }
    content = workspace(f=[3 | 1024, 253, 254, 254], meat=[19 | 768, 2, *columns, *named(**attributes)])
    dataset = read(write(content, "a.RData"))
    assert (dataset.samples, dataset.predictors.axis) == (tuple("abcde"), AXIS)
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["fat"], FAT)


@pytest.mark.parametrize("name", [*SAVE, "a.mat", "b.mat"])
def test_a_cut_file_gives_one_error(read, tmp_path, capfd, name):
    path = tmp_path / name
    matlab = {"a.mat": lambda path: savemat(path, {"X": X}), "b.mat": lambda path: save_hdf5(path, {"X": X})}
    (SAVE | matlab)[name](path)
    content = path.read_bytes()
    for size in (0, 3, len(content) // 2, len(content) - 20):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match=f"^{name} cannot be read"):
            read(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "content", "library"),
    [
        ("a.parquet", b"PAR1", "pyarrow.parquet"),
        ("a.rds", b"X\n", "rdata"),
        ("a.spa", b"Spectral Data File", "spectrochempy_omnic"),
        ("a.0", b"\n\n\xfe\xfe", "brukeropus"),
    ],
)
def test_a_missing_library_is_named(read, write, monkeypatch, name, content, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=rf"{name} needs {library}.*\[instruments\]"):
        read(write(content, name))


def test_a_library_that_the_reading_process_lacks_is_named(read, write, monkeypatch):
    monkeypatch.syspath_prepend(write("raise ImportError(name='h5py')", "h5py.py").parent)
    with pytest.raises(InputError, match=r"a.mat needs h5py.*\[instruments\]"):
        read(write(b"MATLAB".ljust(124) + b"\0\x02IM", "a.mat"))


def test_a_damaged_matlab_file_does_not_crash_a_script_without_a_main_guard(write, tmp_path):
    path = tmp_path / "a.mat"
    savemat(path, {"X": X})
    doubles = struct.pack("2i", 9, X.nbytes)  # the type and size of the numbers
    path.write_bytes(path.read_bytes().replace(doubles, struct.pack("2i", 0, X.nbytes)))
    script = write("import calfold\nprint('started')\ncalfold.explore('a.mat')", "script.py")
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (1, "started\n")
    assert "InputError: a.mat cannot be read" in done.stderr


def test_a_reader_that_hangs_is_ended(write, monkeypatch):
    monkeypatch.syspath_prepend(write("def read(path):\n    while True: pass", "endless.py").parent)
    monkeypatch.setattr(reader_process, "_SECONDS", 0.1)
    with pytest.raises(InputError, match=r"a\.mat cannot be read"):
        reader_process.read_in_subprocess(__import__("endless").read, write("", "a.mat"))


def test_an_r_file_is_parsed_once_until_it_changes(read, tmp_path, monkeypatch):
    rdata = pytest.importorskip("rdata")
    parse = Mock(wraps=rdata.parser.parse_file)
    monkeypatch.setattr(rdata.parser, "parse_file", parse)
    path = tmp_path / "a.rds"
    for fat in (FAT, FAT[::-1]):
        rdata.write_rds(path, table().assign(fat=fat), compression=None)
        os.utime(path, (0, 0))
        read(path).X[:] = 0
        assert_array_equal(read(path).references["fat"], fat)
        assert_array_equal(read(path).X, X)
    assert parse.call_count == 2


def test_columns_of_lists_are_named_and_never_converted(write):
    """The cells are tables with a repeated column, whose conversion would fail."""
    pytest.importorskip("rdata")

    def frame(names, *columns):
        attributes = {"names": strings(*names), "class": strings("data.frame"), "row.names": strings(*"ab")}
        return [19 | 768, len(columns), *chain(*columns), *named(**attributes)]

    numbers = [14, 2, 1.5, 2.5]
    cell = frame("xx", numbers, numbers)
    unnamed = [19, 2, *cell, *cell]
    with_names = [19 | 512, 2, *cell, *cell, *named(names=strings(*"ab"))]
    meat = frame(["fat", "scans", "logs", "lab"], numbers, unnamed, with_names, frame("pq", numbers, numbers))
    [found] = read_r(write(workspace(meat=meat), "a.RData")).values()
    assert found.headers == ["fat", "p", "q"]
    assert_array_equal(found.values, [[1.5] * 3, [2.5] * 3])
    assert found.notes == ("Columns of lists were passed over: scans, logs.",)
