"""Check that a version's metrics follow from its stored predictions.

No list says what an old release computed otherwise, because the tables describe themselves. A metric's name
fixes its definition, and the column `interval` names the method of its interval and test. A release that
changes either must change that name. What this release cannot derive under the stored name is left unchecked,
and is reported.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.cells import as_text
from calfold.config.accept import Limit, Rule
from calfold.config.study import WHOLE_PROCEDURE
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.definitions import adjusted_r2, information_criteria
from calfold.metrics.merit import merit_rows
from calfold.metrics.table import RMSE_NAMES, metric_rows, metric_rows_by, unit_power
from calfold.results.tables.laboratory import laboratory_rows
from calfold.results.tables.records import records
from calfold.split.block import Split
from calfold.versions.difference import Difference, largest, reference_deviations
from calfold.versions.stored import Version, as_number, as_numbers

_KEYS = ("response", "model", "source", "by", "metric")
_OF_THE_VALUE = ("value", "n", "n_units")
_OF_THE_INTERVAL = ("lower", "upper", "p_value")
_SUMMARY_SOURCES = {
    "RMSEC": "calibration",
    "RMSECV": "cv",
    "RMSECV_double": "double-cv",
    "RMSEP": "prediction",
}
_NEARLY_ZERO = 1e-6  # of the response's standard deviation; a fit's bias, say, is mere rounding error

_MetricsByKey = dict[tuple[str, ...], dict[str, Any]]  # rows of metrics.csv and metrics_by.csv, by _KEYS


@dataclass(frozen=True)
class MetricCheck:
    """What came of deriving a version's metrics from its predictions."""

    difference: Difference  # the largest
    checked: int  # rows of the tables of metrics
    unchecked: tuple[str, ...]  # the names of the others, and of intervals by another method


def check_metrics(version: Version, split: Split) -> MetricCheck:
    """Derive the metrics from predictions.csv, and compare those in the tables and in summary.csv."""
    stored = _stored_metrics(version)
    derived = _derive_metrics(version, stored)
    for response in split.calibration.references:  # a sealed version holds no held-out duplicates
        derived |= {_key(row): row for row in laboratory_rows(split, response, "")}
    deviations = reference_deviations(split)
    differences = [*_missing_rows(stored, derived), *_summary_differences(version, derived, deviations)]
    differences += _acceptance_differences(version, stored, deviations)
    checked = 0
    unchecked = []
    for row in stored:
        expected = derived.get(_key(row))
        if expected is None:
            unchecked.append(row["metric"])
            continue
        checked += 1
        columns = list(_OF_THE_VALUE)
        if row["interval"] == expected["interval"]:
            columns += _OF_THE_INTERVAL
        elif any(row[column] for column in _OF_THE_INTERVAL):
            unchecked.append(f"the interval of {row['metric']}")
        for column in columns:
            power = unit_power(row["metric"]) if column in ("value", "lower", "upper") else 0
            size = _relative_difference(row[column], expected[column], deviations[row["response"]] ** power)
            differences.append(Difference(size, _place(row, column)))
    return MetricCheck(largest(differences), checked, tuple(dict.fromkeys(unchecked)))


def _stored_metrics(version: Version) -> list[dict[Any, Any]]:
    """Return the rows of metrics.csv and, if the version has it, of metrics_by.csv."""
    rows = version.table("metrics").to_dict("records")
    if version.has_table("metrics_by"):
        rows += version.table("metrics_by").to_dict("records")
    return rows


def _derive_metrics(version: Version, stored: list[dict[str, Any]]) -> _MetricsByKey:
    """Compute every metric that follows from the stored predictions, in the version's own conventions."""
    predictions = version.table("predictions")
    for column in ("reference", "prediction", "lower", "upper"):
        predictions[column] = as_numbers(predictions[column])
    conventions = version.conventions()
    transforms = {as_text(name): model["transform"] for name, model in version.config()["models"].items()}
    parameter_counts = {
        (row["response"], row["model"]): row["value"] for row in stored if row["metric"] == "p"
    }

    rows = []
    for (response, model, source), table in predictions.groupby(["response", "model", "source"], sort=False):
        statistics = {}
        if source == "calibration" and (response, model) in parameter_counts:
            p = as_number(parameter_counts[response, model])
            statistics = _fit_statistics(table, p, transforms.get(model, "none"))
        rows += metric_rows(table, "", conventions, statistics)
        rows += merit_rows(table, "")
    predicted_r2 = [row for row in rows if row["source"] == "cv" and row["metric"] == "R2"]
    rows += [row | {"metric": "R2_predicted"} for row in predicted_r2]
    if version.has_table("metrics_by"):
        for _, table in predictions.groupby("response"):
            rows += metric_rows_by(table, "", conventions)
    return {_key(row): row for row in rows}


