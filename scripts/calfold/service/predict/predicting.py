"""The table of a day's predictions. It waits in a temporary file until each sample's replicates are known."""

import pickle
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from calfold.base.arrays import Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.base.wording import count
from calfold.calibration.stored import ModelFile
from calfold.read.new_samples import NewSamples, distinct_names, read_new_samples
from calfold.read.options import ReadOptions
from calfold.service.predict.reasons import COLUMNS, FAILED, assess_rows

if TYPE_CHECKING:
    import pandas as pd

_REPLICATES = ("replicates", "mean", "sd")
_MOST_NAMED = 8
Columns = dict[str, Any]  # of some rows


@dataclass
class Tally:
    """One model's rows."""

    model: ModelFile
    # One buffer each: a small array kept from every batch would pin the freed memory around it.
    keys: bytearray = field(default_factory=bytearray)  # of the IDs, and far smaller than they are
    predictions: bytearray = field(default_factory=bytearray)
    rows: int = 0
    outside: int = 0
    failed: int = 0
    first_failed: list[tuple[str, str]] = field(default_factory=list)  # sample and reason

    def add(self, batch: NewSamples) -> Columns:
        info, n = self.model.info, len(batch.samples)
        chunk = assess_rows(self.model.calibration, batch.X, batch.faults)
        keys = np.array([hash(name_key(sample)) for sample in batch.samples], dtype=np.intp)
        self.keys += np.where(batch.has_id, keys, self.rows + 1 + np.arange(n)).tobytes()
        self.predictions += chunk["prediction"].tobytes()
        failed = np.flatnonzero(chunk["flag"] == FAILED)
        self.first_failed += [(batch.samples[row], chunk["reason"][row]) for row in failed]
        del self.first_failed[_MOST_NAMED:]
        self.rows, self.failed = self.rows + n, self.failed + len(failed)
        self.outside += int(chunk["outside"].sum()) - len(failed)
        labels = {"sample": batch.samples, "response": [info.response] * n, "unit": [info.unit] * n}
        return {name: np.array(values, dtype=object) for name, values in labels.items()} | chunk

    def replicates(self) -> Columns:
        """For each row: how many rows with its ID were predicted, and their mean and sd."""
        sample = np.unique(np.frombuffer(self.keys, np.intp), return_inverse=True)[1]
        y = np.frombuffer(self.predictions)
        n = np.bincount(sample, np.isfinite(y))
        with np.errstate(all="ignore"):
            mean = np.bincount(sample, np.nan_to_num(y)) / n
            squares = np.bincount(sample, np.nan_to_num(y - mean[sample]) ** 2)
            sd = np.where(n > 1, np.sqrt(squares / (n - 1)), np.nan)
        return dict(zip(_REPLICATES, (n.astype(int)[sample], mean[sample], sd[sample]), strict=True))

    def __str__(self) -> str:
        info = self.model.info
        text = info.response + f" ({info.unit})" * bool(info.unit)
        text += f": {self.rows - self.failed:,} predicted, {self.outside:,} of them outside."
        if not self.failed:
            return text
        named, more = [sample for sample, _ in self.first_failed], self.failed - len(self.first_failed)
        text += (
            f" {count(self.failed, 'row')} failed: {list_names(named)}{f' and {more:,} more' * (more > 0)}."
        )
        return f"{text} The column reason says why."


@dataclass
class Predictions:
    tallies: list[Tally]
    spool: IO[bytes]
    batches: int = 0
    other: dict[str, None] = field(default_factory=dict)  # the user's columns
    notes: dict[str, None] = field(default_factory=dict)
    labelled: bool = False  # with each row's response and unit

    @property
    def header(self) -> list[str]:
        own = ["sample", *["response", "unit"] * self.labelled, *COLUMNS, *_REPLICATES]
        return own + distinct_names(self.other, own)

    def chunks(self) -> Iterator[tuple[Ints, Columns]]:
        """Rows under the `header`, with their positions in the input. A sample's responses stand together."""
        replicates, header = [tally.replicates() for tally in self.tallies], self.header
        self.spool.seek(0)
        for _ in range(self.batches):
            rows, metadata, chunks = pickle.load(self.spool)
            texts = [np.array(metadata.get(name, [""] * len(rows)), dtype=object) for name in self.other]
            for model, chunk in chunks.items():
                chunk |= {name: values[rows] for name, values in replicates[model].items()}
                chunk |= zip(header[len(header) - len(texts) :], texts, strict=True)
            yield (
                rows.repeat(len(chunks)),
                {name: np.column_stack([each[name] for each in chunks.values()]).ravel() for name in header},
            )


@contextmanager
def predicting(
    models: Sequence[ModelFile], data: "Path | pd.DataFrame", options: ReadOptions, labelled: bool = False
) -> Iterator[Predictions]:
    """Models with the same predictors share one reading of the data."""
    inputs = [model.calibration.takes for model in models]
    with tempfile.SpooledTemporaryFile(1 << 20) as spool:
        found = Predictions(list(map(Tally, models)), spool, labelled=labelled)
        for first in sorted(set(map(inputs.index, inputs))):
            group = {i: tally for i, tally in enumerate(found.tallies) if inputs[i] == inputs[first]}
            for batch in read_new_samples(data, inputs[first], options):
                rows = group[first].rows + np.arange(len(batch.samples))
                pickle.dump((rows, batch.metadata, {i: each.add(batch) for i, each in group.items()}), spool)
                found.batches += 1
                found.other |= dict.fromkeys(batch.metadata)
                found.notes |= dict.fromkeys(batch.notes)
        if not found.tallies[0].rows:
            raise InputError(f"{data.name} has a header but no samples. Check the file.")
        yield found


def predict_frame(
    models: Sequence[ModelFile], data: "Path | pd.DataFrame", options: ReadOptions, labelled: bool = False
) -> "pd.DataFrame":
    """A DataFrame's rows keep their index, and its other columns their types."""
    import pandas as pd

    with predicting(models, data, options, labelled) as found:
        table = pd.concat(pd.DataFrame(chunk, index=rows) for rows, chunk in found.chunks()).infer_objects()
    for text in (*found.notes, *(str(tally) for tally in found.tallies if tally.failed)):
        warnings.warn(text, stacklevel=3)
    if isinstance(data, Path):
        return table.reset_index(drop=True)
    for name, column in zip(reversed(found.other), reversed(found.header), strict=False):
        if list(data.columns).count(name) == 1:
            table[column] = data[name].array[table.index.to_numpy()]
    return table.set_axis(data.index[table.index])
