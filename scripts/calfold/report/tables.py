"""Result tables as a person reads them: rounded, and with a caption that gives n, source and unit."""

import math
from collections.abc import Mapping, Sized

import pandas as pd

from calfold.base.rounding import (
    UNDEFINED,
    at_least,
    decimals_for,
    estimate,
    number,
    p_value,
    supported_decimals,
    with_interval,
)
from calfold.base.wording import capital, labelled
from calfold.config.study import WHOLE_PROCEDURE, Conventions
from calfold.report.parts import ColumnFormats, PageTable, tabulate
from calfold.report.verdict import RULES, describe_model
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings, rmse_row
from calfold.results.wording import SOURCES, difference

MOST_ROWS = 40
_METRICS = {
    "RMSE": "RMSE",
    "bias": "Bias",
    "SEPc": "SEPc",
    "MAE": "MAE",
    "R2": "R²",
    "R2_adj": "Adjusted R²",
    "R2_predicted": "Predicted R²",
    "squared_correlation": "Squared correlation",
    "slope": "Slope",
    "intercept": "Intercept",
    "RPD": "RPD",
    "RPIQ": "RPIQ",
    "PRESS": "PRESS",
    "p": "Parameters",
    "AIC": "AIC",
    "BIC": "BIC",
}
_ERRORS = {"calibration": "RMSEC", "cv": "RMSECV", "double-cv": "Double CV", "prediction": "RMSEP"}
_TESTS = {"bias": "p for bias = 0", "slope": "p for slope = 1"}


def summary(findings: Findings) -> PageTable:
    models, metrics = list(findings.summary), findings.metrics
    sources = [source for source in SOURCES if any((model, source) in metrics for model in models)]
    last = sources[-1]
    where = "the " * (last == "prediction") + SOURCES[last]

    def cells(model: str) -> list[str]:
        errors = [findings.rmse(model, source) for source in sources]
        decimals = supported_decimals([row for row in errors if row][-1])
        if findings.headline and supported_decimals(findings.headline) == decimals + 1:
            decimals += 1  # one more digit keeps the columns in line
        shown = [number(r["value"], at_least(decimals, r["value"])) if r else UNDEFINED for r in errors]
        if errors[-1] is None:
            return [*shown, UNDEFINED, UNDEFINED]
        bias, r2 = number(metrics[model, last]["bias"]["value"], decimals), metrics[model, last]["R2"]
        return [*shown[:-1], with_interval(errors[-1], decimals=decimals), bias, estimate(r2)]

    counts = findings.summary[findings.model]
    n = f"{counts['n_calibration']:,} calibration"
    n += f" and {counts['n_prediction']:,} prediction" * (last == "prediction")
    notes = [
        f"{model}{' (winner)' * (model == findings.winner)}: {describe_model(findings, model)}."
        for model in models
    ]
    if (whole := findings.rmse(WHOLE_PROCEDURE, "double-cv")) and not findings.always_wins:
        notes.append(f"With the choice among models repeated too, double CV gives {with_interval(whole)}.")
    if (stated := counts["reference_error"]) > 0:
        notes.append(f"The stated error of the reference method is {stated:g}.")
    notes.append(
        "RMSEC is the root mean square error of the fit, and RMSECV that of samples left out in turn. "
        + "Double CV also repeats the choice of setting without them. " * ("double-cv" in sources)
        + "RMSEP is that of the prediction block, which was kept aside. " * (last == "prediction")
        + f"The 95% interval in brackets, the bias and R² are from {where}. "
        + f"Bias is the mean of {difference(findings.results.study.conventions)}."
    )
    return PageTable(
        f"Errors for {labelled(findings.response, findings.unit)}, with {n} samples",
        ["Model", *(_ERRORS[source] for source in sources), "Bias", "R²"],
        [[model, *cells(model)] for model in models],
        notes=notes,
        best=models.index(findings.winner) if findings.winner and len(models) > 1 else None,
    )


def metric_table(
    caption: str, columns: Mapping[str, Mapping[str, Record]], conventions: Conventions
) -> PageTable:
    """`columns` holds each source's rows of metrics.csv, by metric."""
    sources = [{**rows, "RMSE": rmse_row(rows)} for rows in columns.values()]
    names = _METRICS | ({"RMSE": sources[0]["RMSE"]["metric"]} if len(sources) == 1 else {})
    lines = [["Samples", *(f"{rows['bias']['n']:,}" for rows in sources)]]
    if any(rows["bias"]["n_units"] < rows["bias"]["n"] for rows in sources):
        lines[0][0] = "Rows"
        lines.append(["Independent samples", *(f"{rows['bias']['n_units']:,}" for rows in sources)])

    def cell(rows: Mapping[str, Record], metric: str) -> str:
        if metric not in rows:
            return ""
        if metric in ("bias", "SEPc", "MAE") and pd.isna(rows[metric]["lower"]):
            return number(rows[metric]["value"], supported_decimals(rows["RMSE"]))
        own = rows[metric]
        return number(own["value"], 1) if metric in ("p", "AIC", "BIC") else with_interval(own)

    for metric, name in names.items():
        if first := next((rows[metric] for rows in sources if metric in rows), None):
            name += ", fitted scale" * first["convention"].endswith(" scale")
            name = labelled(name, first["unit"] * (first["unit"] != "1"))
            lines.append([name, *(cell(rows, metric) for rows in sources)])
            tests = [rows[metric]["p_value"] if metric in rows else math.nan for rows in sources]
            if metric in _TESTS:
                lines.append([_TESTS[metric], *("" if math.isnan(p) else p_value(p) for p in tests)])
    note = (
        f"Brackets hold 95% intervals. An error is {difference(conventions)}. "
        "Slope and intercept are those of the reference regressed on the prediction."
    )
    return PageTable(caption, ["Metric", *columns], lines, notes=[note])


