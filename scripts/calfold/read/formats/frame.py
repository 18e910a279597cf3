"""Matrices and data frames, from files that store their columns' names and types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.base.names import is_id_name
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, Run, check_limit
from calfold.read.cells.keys import REFERENCES, Keys

_EXACT_INTEGERS = 2**53  # a float holds every whole number below this


@dataclass(frozen=True)
class Frame:
    """A matrix or data frame, with the names of its columns and rows where the file gives them."""

    values: NDArray[Any]  # (rows, columns), of floats, or of floats and strings
    headers: Sequence[Cell] = ()
    ids: Sequence[Cell] = ()
    notes: tuple[str, ...] = ()
    part: bool = False  # of another frame, and so read only when named
    id_header: str = ""


def as_cells(column: NDArray[Any]) -> NDArray[Any]:
    """Convert an array to floats where that is exact, and otherwise to text. A gap is NaN or empty."""
    column = np.asanyarray(column)
    if _fits_floats(column):
        return np.ma.filled(column.astype(np.float64, copy=False), np.nan)
    cells = ["" if cell is None else str(cell) for cell in column.ravel().tolist()]
    return np.array(cells, object).reshape(column.shape)


def _fits_floats(column: NDArray[Any]) -> bool:
    """Tell whether an array holds floats, or integers that would lose no digit as floats."""
    if column.dtype.kind in "iu":
        too_large = np.ma.filled(abs(column) >= _EXACT_INTEGERS, False)
        return not too_large.any()
    return column.dtype.kind == "f"


def open_frame(name: str, frame: Frame, source: Source, keys: Keys, axis: Frame | None = None) -> Grid:
    """Open a frame as a grid with a sample in each row. `axis` holds wavelengths to head its columns."""
    check_limit(name, frame.values.size, limits.MAX_CELLS, "cells")
    if source.layout == "samples-in-columns":
        frame = _transposed(frame, has_axis=axis is not None)
    if keys == REFERENCES and len(frame.values) == 1 and not frame.headers:  # a row vector of references
        frame = replace(frame, values=frame.values.T, ids=())
    if axis is not None:
        wavelengths = axis.values.ravel().tolist()
        if len(wavelengths) != frame.values.shape[1]:
            raise InputError(
                f"{name}: {source.axis_variable} holds {len(wavelengths)} wavelengths, but each sample "
                f"has {frame.values.shape[1]} values. Check {keys.axis_variable} and {keys.layout}."
            )
        frame = replace(frame, headers=wavelengths)
    return Grid(
        name,
        partial(_rows, frame),
        header_row=0 if frame.headers else "none",
        first_column_is_id=bool(frame.ids) and not any(is_id_name(str(header)) for header in frame.headers),
        notes=frame.notes,
    )


def _transposed(frame: Frame, has_axis: bool) -> Frame:
    """Turn a frame that has a sample in each column into one that has a sample in each row."""
    if frame.headers and not frame.ids and not has_axis:  # the first column then names the rows
        first_column = frame.values[:, 0].tolist()
        return replace(frame, values=frame.values[:, 1:].T, headers=first_column, ids=frame.headers[1:])
    return replace(frame, values=frame.values.T, headers=frame.ids, ids=frame.headers)


def _rows(frame: Frame, run: Run | None) -> Iterator[Row]:
    """Yield the headers as row 0, and then each row. Any IDs make a first column."""
    if frame.headers:
        corner = [frame.id_header] if frame.ids else []
        yield Row(0, [*corner, *frame.headers])
    for index, values in enumerate(frame.values):
        own_id = frame.ids[index : index + 1]  # empty where the frame has no IDs
        yield Row(index + 1, [*own_id, *values.tolist()])
