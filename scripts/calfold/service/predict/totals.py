"""What is remembered of one model's predictions while a long table streams past."""

from dataclasses import dataclass, field

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.names import list_names, name_key, shorten
from calfold.base.wording import count, labelled
from calfold.calibration.info import ModelInfo
from calfold.calibration.interval import NewSeason
from calfold.read.new_samples import NewSamples
from calfold.service.predict.assess import AssessedRows

_MOST_NAMED = 8


@dataclass(frozen=True)
class FailedRow:
    """A row that has no prediction."""

    sample: str
    reason: str


@dataclass(frozen=True)
class ReplicateStatistics:
    """For each row: how many rows with its ID were predicted, and their mean and standard deviation."""

    count: Ints
    mean: Floats
    sd: Floats
    first: Ints  # the position of the first row with its ID


@dataclass
class RunningTotals:
    """One model's counts of rows so far, and the little that it takes to find their replicates at the end."""

    info: ModelInfo
    new_season: NewSeason | None
    rows: int = 0
    outside: int = 0  # among those that have a prediction
    widened: int = 0  # likewise
    fitted_on: int = 0  # rows that the model was fitted on
    failed: int = 0
    first_failed: list[FailedRow] = field(default_factory=list)
    # One buffer each: a small array kept from every batch would pin the freed memory around it.
    _keys: bytearray = field(default_factory=bytearray)  # hashes of the IDs, and far smaller than they are
    _predictions: bytearray = field(default_factory=bytearray)

    def add(self, batch: NewSamples, assessed: AssessedRows, fitted_on: Bools) -> None:
        """Count the table's next rows."""
        n = len(batch.samples)
        hashes = np.array([hash(name_key(sample)) for sample in batch.samples], dtype=np.intp)
        positions = self.rows + 1 + np.arange(n)  # a row without an ID is a sample by itself
        self._keys += np.where(batch.has_id, hashes, positions).tobytes()
        self._predictions += assessed.prediction.tobytes()

        failed = np.flatnonzero(assessed.failed)
        for row in failed[: _MOST_NAMED - len(self.first_failed)]:
            self.first_failed.append(FailedRow(batch.samples[row], assessed.reason[row]))
        self.rows += n
        self.failed += len(failed)
        self.fitted_on += int(fitted_on.sum())
        self.outside += int(assessed.outside.sum()) - len(failed)
        self.widened += int((assessed.in_new_season & np.isfinite(assessed.lower)).sum())

    def replicate_statistics(self) -> ReplicateStatistics:
        """Summarise the predictions of the rows that share an ID."""
        keys = np.frombuffer(self._keys, np.intp)
        _, first, sample = np.unique(keys, return_index=True, return_inverse=True)
        y_hat = np.frombuffer(self._predictions)
        n = np.bincount(sample, np.isfinite(y_hat))
        with np.errstate(all="ignore"):
            mean = np.bincount(sample, np.nan_to_num(y_hat)) / n
            squares = np.bincount(sample, np.nan_to_num(y_hat - mean[sample]) ** 2)
            sd = np.where(n > 1, np.sqrt(squares / (n - 1)), np.nan)
        return ReplicateStatistics(n.astype(int)[sample], mean[sample], sd[sample], first[sample])

    @property
    def needs_warning(self) -> bool:
        """Tell whether `describe` says something that a program's author must not miss."""
        return bool(self.failed) or self.info.usable is False

    def describe(self) -> str:
        """Say how many rows were predicted, how many are outside, and which failed."""
        response = labelled(self.info.response, self.info.unit)
        text = f"{response}: {self.rows - self.failed:,} predicted, {self.outside:,} of them outside."
        if self.info.usable is False:
            text += " Do not rely on them: the study found this model not usable."
        if self.new_season is not None and self.widened:
            text += f" The interval is the wider one for {self.widened:,}, {_why_wider(self.new_season)}."
        if self.fitted_on:
            text += (
                f" The model was fitted on {self.fitted_on:,} of the rows (column fitted_on), "
                "so their errors do not validate it."
            )
        if not self.failed:
            return text
        names = list_names([row.sample for row in self.first_failed])
        if unnamed := self.failed - len(self.first_failed):
            names += f" and {unnamed:,} more"
        return f"{text} {count(self.failed, 'row')} failed: {names}. The column reason says why."


def _why_wider(new_season: NewSeason) -> str:
    if new_season.column is None:
        return "as they are of a new run"
    return f"whose {shorten(new_season.column)} is new to the model or not given"