def _fit_statistics(fitted: pd.DataFrame, p: float, transform: str) -> dict[str, float]:
    """Compute the adjusted R², AIC and BIC on the fitted scale, for a stored number of parameters p.

    The result is empty where the fitted values do not determine them.
    """
    y_hat = fitted["prediction"].to_numpy()
    # The way back from the square root turns every negative value into zero.
    if transform not in TRANSFORMS or (transform != "none" and (y_hat <= 0).any()):
        return {}
    z = TRANSFORMS[transform].forward(fitted["reference"].to_numpy())
    z_hat = TRANSFORMS[transform].forward(y_hat)
    n = len(z)
    rss = float(np.square(z - z_hat).sum())
    tss = n * float(z.var())
    if rss < _NEARLY_ZERO**2 * tss:  # an exact fit, whose residuals are rounding error
        return {}
    aic, bic = information_criteria(rss, n, p)
    return {"R2_adj": adjusted_r2(rss, tss, n, p), "AIC": aic, "BIC": bic}


def _missing_rows(stored: list[dict[str, Any]], derived: _MetricsByKey) -> Iterator[Difference]:
    """Find each RMSE that lacks its predictions, and predictions that lack their RMSE.

    Every release has stored this one metric for every model and source.
    """
    stored_by_key = {_key(row): row for row in stored}
    for key, row in (derived | stored_by_key).items():
        if row["metric"] in RMSE_NAMES.values() and not (key in derived and key in stored_by_key):
            yield Difference(math.inf, _place(row, "value"))


def _summary_differences(
    version: Version, derived: _MetricsByKey, deviations: dict[object, float]
) -> Iterator[Difference]:
    """Compare the errors that summary.csv repeats."""
    for row in version.table("summary").to_dict("records"):
        response = row["response"]
        origins = {column: (row["model"], source) for column, source in _SUMMARY_SOURCES.items()}
        if row["winner"] == "True":
            origins["RMSECV_double_winner"] = (WHOLE_PROCEDURE, "double-cv")
        for column, (model, source) in origins.items():
            metric = derived.get((response, model, source, "", RMSE_NAMES[source]))
            expected = metric["value"] if metric else math.nan
            size = _relative_difference(row[column], expected, deviations.get(response, 1.0))
            yield Difference(size, f"summary.csv, {column} (response {response}, model {row['model']})")


def _acceptance_differences(
    version: Version, stored: list[dict[str, Any]], deviations: dict[object, float]
) -> Iterator[Difference]:
    """Check that acceptance.csv repeats the stored metrics, and passes just those that meet their limits."""
    if not version.has_table("acceptance"):
        return
    metrics = {_key(row): as_number(row["value"]) for row in stored}
    for row in records(version.table("acceptance")):
        place = f"acceptance.csv (response {row['response']}, metric {row['metric']})"
        if _key(row) in metrics:
            scale = deviations[row["response"]] ** unit_power(row["metric"])
            yield Difference(_relative_difference(row["value"], metrics[_key(row)], scale), place)
        if row["rule"] in list(Rule):
            limit = Limit(row["metric"], Rule(row["rule"]), as_number(row["limit"]))
            if str(limit.is_met(as_number(row["value"]))) != row["passed"]:
                yield Difference(math.inf, place)


def _relative_difference(cell: str, expected: float, scale: float) -> float:
    """Set a cell's error against the number that it should hold. `scale` is a usual size in its unit."""
    stored = as_number(cell)
    if stored == expected or (not cell and math.isnan(expected)):
        return 0.0
    if not (math.isfinite(stored) and math.isfinite(expected)):
        return math.inf
    return abs(stored - expected) / max(abs(expected), _NEARLY_ZERO * scale)


def _key(row: dict[str, Any]) -> tuple[str, ...]:
    return tuple(row.get(key, "") for key in _KEYS)


def _place(row: dict[str, Any], column: str) -> str:
    file = "metrics_by.csv" if "by" in row else "metrics.csv"
    keys = ", ".join(f"{key} {row[key]}" for key in _KEYS if key in row)
    return f"{file}, {column} ({keys})"
