"""Read a study's files into one dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from calfold.config.data import Data
from calfold.read.dataset import Dataset, Predictors
from calfold.read.names import find_name


def read_dataset(
    data: Data,
    prediction_path: Path | None = None,
    prediction_sheet: str | None = None,
    reserved: Sequence[str] = (),
) -> Dataset:
    paths = [data.path, *([prediction_path] if prediction_path else [])]
    parts = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in paths]
    table = pd.concat(parts, ignore_index=True).fillna("")
    what = data.path.name
    responses = {name: find_name(name, table, what) for name in data.responses}
    if isinstance(data.predictors, tuple):
        predictors = Predictors(tuple(find_name(name, table, what) for name in data.predictors), "named")
    else:
        names = tuple(name for name in table.columns if name.replace(".", "", 1).isdigit())
        predictors = Predictors(names, "wavelengths", tuple(map(float, names)))
    samples = table[find_name(data.id, table, what)] if data.id else map(str, range(1, len(table) + 1))
    used = {*predictors.names, *responses.values()}
    return Dataset(
        X=table[list(predictors.names)].to_numpy().astype(float),
        predictors=predictors,
        samples=tuple(samples),
        has_id=np.full(len(table), data.id is not None),
        references={
            n: table[c].replace(["", "NA"], "nan").to_numpy().astype(float) for n, c in responses.items()
        },
        metadata={name: tuple(table[name]) for name in table.columns if name not in used},
        excluded={},
        n_from_prediction_file=len(table) - len(parts[0]),
    )
