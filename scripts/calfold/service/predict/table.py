"""The table of a day's predictions. It waits in a temporary file until each sample's replicates are known."""

import csv
import pickle
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from calfold.base.arrays import Bools, Ints
from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.base.names import distinct_names
from calfold.calibration.stored import ModelFile
from calfold.read.new_samples import read_new_samples
from calfold.read.options import ReadOptions
from calfold.service.predict.assess import AssessedRows, assess_rows
from calfold.service.predict.totals import ReplicateStatistics, RunningTotals

if TYPE_CHECKING:
    import pandas as pd

_BYTES_IN_MEMORY = 1 << 20  # beyond this, the waiting rows go to disk
_ASSESSMENT_COLUMNS = ("prediction", "lower", "upper", "T2", "Q", "outside", "flag", "reason")
_REPLICATE_COLUMNS = ("replicates", "mean", "sd")
_FITTED_ON = "The model was fitted on some of these rows (column fitted_on), so they do not validate it."


@dataclass(frozen=True)
class WaitingRows:
    """Some rows of the input, and what the models that share their predictors made of them."""

    positions: Ints  # in the input
    samples: tuple[str, ...]
    metadata: dict[str, tuple[str, ...]]  # the user's other columns
    assessed: dict[int, AssessedRows]  # by the model's index
    fitted_on: dict[int, Bools]  # likewise


@dataclass(frozen=True)
class PredictionStream:
    """The table of `calfold predict`, to be read a part at a time while its temporary file is open."""

    totals: list[RunningTotals]  # for each model
    notes: list[str]  # on how the input was read
    own_columns: list[str]
    user_columns: dict[str, str]  # each one's header here, by its header in the input
    _file: IO[bytes]
    _n_parts: int

    def write_csv(self, file: IO[str]) -> None:
        """Write the table at full precision, with an apostrophe before text that could become a formula."""
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, [*self.own_columns, *self.user_columns.values()]))
        for _, columns in self.parts():
            cells = [_csv_cells(values) for values in columns.values()]
            writer.writerows(zip(*cells, strict=True))

    def waiting_rows(self) -> Iterator[WaitingRows]:
        """Yield the batches as they were assessed."""
        self._file.seek(0)
        for _ in range(self._n_parts):
            yield pickle.load(self._file)

    def warn(self) -> None:
        """Give the notes, and all else that a program's author must not miss, as warnings."""
        texts = [*self.notes, *(totals.describe() for totals in self.totals if totals.needs_warning)]
        if any(totals.fitted_on for totals in self.totals):
            texts.append(_FITTED_ON)
        for text in texts:
            warnings.warn(text, stacklevel=4)

    def parts(self) -> Iterator[tuple[Ints, dict[str, NDArray[Any]]]]:
        """Yield some rows' positions in the input, and their columns. A sample's responses stand together."""
        replicates = [totals.replicate_statistics() for totals in self.totals]
        for rows in self.waiting_rows():
            by_model = [self._model_columns(rows, model, replicates[model]) for model in rows.assessed]
            columns = {}
            for name in self.own_columns:
                columns[name] = np.column_stack([each[name] for each in by_model]).ravel()
            for name, header in self.user_columns.items():
                cells = rows.metadata.get(name, [""] * len(rows.samples))
                columns[header] = np.array(cells, dtype=object).repeat(len(by_model))
            yield rows.positions.repeat(len(by_model)), columns

    def _model_columns(
        self, rows: WaitingRows, model: int, replicates: ReplicateStatistics
    ) -> dict[str, NDArray[Any]]:
        info = self.totals[model].info
        assessed = rows.assessed[model]
        return {
            "sample": np.array(rows.samples, dtype=object),
            "response": np.array([info.response] * len(rows.samples), dtype=object),
            "unit": np.array([info.unit] * len(rows.samples), dtype=object),
            "prediction": assessed.prediction,
            "lower": assessed.lower,
            "upper": assessed.upper,
            "T2": assessed.t2,
            "Q": assessed.q,
            "outside": assessed.outside,
            "flag": assessed.flag,
            "reason": assessed.reason,
            "replicates": replicates.count[rows.positions],
            "mean": replicates.mean[rows.positions],
            "sd": replicates.sd[rows.positions],
            "fitted_on": rows.fitted_on[model],
        }


@contextmanager
def predicting(
    models: Sequence[ModelFile],
    data: "Path | pd.DataFrame",
    options: ReadOptions,
    name_responses: bool = False,
) -> Iterator[PredictionStream]:
    """Predict every row with every model. `name_responses` adds the columns `response` and `unit`."""
    totals = [RunningTotals(model.info, model.calibration.new_season) for model in models]
    user_columns: dict[str, None] = {}  # dictionaries keep each name or note once, and in order
    notes: dict[str, None] = {}
    n_parts = 0
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
        for group in _group_by_predictors(models):  # each group needs only one reading of the data
            first = models[group[0]].calibration
            for batch in read_new_samples(data, first.takes, options, first.block):
                positions = totals[group[0]].rows + np.arange(len(batch.samples))
                assessed = {}
                fitted_on = {}
                for model in group:
                    calibration = models[model].calibration
                    assessed[model] = assess_rows(calibration, batch.X, batch.faults, batch.metadata)
                    fitted_on[model] = models[model].was_fitted_on(batch.X)
                    totals[model].add(batch, assessed[model], fitted_on[model])
                pickle.dump(WaitingRows(positions, batch.samples, batch.metadata, assessed, fitted_on), file)
                n_parts += 1
                user_columns.update(dict.fromkeys(batch.metadata))
                notes.update(dict.fromkeys(batch.notes))
        if not totals[0].rows:
            raise InputError(f"{data.name} has a header but no samples. Check the file.")

        labels = ["sample", "response", "unit"] if name_responses else ["sample"]
        own_columns = [*labels, *_ASSESSMENT_COLUMNS, *_REPLICATE_COLUMNS, "fitted_on"]
        headers = dict(zip(user_columns, distinct_names(user_columns, own_columns), strict=True))
        yield PredictionStream(totals, list(notes), own_columns, headers, file, n_parts)


def predict_frame(
    models: Sequence[ModelFile],
    data: "Path | pd.DataFrame",
    options: ReadOptions,
    name_responses: bool = False,
) -> "pd.DataFrame":
    """Return the predictions as a DataFrame, and give the notes and any failed rows as warnings.

    If the data are a DataFrame, its rows keep their index, and its other columns their types.
    """
    import pandas as pd

    with predicting(models, data, options, name_responses) as stream:
        parts = [pd.DataFrame(columns, index=positions) for positions, columns in stream.parts()]
    table = pd.concat(parts).infer_objects()
    stream.warn()
    if isinstance(data, Path):
        return table.reset_index(drop=True)
    for name, header in stream.user_columns.items():
        if list(data.columns).count(name) == 1:
            table[header] = data[name].array[table.index.to_numpy()]
    return table.set_axis(data.index[table.index])


def _group_by_predictors(models: Sequence[ModelFile]) -> list[list[int]]:
    """Group the indices of the models that take the same predictors."""
    predictors = [(model.calibration.takes, model.calibration.block) for model in models]
    groups: dict[int, list[int]] = {}  # by the first of each
    for index, own in enumerate(predictors):
        groups.setdefault(predictors.index(own), []).append(index)
    return list(groups.values())


def _csv_cells(values: NDArray[Any]) -> Iterable[object]:
    """Return a column's cells as they are written, with nothing for NaN."""
    if values.dtype == object:
        return map(as_text, values)
    return [None if value != value else value for value in values.tolist()]  # only NaN differs from itself
