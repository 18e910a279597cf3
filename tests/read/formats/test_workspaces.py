"""MATLAB, R and Parquet files."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import loadmat, savemat

from calfold.base.errors import InputError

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
    savemat(path, {"X": X, "Y": X[:, :3] + 1})
    dataset = read(path, "column 3", variable="X", references={"path": path, "variable": "Y"})
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["column 3"], X[:, 2] + 1)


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


def test_a_matrix_as_a_column_of_an_r_data_frame(read, write):
    """Read spectra as the pls package keeps them, in R's ASCII form, after a function that rdata fails on."""
    pytest.importorskip("rdata")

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

    shape = named(dim=[13, 2, 5, 4], dimnames=[19, 2, 254, *strings(*map(str, AXIS))])
    columns = [14, 5, *("NA" if np.isnan(y) else y for y in FAT), 14 | 512, 20, *X.ravel("F"), *shape]
    attributes = {
        "names": strings("fat", "NIR"),
        "class": strings("data.frame"),
        "row.names": strings(*"abcde"),
    }
    workspace = named(f=[3 | 1024, 253, 254, 254], meat=[19 | 768, 2, *columns, *named(**attributes)])
    dataset = read(write("\n".join(map(str, ["RDA2", "A", 2, 262400, 131840, *workspace, ""])), "a.RData"))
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
        ("a.mat", b"MATLAB".ljust(124) + b"\0\x02IM", "h5py"),
        ("a.spa", b"Spectral Data File", "spectrochempy_omnic"),
        ("a.0", b"\n\n\xfe\xfe", "brukeropus"),
    ],
)
def test_a_missing_library_is_named(read, write, monkeypatch, name, content, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=rf"{name} needs {library}.*\[instruments\]"):
        read(write(content, name))
