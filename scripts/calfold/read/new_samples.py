"""Stream samples for a fitted model to predict."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from calfold.arrays import Floats
from calfold.errors import InputError
from calfold.read.batches import read_batches
from calfold.read.dataset import Predictors
from calfold.read.grid import cell_text
from calfold.read.ids import find_id
from calfold.read.keys import OPTIONS
from calfold.read.names import shorten, suggest_name
from calfold.read.options import ReadOptions
from calfold.read.predictors import match_predictors
from calfold.read.table import open_table


@dataclass(frozen=True)
class NewSamples:
    samples: tuple[str, ...]  # IDs, or positions from 1 where the file has none
    X: Floats  # (n, p), finite, in the model's column order
    metadata: dict[str, tuple[str, ...]]  # the columns that are not the ID, a predictor or a wavelength


def read_new_samples(
    path: Path, predictors: Predictors, options: ReadOptions | None = None
) -> Iterator[NewSamples]:
    """Batches in the file's order. A fault raises when its batch is reached, so write to a temporary file."""
    source = (options or ReadOptions()).source(path)
    named = predictors.names if predictors.kind == "named" else ()
    table = open_table(source, [*named, *filter(None, [source.id])], OPTIONS, spectra=not named)
    factors = {table.find(name, "predictor") for name in named}
    id_column = find_id(table, source.id, factors)
    if predictors.kind == "headerless" and source.id is None and len(table.columns) == predictors.width:
        id_column = None
    choice = match_predictors(table, predictors, () if id_column is None else (id_column,))
    categorical = {
        position: (column, predictors.levels[name])
        for position, (name, column) in enumerate(zip(predictors.names, choice.columns, strict=True))
        if name in predictors.levels
    }
    numeric = [column for position, column in enumerate(choice.columns) if position not in categorical]
    not_metadata = {*choice.columns, *choice.spectral}
    others = [column for column in table.columns if column not in not_metadata]
    count = 0
    for batch in read_batches(table, numeric, [*others, *(column for column, _ in categorical.values())]):
        text = {column: tuple(map(cell_text, cells)) for column, cells in batch.cells.items()}
        ids = ("",) * len(batch.numbers) if id_column is None else text[id_column]
        for row, fault in sorted(batch.faults.items()):
            place = table.place(batch.numbers[row], ids[row], fault.column)
            raise InputError(f"{place}: {fault.problem} Correct it, or remove the sample.")
        X = batch.X
        for position, (column, levels) in categorical.items():
            for row, level in enumerate(text[column]):
                if level not in levels:
                    raise InputError(
                        f"{table.place(batch.numbers[row], ids[row], column)}: the model has no level "
                        f'"{shorten(level)}". {suggest_name(level, levels)}'
                    )
            X = np.insert(X, position, [levels.index(level) for level in text[column]], axis=1)
        yield NewSamples(
            tuple(sample or str(count + row) for row, sample in enumerate(ids, start=1)),
            X,
            {table.names[column]: text[column] for column in others if column != id_column},
        )
        count += len(ids)
