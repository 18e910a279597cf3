"""Result tables as a person reads them: rounded, and with a caption that gives n, source and unit."""

import math
from collections.abc import Mapping, Sequence, Sized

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
from calfold.report.choice import RULE_NAMES, describe_model
from calfold.report.parts import ColumnFormats, PageTable, tabulate
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings, rmse_row
from calfold.results.wording import SEASON_SOURCES, SOURCES, difference

MOST_ROWS = 40  # that a page shows of a table
_METRIC_NAMES = {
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
_ERROR_HEADERS = {"calibration": "RMSEC", "cv": "RMSECV", "double-cv": "Double CV", "prediction": "RMSEP"}
_TEST_NAMES = {"bias": "p for bias = 0", "slope": "p for slope = 1"}


def summary(findings: Findings) -> PageTable:
    """Tabulate each model's RMSE from every source, with its bias and R² from the most held-out one."""
    models = list(findings.summary)
    scored = {source for model, source in findings.metrics if model in models}
    sources = [source for source in SOURCES if source in scored and findings.is_shown(source)]
    counts = findings.summary[findings.model]
    samples = f"{counts['n_calibration']:,} calibration"
    if "prediction" in sources:
        samples += f" and {counts['n_prediction']:,} prediction"
    best = None
    if findings.winner and len(models) > 1:
        best = models.index(findings.winner)
    return PageTable(
        f"Errors for {labelled(findings.response, findings.unit)}, with {samples} samples",
        ["Model", *(_ERROR_HEADERS[source] for source in sources), "Bias", "R²"],
        [_summary_line(findings, model, sources) for model in models],
        notes=_summary_notes(findings, sources),
        best=best,
    )


def _summary_line(findings: Findings, model: str, sources: list[str]) -> list[str]:
    errors = [findings.rmse(model, source) for source in sources]
    defined = [error for error in errors if error]
    decimals = supported_decimals(defined[-1])
    if findings.headline and supported_decimals(findings.headline) == decimals + 1:
        decimals += 1  # one more digit keeps the columns in line

    *earlier, last = errors
    line = [model]
    for error in earlier:
        line.append(number(error["value"], at_least(decimals, error["value"])) if error else UNDEFINED)
    if last is None:
        return [*line, UNDEFINED, UNDEFINED, UNDEFINED]
    held_out = findings.metrics[model, sources[-1]]
    bias = number(held_out["bias"]["value"], decimals)
    return [*line, with_interval(last, decimals=decimals), bias, estimate(held_out["R2"])]


def _summary_notes(findings: Findings, sources: list[str]) -> list[str]:
    """Describe each model, and say what the columns mean."""
    notes = []
    for model in findings.summary:
        name = f"{model} (winner)" if model == findings.winner else model
        notes.append(f"{name}: {describe_model(findings, model)}.")
    whole = findings.rmse(WHOLE_PROCEDURE, "double-cv")
    if whole and "double-cv" in sources and not findings.always_wins:
        notes.append(f"With the choice among models repeated too, double CV gives {with_interval(whole)}.")
    reference_error = findings.summary[findings.model]["reference_error"]
    if reference_error > 0:
        notes.append(f"The stated error of the reference method is {reference_error:g}.")

    legend = ["RMSEC is the root mean square error of the fit, and RMSECV that of samples left out in turn."]
    last_source = SOURCES[sources[-1]]
    if "double-cv" in sources:
        legend.append("Double CV also repeats the choice of setting without them.")
    if "prediction" in sources:
        legend.append("RMSEP is that of the prediction block, which was kept aside.")
        last_source = f"the {last_source}"
    legend.append(f"The 95% interval in brackets, the bias and R² are from {last_source}.")
    legend.append(f"Bias is the mean of {difference(findings.results.study.conventions)}.")
    return [*notes, " ".join(legend)]


def metric_table(
    caption: str, columns: Mapping[str, Mapping[str, Record]], conventions: Conventions
) -> PageTable:
    """Tabulate every metric, with a column for each source.

    `columns` holds, by header, one source's rows of metrics.csv by metric.
    """
    sources = [{**rows, "RMSE": rmse_row(rows)} for rows in columns.values()]
    names = dict(_METRIC_NAMES)
    if len(sources) == 1:
        names["RMSE"] = sources[0]["RMSE"]["metric"]  # such as RMSEP
    lines = _count_lines([rows["bias"] for rows in sources])
    for metric, name in names.items():
        found = [rows[metric] for rows in sources if metric in rows]
        if not found:
            continue
        lines.append([_metric_label(name, found[0]), *(_metric_cell(rows, metric) for rows in sources)])
        if metric in _TEST_NAMES:
            lines.append([_TEST_NAMES[metric], *(_test_cell(rows, metric) for rows in sources)])
    note = (
        f"Brackets hold 95% intervals. An error is {difference(conventions)}. "
        "Slope and intercept are those of the reference regressed on the prediction."
    )
    return PageTable(caption, ["Metric", *columns], lines, notes=[note])


def _count_lines(rows: Sequence[Record]) -> list[list[str]]:
    """Count each source's samples; or its rows and independent samples, where some rows are linked."""
    n = [f"{row['n']:,}" for row in rows]
    if any(row["n_units"] < row["n"] for row in rows):
        independent = [f"{row['n_units']:,}" for row in rows]
        return [["Rows", *n], ["Independent samples", *independent]]
    return [["Samples", *n]]


def _metric_label(name: str, row: Record) -> str:
    if row["convention"].endswith(" scale"):
        name += ", fitted scale"
    return name if row["unit"] == "1" else labelled(name, row["unit"])


def _metric_cell(rows: Mapping[str, Record], metric: str) -> str:
    if metric not in rows:
        return ""
    row = rows[metric]
    if metric in ("bias", "SEPc", "MAE") and pd.isna(row["lower"]):  # no interval to set its digits
        return number(row["value"], supported_decimals(rows["RMSE"]))
    if metric in ("p", "AIC", "BIC"):
        return number(row["value"], 1)
    return with_interval(row)


def _test_cell(rows: Mapping[str, Record], metric: str) -> str:
    if metric not in rows or math.isnan(rows[metric]["p_value"]):
        return ""
    return p_value(rows[metric]["p_value"])


def metrics(findings: Findings, model: str) -> PageTable:
    """Tabulate every metric of one model."""
    columns = {}
    for (name, source), rows in findings.metrics.items():
        if name == model and findings.is_shown(source):
            columns[capital(SOURCES[source])] = rows
    return metric_table(f"Metrics of {model}", columns, findings.results.study.conventions)


def metrics_by(findings: Findings) -> PageTable:
    """Tabulate the errors for each value of data.by.

    A group may lie in one block only, so both blocks' held-out errors are listed.
    """
    cross_validated = [source for source in findings.sources(findings.model) if source in ("cv", "double-cv")]
    words = SOURCES | SEASON_SOURCES
    lines = []
    for source in ["prediction", *cross_validated[-1:], "cv-by"]:
        rows = findings.rows("metrics_by", model=findings.model, source=source)
        for label, group in rows.groupby("by", sort=False):
            found = {row["metric"]: row for row in records(group)}
            numbers = [with_interval(rmse_row(found)), with_interval(found["bias"]), estimate(found["R2"])]
            lines.append([str(label), words[source], f"{found['bias']['n']:,}", *numbers])
    column = str(findings.results.study.data.by)
    note = "Brackets hold 95% intervals. A bias whose interval leaves out 0 sets that group apart."
    return PageTable(
        f"Errors of {findings.model} by {column}",
        [column, "Source", "n", labelled("RMSE", findings.unit), labelled("Bias", findings.unit), "R²"],
        lines[:MOST_ROWS],
        text_columns=2,
        notes=[note, *notes_if_cut(lines, "metrics_by")],
    )


def blocks(findings: Findings) -> PageTable:
    """Tabulate the size of each block, and the spread of its references."""
    rows = records(findings.rows("blocks"))
    decimals = decimals_for(rows[0]["sd"], 3)
    lines = []
    for row in rows:
        statistics = [number(row[name], decimals) for name in ("minimum", "median", "maximum", "mean", "sd")]
        lines.append([row["block"], f"{row['n']:,}", f"{row['n_units']:,}", *statistics])
    header = ["Block", "Rows", "Independent samples", "Min", "Median", "Max", "Mean", "SD"]
    return PageTable(f"Reference values of {labelled(findings.response, findings.unit)}", header, lines)


def excluded(findings: Findings) -> PageTable:
    """Tabulate the rows that were left out, and why. Those that only lack a reference come last."""
    rows = findings.rows("samples", block="excluded")
    rows = rows.sort_values("note", key=lambda notes: notes.str.startswith("no reference"), kind="stable")
    columns: ColumnFormats = {"Sample": "sample", "Reason": "note", "Row": "row"}
    shown = records(rows.head(MOST_ROWS))
    caption = f"Rows left out: {len(rows):,}"
    return tabulate(caption, shown, columns, text_columns=2, notes=notes_if_cut(rows, "samples"))


def rules(findings: Findings) -> PageTable:
    """Tabulate what each selection rule would choose, for the models that have a choice."""
    rows = records(findings.rows("rules"))
    rows = [row for row in rows if len(findings.rows("candidates", model=row["model"])) > 1]
    columns: ColumnFormats = {
        "Model": "model",
        "Rule": _rule_cell,
        "Choice": _candidate_cell,
        labelled("RMSECV", findings.unit): lambda row: number(row["RMSECV"]),
    }
    return tabulate("What each rule would choose", rows, columns, text_columns=3)


def _rule_cell(row: Record) -> str:
    name = RULE_NAMES[row["rule"]].removeprefix("the ")
    return f"{name} (used)" if row["used"] else name


def _candidate_cell(row: Record) -> str:
    """Name a candidate by its setting and preprocessing."""
    chain = "" if row["preprocessing"] == "none" else row["preprocessing"]
    return "; ".join(filter(None, [row["setting"], chain])) or "as declared"


def stability(findings: Findings) -> PageTable:
    """Tabulate what won in the outer folds of double cross-validation, unless it was always the same."""
    rows = findings.rows("stability", model=WHOLE_PROCEDURE)
    lines = []
    if len(rows) > 1:
        for row in records(rows.head(MOST_ROWS)):
            choice = _candidate_cell(row)
            if row["chosen"]:
                choice += " (final)"
            lines.append([row["picked"], choice, str(row["folds"])])
    caption = "What won in the outer folds of double cross-validation"
    header = ["Model", "Choice", "Folds"]
    return PageTable(caption, header, lines, text_columns=2, notes=notes_if_cut(rows, "stability"))


def comparisons(findings: Findings) -> PageTable:
    """Tabulate the paired comparisons in which the winner takes part."""
    rows = records(findings.rows("comparisons"))
    rows = [row for row in rows if findings.winner in (row["model"], row["against"])]
    squared_unit = rows[0]["unit"] if rows else ""
    columns: ColumnFormats = {
        "Model": "model",
        "Against": "against",
        "Source": lambda row: SOURCES[row["source"]],
        labelled("Difference in MSE", squared_unit): lambda row: with_interval(row, "MSE_difference"),
        "p": lambda row: p_value(row["p_value"]),
    }
    note = "A negative difference favours the model in the first column. Brackets hold 95% intervals."
    return tabulate("Paired comparisons", rows, columns, text_columns=3, notes=[note])


def notes_if_cut(rows: Sized, table: str) -> list[str]:
    """Return a note that names the table's file if it has more rows than a page shows, or else none."""
    if len(rows) > MOST_ROWS:
        return [f"The first {MOST_ROWS} are shown; {table}.csv has them all."]
    return []
