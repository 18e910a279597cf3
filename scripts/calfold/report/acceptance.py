"""The pass-or-fail table of `accept`, and the figures of merit, as an auditor reads them."""

from calfold.base.rounding import UNDEFINED, p_value, with_interval
from calfold.base.wording import labelled
from calfold.config.accept import SET_ASIDE
from calfold.report.parts import PageTable
from calfold.results.tables.records import Record, records
from calfold.results.verdict.acceptance import VERDICT, describe_limit, describe_value, find_metric
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.status import Status
from calfold.results.wording import SOURCES

_SOURCES = SOURCES | {"laboratory": "laboratory duplicates", "cv": "cross-validation, optimistic"}
_MERITS = {
    "repeatability": "Repeatability",
    "SEL": "SEL",
    "linearity": "Linearity, p",
    "nonlinearity": "Nonlinearity",
    "LOD": "LOD",
    "LOQ": "LOQ",
}


def acceptance_table(findings: Findings) -> PageTable:
    """Tabulate each of a response's limits, with the value that was held against it."""
    rows = records(findings.rows("acceptance"))
    outcome = "passed" if all(row["passed"] for row in rows) else "failed"
    return PageTable(
        f"Acceptance of {findings.response}: {outcome}",
        ["Result", "Metric", "Source", "Limit", "Value", "n"],
        [_acceptance_line(row) for row in rows],
        text_columns=4,
        notes=list(dict.fromkeys(f"{row['metric']}: {row['note']}" for row in rows if row["note"])),
    )


def _acceptance_line(row: Record) -> list[str]:
    result = "pass" if row["passed"] else "FAIL"
    if row["metric"] == VERDICT:
        return [result, VERDICT, UNDEFINED, Status.USABLE.value, UNDEFINED, UNDEFINED]
    if not row["source"]:
        return [result, row["metric"], UNDEFINED, describe_limit(row), UNDEFINED, UNDEFINED]
    source = f"{row['source']} block" if row["metric"] == SET_ASIDE else _SOURCES[row["source"]]
    label = _with_unit(row["metric"], row)
    return [result, label, source, describe_limit(row), describe_value(row), f"{row['n']:,.0f}"]


def _with_unit(name: str, row: Record) -> str:
    return name if row["unit"] == "1" else labelled(name, row["unit"])


def merit_table(findings: Findings) -> PageTable:
    """Tabulate the figures of merit that the data support, each with its definition."""
    lines = []
    notes = ["Brackets hold 95% intervals."]
    for metric, name in _MERITS.items():
        row = find_metric(findings, metric)
        if row is None:
            continue
        value = p_value(row["value"]) if metric == "linearity" else with_interval(row)
        lines.append([_with_unit(name, row), _SOURCES[row["source"]], value, f"{row['n']:,}"])
        notes.append(f"{name.removesuffix(', p')}: {row['convention']}.")
    return PageTable(
        "Figures of merit", ["Figure", "Source", "Value", "n"], lines, text_columns=2, notes=notes
    )
