"""metrics.csv: every metric of each model, from each source of predictions."""

import pandas as pd

from calfold.designs.plan.models import is_planned
from calfold.methods.study import Study
from calfold.metrics.merit import merit_rows
from calfold.metrics.table import metric_rows
from calfold.results.outcome import ResponseOutcome
from calfold.results.tables.records import Record


def response_metric_rows(study: Study, response: ResponseOutcome, predictions: pd.DataFrame) -> list[Record]:
    """Compute one response's metrics from its table of predictions."""
    unit = study.data.responses[response.name].unit
    rows = []
    for (model, source), table in predictions.groupby(["model", "source"], sort=False):
        if source == "calibration":
            statistics = response.models[str(model)].fit.statistics
            transform = study.models[str(model)].transform
            rows += metric_rows(table, unit, study.conventions, statistics, transform)
            continue
        held_out = metric_rows(table, unit, study.conventions)
        rows += held_out
        if not is_planned(response.calibration):
            rows += merit_rows(table, unit, scans=response.calibration.predictors.kind != "named")
        if source == "cv" and response.models[str(model)].fit.analysis.precision:
            # Least squares has a name of its own for the R² of cross-validation.
            rows += [row | {"metric": "R2_predicted"} for row in held_out if row["metric"] == "R2"]
    return rows
