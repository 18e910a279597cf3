"""R's .RData and .rds files: data frames, with any matrices as columns, and matrices."""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calfold.base import limits
from calfold.base.names import list_names
from calfold.read.cells.grid import Cell, check_limit
from calfold.read.formats.frame import Frame, as_cells


def read_r(path: Path) -> dict[str, Frame]:
    import rdata

    check_limit(path.name, path.stat().st_size, limits.MAX_SPECTRUM_BYTES, "bytes")
    classes: dict[str | bytes, Any] = {
        "data.frame": _data_frame,
        "factor": _factor,
        "Date": lambda days, _: as_cells(days).astype("datetime64[D]"),
        "POSIXct": lambda seconds, _: as_cells(seconds).astype("datetime64[s]"),
        "integer64": lambda bits, _: np.ma.masked_equal(np.asarray(bits).view(np.int64), -(2**63)),
    }
    frames: dict[str, Frame] = {}
    with warnings.catch_warnings(action="ignore"):  # of each class that is left as the plain object
        parsed = rdata.parser.parse_file(path)
        converter = rdata.conversion.SimpleConverter(classes, default_encoding=parsed.extra.encoding)
        node = parsed.object
        if node.info.type.name != "LIST":
            content = converter.convert(node)
            return dict(_frames("" if isinstance(content, Mapping) else path.stem, content))
        while node.tag:  # a workspace: one variable at a time, since rdata fails on some functions and models
            value, following = node.value
            with suppress(AssertionError, NotImplementedError):
                frames |= _frames(converter.convert(node.tag), converter.convert(value))
            node = following
    return frames


def _frames(name: str, value: Any) -> Iterator[tuple[str, Frame]]:
    if isinstance(value, Mapping):
        for field, member in value.items():
            yield from _frames(f"{name}.{field}" if name else field, member)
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
    names = list(map(str, attributes.get("names", ())))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"a data frame has several columns named {repeated[0]}")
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
    lists = [name for name in names if name not in parts]
    notes = (f"Columns of lists were passed over: {list_names(lists)}.",) * bool(lists)
    return Frame(np.hstack([part.values for part in parts.values()]), headers, ids, notes)


def _factor(codes: Any, attributes: Mapping[str, Any]) -> NDArray[Any]:
    levels = np.array(["", *attributes["levels"]], object)
    return levels[np.nan_to_num(as_cells(codes)).astype(int)]
