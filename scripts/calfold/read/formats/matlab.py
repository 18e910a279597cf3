"""MATLAB files of any version, with Eigenvector's DataSet objects."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from calfold.base import limits
from calfold.base.names import list_names
from calfold.read.cells.grid import Cell, check_limit
from calfold.read.cells.wavelengths import unit_among
from calfold.read.formats.frame import Frame
from calfold.read.formats.reader_process import read_in_subprocess
from calfold.read.formats.rereading import read_once

_INTEGERS = {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"}
_NUMERIC = {"double", "single", "logical", *_INTEGERS}
_VERSION_4 = 0  # as SciPy's matfile_version numbers them
_VERSION_7_3 = 2  # which is HDF5
_ROWS = 0  # the modes of a DataSet
_COLUMNS = 1


def read_matlab(path: Path, names: list[str]) -> Mapping[str, Frame]:
    """Read the matrices of a MATLAB file, by name. The fields of a struct are name.field.

    Only the variables in `names` are loaded, unless one of them is absent or there are none.
    """
    return read_once(_read_safely, path, *names)


def _read_safely(path: Path, *names: str) -> dict[str, Frame]:
    return read_in_subprocess(_read_frames, path, *names)


def _read_frames(path: Path, *names: str) -> dict[str, Frame]:
    """Read the matrices in this process, which a damaged file can crash."""
    from scipy.io.matlab import matfile_version

    with path.open("rb") as file:
        version = matfile_version(file)[0]
    variables = _load_hdf5(path, names) if version == _VERSION_7_3 else _load_classic(path, names, version)
    frames: dict[str, Frame] = {}
    for variable, value in variables:
        frames.update(_frames(variable, value))
    if names and not frames:
        return _read_frames(path)  # so that the error can offer others
    return frames


def _needed(sizes: dict[str, int], names: Sequence[str], path: Path) -> list[str]:
    """List the variables to load, and refuse too many cells. `sizes` counts the cells of each variable."""
    named = {name.partition(".")[0] for name in names}
    needed = list(sizes)
    if named and named.issubset(sizes):
        needed = [name for name in sizes if name in named]
    check_limit(path.name, sum(sizes[name] for name in needed), limits.MAX_CELLS, "cells")
    return needed


def _load_classic(path: Path, names: Sequence[str], version: int) -> Iterator[tuple[str, Any]]:
    """Yield the needed variables of a file from before version 7.3, each with its name."""
    from scipy.io.matlab import loadmat, varmats_from_mat, whosmat

    sizes: dict[str, int] = {}
    with path.open("rb") as file:
        # SciPy cannot list a table, a string or another new kind of object, so each variable is listed alone.
        parts = [("", file)] if version == _VERSION_4 else varmats_from_mat(file)
        for _, part in parts:
            with suppress(TypeError):
                sizes |= {name: prod(shape) for name, shape, _ in whosmat(part) if name[:1].isalpha()}
    needed = _needed(sizes, names, path)
    with warnings.catch_warnings(action="ignore"):
        content = loadmat(path, variable_names=needed)
    for name in needed:
        yield name, _from_scipy(content[name])


def _from_scipy(value: Any) -> Any:
    """Convert a struct or object to a dict, a cell array to an array of objects, and text to its rows."""
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.names:
        if value.size != 1:  # an array of structs
            return {}
        return {field: _from_scipy(value[field].item()) for field in value.dtype.names}
    if value.dtype == object:
        return np.frompyfunc(_from_scipy, 1, 1)(value)
    if value.dtype.kind == "U":
        return value.ravel().tolist()
    return value


def _load_hdf5(path: Path, names: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """Yield the needed variables of a file of version 7.3, each with its name."""
    import h5py

    def convert(node: Any) -> Any:
        """Convert a node to what `_from_scipy` would give. HDF5 has the dimensions in reverse."""
        if isinstance(node, h5py.Group):
            if "MATLAB_sparse" in node.attrs:
                return None
            return {field: convert(node[field]) for field in node}
        check_limit(path.name, node.size, limits.MAX_CELLS, "cells")
        kind = np.asarray(node.attrs.get("MATLAB_class", ""), str).item()
        if node.attrs.get("MATLAB_empty"):
            return None
        if kind == "cell":
            convert_each = np.frompyfunc(lambda reference: convert(file[reference]), 1, 1)
            return convert_each(node[()].T)
        if kind == "char":
            return ["".join(map(chr, row.ravel())) for row in node[()].T]
        return node[()].T if kind in _NUMERIC else None

    with h5py.File(path) as file:
        variables = [name for name in file if not name.startswith("#")]  # #refs# holds cells' contents
        sizes = {name: getattr(file[name], "size", 1) for name in variables}
        for name in _needed(sizes, names, path):
            yield name, convert(file[name])


def _is_matrix(value: Any) -> bool:
    """Tell whether a value is a matrix of real numbers that is not empty."""
    return isinstance(value, np.ndarray) and value.dtype.kind in "fiub" and value.ndim == 2 and value.size > 0


def _is_dataset(fields: dict[str, Any]) -> bool:
    """Tell whether a struct has the fields of an Eigenvector DataSet."""
    return {"label", "axisscale", "include"}.issubset(fields) and _is_matrix(fields.get("data"))


def _frames(name: str, value: Any) -> Iterator[tuple[str, Frame]]:
    """Yield each matrix and DataSet in a variable, with its name."""
    if _is_matrix(value):
        yield name, Frame(value.astype(np.float64, copy=False))
    elif isinstance(value, dict) and _is_dataset(value):
        dataset = _dataset(name, value)
        yield name, dataset
        yield f"{name}.data", Frame(dataset.values, part=True)
    elif isinstance(value, dict):
        for field, member in value.items():
            yield from _frames(f"{name}.{field}", member)


def _dataset(name: str, fields: dict[str, Any]) -> Frame:
    """Return a DataSet as a frame, with a note of the rows and columns that it marks as excluded."""
    values = fields["data"].astype(np.float64, copy=False)
    ids = _labels(fields, _ROWS)
    headers = _labels(fields, _COLUMNS)
    axis = _entry(fields["axisscale"], _COLUMNS)
    only_numbers_the_labels = bool(headers) and axis == list(range(1, len(axis) + 1))
    if len(axis) == values.shape[1] and not only_numbers_the_labels:
        axis_name = "".join(_entry(fields["axisscale"], _COLUMNS, place=1))
        unit = unit_among(axis_name)
        headers = [f"{wavelength:.10g} {unit}".strip() for wavelength in axis]

    notes = []
    for what, mode, labels in (("rows", _ROWS, ids), ("columns", _COLUMNS, headers)):
        excluded = _excluded(fields, mode, labels)
        if excluded:
            notes.append(
                f"These {what} are marked as excluded in {name}, but were read: {list_names(excluded)}."
            )
    return Frame(values, headers, ids, tuple(notes))


def _entry(cell_array: Any, mode: int, place: int = 0) -> list[Any]:
    """Return what a DataSet's `label`, `axisscale` or `include` holds for one mode, as a flat list.

    They are cell arrays of (mode, place, set). Place 0 is the value and 1 its name. The first set is used.
    """
    with suppress(IndexError, TypeError):
        found = np.atleast_3d(cell_array)[mode, place, 0]
        if found is not None:
            return np.ravel(found).tolist()
    return []


def _labels(fields: dict[str, Any], mode: int) -> list[Cell]:
    """List a DataSet's labels of its rows or columns, or none unless there is one for each."""
    labels: list[Cell] = [str(label).strip() for label in _entry(fields["label"], mode)]
    if len(labels) == fields["data"].shape[mode] and any(labels):
        return labels
    return []


def _excluded(fields: dict[str, Any], mode: int, labels: list[Cell]) -> list[str]:
    """Name the rows or columns that a DataSet's `include` leaves out, by label or else by number."""
    included = set(_entry(fields["include"], mode))
    if not included:
        return []
    numbers = range(1, fields["data"].shape[mode] + 1)
    excluded = [number for number in numbers if number not in included]
    if labels:
        return [str(labels[number - 1]) for number in excluded]
    return [str(number) for number in excluded]
