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
from calfold.designs.plan.models import is_experiment
from calfold.methods.fitted import FittedBlend
from calfold.results.results import Results
from calfold.results.tables.records import Record, records
from calfold.results.wording import SOURCES


def rmse_row(metrics: Mapping[str, Record]) -> Record:
    """Pick the RMSE, whatever its name, out of one source's rows, which are by metric."""
    return next(metrics[name] for name in ("RMSEC", "RMSECV", "RMSEP") if name in metrics)


@dataclass(frozen=True)
class Findings:
    """The results as they bear on one response."""

    results: Results
    response: str

    def rows(self, table: str, **equal: Any) -> pd.DataFrame:
        """Return this response's rows of the named table, where the given columns have the given values."""
        if table not in self._own_rows:
            whole = self.results.tables.by_name()[table]
            self._own_rows[table] = whole[(whole["response"] == self.response).to_numpy(bool)]
        rows = self._own_rows[table]
        wanted = np.ones(len(rows), dtype=bool)
        for column, value in equal.items():
            wanted &= rows[column].to_numpy() == value
        return rows[wanted]

    @cached_property
    def _own_rows(self) -> dict[str, pd.DataFrame]:
        """Keep this response's rows of each table that has been asked for."""
        return {}

    def predicted(self, model: str, source: str) -> pd.DataFrame:
        """Return a prediction for each sample: that of the first repeat, where there are several."""
        return self.rows("predictions", model=model, source=source).drop_duplicates("row")

    @property
    def unit(self) -> str:
        """Return the response's unit."""
        return self.results.study.data.responses[self.response].unit

    @cached_property
    def summary(self) -> dict[str, Record]:
        """Return the rows of summary.csv, by model."""
        return {row["model"]: row for row in records(self.rows("summary"))}

    @cached_property
    def metrics(self) -> dict[tuple[str, str], dict[str, Record]]:
        """Return the rows of metrics.csv, by model and source, then by metric."""
        metrics: dict[tuple[str, str], dict[str, Record]] = {}
        for row in records(self.rows("metrics")):
            by_metric = metrics.setdefault((row["model"], row["source"]), {})
            by_metric[row["metric"]] = row
        return metrics

    @cached_property
    def winner(self) -> str | None:
        """Name the model that won, or return None if none could be cross-validated."""
        return next((model for model, row in self.summary.items() if row["winner"]), None)

    @property
    def model(self) -> str:
        """Name the model that is shown in detail: the winner, or else the first."""
        return self.winner or next(iter(self.summary))

    @property
    def calibration(self) -> Calibration:
        """Return the model that is shown in detail, as it was fitted."""
        return self.results.models[self.response, self.model].calibration

    @property
    def is_blend(self) -> bool:
        """Say whether the model that is shown in detail is a blend."""
        return isinstance(self.calibration.model, FittedBlend)

    @property
    def is_surface(self) -> bool:
        """Say whether the model that is shown in detail is a response surface."""
        return self.calibration.design is not None

    def is_experiment(self, model: str) -> bool:
        """Say whether a model is the surface of a designed experiment, and so is judged by its tests."""
        if self.results.models[self.response, model].calibration.design is None:
            return False
        predictors = self.results.predictors
        settings = self.results.shown[self.response].inputs[model][:, : len(predictors.names)]
        return is_experiment(predictors, settings, is_only_model=len(self.summary) == 1)

    @cached_property
    def is_design(self) -> bool:
        """Say whether the answer is given in a design's terms: for an experiment with no runs kept aside."""
        return self.is_experiment(self.model) and "prediction" not in self.sources(self.model)

    @property
    def has_spectra(self) -> bool:
        """Say whether the model that is shown in detail predicts from spectra."""
        return not self.is_surface and len(self.calibration.predictors.first_block.axis or ()) > 1

    @property
    def inputs(self) -> Floats:
        """Return the calibration rows that figures show, as the model takes them."""
        return self.results.shown[self.response].inputs[self.model]

    def rmse(self, model: str, source: str) -> Record | None:
        """Return the row of a model's RMSE from a source, or None if it has no such number."""
        if (model, source) not in self.metrics:
            return None
        row = rmse_row(self.metrics[model, source])
        return row if pd.notna(row["value"]) else None

    def sources(self, model: str) -> list[str]:
        """List the sources that give a model an RMSE, from the least held out to the most."""
        return [source for source in SOURCES if self.rmse(model, source)]

    def is_shown(self, source: str) -> bool:
        """Say whether the report shows a source. A design is judged without double cross-validation."""
        return source in SOURCES and not (source == "double-cv" and self.is_design)

    @property
    def error_sources(self) -> list[str]:
        """Name, for each block, the source whose errors are shown.

        A surface is judged by its residuals, and any other model by its best-held-out errors.
        """
        sources = self.sources(self.model)
        of_calibration = [source for source in sources if source != "prediction"]
        shown = [of_calibration[0] if self.is_surface else of_calibration[-1]]
        if "prediction" in sources:
            shown.append("prediction")
        return shown

    def predictor(self, source: str) -> str:
        """Name the model whose predictions from a source stand for the winner.

        In double cross-validation it is the whole procedure, which puts the winning to the test too.
        """
        return WHOLE_PROCEDURE if self.rmse(WHOLE_PROCEDURE, source) else self.model

    @cached_property
    def always_wins(self) -> bool:
        """Say whether the winner also won in every outer fold."""
        return bool((self.rows("stability", model=WHOLE_PROCEDURE)["picked"] == self.winner).all())

    @cached_property
    def headline(self) -> Record | None:
        """Return the row of the RMSE to quote: the winner's best-held-out one."""
        if self.winner is None:
            return None
        source = self.sources(self.winner)[-1]
        return self.rmse(self.predictor(source), source)

    @property
    def calibrated_earlier(self) -> int:
        """Count the prediction samples that calibrated an earlier version."""
        return int(self.rows("blocks")["calibrated_earlier"].sum())

    def heading(self, model: str, source: str) -> str:
        """Return the line above a figure that names its response, model, source and n."""
        n = self.metrics[model, source]["bias"]["n"]
        return f"{self.response}, {model}: {SOURCES[source]}, n = {n:,}"

    def notes(self, worrying: bool) -> list[Record]:
        """Return either the warnings about this response and its winner, or all its other notes."""
        return [note for note in records(self.rows("notes")) if self._is_worrying(note) == worrying]

    def _is_worrying(self, note: Record) -> bool:
        return bool(note["warning"]) and note["model"] in ("", self.model)


def all_findings(results: Results) -> list[Findings]:
    """Return the findings of each response, in the study's order."""
    return [Findings(results, response) for response in results.study.data.responses]


def study_notes(results: Results, worrying: bool) -> list[Record]:
    """Return either the warnings about the study as a whole, or its other notes."""
    notes = records(results.tables.notes)
    return [note for note in notes if not note["response"] and note["warning"] == worrying]
