"""Stream samples for a fitted model to predict. A faulty row is marked, and stops nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import distinct_names, shorten, suggest_name
from calfold.config.data import Data
from calfold.read.cells.grid import cell_text
from calfold.read.cells.keys import OPTIONS, Keys
from calfold.read.cells.wavelengths import find_bands
from calfold.read.columns.chosen import PredictorColumns
from calfold.read.columns.ids import note_on_missing_ids, sample_ids
from calfold.read.columns.roles import StatedColumns, assign_roles, factor_names
from calfold.read.columns.turned import suggest_layout
from calfold.read.dataset import Predictors, level_codes
from calfold.read.options import ReadOptions
from calfold.read.tables.batch import Batch, Fault
from calfold.read.tables.batches import join_batches, read_batches
from calfold.read.tables.data_frame import FrameTable, frame_table, has_numbered_columns
from calfold.read.tables.opening import open_table
from calfold.read.tables.summary_rows import without_summaries
from calfold.read.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class NewSamples:
    """A batch of samples, ready for a model to predict."""

    samples: tuple[str, ...]  # IDs, or positions from 1 where the file has none
    has_id: Bools
    X: Floats  # (n, p), in the model's column order; finite, except in rows with a fault
    metadata: dict[str, tuple[str, ...]]  # the columns that are not the ID, a predictor or a wavelength
    faults: dict[int, str]  # by index in the batch: the place, and what is wrong there
    row_numbers: list[int]  # in the file
    notes: tuple[str, ...] = ()  # on how the table was read


@dataclass(frozen=True)
class OpenedSamples:
    """A file or DataFrame of new samples whose header has been read."""

    table: Table
    stated: StatedColumns
    interpolate: bool

    def own_predictors(self) -> tuple[Predictors, tuple[str, ...]]:
        """Return the table's spectrum, whatever its axis, with notes on how it was found."""
        table = self.table
        taken = assign_roles(table, self.stated).taken
        if not (table.headerless or find_bands(table.headers, taken, table.decimal)):
            raise InputError(
                f"{table.name}: no columns are headed by wavelengths. "
                f"Export the spectra with their header.{suggest_layout(table)}"
            )
        chosen = assign_roles(table, self.stated, Data.model_construct(responses={})).chosen
        return chosen.predictors, chosen.notes

    def matched(self, predictors: Predictors, whole: bool = False) -> Iterator[NewSamples]:
        """Yield the samples with these predictors as X: in batches, in order, or the `whole` table as one.

        Batches hold every row. A whole file is without its summary rows.
        """
        table = self.table
        reserved = [table.find(name, "column") for name in self.stated.reserved]
        roles = assign_roles(table, self.stated, predictors, self.interpolate)
        id_column = roles.id_column
        chosen = roles.chosen
        metadata_columns = [column for column in roles.others if column != id_column or column in reserved]
        names = distinct_names([table.names[column] for column in metadata_columns])

        as_text = [*roles.others, *chosen.categorical.values()]
        batches: Iterable[Batch] = read_batches(table, chosen.numeric, as_text)
        if whole:
            body = join_batches(table, batches, len(chosen.numeric))
            if not isinstance(table, FrameTable):  # whose rows go with values that the caller gives apart
                body = without_summaries(table, body, chosen.numeric, id_column)
            batches = [body]
        n_before = 0
        for batch in batches:
            ids = ("",) * len(batch) if id_column is None else sample_ids(batch.cells[id_column])
            X, faults = _code_predictors(batch, chosen)
            texts = [_text(batch, column) for column in metadata_columns]
            id_notes = () if n_before else note_on_missing_ids(table, id_column, ids)
            yield NewSamples(
                samples=tuple(sample or str(row) for row, sample in enumerate(ids, start=n_before + 1)),
                has_id=np.array(list(map(bool, ids)), dtype=bool),
                X=X,
                metadata=dict(zip(names, texts, strict=True)),
                faults=_describe_faults(table, batch, ids, faults),
                row_numbers=batch.row_numbers,
                notes=(*table.notes, *chosen.notes, *batch.notes, *id_notes),
            )
            n_before += len(ids)


