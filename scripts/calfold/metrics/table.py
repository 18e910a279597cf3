"""From a prediction table to rows of metrics.csv.

`verify` derives the metrics of other releases' versions with this code, and knows them by name. So a metric
whose definition changes needs a new name, and an interval whose method changes needs new words for it.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats, Ints
from calfold.base.names import label_key
from calfold.config.study import Conventions
from calfold.metrics import definitions
from calfold.metrics.inference import Estimate, line_estimates, mean_estimate, r2_interval, rmse_estimate

RMSE_NAMES = {
    "calibration": "RMSEC",
    "cv": "RMSECV",
    "double-cv": "RMSECV",
    "double-cv-all": "RMSECV",
    "cv-by": "RMSECV",
    "cv-runs": "RMSECV",
    "prediction": "RMSEP",
    "prediction-all": "RMSEP",
}
_IN_UNIT = {
    *RMSE_NAMES.values(),
    "RMSECV_sd",
    "RMSECV_min",
    "RMSECV_max",
    "MAE",
    "bias",
    "SEPc",
    "SEL",
    "repeatability",
    "nonlinearity",
    "LOD",
    "LOQ",
    "RSA",
    "intercept",
}
_IN_SQUARED_UNIT = {"MSE", "RSS", "TSS", "PRESS"}


def error_sign(conventions: Conventions) -> int:
    """Return the factor, 1 or −1, that turns y − ŷ into the study's kind of error."""
    return 1 if conventions.error_sign == "reference-minus-prediction" else -1


def describe_conventions(conventions: Conventions) -> str:
    """Put the conventions in words, for a table's `convention` column."""
    return f"error: {conventions.error_sign}; SEPc denominator: {conventions.sep_denominator}"


def unit_power(metric: str) -> int:
    """Return the power of the response's unit that a metric has: 1 for RMSEP, 2 for MSE, 0 for R²."""
    if metric in _IN_SQUARED_UNIT:
        return 2
    return 1 if metric in _IN_UNIT else 0


def unit_of(metric: str, unit: str) -> str:
    """Return a metric's unit, for a response in `unit`. A pure number has the unit "1"."""
    power = unit_power(metric)
    if power == 0:
        return "1"
    if power == 1 or not unit:
        return unit
    return f"{unit}²" if unit.isalpha() or len(unit) == 1 else f"({unit})²"


def specimens_of(predictions: pd.DataFrame) -> Ints:
    """Number the specimens of a prediction table's rows, from 0."""
    return pd.factorize(predictions["sample_unit"])[0]


def metric_rows(
    predictions: pd.DataFrame,
    unit: str,
    conventions: Conventions,
    further: Mapping[str, float] | None = None,
    transform: str = "none",
) -> list[dict[str, Any]]:
    """Return a row of metrics.csv for each metric of one response, model and source.

    `further` adds metrics that come from the fit. They are on the fitted scale, which `transform` names.
    """
    further = further or {}
    specimens = specimens_of(predictions)
    repeats = max(predictions["repeat"].nunique(), 1)
    estimates = _table_estimates(predictions, specimens, repeats, conventions)
    for name, value in further.items():
        estimates[name] = Estimate(value)

    subject = subject_of(predictions)
    rows = []
    for name, estimate in estimates.items():
        convention = describe_conventions(conventions)
        if name in further and transform != "none":
            convention += f"; on the {transform} scale"
        rows.append(estimate_row(subject, name, estimate, unit, convention))
    return rows


