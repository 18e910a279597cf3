"""The setting that best meets the goals for all responses together, and what to expect there."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from calfold.base.names import name_key
from calfold.base.rounding import UNDEFINED, decimals_for, interval, number
from calfold.base.wording import amount, labelled, series
from calfold.methods.design import Factor
from calfold.report.parts import PageElement, PageTable, fold
from calfold.results.results import Results
from calfold.results.tables.records import Record, records
from calfold.results.verdict.recommendation import unpredictable_goals
from calfold.results.verdict.status import Status

_LIKELY = 0.8  # a chance below this gets advice


def best_setting(results: Results) -> Iterator[PageElement]:
    """Yield what the first screen and the terminal say of the best setting, if the study has goals."""
    rows = records(results.tables.optimisation)
    if not rows:
        return
    factors = [row for row in rows if row["kind"] == "factor"]
    responses = [row for row in rows if row["kind"] == "response"]
    unpredictable = unpredictable_goals(results)
    if unpredictable:
        yield _describe_refusal(unpredictable)
        return
    yield _describe_setting(results, factors, responses, overall=rows[-1])
    if pd.notna(rows[-1].get("chance")):
        yield _describe_chance(results, responses, overall=rows[-1])
    yield _expectations_table(responses)
    yield fold(_alternatives_table(results))


def _describe_refusal(verdicts: Mapping[str, Status]) -> str:
    """Say which responses stand in the way of a recommendation, and what would remove them."""
    unusable = [name for name, status in verdicts.items() if status == Status.NOT_USABLE]
    effects_only = [name for name in verdicts if name not in unusable]
    reasons = []
    if unusable:
        reasons.append(f"give no usable model for {series(unusable)}")
    if effects_only:
        reasons.append(f"show what acts on {series(effects_only)}, but not well enough to predict")
    return f"No setting is recommended, since the runs {', and '.join(reasons)}."


def _describe_chance(results: Results, responses: list[Record], overall: Record) -> str:
    """Give the chance that a confirmation run succeeds, what was given up for it, and what limits it."""
    bounded = [row for row in responses if pd.notna(row["chance"])]
    goals = "every goal" if len(bounded) > 1 else f"the goal for {bounded[0]['name']}"
    text = f"The chance that one run there meets {goals} is {_percent(overall['chance'])}."
    for other in records(results.tables.alternatives.head(1)):
        if other["desirability"] > overall["value"] + 0.0005:
            text += (
                f" The most desirable setting ({other['desirability']:.3f}) was passed over, since its "
                f"chance is {_percent(other['chance'])}."
            )
    if overall["chance"] < _LIKELY and len(bounded) > 1:
        weakest = min(bounded, key=lambda row: row["chance"])
        text += f" {weakest['name']} is the likeliest to miss."
    return text


def _percent(chance: float | None) -> str:
    """Write a chance in whole percent, and never as a certainty."""
    if chance is None or np.isnan(chance):
        return UNDEFINED
    if chance > 0.99:
        return "over 99%"
    return "under 1%" if chance < 0.01 else f"{chance:.0%}"


def _describe_setting(
    results: Results, factors: list[Record], responses: list[Record], overall: Record
) -> str:
    desirability = overall["value"]
    best = "best" if desirability else "least bad"
    values = zip(factors, _factor_values(results, factors), strict=True)
    setting = series(f"{row['name']} = {amount(value, row['unit'])}" for row, value in values)
    text = f"The {best} setting is {setting}, with a desirability of {desirability:.3f}."
    if overall["at_edge"]:
        text += " It lies at the edge of the region or of your limits, so there may be better beyond."
    idle = _idle_factors(results, factors)
    if idle:
        text += f" No model has a term in {series(idle)}, so the centre is as good as any value."
    block = _block_factor(results, responses)
    if block:
        text += f" Predictions are for {block.name} {block.levels[0]}."
    return text


def _factor_values(results: Results, factors: list[Record]) -> list[str]:
    """Write each factor's value. Where rounding would break a constraint, its factors are rounded inwards."""
    texts = [_factor_value(row) for row in factors]
    constraints = results.predictors.constraints
    if constraints is None:
        return texts
    rounded = [
        0 if isinstance(row["value"], str) else round(row["value"], _factor_decimals(row)) for row in factors
    ]
    outwards = np.sign(constraints.weights[constraints.broken(np.array([rounded]))[0]]).sum(axis=0)
    for index in np.flatnonzero(outwards):
        row = factors[index]
        side = np.sign(outwards[index])
        if side * (rounded[index] - row["value"]) > 0:
            step = 10.0 ** -_factor_decimals(row)
            texts[index] = _factor_value(row | {"value": rounded[index] - side * step})
    return texts


def _factor_value(row: Record) -> str:
    """Give a factor's level, or its value with the digits that its range supports."""
    value = row["value"]
    if isinstance(value, str):
        return value
    return number(value, _factor_decimals(row)) if row["high"] > row["low"] else f"{value:g}"


def _factor_decimals(row: Record) -> int:
    half_range = (row["high"] - row["low"]) / 2
    return decimals_for(half_range, 3) if half_range > 0 else 12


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
    chances = [row.get("chance") for row in responses]
    if pd.notna(chances).sum() > 1:
        header.append("Chance")
        lines = [[*line, _percent(chance)] for line, chance in zip(lines, chances, strict=True)]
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
    alternatives = results.tables.alternatives
    has_chance = "chance" in alternatives and alternatives["chance"].notna().any()
    lines = []
    for _, rows in alternatives.groupby("rank"):
        merits = [number(rows["desirability"].iloc[0], 3)]
        if has_chance:
            merits.append(_percent(rows["chance"].iloc[0]))
        lines.append([*merits, *map(_alternative_cell, rows["value"])])
    header = ["Desirability", "Chance"] if has_chance else ["Desirability"]
    return PageTable("Other local optima", [*header, *results.predictors.names], lines, text_columns=0)


def _alternative_cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return number(value, decimals_for(value, 4) if value else 0)
