"""What a blend is made of, and what it gains."""

from collections.abc import Iterator

import pandas as pd

from calfold.base.rounding import decimals_for, number, p_statement
from calfold.base.wording import amount, count, labelled, series
from calfold.report.parts import ColumnFormats, PageElement, PageTable, tabulate
from calfold.results.tables.blend import BASELINE
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings
from calfold.results.wording import SOURCES


def blend_elements(findings: Findings) -> Iterator[PageElement]:
    """Yield a paragraph and a table for each of a response's models that is a blend."""
    for model in findings.rows("members")["model"].unique():
        yield _describe_blend(findings, model)
        yield _members_table(findings, model)


def describe_members(findings: Findings) -> str:
    """List the winning blend's members that have weight, each with its setting and preprocessing."""
    phrases = []
    for row in records(_weighted_members(findings, findings.model)):
        facts = [f"weight {row['weight']:.2f}", row["setting"], f"preprocessing: {row['preprocessing']}"]
        phrases.append(f"{row['member']} ({'; '.join(filter(None, facts))})")
    return series(phrases)


def _weighted_members(findings: Findings, model: str) -> pd.DataFrame:
    """Return the members that have weight, the heaviest first."""
    candidates = findings.rows("members", model=model)
    return candidates[candidates["weight"] > 0].sort_values("weight", ascending=False, kind="stable")


def _describe_blend(findings: Findings, model: str) -> str:
    """Say how the weight is shared, and how the blend compares with its baseline alone."""
    candidates = findings.rows("members", model=model)
    weighted = candidates[candidates["weight"] > 0]
    weights = weighted.groupby("member")["weight"].sum().sort_values(ascending=False)
    shares = series(f"{weight:.0%} to {member}" for member, weight in weights.items())
    offered = count(len(candidates), "candidate")
    sentences = [f"The model {model} gives weight to {len(weighted)} of {offered}: {shares}."]
    for comparison in records(findings.rows("comparisons", model=model, against=BASELINE)):
        sentences.append(_describe_gain(comparison, findings.unit))
    if findings.summary[model]["permutations"]:
        sentences.append("T² and Q are those of that member. The permutation test uses PLS on two chains.")
    else:
        sentences.append("T² and Q are those of that member.")
    return " ".join(sentences)


def _describe_gain(comparison: Record, unit: str) -> str:
    decimals = decimals_for(comparison["RMSE"] or 1, 3)
    own = amount(number(comparison["RMSE"], decimals), unit)
    baseline = amount(number(comparison["RMSE_against"], decimals), unit)
    basis = f"{SOURCES[comparison['source']]}, n = {comparison['n']:,}"
    if pd.notna(comparison["p_value"]):
        basis += f"; paired test, {p_statement(comparison['p_value'])}"
    return f"Its RMSE is {own}, against {baseline} for {BASELINE} alone ({basis})."


def _members_table(findings: Findings, model: str) -> PageTable:
    """Tabulate the members that have weight, the heaviest first."""
    rows = _weighted_members(findings, model)
    decimals = decimals_for(rows["RMSECV"].min() or 1, 3)
    columns: ColumnFormats = {
        "Member": "member",
        "Preprocessing": "preprocessing",
        "Setting": "setting",
        labelled("RMSECV", findings.unit): lambda row: number(row["RMSECV"], decimals),
        "Weight": lambda row: f"{row['weight']:.2f}",
    }
    caption = f"The members of {model}: cross-validation, n = {findings.summary[model]['n_calibration']:,}"
    note = "Each RMSECV is the lowest of several settings, so it is optimistic. members.csv lists all."
    return tabulate(caption, records(rows), columns, text_columns=3, notes=[note])
