"""Rows of a matrix in a MATLAB file."""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from calfold import limits
from calfold.arrays import Floats
from calfold.config.source import Source
from calfold.errors import InputError
from calfold.read.grid import Grid, Row, Run, check_limit
from calfold.read.keys import REFERENCES, Keys
from calfold.read.names import find_name


def open_matrix(source: Source, keys: Keys) -> Grid:
    name = source.path.name
    try:
        shapes = {variable: shape for variable, shape, _ in whosmat(source.path)}
        if source.variable is None and len(shapes) != 1:
            held = ", ".join(f"{variable} ({' × '.join(map(str, s))})" for variable, s in shapes.items())
            raise InputError(f"{name} holds {held or 'nothing'}. Name a matrix under {keys.variable}.")
        variable = source.variable or next(iter(shapes))
        matrix = _load(source, variable, shapes)
        axis = _load(source, source.axis_variable, shapes).ravel() if source.axis_variable else None
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"{name} is in MATLAB's -v7.3 format. Save it with the option -v7.") from None
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise InputError(f"{name} cannot be read as a MATLAB file ({error}). Save it again.") from None
    if source.layout == "samples-in-columns":
        matrix = matrix.T
    if len(matrix) == 1 and keys == REFERENCES:
        matrix = matrix.T
    if axis is not None and len(axis) != matrix.shape[1]:
        raise InputError(
            f"{name}: {source.axis_variable} holds {len(axis)} wavelengths, but each sample of {variable} "
            f"has {matrix.shape[1]} values. Check {keys.axis_variable} and {keys.layout}."
        )

    def rows(run: Run | None) -> Iterator[Row]:
        if axis is not None:
            yield Row(0, [*axis.tolist()])
        for number, values in enumerate(matrix, start=1):
            yield Row(number, values.tolist())

    return Grid(f"{name}, variable {variable}", rows, header_row="none" if axis is None else 0)


def _load(source: Source, variable: str, shapes: dict[str, tuple[int, ...]]) -> Floats:
    name = source.path.name
    top, *fields = variable.split(".")
    top = find_name(top, shapes, f"{name}, variable")
    check_limit(f"{name}, variable {top},", prod(shapes[top]), limits.MAX_CELLS, "cells")
    value: Any = loadmat(source.path, variable_names=[top])[top]
    for field in fields:
        field = find_name(field, value.dtype.names or (), f"{name}, field of {top}")
        if value.size != 1:
            raise InputError(f"{name}: {top} is an array of structs. Save one matrix.")
        value = value[field].item()
    if value.dtype.names:
        raise InputError(
            f"{name}: {variable} is a struct with the fields {', '.join(value.dtype.names)}. "
            f"Name one, as in {variable}.{value.dtype.names[0]}."
        )
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiub" or value.ndim != 2:
        raise InputError(f"{name}: {variable} is not a full matrix of real numbers. Name one that is.")
    return value.astype(np.float64, copy=False)
