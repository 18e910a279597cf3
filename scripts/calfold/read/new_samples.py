"""Stream samples for a fitted model to predict. A faulty row is marked, and stops nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import shorten, suggest_name
from calfold.config.data import Data
from calfold.read.cells.grid import Cell, cell_text
from calfold.read.cells.keys import OPTIONS, Keys
from calfold.read.cells.wavelengths import find_bands
from calfold.read.columns.ids import find_id, sample_ids, suggest_layout
from calfold.read.columns.matching import match_predictors
from calfold.read.columns.predictors import choose_predictors
from calfold.read.dataset import Predictors, level_codes
from calfold.read.options import ReadOptions
from calfold.read.tables.batch import Batch, Fault
from calfold.read.tables.batches import join_batches, read_batches
from calfold.read.tables.data_frame import frame_batches, frame_table, has_numbered_columns, index_cells
from calfold.read.tables.table import Table, open_table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class NewSamples:
    samples: tuple[str, ...]  # IDs, or positions from 1 where the file has none
    has_id: Bools
    X: Floats  # (n, p), in the model's column order; finite, except in rows with a fault
    metadata: dict[str, tuple[str, ...]]  # the columns that are not the ID, a predictor or a wavelength
    faults: dict[int, str]  # by index in the batch: the place, and what is wrong there
    numbers: list[int]  # each row's number in the file
    notes: tuple[str, ...] = ()  # on how the table was read


@dataclass(frozen=True)
class OpenedSamples:
    """An opened file or DataFrame."""

    table: Table
    batches: Callable[[Sequence[int], Sequence[int]], Iterator[Batch]]
    id_name: str | None
    interpolate: bool
    other: Sequence[str] = ()  # columns with a role of their own, such as the reference
    index: Sequence[Cell] = ()  # a DataFrame's labels, which are the IDs where no column is

    def own_predictors(self) -> tuple[Predictors, tuple[str, ...]]:
        """The table's spectrum, whatever its axis, with notes on how it was found."""
        taken = {self.table.find(name, "column") for name in self.other}
        if (id_column := find_id(self.table, self.id_name, taken)) is not None:
            taken.add(id_column)
        if not (self.table.headerless or find_bands(self.table.headers, taken, self.table.decimal)):
            raise InputError(
                f"{self.table.name}: no columns are headed by wavelengths. "
                f"Export the spectra with their header.{suggest_layout(self.table)}"
            )
        choice = choose_predictors(self.table, Data.model_construct(responses={}), taken)
        return choice.predictors, choice.notes

    def matched(self, predictors: Predictors, whole: bool = False) -> Iterator[NewSamples]:
        """Batches in the table's order, or the `whole` table as one."""
        table, named = self.table, predictors.names if predictors.kind == "named" else ()
        other = {table.find(name, "column") for name in self.other}
        id_column = find_id(table, self.id_name, other | {table.find(name, "predictor") for name in named})
        if predictors.kind == "headerless" and not self.id_name and len(table.columns) == predictors.width:
            id_column = None
        taken = other if id_column is None else other | {id_column}
        choice = match_predictors(table, predictors, taken, self.interpolate)
        not_metadata = {*choice.columns, *choice.spectral} - other
        others = [column for column in table.columns if column not in not_metadata]
        kept = [column for column in others if column != id_column or column in other]
        names = distinct_names([table.names[column] for column in kept])
        batches = self.batches(choice.numeric, [*others, *choice.categorical.values()])
        count = 0
        for batch in [join_batches(table, batches, len(choice.numeric))] if whole else batches:
            text = {column: tuple(map(cell_text, cells)) for column, cells in batch.cells.items()}
            ids = ("",) * len(batch) if id_column is None else sample_ids(batch.cells[id_column])
            ids = sample_ids(self.index) if id_column is None and self.index else ids
            X, faults = choice.values(batch.X), dict(batch.faults)
            for name, column in choice.categorical.items():
                labels, levels = text[column], predictors.levels[name]
                codes = level_codes(labels, levels)
                for row in np.flatnonzero(np.isnan(codes)).tolist():
                    problem = f'the model has no level "{shorten(labels[row])}".'
                    faults.setdefault(row, Fault(column, f"{problem} {suggest_name(labels[row], levels)}"))
                X = np.insert(X, predictors.names.index(name), np.nan_to_num(codes), axis=1)
            yield NewSamples(
                tuple(sample or str(count + row) for row, sample in enumerate(ids, start=1)),
                np.array(list(map(bool, ids)), dtype=bool),
                X,
                {name: text[column] for name, column in zip(names, kept, strict=True)},
                {
                    row: f"{table.place(batch.numbers[row], ids[row], fault.column)}: {fault.problem}"
                    for row, fault in sorted(faults.items())
                },
                batch.numbers,
                (*table.notes, *choice.notes, *batch.notes),
            )
            count += len(ids)


def open_samples(
    data: "Path | pd.DataFrame",
    predictors: Predictors | None,
    options: ReadOptions | None = None,
    other: Sequence[str] = (),
    own_axis: bool = False,
) -> OpenedSamples:
    """`predictors` are those expected, if any. A DataFrame's columns are matched as a file's are."""
    options = options or ReadOptions()
    if not isinstance(data, Path):
        by_position = has_numbered_columns(data) and (predictors is None or predictors.kind == "headerless")
        table, whole = frame_table(data, by_position, Keys("")), partial(frame_batches, data)
        return OpenedSamples(table, whole, options.id, options.interpolate, other, index_cells(data))
    source = options.source(data)
    named = predictors.names if predictors and predictors.kind == "named" else ()
    wanted = [*named, *other, *filter(None, [source.id])]
    axis = predictors.axis if predictors and predictors.axis and not own_axis else ()
    table = open_table(source, wanted, OPTIONS, not named, axis)
    return OpenedSamples(table, partial(read_batches, table), source.id, source.interpolate, other)


def read_new_samples(
    data: "Path | pd.DataFrame", predictors: Predictors, options: ReadOptions | None = None
) -> Iterator[NewSamples]:
    return open_samples(data, predictors, options).matched(predictors)


def distinct_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A name that is in use gets `input_` before it, so that its column is not lost."""
    used, found = set(taken), []
    for name in names:
        while name in used:
            name = f"input_{name}"
        used.add(name)
        found.append(name)
    return found
