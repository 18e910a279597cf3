"""What each spectrum and covariate adds."""

from calfold.base.rounding import decimals_for, number, p_statement
from calfold.base.wording import labelled, series
from calfold.metrics.inference import ALPHA
from calfold.report.parts import ColumnFormats, PageTable, tabulate
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings

_LEAST_RISE = 0.01


def describe_contributions(findings: Findings) -> str:
    """Say which blocks of predictors clearly help the winner, and which do not. Empty for a single block."""
    rows = _rows(findings)
    helpful = [row for row in rows if _helps(row)]
    others = [row["block"] for row in rows if not _helps(row)]
    sentences = []
    if helpful:
        decimals = _decimals(rows)
        rises = series(f"{number(row['RMSECV_without'], decimals)} without {row['block']}" for row in helpful)
        sentences.append(f"RMSECV rises from {number(rows[0]['RMSECV'], decimals)} to {rises}.")
    if others:
        sentences.append(f"Beside the rest, there is no clear gain from {series(others, 'or')}.")
    return " ".join(sentences)


def contributions_table(findings: Findings) -> PageTable:
    """Tabulate the winner's error without each block of predictors."""
    rows = _rows(findings)
    decimals = _decimals(rows)
    columns: ColumnFormats = {
        "Predictors": "block",
        "Paired test": lambda row: p_statement(row["p_value"]),
        labelled("RMSECV with them", findings.unit): lambda row: number(row["RMSECV"], decimals),
        labelled("RMSECV without", findings.unit): lambda row: number(row["RMSECV_without"], decimals),
    }
    n = findings.summary[findings.model]["n_calibration"]
    caption = f"What each spectrum and covariate adds to {findings.model}: cross-validation, n = {n:,}"
    note = (
        "Each RMSECV is the lowest of a search, so it is optimistic. Two that tell the same each add little."
    )
    return tabulate(caption, rows, columns, text_columns=2, notes=[note])


def _rows(findings: Findings) -> list[Record]:
    return records(findings.rows("contributions", model=findings.model))


def _helps(row: Record) -> bool:
    return bool(row["RMSECV_without"] > (1 + _LEAST_RISE) * row["RMSECV"] and row["p_value"] < ALPHA)


def _decimals(rows: list[Record]) -> int:
    return decimals_for(min((row["RMSECV"] for row in rows), default=1) or 1, 3)
