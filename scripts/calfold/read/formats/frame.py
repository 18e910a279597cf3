"""Matrices and data frames, from files that store their columns' names and types."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.base.names import find_name, list_names, matching_names, name_key, suggest_name
from calfold.config.source import Source
from calfold.read.cells.grid import Cell, Grid, Row, Run, check_limit
from calfold.read.cells.keys import REFERENCES, Keys
from calfold.read.cells.wavelengths import find_bands

_CONVERT = "Save it as one, or export it as CSV."


@dataclass(frozen=True)
class Frame:
    values: NDArray[Any]  # (rows, columns), of floats, or of floats and strings
    headers: Sequence[Cell] = ()
    ids: Sequence[Cell] = ()
    notes: tuple[str, ...] = ()
    part: bool = False  # of another frame, and so read only when named


def as_cells(column: NDArray[Any]) -> NDArray[Any]:
    """Floats where the type is numeric and they are exact, and otherwise text. A gap is NaN or empty."""
    column = np.asanyarray(column)
    exact_integers = column.dtype.kind in "iu" and not np.ma.filled(abs(column) >= 2**53, False).any()
    if column.dtype.kind == "f" or exact_integers:
        return np.ma.filled(column.astype(np.float64, copy=False), np.nan)
    cells = ["" if cell is None else str(cell) for cell in column.ravel().tolist()]
    return np.array(cells, object).reshape(column.shape)


def choose_variable(
    name: str, frames: Mapping[str, Frame], wanted: Sequence[str], spectra: bool, keys: Keys
) -> str:
    """The only one with spectra, or with the most of the wanted names, or else the only matrix."""
    sought = set(map(name_key, wanted))

    def rank(frame: Frame) -> tuple[bool, int, bool]:
        headers = list(map(str, frame.headers))
        named = len(sought.intersection(map(name_key, headers)))
        matrix = keys != REFERENCES and min(frame.values.shape) > 1
        return spectra and bool(find_bands(headers)), named, matrix

    ranks = {variable: rank(frame) for variable, frame in frames.items()}
    best = [variable for variable in ranks if ranks[variable] == max(ranks.values())]
    if len(best) == 1 and (len(frames) == 1 or any(ranks[best[0]])):
        return best[0]
    held = [f"{variable} ({' × '.join(map(str, f.values.shape))})" for variable, f in frames.items()]
    if not held:
        raise InputError(f"{name} holds no full matrix of real numbers. {_CONVERT}")
    raise InputError(f"{name} holds {list_names(held, 20)}. Name a matrix under {keys.variable}.")


def open_variable(
    frames: Mapping[str, Frame], source: Source, wanted: Sequence[str], spectra: bool, keys: Keys
) -> Grid:
    """`frames` are the variables of a workspace, with the fields of structs and lists as name.field."""
    name = source.path.name

    def find(variable: str, key: str) -> str:
        fields = [other for other in frames if name_key(other).startswith(name_key(variable) + ".")]
        if fields and name_key(variable) not in map(name_key, frames):
            raise InputError(f"{name}: {variable} has fields. Name one under {key}, as in {fields[0]}.")
        if not matching_names(variable, list(frames)):
            raise InputError(
                f'{name}, {key}: "{variable}" is absent, or is not a full matrix of real numbers. '
                + (suggest_name(variable, frames) if frames else _CONVERT)
            )
        return find_name(variable, frames, f"{name}, {key}")

    whole = {variable: frame for variable, frame in frames.items() if not frame.part}
    if source.variable:
        variable = find(source.variable, keys.variable)
    else:
        variable = choose_variable(name, whole, wanted, spectra, keys)
    frame = frames[variable]
    if not source.variable and len(whole) > 1:
        frame = replace(frame, notes=(*frame.notes, f'Of the variables in {name}, "{variable}" was read.'))
    axis = frames[find(source.axis_variable, keys.axis_variable)] if source.axis_variable else None
    return open_frame(f"{name}, variable {variable}", frame, source, keys, axis)


def open_frame(name: str, frame: Frame, source: Source, keys: Keys, axis: Frame | None = None) -> Grid:
    check_limit(name, frame.values.size, limits.MAX_CELLS, "cells")
    values, headers, ids = frame.values, frame.headers, frame.ids
    if source.layout == "samples-in-columns" and headers and not ids and not axis:
        values, headers, ids = values[:, 1:].T, values[:, 0].tolist(), headers[1:]
    elif source.layout == "samples-in-columns":
        values, headers, ids = values.T, ids, headers
    if len(values) == 1 and keys == REFERENCES and not headers:
        values, ids = values.T, ()
    if axis:
        headers = axis.values.ravel().tolist()
        if len(headers) != values.shape[1]:
            raise InputError(
                f"{name}: {source.axis_variable} holds {len(headers)} wavelengths, but each sample "
                f"has {values.shape[1]} values. Check {keys.axis_variable} and {keys.layout}."
            )

    def rows(run: Run | None) -> Iterator[Row]:
        if headers:
            yield Row(0, [*[""] * bool(ids), *headers])
        for index, row in enumerate(values):
            yield Row(index + 1, [*ids[index : index + 1], *row.tolist()])

    return Grid(
        name,
        rows,
        header_row=0 if headers else "none",
        first_column_is_id=bool(ids and not headers),
        notes=frame.notes,
    )