def metrics(findings: Findings, model: str) -> PageTable:
    columns = {
        capital(SOURCES[source]): rows for (name, source), rows in findings.metrics.items() if name == model
    }
    return metric_table(f"Metrics of {model}", columns, findings.results.study.conventions)


def metrics_by(findings: Findings) -> PageTable:
    """A group may lie in one block only, so both blocks' held-out errors are listed."""
    column, lines = findings.results.study.data.by, []
    inner = [source for source in findings.sources(findings.model) if source in ("cv", "double-cv")]
    for source in ("prediction", *inner[-1:]):
        rows = findings.rows("metrics_by", model=findings.model, source=source)
        for label, group in rows.groupby("by", sort=False):
            found = {row["metric"]: row for row in records(group)}
            numbers = [with_interval(rmse_row(found)), with_interval(found["bias"]), estimate(found["R2"])]
            lines.append([str(label), SOURCES[source], f"{found['bias']['n']:,}", *numbers])
    note = "Brackets hold 95% intervals. A bias whose interval leaves out 0 sets that group apart."
    header = [str(column), "Source", "n", *(labelled(name, findings.unit) for name in ("RMSE", "Bias")), "R²"]
    notes = [note, *rest(lines, "metrics_by")]
    return PageTable(f"Errors of {findings.model} by {column}", header, lines[:MOST_ROWS], 2, notes)


def blocks(findings: Findings) -> PageTable:
    rows, figures = records(findings.rows("blocks")), ["minimum", "median", "maximum", "mean", "sd"]
    decimals = decimals_for(rows[0]["sd"], 3)
    header = ["Block", "Rows", "Independent samples", "Min", "Median", "Max", "Mean", "SD"]
    lines = [
        [row["block"], f"{row['n']:,}", f"{row['n_units']:,}", *(number(row[x], decimals) for x in figures)]
        for row in rows
    ]
    return PageTable(f"Reference values of {labelled(findings.response, findings.unit)}", header, lines)


def excluded(findings: Findings) -> PageTable:
    rows = findings.rows("samples", block="excluded")
    rows = rows.sort_values("note", key=lambda notes: notes.str.startswith("no reference"), kind="stable")
    columns: ColumnFormats = {"Sample": "sample", "Reason": "note", "Row": "row"}
    caption = f"Rows left out: {len(rows):,}"
    return tabulate(caption, records(rows.head(MOST_ROWS)), columns, 2, rest(rows, "samples"))


def rules(findings: Findings) -> PageTable:
    rows = records(findings.rows("rules"))
    rows = [row for row in rows if len(findings.rows("candidates", model=row["model"])) > 1]
    columns: ColumnFormats = {
        "Model": "model",
        "Rule": lambda row: RULES[row["rule"]].removeprefix("the ") + " (used)" * row["used"],
        "Choice": _candidate,
        labelled("RMSECV", findings.unit): lambda row: number(row["RMSECV"]),
    }
    return tabulate("What each rule would choose", rows, columns, 3)


def stability(findings: Findings) -> PageTable:
    rows = findings.rows("stability", model=WHOLE_PROCEDURE)
    picks = records(rows.head(MOST_ROWS)) if len(rows) > 1 else []
    lines = [[r["picked"], _candidate(r) + " (final)" * r["chosen"], str(r["folds"])] for r in picks]
    caption = "What won in the outer folds of double cross-validation"
    return PageTable(caption, ["Model", "Choice", "Folds"], lines, 2, rest(rows, "stability"))


def comparisons(findings: Findings) -> PageTable:
    rows = [r for r in records(findings.rows("comparisons")) if findings.winner in (r["model"], r["against"])]
    squared = labelled("Difference in MSE", rows[0]["unit"] if rows else "")
    columns: ColumnFormats = {
        "Model": "model",
        "Against": "against",
        "Source": lambda row: SOURCES[row["source"]],
    }
    columns[squared] = lambda row: with_interval(row, "MSE_difference")
    columns["p"] = lambda row: p_value(row["p_value"])
    note = "A negative difference favours the model in the first column. Brackets hold 95% intervals."
    return tabulate("Paired comparisons", rows, columns, 3, [note])


def _candidate(row: Record) -> str:
    chain = row["preprocessing"] if row["preprocessing"] != "none" else ""
    return "; ".join(filter(None, [row["setting"], chain])) or "as declared"


def rest(rows: Sized, table: str) -> list[str]:
    return [f"The first {MOST_ROWS} are shown; {table}.csv has them all."] * (len(rows) > MOST_ROWS)
