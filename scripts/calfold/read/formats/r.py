"""R's .RData and .rds files: data frames, with any matrices as columns, and matrices."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calfold import limits
from calfold.read.formats.frame import Frame, as_cells
from calfold.read.grid import Cell, check_limit
from calfold.read.names import list_names


def read_r(path: Path) -> dict[str, Frame]:
    import rdata

    check_limit(path.name, path.stat().st_size, limits.MAX_SPECTRUM_BYTES, "bytes")
    classes: dict[str | bytes, Any] = {"data.frame": _data_frame, "factor": _factor, "Date": _date}
    with warnings.catch_warnings(action="ignore"):  # of each class that is left as the plain object
        content = rdata.read_rds(path, constructor_dict=classes)
    variables = content if isinstance(content, Mapping) else {path.stem: content}
    return {name: frame for variable, value in variables.items() for name, frame in _frames(variable, value)}


def _frames(name: str, value: Any) -> Iterator[tuple[str, Frame]]:
    if isinstance(value, Mapping):
        for field, member in value.items():
            yield from _frames(f"{name}.{field}", member)
    elif isinstance(value, Frame):
        yield str(name), value
    elif (frame := _matrix(value)) and frame.values.dtype != object:
        yield str(name), frame


def _matrix(value: Any) -> Frame | None:
    """A vector is one column. One with names, as a matrix with dimnames, comes as an xarray."""
    if getattr(value, "ndim", 0) not in (1, 2):
        return None
    names: list[list[Cell]] = [[], []]
    if hasattr(value, "dims"):
        for mode, dimension in enumerate(value.dims):
            names[mode] = list(map(str, value.coords[dimension].values)) if dimension in value.coords else []
        value = value.values
    return Frame(as_cells(value if value.ndim == 2 else value[:, None]), names[1], names[0])


def _data_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Frame | Mapping[str, Any]:
    parts = {
        name: part
        for name, column in (columns.items() if isinstance(columns, Mapping) else ())
        if (part := column if isinstance(column, Frame) else _matrix(column))
    }
    if len({len(part.values) for part in parts.values()}) != 1:
        return columns
    wide = [name for name, part in parts.items() if part.values.shape[1] > 1]
    headers: list[Cell] = []
    for name, part in parts.items():
        inner = part.headers or range(1, part.values.shape[1] + 1)
        prefix = "" if wide == [name] and part.headers else f"{name}."
        headers += [f"{prefix}{header}" for header in inner] if name in wide else [str(name)]
    row_names = attributes.get("row.names")
    ids = row_names.tolist() if row_names is not None and row_names.dtype.kind == "U" else []
    lists = [str(name) for name in columns if name not in parts]
    notes = (f"Columns of lists were passed over: {list_names(lists)}.",) * bool(lists)
    return Frame(np.hstack([part.values for part in parts.values()]), headers, ids, notes)


def _factor(codes: Any, attributes: Mapping[str, Any]) -> NDArray[Any]:
    levels = np.array(["", *attributes["levels"]], object)
    return levels[np.nan_to_num(as_cells(getattr(codes, "values", codes))).astype(int)]


def _date(days: Any, attributes: Mapping[str, Any]) -> NDArray[Any]:
    return as_cells(getattr(days, "values", days)).astype("datetime64[D]")
