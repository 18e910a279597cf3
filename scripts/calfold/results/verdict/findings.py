"""One response's share of the results: its winner, and the figure to quote for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.calibration.assessment import Calibration
from calfold.config.study import WHOLE_PROCEDURE
from calfold.methods.fitted import FittedBlend
from calfold.results.results import Results
from calfold.results.tables.records import Record, records
from calfold.results.wording import SOURCES


def rmse_row(metrics: Mapping[str, Record]) -> Record:
    """From one source's rows, by metric."""
    return next(metrics[name] for name in ("RMSEC", "RMSECV", "RMSEP") if name in metrics)


@dataclass(frozen=True)
class Findings:
    results: Results
    response: str

    def rows(self, table: str, **equal: Any) -> pd.DataFrame:
        if table not in self._own:
            rows = self.results.tables.by_name()[table]
            self._own[table] = rows[(rows["response"] == self.response).to_numpy(bool)]
        rows = self._own[table]
        wanted = np.ones(len(rows), dtype=bool)
        for column, value in equal.items():
            wanted &= rows[column].to_numpy() == value
        return rows[wanted]

    @cached_property
    def _own(self) -> dict[str, pd.DataFrame]:
        return {}

    def predicted(self, model: str, source: str) -> pd.DataFrame:
        """A row for each sample: that of the first repeat, where there are several."""
        return self.rows("predictions", model=model, source=source).drop_duplicates("row")

    @property
    def unit(self) -> str:
        return self.results.study.data.responses[self.response].unit

    @cached_property
    def summary(self) -> dict[str, Record]:
        return {row["model"]: row for row in records(self.rows("summary"))}

    @cached_property
    def metrics(self) -> dict[tuple[str, str], dict[str, Record]]:
        """By model and source, then by metric."""
        found: dict[tuple[str, str], dict[str, Record]] = {}
        for row in records(self.rows("metrics")):
            found.setdefault((row["model"], row["source"]), {})[row["metric"]] = row
        return found

    @cached_property
    def winner(self) -> str | None:
        return next((model for model, row in self.summary.items() if row["winner"]), None)

    @property
    def model(self) -> str:
        """The model that is shown in detail."""
        return self.winner or next(iter(self.summary))

    @property
    def calibration(self) -> Calibration:
        return self.results.models[self.response, self.model].calibration

    @property
    def is_blend(self) -> bool:
        """Whether the model that is shown in detail is a blend."""
        return isinstance(self.calibration.model, FittedBlend)

    @property
    def inputs(self) -> Floats:
        """The calibration rows that figures show, as the model takes them."""
        return self.results.shown[self.response].inputs[self.model]

    def rmse(self, model: str, source: str) -> Record | None:
        row = rmse_row(self.metrics[model, source]) if (model, source) in self.metrics else None
        return row if row and pd.notna(row["value"]) else None

    def sources(self, model: str) -> list[str]:
        """Those with defined metrics, from the least held out to the most."""
        return [source for source in SOURCES if self.rmse(model, source)]

    @property
    def error_sources(self) -> list[str]:
        """For each block. A design is judged by its residuals, a calibration by its best-held-out errors."""
        sources = self.sources(self.model)
        inner = [source for source in sources if source != "prediction"]
        return [inner[0 if self.calibration.design else -1], *sources[len(inner) :]]

    @property
    def has_spectra(self) -> bool:
        return self.calibration.design is None and len(self.calibration.predictors.axis or ()) > 1

    def predictor(self, source: str) -> str:
        """Whose predictions stand for the winner: double cross-validation puts winning to the test too."""
        return WHOLE_PROCEDURE if self.rmse(WHOLE_PROCEDURE, source) else self.model

    @cached_property
    def always_wins(self) -> bool:
        """Whether the winner also won in every outer fold."""
        return bool((self.rows("stability", model=WHOLE_PROCEDURE)["picked"] == self.winner).all())

    @cached_property
    def headline(self) -> Record | None:
        if self.winner is None:
            return None
        source = self.sources(self.winner)[-1]
        return self.rmse(self.predictor(source), source)

    @property
    def calibrated_earlier(self) -> int:
        """How many prediction samples calibrated an earlier version."""
        return int(self.rows("blocks")["calibrated_earlier"].sum())

    def heading(self, model: str, source: str) -> str:
        """Says on a figure what it shows."""
        n = self.metrics[model, source]["bias"]["n"]
        return f"{self.response}, {model}: {SOURCES[source]}, n = {n:,}"

    def notes(self, worrying: bool) -> list[Record]:
        """The worries are the warnings about this response and its winner."""
        return [
            note
            for note in records(self.rows("notes"))
            if worrying == (note["warning"] and (self.winner is None or note["model"] in ("", self.winner)))
        ]


def all_findings(results: Results) -> list[Findings]:
    return [Findings(results, response) for response in results.study.data.responses]


def study_notes(results: Results, worrying: bool) -> list[Record]:
    return [n for n in records(results.tables.notes) if not n["response"] and n["warning"] == worrying]
