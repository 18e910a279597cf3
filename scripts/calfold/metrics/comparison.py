"""Paired comparisons of two sets of predictions for the same rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.config.study import WHOLE_PROCEDURE
from calfold.metrics.inference import mean_estimate
from calfold.metrics.table import specimens_of, unit_of

THE_MEAN = "predicting the mean"


def comparison_rows(predictions: pd.DataFrame, winner: str | None, unit: str) -> Iterator[dict[str, Any]]:
    """Each model of one response against the winner, and against the training rows' mean."""
    tables = dict(iter(predictions.groupby(["source", "model"], sort=False)))
    mean = next(table["reference"].mean() for (source, _), table in tables.items() if source == "calibration")
    for (source, model), table in tables.items():
        checked = source == "cv" and ("double-cv", model) in tables
        if source == "calibration" or checked or table["prediction"].isna().any():
            continue
        y = table["reference"].to_numpy(float)
        rivals = {THE_MEAN: np.full(len(y), mean) if source == "prediction" else _fold_means(table)}
        if model not in (winner, WHOLE_PROCEDURE) and (source, winner) in tables:
            rivals[str(winner)] = tables[source, winner]["prediction"].to_numpy(float)
        for rival, y_hat in rivals.items():
            own, other = np.square(table["error"].to_numpy(float)), np.square(y - y_hat)
            difference = mean_estimate(own - other, specimens_of(table))
            yield {
                "response": table["response"].iloc[0],
                "model": model,
                "source": source,
                "against": rival,
                "RMSE": np.sqrt(own.mean()),
                "RMSE_against": np.sqrt(other.mean()),
                "MSE_difference": difference.value,
                "lower": difference.lower,
                "upper": difference.upper,
                "p_value": difference.p_value,
                "unit": unit_of("MSE", unit),
                "n": table["row"].nunique(),
                "n_units": table["sample_unit"].nunique(),
                "interval": f"paired {difference.method}" if difference.method else "",
            }


def _fold_means(table: pd.DataFrame) -> Floats:
    repeat, fold = table.groupby("repeat")["reference"], table.groupby(["repeat", "fold"])["reference"]
    total = repeat.transform("sum") - fold.transform("sum")
    return (total / (repeat.transform("size") - fold.transform("size"))).to_numpy(float)
