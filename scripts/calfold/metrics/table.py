"""From a prediction table to rows of metrics.csv."""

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

RMSE_NAMES = {"calibration": "RMSEC", "cv": "RMSECV", "double-cv": "RMSECV", "prediction": "RMSEP"}
# The power of the response's unit; any other metric has none.
_POWERS = dict.fromkeys([*RMSE_NAMES.values(), "MAE", "bias", "SEPc", "RSA", "intercept"], 1)
_POWERS |= dict.fromkeys(["RMSECV_sd", "RMSECV_min", "RMSECV_max"], 1)
_POWERS |= dict.fromkeys(["MSE", "RSS", "TSS", "PRESS"], 2)


def error_sign(conventions: Conventions) -> int:
    return 1 if conventions.error_sign == "reference-minus-prediction" else -1


def describe_conventions(conventions: Conventions) -> str:
    return f"error: {conventions.error_sign}; SEPc denominator: {conventions.sep_denominator}"


def unit_power(metric: str) -> int:
    """Return the power of the response's unit that a metric has: 1 for RMSEP, 2 for MSE, 0 for R²."""
    return _POWERS.get(metric, 0)


def unit_of(metric: str, unit: str) -> str:
    if _POWERS.get(metric) == 2 and unit:
        return f"{unit}²" if unit.isalpha() or len(unit) == 1 else f"({unit})²"
    return unit if metric in _POWERS else "1"


def specimens_of(predictions: pd.DataFrame) -> Ints:
    return pd.factorize(predictions["sample_unit"])[0]


def metric_rows(
    predictions: pd.DataFrame,
    unit: str,
    conventions: Conventions,
    further: Mapping[str, float] | None = None,
    transform: str = "none",
) -> list[dict[str, Any]]:
    """`predictions` holds the rows of one response, model and source. `further` are on the fitted scale."""
    y, y_hat = predictions["reference"].to_numpy(float), predictions["prediction"].to_numpy(float)
    source, specimens = predictions["source"].iloc[0], specimens_of(predictions)
    repeats = max(predictions["repeat"].nunique(), 1)
    defined = np.isfinite(y_hat).all()
    estimates = _estimates(y, y_hat if defined else y, specimens, source, repeats, conventions)
    if not defined:
        estimates = {name: Estimate(math.nan) for name in estimates} | {"TSS": estimates["TSS"]}
    if predictions["lower"].notna().all():
        covered = predictions["reference"].between(predictions["lower"], predictions["upper"])
        estimates["coverage"] = Estimate(float(covered.mean()))
    on_fitted_scale = {name: Estimate(value) for name, value in (further or {}).items()}
    shared = {key: predictions[key].iloc[0] for key in ("response", "model", "source")}
    convention = describe_conventions(conventions)
    fitted_scale = "" if transform == "none" else f"; on the {transform} scale"
    return [
        shared
        | {
            "metric": name,
            "value": estimate.value,
            "unit": unit_of(name, unit),
            "n": len(y) // repeats,
            "convention": convention + fitted_scale * (name in on_fitted_scale),
            "n_units": specimens.max() + 1,
            "lower": estimate.lower,
            "upper": estimate.upper,
            "interval": estimate.method,
            "p_value": estimate.p_value,
        }
        for name, estimate in (estimates | on_fitted_scale).items()
    ]


def metric_rows_by(predictions: pd.DataFrame, unit: str, conventions: Conventions) -> list[dict[str, Any]]:
    """For each value of the column `by`, in any letter case, and each model and held-out source."""
    held_out = predictions[predictions["source"] != "calibration"]
    labels = held_out["by"].map(label_key)
    held_out = held_out.assign(by=held_out["by"].groupby(labels).transform("first").replace("", "(empty)"))
    return [
        row | {"by": by}
        for (_, _, by), table in held_out.groupby(["model", "source", "by"], sort=False)
        for row in metric_rows(table, unit, conventions)
    ]


def _estimates(
    y: Floats, y_hat: Floats, specimens: Ints, source: str, repeats: int, conventions: Conventions
) -> dict[str, Estimate]:
    """Repeats are pooled, so a mean is their average, and a sum is divided by their number."""
    n, e = len(y) // repeats, error_sign(conventions) * definitions.errors(y, y_hat)
    rmse, mse, mae = definitions.rmse(y, y_hat), definitions.mse(y, y_hat), definitions.mae(y, y_hat)
    denominator = n if conventions.sep_denominator == "n" else n - 1
    values = {
        RMSE_NAMES[source]: rmse,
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
        each = np.sqrt(np.square(e).reshape(repeats, n).mean(axis=1))
        values |= {"RMSECV_sd": each.std(ddof=1), "RMSECV_min": each.min(), "RMSECV_max": each.max()}
    if source == "calibration":
        return {name: Estimate(value) for name, value in values.items()}
    varied = np.ptp(y) > 0 and np.ptp(y_hat) > 0
    first, third = np.quantile(y[:n], [0.25, 0.75])
    values |= {
        "squared_correlation": np.corrcoef(y, y_hat)[0, 1] ** 2 if varied else math.nan,
        "RPD": y[:n].std(ddof=1) / rmse if rmse and n > 1 else math.nan,
        "RPIQ": (third - first) / rmse if rmse and n > 1 else math.nan,
    }
    slope, intercept = line_estimates(y, y_hat, specimens)
    return {name: Estimate(value) for name, value in values.items()} | {
        RMSE_NAMES[source]: rmse_estimate(e, specimens),
        "bias": mean_estimate(e, specimens),
        "R2": r2_interval(y, e, specimens),
        "slope": slope,
        "intercept": intercept,
    }
