"""Stream samples for a fitted model to predict."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import label_key, shorten, suggest_name
from calfold.read.batches import Batch, Fault, read_batches
from calfold.read.dataset import Predictors
from calfold.read.grid import Cell, Grid, Row, cell_text
from calfold.read.ids import find_id, sample_ids
from calfold.read.keys import OPTIONS, Keys
from calfold.read.matching import match_predictors
from calfold.read.numbers import Decimal
from calfold.read.options import ReadOptions
from calfold.read.table import Table, open_table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class NewSamples:
    samples: tuple[str, ...]  # IDs, or positions from 1 where the file has none
    X: Floats  # (n, p), finite, in the model's column order
    metadata: dict[str, tuple[str, ...]]  # the columns that are not the ID, a predictor or a wavelength
    notes: tuple[str, ...] = ()  # on how the table was read


def read_new_samples(
    path: Path, predictors: Predictors, options: ReadOptions | None = None
) -> Iterator[NewSamples]:
    """Batches in the file's order. A fault raises when its batch is reached, so write to a temporary file."""
    source = (options or ReadOptions()).source(path)
    named = predictors.names if predictors.kind == "named" else ()
    wanted = [*named, *filter(None, [source.id])]
    table = open_table(source, wanted, OPTIONS, not named, predictors.axis or ())
    return _matched(table, predictors, source.id, source.interpolate, partial(read_batches, table))


def samples_in_frame(frame: "pd.DataFrame", predictors: Predictors, interpolate: bool = False) -> NewSamples:
    """A DataFrame's rows, with its columns matched as a file's are."""
    import pandas as pd

    def whole(numeric: Sequence[int], other: Sequence[int]) -> Iterator[Batch]:
        chosen = frame.iloc[:, list(numeric)]
        if len(chosen.select_dtypes(exclude="number").columns):
            chosen = chosen.apply(pd.to_numeric, errors="coerce")
        X = chosen.to_numpy(float, na_value=np.nan)
        bad = np.argwhere(~np.isfinite(X))[:1].tolist()
        faults = {row: Fault(numeric[place], "this is not a finite number.") for row, place in bad}
        yield Batch(list(range(1, len(X) + 1)), X, {c: _cells(frame.iloc[:, c]) for c in other}, faults)

    table = frame_table(frame, predictors.kind == "headerless" and isinstance(frame.columns, pd.RangeIndex))
    return next(_matched(table, predictors, None, interpolate, whole))


def frame_table(frame: "pd.DataFrame", headerless: bool) -> Table:
    if frame.empty:
        raise InputError("The DataFrame is empty. Give it a row for each sample.")
    head = [Row(number, _cells(row)) for number, row in enumerate(frame.head(8).to_numpy(object), start=1)]
    headers = tuple("" if headerless else cell_text(name) for name in _cells(frame.columns))
    return Table(Grid("the DataFrame", lambda run: iter(head)), Keys(""), headers, head, Decimal(), False, ())


def _cells(values: Iterable[object]) -> list[Cell]:
    return [value if isinstance(value, float) else str(value) for value in values]


def _matched(
    table: Table,
    predictors: Predictors,
    id_name: str | None,
    interpolate: bool,
    batches: Callable[[Sequence[int], Sequence[int]], Iterator[Batch]],
) -> Iterator[NewSamples]:
    named = predictors.names if predictors.kind == "named" else ()
    factors = {table.find(name, "predictor") for name in named}
    id_column = find_id(table, id_name, factors)
    if predictors.kind == "headerless" and id_name is None and len(table.columns) == predictors.width:
        id_column = None
    choice = match_predictors(table, predictors, () if id_column is None else (id_column,), interpolate)
    categorical = {
        position: (choice.columns[position], predictors.levels[name])
        for position, name in enumerate(predictors.names)
        if name in predictors.levels
    }
    numeric = [column for position, column in enumerate(choice.columns) if position not in categorical]
    not_metadata = {*choice.columns, *choice.spectral}
    others = [column for column in table.columns if column not in not_metadata]
    count = 0
    for batch in batches(numeric, [*others, *(column for column, _ in categorical.values())]):
        text = {column: tuple(map(cell_text, cells)) for column, cells in batch.cells.items()}
        ids = ("",) * len(batch.numbers) if id_column is None else sample_ids(batch.cells[id_column])
        for row, fault in sorted(batch.faults.items()):
            place = table.place(batch.numbers[row], ids[row], fault.column)
            raise InputError(f"{place}: {fault.problem} Correct it, or remove the sample.")
        X = choice.values(batch.X)
        for position, (column, levels) in categorical.items():
            codes = {label_key(level): code for code, level in enumerate(levels)}
            for row, level in enumerate(text[column]):
                if label_key(level) not in codes:
                    raise InputError(
                        f"{table.place(batch.numbers[row], ids[row], column)}: the model has no level "
                        f'"{shorten(level)}". {suggest_name(level, levels)}'
                    )
            X = np.insert(X, position, [codes[label_key(level)] for level in text[column]], axis=1)
        yield NewSamples(
            tuple(sample or str(count + row) for row, sample in enumerate(ids, start=1)),
            X,
            {table.names[column]: text[column] for column in others if column != id_column},
            (*table.notes, *choice.notes, *batch.notes),
        )
        count += len(ids)
