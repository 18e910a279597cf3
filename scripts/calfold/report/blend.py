"""What a blend is made of, and what it gains."""

import pandas as pd

from calfold.base.rounding import decimals_for, number, p_statement
from calfold.base.wording import amount, count, labelled, series
from calfold.report.parts import ColumnFormats, PageTable, tabulate
from calfold.results.tables.blend import BASELINE
from calfold.results.tables.records import records
from calfold.results.verdict.findings import Findings
from calfold.results.wording import SOURCES


def blends(findings: Findings) -> list[str]:
    return list(findings.rows("members")["model"].unique())


def explain(findings: Findings, model: str) -> str:
    rows = findings.rows("members", model=model)
    shares = rows[rows["weight"] > 0].groupby("member")["weight"].sum().sort_values(ascending=False)
    text = (
        f"The model {model} gives weight to {(rows['weight'] > 0).sum()} of {count(len(rows), 'candidate')}: "
        f"{series(f'{share:.0%} to {name}' for name, share in shares.items())}."
    )
    for row in records(findings.rows("comparisons", model=model, against=BASELINE)):
        decimals = decimals_for(row["RMSE"] or 1, 3)
        own, other = (amount(number(row[key], decimals), findings.unit) for key in ("RMSE", "RMSE_against"))
        text += f" Its RMSE is {own}, against {other} for {BASELINE} alone"
        test: str = f"; paired test, {p_statement(row['p_value'])}" if pd.notna(row["p_value"]) else ""
        text += f" ({SOURCES[row['source']]}, n = {row['n']:,}{test})."
    tested = "T², Q and the permutation test" if findings.summary[model]["permutations"] else "T² and Q"
    return f"{text} {tested} are those of that member."


def members(findings: Findings, model: str) -> PageTable:
    every = findings.rows("members", model=model)
    rows = every[every["weight"] > 0].sort_values("weight", ascending=False, kind="stable")
    decimals = decimals_for(rows["RMSECV"].min() or 1, 3)
    columns: ColumnFormats = {"Member": "member", "Preprocessing": "preprocessing", "Setting": "setting"}
    columns[labelled("RMSECV", findings.unit)] = lambda row: number(row["RMSECV"], decimals)
    columns["Weight"] = lambda row: f"{row['weight']:.2f}"
    caption = f"The members of {model}: cross-validation, n = {findings.summary[model]['n_calibration']:,}"
    note = "Each RMSECV is the lowest of several settings, so it is optimistic. members.csv lists all."
    return tabulate(caption, records(rows), columns, 3, [note])
