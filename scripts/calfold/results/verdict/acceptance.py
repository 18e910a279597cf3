"""acceptance.csv: each response's winner, held against the limits under `accept`.

A limit that is not met is a warning that makes the response not usable, so there is still one verdict.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from calfold.base.rounding import UNDEFINED, decimals_for, number
from calfold.base.wording import amount, count, series
from calfold.config.accept import SAMPLES, SET_ASIDE, Limit, Rule, limits_of
from calfold.metrics.merit import FEWEST_DEGREES, FEWEST_SPECIMENS
from calfold.results.results import Results
from calfold.results.tables.builder import TableBuilder
from calfold.results.tables.records import Record
from calfold.results.verdict.findings import Findings, all_findings
from calfold.results.verdict.status import Status
from calfold.results.verdict.verdict import ACCEPTANCE, reach_verdict

VERDICT = "verdict"  # the `metric` of the row that a response gets if its model cannot predict
# Unless `set_aside` is stated, a block may lose this share of its rows, or this many.
_MOST_SET_ASIDE = 0.05
_FEW_ROWS = 3
_BLANK = dict.fromkeys(["model", "source", "rule", "unit", "note"], "")
_OF_THE_FIT = ("RMSEC", "R2_adj", "p", "AIC", "BIC", "lack_of_fit_F", "lack_of_fit_p")
_NEEDS = {
    "a scored prediction block": ("RMSEP", "coverage"),
    "laboratory duplicates": ("SEL",),
    f"replicate scans, with {FEWEST_DEGREES} degrees of freedom": ("repeatability",),
    f"{FEWEST_SPECIMENS} samples at three levels, and no designed experiment": ("linearity", "nonlinearity"),
    f"{FEWEST_SPECIMENS} samples that reach from near zero to above it": ("LOD", "LOQ"),
    "repeated cross-validation": ("RMSECV_sd", "RMSECV_min", "RMSECV_max"),
    "least squares on replicated runs": ("lack_of_fit_F", "lack_of_fit_p"),
}


def with_acceptance(results: Results) -> Results:
    """Fill the table of acceptance once the other notes are decided, and warn of each response that fails."""
    if results.study.accept is None:
        return results
    builder = TableBuilder()
    builder.add("notes", results.tables.notes)
    for findings in all_findings(results):
        rows = [_BLANK | row for row in _acceptance_rows(findings)]
        builder.add("acceptance", rows, response=findings.response)
        failed = [row for row in rows if not row["passed"]]
        if reach_verdict(findings).status == Status.NOT_USABLE:  # another warning has said why
            failed = [row for row in failed if row["metric"] != VERDICT]
        if failed:
            text = f"Limits that are not met: {series(map(_describe_failure, failed))}."
            note = {"model": "", "topic": ACCEPTANCE, "warning": True, "text": text}
            builder.add("notes", [note], response=findings.response)
    acceptance = builder.table("acceptance").astype({"n": "Int64"})
    tables = replace(results.tables, acceptance=acceptance, notes=builder.table("notes"))
    return replace(results, tables=tables)


def _acceptance_rows(findings: Findings) -> Iterator[Record]:
    """Judge a response by its own limits, and by the two conditions that hold for every response."""
    limits = limits_of(findings.results.study.stated_limits(findings.response))
    for limit in limits:
        if limit.metric != SET_ASIDE:
            yield _judged(limit, _measured(findings, limit.metric))
    yield from _set_aside_rows(findings, [limit for limit in limits if limit.metric == SET_ASIDE])
    status = reach_verdict(findings).status
    if not status.predicts:
        note = f'It is "{status.value}", whatever the limits.'
        yield {"model": findings.model, "metric": VERDICT, "passed": False, "note": note}


def _judged(limit: Limit, found: Record) -> Record:
    """Hold a row of metrics.csv, or one like it, against a limit."""
    passed = limit.is_met(found["value"])
    return found | {"metric": limit.metric, "rule": limit.rule.value, "limit": limit.number, "passed": passed}


def find_metric(findings: Findings, metric: str) -> Record | None:
    """Return the winner's row of metrics.csv for a metric, from the best-held-out source that has it."""
    places = [(findings.predictor(source), source) for source in ("prediction", "double-cv", "cv")]
    places.append(("", "laboratory"))
    if metric in _OF_THE_FIT:
        places = [(findings.model, "calibration")]
    for place in places:
        if metric in findings.metrics.get(place, {}):
            return findings.metrics[place][metric]
    return None


def _measured(findings: Findings, metric: str) -> Record:
    """Return the value that a limit is about, with its source, or with a note on why there is none."""
    error = findings.headline
    if metric == SAMPLES and error:
        return error | {"value": error["n_units"], "unit": "1", "lower": math.nan, "upper": math.nan}
    row = find_metric(findings, metric)
    if row is None:
        return {"model": findings.model, "value": math.nan, "note": _why_absent(findings, metric)}
    if not math.isfinite(row["value"]):
        return row | {"note": "It is undefined for these data."}
    return row


def _why_absent(findings: Findings, metric: str) -> str:
    for need, metrics in _NEEDS.items():
        if metric in metrics:
            is_sealed = "RMSEP" in metrics and findings.results.study.split.sealed
            return "The prediction block is sealed." if is_sealed else f"It needs {need}."
    return "This kind of model does not have it."


def _set_aside_rows(findings: Findings, stated: list[Limit]) -> Iterator[Record]:
    """Judge the share of each block that the review set aside, since every metric leaves those rows out.

    Without a stated limit, a block that lost nothing gets no row.
    """
    for block in ("calibration", "prediction"):
        n = len(findings.rows("samples", block=block))
        lost = len(findings.rows("suspects", block=block, set_aside=True))
        is_reviewed = n > 0 and not (block == "prediction" and findings.results.study.split.sealed)
        if not is_reviewed or not (lost or stated):
            continue
        note = f"The review set aside {lost:,} of the {block} block's {count(n, 'row')}."
        found = {"source": block, "value": lost / n, "unit": "1", "n": n, "note": note if lost else ""}
        for limit in stated or [Limit(SET_ASIDE, Rule.AT_MOST, max(_MOST_SET_ASIDE, _FEW_ROWS / n))]:
            yield _judged(limit, found)


def describe_value(row: Record) -> str:
    """Write a judged value to three digits, or as many more as it takes to show on which side it lies."""
    value = row["value"]
    if not math.isfinite(value):
        return UNDEFINED
    if row["metric"] == SAMPLES:
        return f"{value:,.0f}"
    limit = Limit(row["metric"], Rule(row["rule"]), row["limit"])
    decimals = decimals_for(value, 3)
    while limit.is_met(round(value, decimals)) != row["passed"]:
        decimals += 1
    return number(value, decimals)


def describe_limit(row: Record) -> str:
    """Write a row's limit, such as "at most 0.6"."""
    digits = 3 if row["metric"] == SET_ASIDE else 12
    return f"{row['rule']} {row['limit']:.{digits}g}".replace("-", "−")


def _describe_failure(row: Record) -> str:
    metric = row["metric"]
    if metric == VERDICT:
        return "the model must be able to predict"
    if not math.isfinite(row["value"]):
        return f"{metric} cannot be computed"
    if metric == SET_ASIDE:
        return f"{row['value']:.0%} of the {row['source']} block was set aside"
    unit = "" if row["unit"] == "1" else row["unit"]
    return f"{metric} is {amount(describe_value(row), unit)} (limit: {describe_limit(row)})"
