"""MATLAB files of any version, with Eigenvector's DataSet objects."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import matfile_version, varmats_from_mat

from calfold.base import limits
from calfold.base.names import list_names
from calfold.read.cells.grid import Cell, check_limit
from calfold.read.cells.wavelengths import unit_among
from calfold.read.formats.frame import Frame

_NUMERIC = {"double", "single", "logical", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}


def read_matlab(path: Path, names: list[str]) -> dict[str, Frame]:
    """The matrices under the variables in `names`, or under all if one is absent or there are none."""
    with path.open("rb") as file:
        version = matfile_version(file)[0]
    variables = _load_hdf5(path, names) if version == 2 else _load(path, names, version)
    frames = {name: frame for variable, value in variables for name, frame in _frames(variable, value)}
    return frames if frames or not names else read_matlab(path, [])  # so that the error can offer others


def _needed(cells: dict[str, int], names: list[str], path: Path) -> list[str]:
    """`cells` gives the cells of each variable."""
    tops = {name.partition(".")[0] for name in names}
    needed = [name for name in cells if name in tops or not (tops and tops <= cells.keys())]
    check_limit(path.name, sum(cells[name] for name in needed), limits.MAX_CELLS, "cells")
    return needed


def _load(path: Path, names: list[str], version: int) -> Iterator[tuple[str, Any]]:
    with path.open("rb") as file:
        cells: dict[str, int] = {}
        for _, part in varmats_from_mat(file) if version else [("", file)]:
            with suppress(TypeError):  # SciPy cannot list a table, a string or another new kind of object
                cells |= {name: prod(shape) for name, shape, _ in whosmat(part) if name[:1].isalpha()}
    needed = _needed(cells, names, path)
    with warnings.catch_warnings(action="ignore"):
        content = loadmat(path, variable_names=needed)
    return ((name, _from_scipy(content[name])) for name in needed)


def _from_scipy(value: Any) -> Any:
    """A struct or object as a dict, a cell array as an array of objects, and text as a list of its rows."""
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.names:
        return {field: _from_scipy(value[field].item()) for field in value.dtype.names if value.size == 1}
    if value.dtype == object:
        return np.frompyfunc(_from_scipy, 1, 1)(value)
    return value.ravel().tolist() if value.dtype.kind == "U" else value


def _load_hdf5(path: Path, names: list[str]) -> Iterator[tuple[str, Any]]:
    import h5py

    def convert(node: Any) -> Any:
        """As `_from_scipy`. HDF5 has the dimensions in reverse."""
        if isinstance(node, h5py.Group):
            return None if "MATLAB_sparse" in node.attrs else {field: convert(node[field]) for field in node}
        check_limit(path.name, node.size, limits.MAX_CELLS, "cells")
        kind = np.asarray(node.attrs.get("MATLAB_class", ""), str).item()
        if node.attrs.get("MATLAB_empty"):
            return None
        if kind == "cell":
            return np.frompyfunc(lambda reference: convert(file[reference]), 1, 1)(node[()].T)
        if kind == "char":
            return ["".join(map(chr, row.ravel())) for row in node[()].T]
        return node[()].T if kind in _NUMERIC else None

    with h5py.File(path) as file:
        cells = {name: getattr(file[name], "size", 1) for name in file if name[0] != "#"}
        for name in _needed(cells, names, path):
            yield name, convert(file[name])


def _is_matrix(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "fiub" and value.ndim == 2 and value.size > 0


def _frames(name: str, value: Any) -> Iterator[tuple[str, Frame]]:
    if _is_matrix(value):
        yield name, Frame(value.astype(np.float64, copy=False))
    elif isinstance(value, dict):
        is_dataset = {"label", "axisscale", "include"} <= value.keys() and _is_matrix(value.get("data"))
        if is_dataset:
            yield name, _dataset(name, value)
        for field in ["data"] if is_dataset else value:
            for path, frame in _frames(f"{name}.{field}", value[field]):
                yield path, replace(frame, part=True) if is_dataset else frame


def _dataset(name: str, fields: dict[str, Any]) -> Frame:
    """`label` and `axisscale` are cell arrays of (mode, value or its name, set). The first set is used."""
    values = fields["data"].astype(np.float64, copy=False)

    def entry(field: str, mode: int, place: int = 0) -> list[Any]:
        with suppress(IndexError, TypeError):
            if (found := np.atleast_3d(fields[field])[mode, place, 0]) is not None:
                return np.ravel(found).tolist()
        return []

    def labels(mode: int) -> list[Cell]:
        texts: list[Cell] = [str(label).strip() for label in entry("label", mode)]
        return texts if len(texts) == values.shape[mode] and any(texts) else []

    headers, axis = labels(1), entry("axisscale", 1)
    if len(axis) == values.shape[1] and not (headers and axis == list(range(1, len(axis) + 1))):
        unit = unit_among("".join(entry("axisscale", 1, 1)))
        headers = [f"{x:.10g} {unit}".strip() for x in axis]
    notes = []
    for mode, (what, names) in enumerate((("rows", labels(0)), ("columns", headers))):
        included = set(entry("include", mode))
        hidden = [
            str(names[i] if names else i + 1) for i in range(values.shape[mode]) if i + 1 not in included
        ]
        if included and hidden:
            notes.append(
                f"These {what} are marked as excluded in {name}, but were read: {list_names(hidden)}."
            )
    return Frame(values, headers, labels(0), tuple(notes))
