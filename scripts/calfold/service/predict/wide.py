"""The predictions as a laboratory reports them: a row for each sample, and the responses across."""

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING

from calfold.base.cells import as_text
from calfold.base.names import distinct_names
from calfold.base.rounding import at_least, decimals_for
from calfold.calibration.stored import ModelFile
from calfold.service.predict.table import PredictionStream

if TYPE_CHECKING:
    import pandas as pd

_OWN_COLUMNS = ("sample", "replicates", "outside", "reason", "fitted_on")
_DIGITS_WITHOUT_ERROR = 6


@dataclass
class _Sample:
    """What the scans with one ID have in common. Dictionaries keep each text once, and in order."""

    name: str
    outside: bool = False
    fitted_on: bool = False
    reasons: dict[str, dict[str, None]] = field(default_factory=dict)  # each with the responses it is for
    cells: dict[str, dict[str, None]] = field(default_factory=dict)  # by the user's column


@dataclass(frozen=True)
class WideTable:
    """The table of `calfold predict --wide`, by column."""

    columns: dict[str, list[object]]
    responses: list[str]  # the headers of the results, which are text so that they keep their decimals

    def write_csv(self, file: IO[str]) -> None:
        """Write the table, with an apostrophe before text that could become a formula."""
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, self.columns))
        cells = [
            values if name in self.responses else map(as_text, values)
            for name, values in self.columns.items()
        ]
        writer.writerows(zip(*cells, strict=True))

    def frame(self) -> "pd.DataFrame":
        """Return the table with its results as numbers."""
        import pandas as pd

        table = pd.DataFrame(self.columns)
        for name in self.responses:
            table[name] = [float(text or "nan") for text in table[name]]
        return table


def widen(stream: PredictionStream, models: Sequence[ModelFile]) -> WideTable:
    """Give each sample the mean of its scans. It is outside if any scan is, for any response."""
    statistics = [totals.replicate_statistics() for totals in stream.totals]
    samples = _gather(stream, statistics[0].first.tolist())
    rows = list(samples)
    responses = distinct_names([model.info.response for model in models], _OWN_COLUMNS)
    columns: dict[str, list[object]] = {"sample": [sample.name for sample in samples.values()]}
    for header, model, own in zip(responses, models, statistics, strict=True):
        columns[header] = [rounded(mean, model) for mean in own.mean[rows].tolist()]
    columns["replicates"] = [min(int(own.count[row]) for own in statistics) for row in rows]
    columns["outside"] = [sample.outside for sample in samples.values()]
    columns["reason"] = [_describe(sample.reasons, len(models)) for sample in samples.values()]
    columns["fitted_on"] = [sample.fitted_on for sample in samples.values()]
    headers = distinct_names(stream.user_columns, list(columns))
    for name, header in zip(stream.user_columns, headers, strict=True):
        columns[header] = ["; ".join(sample.cells.get(name, ())) for sample in samples.values()]
    return WideTable(columns, list(responses))


def rounded(value: float, model: ModelFile) -> str:
    """Write a result with the decimals that show twice the model's error to two significant digits."""
    if not math.isfinite(value):
        return ""
    error = model.info.error
    if error is None or not error.value > 0:
        decimals = decimals_for(value, _DIGITS_WITHOUT_ERROR)
    else:
        decimals = decimals_for(2 * error.value)
    if model.calibration.transform != "none":  # a small result then has a far smaller error
        decimals = at_least(decimals, value)
    return f"{round(value, decimals):z.{max(decimals, 0)}f}"


def _gather(stream: PredictionStream, first: list[int]) -> dict[int, _Sample]:
    """Collect each sample's scans, under the position of the `first` row with its ID."""
    samples: dict[int, _Sample] = {}
    for rows in stream.waiting_rows():
        for index, position in enumerate(rows.positions.tolist()):
            sample = samples.setdefault(first[position], _Sample(rows.samples[index]))
            for model, assessed in rows.assessed.items():
                sample.fitted_on |= bool(rows.fitted_on[model][index])
                if assessed.flag[index]:
                    sample.outside = True
                    response = stream.totals[model].info.response
                    sample.reasons.setdefault(assessed.reason[index], {})[response] = None
            for name, cells in rows.metadata.items():
                if cells[index]:
                    sample.cells.setdefault(name, {})[cells[index]] = None
    return samples


def _describe(reasons: dict[str, dict[str, None]], n_responses: int) -> str:
    """Join a sample's reasons, each after its responses unless it holds for all."""
    texts = []
    for reason, responses in reasons.items():
        texts.append(reason if len(responses) == n_responses else f"{', '.join(responses)}: {reason}")
    return " ".join(texts)
