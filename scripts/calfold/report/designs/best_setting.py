"""The setting that best meets the goals for all responses together, and what to expect there."""

from collections.abc import Iterator

import pandas as pd

from calfold.base.names import name_key
from calfold.base.rounding import UNDEFINED, decimals_for, interval, number
from calfold.base.wording import amount, labelled, series
from calfold.methods.design import Factor
from calfold.report.parts import PageElement, PageTable, fold
from calfold.results.results import Results
from calfold.results.tables.records import Record, records
from calfold.results.verdict.status import Status


def best_setting(results: Results) -> Iterator[PageElement]:
    """Yield what the first screen and the terminal say of the best setting, if the study has goals."""
    rows = records(results.tables.optimisation)
    if not rows:
        return
    factors = [row for row in rows if row["kind"] == "factor"]
    responses = [row for row in rows if row["kind"] == "response"]
    verdicts = results.tables.verdicts
    unusable = verdicts.loc[verdicts["verdict"] == Status.NOT_USABLE, "response"].tolist()
    aimed_at = [row["name"] for row in responses if row["name"] in unusable and pd.notna(row["goal"])]
    if aimed_at:
        yield f"No setting is recommended, since the runs give no usable model for {series(aimed_at)}."
        return
    yield _describe_setting(results, factors, responses, overall=rows[-1])
    yield _expectations_table(responses)
    yield fold(_alternatives_table(results))


def _describe_setting(
    results: Results, factors: list[Record], responses: list[Record], overall: Record
) -> str:
    desirability = overall["value"]
    best = "best" if desirability else "least bad"
    setting = series(f"{row['name']} = {amount(_factor_value(row), row['unit'])}" for row in factors)
    text = f"The {best} setting is {setting}, with a desirability of {desirability:.3f}."
    idle = _idle_factors(results, factors)
    if idle:
        text += f" No model has a term in {series(idle)}, so the centre is as good as any value."
    block = _block_factor(results, responses)
    if block:
        text += f" Predictions are for {block.name} {block.levels[0]}."
    if overall["at_edge"]:
        text += " It lies at the edge of the region or of your limits, so there may be better beyond."
    return text


def _factor_value(row: Record) -> str:
    """Give a factor's level, or its value with the digits that its range supports."""
    value = row["value"]
    if isinstance(value, str):
        return value
    half_range = (row["high"] - row["low"]) / 2
    return number(value, decimals_for(half_range, 3)) if half_range > 0 else f"{value:g}"


def _idle_factors(results: Results, factors: list[Record]) -> list[str]:
    """Name the factors that the search held at one value, although the study sets them no limit."""
    optimise = results.study.optimise
    limited = {name_key(name) for name in optimise.limits} if optimise else set()
    fixed = [row["name"] for row in factors if row["low"] == row["high"]]
    return [name for name in fixed if name_key(name) not in limited]


def _block_factor(results: Results, responses: list[Record]) -> Factor | None:
    """Find the runs' block, if the model of a response with a goal has one."""
    for row in responses:
        if pd.isna(row["goal"]):
            continue
        design = results.models[row["name"], row["model"]].calibration.design
        if design and design.has_blocks:
            return design.factors[-1]
    return None


def _expectations_table(responses: list[Record]) -> PageTable:
    """Tabulate each response's prediction at the best setting, with its intervals and desirability."""
    lines = []
    for row in responses:
        decimals = _prediction_decimals(row)
        mean = {"lower": row["mean_lower"], "upper": row["mean_upper"]}
        lines.append(
            [
                labelled(row["name"], row["unit"]),
                _goal_cell(row),
                number(row["value"], decimals),
                interval(mean, decimals) or UNDEFINED,
                interval(row, decimals) or UNDEFINED,
                number(row["desirability"], 2),
            ]
        )
    header = ["Response", "Goal", "Predicted", "Mean (95%)", "One run (95%)", "Desirability"]
    note = (
        "A confirmation run at this setting should fall within the interval for one run. "
        "Desirability runs from 0, unacceptable, to 1, the goal; the setting's is their geometric mean."
    )
    return PageTable("What to expect at the best setting", header, lines, text_columns=2, notes=[note])


def _prediction_decimals(row: Record) -> int:
    """Return the decimals of three digits of a prediction, or of up to six if its interval is narrow."""
    fewest = decimals_for(row["value"], 3)
    most = decimals_for(row["value"], 6)
    half_width = (row["upper"] - row["lower"]) / 2
    if half_width > 0:
        return min(max(fewest, decimals_for(half_width)), most)
    return fewest


def _goal_cell(row: Record) -> str:
    if pd.isna(row["goal"]):
        return "none"
    return f"{row['target']:g}" if row["goal"] == "target" else row["goal"]


def _alternatives_table(results: Results) -> PageTable:
    """Tabulate the other local optima of the desirability."""
    lines = []
    for _, rows in results.tables.alternatives.groupby("rank"):
        desirability = number(rows["desirability"].iloc[0], 3)
        lines.append([desirability, *map(_alternative_cell, rows["value"])])
    return PageTable("Other local optima", ["Desirability", *results.predictors.names], lines, text_columns=0)


def _alternative_cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return number(value, decimals_for(value, 4) if value else 0)
