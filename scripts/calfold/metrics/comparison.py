"""Paired comparisons of two sets of predictions for the same rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats, Ints
from calfold.config.study import WHOLE_PROCEDURE
from calfold.metrics.inference import Estimate, mean_estimate
from calfold.metrics.table import specimens_of, unit_of

FEWEST_PAIRS = 10  # specimens, for a paired test to decide between two versions
THE_MEAN = "predicting the mean"
_NOT_COMPARED = ("calibration", "cv-by", "cv-runs")  # the errors within a season are not independent


def comparison_rows(predictions: pd.DataFrame, winner: str | None, unit: str) -> Iterator[dict[str, Any]]:
    """Compare each model of one response with the winner, and with predicting the training rows' mean.

    Double cross-validation, where it ran, stands in for the plain one.
    """
    tables = dict(iter(predictions.groupby(["source", "model"], sort=False)))
    fitted = next(table for (source, _), table in tables.items() if source == "calibration")
    calibration_mean = fitted["reference"].mean()
    for (source, model), table in tables.items():
        superseded = source == "cv" and ("double-cv", model) in tables
        if source in _NOT_COMPARED or superseded or table["prediction"].isna().any():
            continue
        means = np.full(len(table), calibration_mean) if source == "prediction" else _training_means(table)
        yield comparison_row(table, THE_MEAN, means, unit)
        if model not in (winner, WHOLE_PROCEDURE) and (source, winner) in tables:
            y_hat = tables[source, winner]["prediction"].to_numpy(float)
            yield comparison_row(table, str(winner), y_hat, unit)


def squared_error_difference(errors: Floats, rival_errors: Floats, specimens: Ints) -> Estimate:
    """Estimate by how much one MSE exceeds another in the same rows, with a paired t-test over specimens."""
    return mean_estimate(np.square(errors) - np.square(rival_errors), specimens)


def comparison_row(table: pd.DataFrame, rival: str, rival_predictions: Floats, unit: str) -> dict[str, Any]:
    """Test whether the squared errors of one model and source differ from a rival's."""
    own_errors = table["error"].to_numpy(float)
    rival_errors = table["reference"].to_numpy(float) - rival_predictions
    difference = squared_error_difference(own_errors, rival_errors, specimens_of(table))
    return {
        "response": table["response"].iloc[0],
        "model": table["model"].iloc[0],
        "source": table["source"].iloc[0],
        "against": rival,
        "RMSE": np.sqrt(np.square(own_errors).mean()),
        "RMSE_against": np.sqrt(np.square(rival_errors).mean()),
        "MSE_difference": difference.value,
        "lower": difference.lower,
        "upper": difference.upper,
        "p_value": difference.p_value,
        "unit": unit_of("MSE", unit),
        "n": table["row"].nunique(),
        "n_units": table["sample_unit"].nunique(),
        "interval": f"paired {difference.method}" if difference.method else "",
    }


def _training_means(table: pd.DataFrame) -> Floats:
    """Return, for each row, the mean reference of the rows outside its fold."""
    repeat = table.groupby("repeat")["reference"]
    fold = table.groupby(["repeat", "fold"])["reference"]
    total = repeat.transform("sum") - fold.transform("sum")
    count = repeat.transform("size") - fold.transform("size")
    return (total / count).to_numpy(float)
