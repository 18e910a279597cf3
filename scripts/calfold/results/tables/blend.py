"""The rows of comparisons.csv that show what a blend gains over its first member."""

from collections.abc import Iterator

import pandas as pd

from calfold.metrics.comparison import comparison_rows
from calfold.results.outcome import ResponseOutcome
from calfold.results.tables.records import Record

BASELINE = "its PLS member"


def baseline_rows(response: ResponseOutcome, predictions: pd.DataFrame, unit: str) -> Iterator[Record]:
    """Test each blend against its first member, in double cross-validation where that ran."""
    for model, outcome in response.models.items():
        if outcome.chosen.baseline is None:
            continue
        if outcome.double:
            source = "double-cv"
            y_hat = outcome.double.baseline[response.reviewed_calibration.kept]
        else:
            source = "cv"
            y_hat = outcome.chosen.baseline.ravel()
        blend = predictions[predictions["model"] == model]
        blend = blend[blend["source"].isin(["calibration", source])]
        member = blend[blend["source"] == source].assign(model=BASELINE, prediction=y_hat)
        for row in comparison_rows(pd.concat([blend, member]), BASELINE, unit):
            if row["against"] == BASELINE:
                yield row