def subject_of(predictions: pd.DataFrame) -> dict[str, Any]:
    """Return the cells of metrics.csv that say which predictions a metric is of, and how many."""
    repeats = max(predictions["repeat"].nunique(), 1)
    subject = {key: predictions[key].iloc[0] for key in ("response", "model", "source")}
    return subject | {"n": len(predictions) // repeats, "n_units": predictions["sample_unit"].nunique()}


def estimate_row(
    subject: Mapping[str, Any], metric: str, estimate: Estimate, unit: str, convention: str
) -> dict[str, Any]:
    """Return one row of metrics.csv, for a response in `unit`."""
    return {
        **subject,
        "metric": metric,
        "value": estimate.value,
        "unit": unit_of(metric, unit),
        "convention": convention,
        "lower": estimate.lower,
        "upper": estimate.upper,
        "interval": estimate.method,
        "p_value": estimate.p_value,
    }


def metric_rows_by(predictions: pd.DataFrame, unit: str, conventions: Conventions) -> list[dict[str, Any]]:
    """Return the metrics of each model and held-out source, for each value of the column `by`.

    Values that differ only in letter case are one, and go by their first spelling.
    """
    held_out = predictions[predictions["source"] != "calibration"]
    spelling = held_out["by"].groupby(held_out["by"].map(label_key)).transform("first")
    held_out = held_out.assign(by=spelling.replace("", "(empty)"))
    rows = []
    for (_, _, by), table in held_out.groupby(["model", "source", "by"], sort=False):
        rows += [row | {"by": by} for row in metric_rows(table, unit, conventions)]
    return rows


def _table_estimates(
    predictions: pd.DataFrame, specimens: Ints, repeats: int, conventions: Conventions
) -> dict[str, Estimate]:
    """Estimate the metrics of one response, model and source. They are NaN if any prediction is."""
    y = predictions["reference"].to_numpy(float)
    y_hat = predictions["prediction"].to_numpy(float)
    source = predictions["source"].iloc[0]
    if np.isfinite(y_hat).all():
        estimates = _estimates(y, y_hat, specimens, source, repeats, conventions)
    else:
        # Perfect predictions stand in, to learn the metrics' names and TSS, which needs no prediction.
        perfect = _estimates(y, y, specimens, source, repeats, conventions)
        estimates = dict.fromkeys(perfect, Estimate(math.nan))
        estimates["TSS"] = perfect["TSS"]
    if predictions["lower"].notna().all():
        covered = predictions["reference"].between(predictions["lower"], predictions["upper"])
        estimates["coverage"] = Estimate(float(covered.mean()))
    return estimates


def _estimates(
    y: Floats, y_hat: Floats, specimens: Ints, source: str, repeats: int, conventions: Conventions
) -> dict[str, Estimate]:
    """Estimate the metrics of finite predictions. Only held-out ones get intervals and tests."""
    values = _error_sizes(y, y_hat, source, repeats, conventions)
    if source != "calibration":
        values |= _ratios(y, y_hat, repeats)
    estimates = {name: Estimate(value) for name, value in values.items()}
    if source != "calibration":
        e = error_sign(conventions) * definitions.errors(y, y_hat)
        estimates[RMSE_NAMES[source]] = rmse_estimate(e, specimens)
        estimates["bias"] = mean_estimate(e, specimens)
        estimates["R2"] = r2_interval(y, e, specimens)
        estimates["slope"], estimates["intercept"] = line_estimates(y, y_hat, specimens)
    return estimates


def _error_sizes(
    y: Floats, y_hat: Floats, source: str, repeats: int, conventions: Conventions
) -> dict[str, float]:
    """Compute the metrics that every source has.

    Repeats are pooled, so a mean is their average, and a sum is divided by their number.
    """
    n = len(y) // repeats
    mse = definitions.mse(y, y_hat)
    mae = definitions.mae(y, y_hat)
    denominator = n if conventions.sep_denominator == "n" else n - 1
    values = {
        RMSE_NAMES[source]: definitions.rmse(y, y_hat),
        "MSE": mse,
        "MAE": mae,
        "bias": error_sign(conventions) * definitions.bias(y, y_hat),
        "SEPc": definitions.sep_c(y, y_hat) * math.sqrt(n / denominator) if denominator else math.nan,
        "R2": definitions.r2(y, y_hat),
        "RSA": n * mae,
        "RSS": n * mse,
        "TSS": n * float(y.var()),
    }
    if source == "cv":
        values["PRESS"] = n * mse
    if repeats > 1:
        rmse_by_repeat = np.sqrt(np.square(y - y_hat).reshape(repeats, n).mean(axis=1))
        values["RMSECV_sd"] = rmse_by_repeat.std(ddof=1)
        values["RMSECV_min"] = rmse_by_repeat.min()
        values["RMSECV_max"] = rmse_by_repeat.max()
    return values


def _ratios(y: Floats, y_hat: Floats, repeats: int) -> dict[str, float]:
    """Compute the squared correlation, and the references' spread over the RMSE as RPD and RPIQ."""
    values = dict.fromkeys(["squared_correlation", "RPD", "RPIQ"], math.nan)
    if np.ptp(y) > 0 and np.ptp(y_hat) > 0:
        values["squared_correlation"] = np.corrcoef(y, y_hat)[0, 1] ** 2
    references = y[: len(y) // repeats]  # each repeat has the same
    rmse = definitions.rmse(y, y_hat)
    if rmse and len(references) > 1:
        first_quartile, third_quartile = np.quantile(references, [0.25, 0.75])
        values["RPD"] = references.std(ddof=1) / rmse
        values["RPIQ"] = (third_quartile - first_quartile) / rmse
    return values
