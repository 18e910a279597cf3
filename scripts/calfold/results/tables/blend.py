"""What a blend gains over its first member."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from calfold.metrics.comparison import comparison_rows
from calfold.results.outcome import Outcome, ResponseOutcome

BASELINE = "its PLS member"


def baseline_rows(
    response: ResponseOutcome, predictions: pd.DataFrame, unit: str
) -> Iterator[dict[str, Any]]:
    """The paired test of each blend, in double cross-validation where that ran."""
    for model, outcome in response.models.items():
        if (alone := outcome.chosen.baseline) is None:
            continue
        source, alone = ("double-cv", outcome.double.baseline) if outcome.double else ("cv", alone.ravel())
        own = predictions[predictions["model"] == model]
        own = own[own["source"].isin(["calibration", source])]
        rival = own[own["source"] == source].assign(model=BASELINE, prediction=alone)
        rows = comparison_rows(pd.concat([own, rival]), BASELINE, unit)
        yield from (row for row in rows if row["against"] == BASELINE)


def beats_chance(outcome: Outcome, model: str, metrics: pd.DataFrame) -> bool:
    """A blend's permutation test is that of its linear member, which misses a relation with no trend."""
    r2 = metrics[(metrics[["model", "metric", "source"]] == [model, "R2", "double-cv"]).all(axis=1)]
    return bool(outcome.chosen.choice.members) and bool((r2["lower"] > 0).any())
