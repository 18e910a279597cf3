"""What the review found: the samples that it set aside or named, and the block that excludes them."""

import math
from collections.abc import Iterator, Sequence

from calfold.base.names import list_names
from calfold.base.rounding import estimate, number
from calfold.base.wording import amount, count, labelled, series
from calfold.report.parts import ColumnFormats, PageTable, SuspectList, tabulate
from calfold.report.study_text import flow
from calfold.report.tables import MOST_ROWS, notes_if_cut
from calfold.results.results import Results
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.verdict import Verdict

_MOST_LISTED = 10  # in each list of the first screen
_KEPT = (
    "These count in every result: only a rare and evident fault is set aside, and none in a design or a "
    "small study. Check the records, and correct what is wrong or list it under data.exclude."
)
_KEPT_RUNS = (
    "An outlying run may be a slip, or a real effect that the model lacks, so it counts in every result. "
    "Check its record or repeat it. To see the conclusion without it, list it under data.exclude."
)
_ERRORS_OF_ALL = {  # by block: the source that has all its rows, and the name of that error
    "prediction": ("prediction-all", "RMSEP"),
    "calibration": ("double-cv-all", "the RMSECV of double cross-validation"),
}


def suspect_lists(findings: Findings, verdict: Verdict) -> Iterator[SuspectList]:
    """Yield the first screen's lists: the samples set aside, those to check, and the merely unusual."""
    set_aside = [row for row in verdict.suspects if row["set_aside"]]
    kept = [row for row in verdict.suspects if not row["set_aside"]]
    to_check = {row["row"] for row in verdict.suspects}
    unusual = [row for row in records(findings.rows("suspects")) if row["row"] not in to_check]
    if set_aside:
        title = f"Set aside as faulty, and not corrected ({count(len(set_aside), 'row')})"
        yield SuspectList(title, _lines(set_aside), _errors_with_all_rows(findings))
    if kept:
        yield SuspectList("Suspect, but kept", _lines(kept), _KEPT_RUNS if findings.is_design else _KEPT)
    if unusual:
        lines = _lines(unusual, _MOST_LISTED // 2)
        yield SuspectList("Unusual, with no evident fault, and kept", lines, to_check=False)


def _lines(suspects: Sequence[Record], most: int = _MOST_LISTED) -> list[str]:
    """Give each suspect's evidence. Those with the same, such as one sample's scans, share a line."""
    samples_by_text: dict[str, list[str]] = {}
    for row in suspects:
        samples_by_text.setdefault(row["text"], []).append(row["sample"])
    lines = []
    for text, samples in samples_by_text.items():
        lines.append(f"{list_names(list(dict.fromkeys(samples)), 3)}: {text}")
    if len(lines) > most:
        return [*lines[:most], f"and {len(lines) - most:,} more, in suspects.csv"]
    return lines


def _errors_with_all_rows(findings: Findings) -> str:
    """Give each block's error with the rows that were set aside from it."""
    errors = []
    unpredictable = 0
    for block, (source, name) in _ERRORS_OF_ALL.items():
        error = findings.rmse(findings.model, source)
        if error is None:
            continue
        regained = error["n"] - findings.rows("blocks", block=block)["n"].sum()
        unpredictable += len(findings.rows("suspects", block=block, set_aside=True)) - regained
        if regained:
            errors.append(f"{name} would be {amount(estimate(error), findings.unit)} (n = {error['n']:,})")
    with_them = f" With them, {series(errors)}." if errors else ""
    if unpredictable > 0:
        with_them += f" The model cannot predict {unpredictable:,} of them at all."
    return f"The stated errors leave these out.{with_them} Check the records, and correct what is wrong."


def suspect_table(findings: Findings) -> PageTable:
    """Tabulate a response's suspects, with those that were set aside first."""
    rows = findings.rows("suspects").sort_values("set_aside", ascending=False, kind="stable")
    columns: ColumnFormats = {
        "Sample": "sample",
        "Block": "block",
        "Likely cause": "cause",
        "Was": lambda row: "set aside" if row["set_aside"] else "kept",
        "Evidence": "text",
        "Reference": lambda row: number(row["reference"]),
        "Predicted": lambda row: number(row["prediction"]),
    }
    note = "Each prediction was made without that sample. No value was corrected."
    return tabulate(
        f"Suspects for {labelled(findings.response, findings.unit)}",
        records(rows.head(MOST_ROWS)),
        columns,
        text_columns=5,
        notes=[note, *notes_if_cut(rows, "suspects")],
    )


def exclude_block(results: Results) -> list[str]:
    """Return the lines of a study's `exclude:` with what was set aside added, or none if nothing was."""
    data = results.study.data
    reasons: dict[str, str] = {}
    suspects = results.tables.suspects
    for row in records(suspects[suspects["set_aside"].astype(bool)]):
        reason = row["cause"]
        if len(data.responses) > 1 and not math.isnan(row["prediction"]):  # a faulty scan has none
            reason += f" ({row['response']})"
        reasons.setdefault(row["sample"], reason)
    if not reasons:
        return []
    entries = data.exclude | reasons
    return ["  exclude:", *(f"    {flow(sample)}: {flow(reason)}" for sample, reason in entries.items())]


def describe_exclude_block(results: Results) -> str:
    """Say where the block goes, and what it does."""
    data = results.study.data
    text = "To leave out for good those that you cannot correct, paste this under data: in the study file"
    if data.exclude:
        text += ", in place of its exclude:"
    scope = " for every response" if len(data.responses) > 1 else ""
    return f"{text}. It drops all the rows of each sample{scope}."