def open_samples(
    data: "Path | pd.DataFrame",
    predictors: Predictors | None,
    options: ReadOptions | None = None,
    other: Sequence[str] = (),
    own_axis: bool = False,
) -> OpenedSamples:
    """Open a file or a DataFrame, whose columns are matched in the same way.

    `predictors` are those expected, if any. `other` names columns with a role of their own. With `own_axis`,
    the scans of a folder are not put onto the predictors' axis.
    """
    options = options or ReadOptions()
    first = predictors.first_block if predictors else None
    if not isinstance(data, Path):
        by_position = has_numbered_columns(data) and (first is None or first.kind == "headerless")
        in_memory = frame_table(data, by_position, Keys(""))
        return OpenedSamples(in_memory, StatedColumns(options.id, reserved=other), options.interpolate)
    source = options.source(data)
    factors = factor_names(predictors)
    wanted = [*factors, *other]
    if source.id:
        wanted.append(source.id)
    axis = first.axis if first and first.axis and not own_axis else ()
    table = open_table(source, wanted, OPTIONS, spectra=first is None or first.kind != "named", axis=axis)
    return OpenedSamples(table, StatedColumns(source.id, reserved=other), source.interpolate)


def read_new_samples(
    data: "Path | pd.DataFrame",
    predictors: Predictors,
    options: ReadOptions | None = None,
    block: str | None = None,
) -> Iterator[NewSamples]:
    """Open a file or a DataFrame, and return its samples in batches, with these predictors as X.

    `block` names the last predictor if it holds a design's blocks. The table may lack that one.
    """
    opened = open_samples(data, predictors, options)
    if block is None or opened.table.has(block):
        return opened.matched(predictors)
    return _in_first_block(opened, predictors, block)


def _in_first_block(opened: OpenedSamples, predictors: Predictors, block: str) -> Iterator[NewSamples]:
    """Yield runs that name no block as runs of the first, for which a best setting is stated too."""
    levels = dict(predictors.levels)
    first = levels.pop(block)[0]
    note = (
        f'There is no column "{shorten(block)}", so the predictions are for {shorten(block)} '
        f"{shorten(first)}. Their intervals do not allow for a shift between blocks."
    )
    for batch in opened.matched(replace(predictors, names=predictors.names[:-1], levels=levels)):
        X = np.column_stack([batch.X, np.zeros(len(batch.X))])
        yield replace(batch, X=X, notes=(*batch.notes, note))


def _text(batch: Batch, column: int) -> tuple[str, ...]:
    return tuple(map(cell_text, batch.cells[column]))


def _code_predictors(batch: Batch, chosen: PredictorColumns) -> tuple[Floats, dict[int, Fault]]:
    """Return X with the categorical predictors coded, and the batch's faults with any unknown levels."""
    X = chosen.values(batch.X)
    faults = dict(batch.faults)
    for name, column in chosen.categorical.items():
        labels = _text(batch, column)
        levels = chosen.predictors.levels[name]
        codes = level_codes(labels, levels)
        for row in np.flatnonzero(np.isnan(codes)).tolist():
            problem = f'the model has no level "{shorten(labels[row])}". {suggest_name(labels[row], levels)}'
            faults.setdefault(row, Fault(column, problem if labels[row] else "the cell is empty."))
        X = np.insert(X, chosen.predictors.names.index(name), np.nan_to_num(codes), axis=1)
    return X, faults


def _describe_faults(
    table: Table, batch: Batch, ids: Sequence[str], faults: dict[int, Fault]
) -> dict[int, str]:
    described = {}
    for row, fault in sorted(faults.items()):
        described[row] = f"{table.place(batch.row_numbers[row], ids[row], fault.column)}: {fault.problem}"
    return described
