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
from calfold.read.formats.rereading import read_once

_INTEGER64_NA = -(2**63)


def read_r(path: Path) -> Mapping[str, Frame]:
    """Read the data frames and numeric matrices of an R file, by name. A list's members are name.member."""
    return read_once(_read_frames, path)


def _read_frames(path: Path) -> dict[str, Frame]:
    import rdata

    check_limit(path.name, path.stat().st_size, limits.MAX_SPECTRUM_BYTES, "bytes")
    constructors: dict[str | bytes, Any] = {  # by R's class; each takes the object and its attributes
        "data.frame": _data_frame,
        "factor": _factor,
        "Date": lambda days, _: as_cells(days).astype("datetime64[D]"),
        "POSIXct": lambda seconds, _: as_cells(seconds).astype("datetime64[s]"),
        "integer64": lambda bits, _: np.ma.masked_equal(np.asarray(bits).view(np.int64), _INTEGER64_NA),
    }
    with warnings.catch_warnings(action="ignore"):  # of each class that is left as the plain object
        parsed = rdata.parser.parse_file(path)
        converter = rdata.conversion.SimpleConverter(constructors, default_encoding=parsed.extra.encoding)
        if parsed.object.info.type.name == "LIST":
            return _workspace_frames(parsed.object, converter)
        _empty_unread_lists(parsed.object)
        content = converter.convert(parsed.object)
        name = "" if isinstance(content, Mapping) else path.stem  # an .rds file holds one unnamed object
        return dict(_frames(name, content))


def _workspace_frames(node: Any, converter: Any) -> dict[str, Frame]:
    """Convert a workspace one variable at a time, since rdata fails on some functions and models."""
    frames: dict[str, Frame] = {}
    while node.tag:  # each node holds a name, a value and the next node
        value, following = node.value
        _empty_unread_lists(value)
        with suppress(AssertionError, NotImplementedError):
            name = converter.convert(node.tag)
            frames.update(_frames(name, converter.convert(value)))
        node = following
    return frames


def _empty_unread_lists(node: Any) -> None:
    """Empty the lists in a parsed object that give no frame, since converting them can take minutes.

    They are the lists without names, and those that are columns of a table.
    """
    if not _is_list(node):
        return
    lists = [member for member in node.value if _is_list(member)]
    is_table = _has_attribute(node, b"row.names") and len(lists) < len(node.value)
    for member in lists:
        is_list_column = is_table and not _has_attribute(member, b"row.names")
        if is_list_column or not _has_attribute(member, b"names"):
            member.value = []
            member.attributes = None
        else:
            _empty_unread_lists(member)


def _is_list(node: Any) -> bool:
    return node.info.type.name == "VEC"


def _has_attribute(node: Any, name: bytes) -> bool:
    """Tell whether a parsed object has an attribute. Only data frames have row.names."""
    attribute = node.attributes
    while attribute and attribute.tag:
        symbol = attribute.tag.referenced_object or attribute.tag  # a name is stored only once
        if symbol.value.value == name:
            return True
        _, attribute = attribute.value
    return False


def _frames(name: str, value: Any) -> Iterator[tuple[str, Frame]]:
    """Yield each data frame and numeric matrix in a value, with its name."""
    if isinstance(value, Mapping):
        for field, member in value.items():
            yield from _frames(f"{name}.{field}" if name else field, member)
    elif isinstance(value, Frame):
        yield str(name), value
    else:
        frame = _matrix(value)
        if frame is not None and frame.values.dtype != object:
            yield str(name), frame


def _matrix(value: Any) -> Frame | None:
    """Return a matrix as a frame, a vector as a frame of one column, and None for anything else."""
    if getattr(value, "ndim", 0) not in (1, 2):
        return None
    ids: list[Cell] = []
    headers: list[Cell] = []
    if hasattr(value, "dims"):  # a vector with names, or a matrix with dimnames, comes as an xarray
        ids = _dimension_names(value, 0)
        if value.ndim == 2:
            headers = _dimension_names(value, 1)
        value = value.values
    if value.ndim == 1:
        value = value[:, None]
    return Frame(as_cells(value), headers, ids)


def _dimension_names(array: Any, mode: int) -> list[Cell]:
    """List the names of an xarray's rows (mode 0) or columns (mode 1), if it has any."""
    dimension = array.dims[mode]
    if dimension not in array.coords:
        return []
    return list(map(str, array.coords[dimension].values))


def _data_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Frame | Mapping[str, Any]:
    """Join the columns of a data frame into a frame. Leave them as a list unless they are of one length."""
    names = list(map(str, attributes.get("names", ())))
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"a data frame has several columns named {name}")
    if not isinstance(columns, Mapping):
        return columns

    parts: dict[str, Frame] = {}
    for name, column in columns.items():
        part = column if isinstance(column, Frame) else _matrix(column)
        if part is not None:
            parts[name] = part
    lengths = {len(part.values) for part in parts.values()}
    if len(lengths) != 1:
        return columns

    ids = []
    row_names = attributes.get("row.names")
    if row_names is not None and row_names.dtype.kind == "U":  # otherwise the rows are merely numbered
        ids = row_names.tolist()
    lists = [name for name in names if name not in parts]
    notes = (f"Columns of lists were passed over: {list_names(lists)}.",) if lists else ()
    values = np.hstack([part.values for part in parts.values()])
    return Frame(values, _headers(parts), ids, notes)


def _headers(parts: dict[str, Frame]) -> list[Cell]:
    """List the headers of a data frame. A matrix NIR gives NIR.900, …, or 900, … if it is the only one."""
    matrices = [name for name, part in parts.items() if part.values.shape[1] > 1]
    headers: list[Cell] = []
    for name, part in parts.items():
        if name not in matrices:
            headers.append(str(name))
        elif not part.headers:
            headers += [f"{name}.{number}" for number in range(1, part.values.shape[1] + 1)]
        elif len(matrices) == 1:
            headers += [str(header) for header in part.headers]
        else:
            headers += [f"{name}.{header}" for header in part.headers]
    return headers


def _factor(codes: Any, attributes: Mapping[str, Any]) -> NDArray[Any]:
    """Return the level of each entry of a factor, with "" for NA. R counts the levels from 1."""
    levels = np.array(["", *attributes["levels"]], object)
    return levels[np.nan_to_num(as_cells(codes)).astype(int)]
