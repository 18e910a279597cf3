"""`calfold design`: a run sheet, and the study that analyses it."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calfold.base.errors import InputError
from calfold.base.names import name_key, shorten

if TYPE_CHECKING:
    from calfold.designs.plan.request import PlannedFactor

_TYPES = "factorial, fractional, plackett-burman, central-composite, box-behnken, mixture or latin-hypercube."


def _option(text: str, least: int | None = None) -> Any:
    return typer.Option(help=text, min=least, show_default=False)


def design(
    type: Annotated[str, _option(_TYPES)],
    factor: Annotated[
        list[str], _option("Time=80:90, with a unit 'Time (min)=80:90', or levels: Metal=Pd,Pt.")
    ],
    response: Annotated[
        list[str], _option("What is measured: Yield, or 'Yield (%)'. Repeat it for several.")
    ],
    output: Annotated[Path, _option("The folder for runs.csv and study.yaml.")],
    runs: Annotated[
        int | None, _option("The size of a fraction, Plackett–Burman design or hypercube.", 1)
    ] = None,
    centre_points: Annotated[
        int | None, _option("In each block. By default, what suits the type.", 0)
    ] = None,
    replicates: Annotated[int, _option("How often the design is run.", 1)] = 1,
    blocks: Annotated[int, _option("Days or batches, to be kept apart from the effects.", 1)] = 1,
    levels: Annotated[int | None, _option("Of each range in a factorial. By default, 2.", 2)] = None,
    alpha: Annotated[
        str | None, _option("The axial distance: rotatable (default), face or a number.")
    ] = None,
    total: Annotated[
        float | None, _option("A mixture's sum. By default 1, or 100 for ranges over 1.", 0)
    ] = None,
    seed: Annotated[int, _option("For the order of the runs.", 0)] = 0,
) -> None:
    """Plan an experiment: write a run sheet in random order, and the study that analyses it."""
    from calfold.designs.plan.request import Request
    from calfold.designs.plan.sheet import BLOCK, RUN, plan_runs
    from calfold.designs.plan.study import study_for
    from calfold.report.planning import describe_plan, write_plan

    factors = tuple(_parse_factor(text) for text in factor)
    responses = [_parse_name_and_unit(text) for text in response]
    _refuse_repeats([RUN, BLOCK, *(each.name for each in factors), *(name for name, _ in responses)])
    request = Request(factors, runs, levels, alpha, total, blocks, seed)
    sheet = plan_runs(type, request, centre_points, replicates)
    config = study_for(sheet, output.resolve().name[:200] or "study", dict(responses))
    description = describe_plan(sheet, config, output)  # first, so that a refusal leaves no files
    write_plan(sheet, config, output)
    typer.echo("\n".join(description))


def _refuse_repeats(headers: list[str]) -> None:
    seen = set()
    for header in headers:
        if name_key(header) in seen:
            raise InputError(
                f'The sheet would have two columns named "{shorten(header)}". Choose another name.'
            )
        seen.add(name_key(header))


def _parse_name_and_unit(text: str) -> tuple[str, str]:
    """Split "Time (min)" or "Time [min]" into its name and its unit, which may be absent."""
    name = text.strip()
    unit = ""
    if with_unit := re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", name):
        name, unit = with_unit.groups()
    if not name or not name.isprintable() or name[0] in "=+-@":  # a spreadsheet would take it for a formula
        raise InputError(f'"{shorten(text)}" cannot head a column. Give a name that starts with a letter.')
    return name, unit


def _parse_factor(text: str) -> PlannedFactor:
    """Read a factor with a range, "Time=80:90", or with levels, "Metal=Pd,Pt"."""
    from calfold.designs.plan.request import PlannedFactor

    head, _, values = text.partition("=")
    name, unit = _parse_name_and_unit(head)
    advice = (
        f"Write a range as {shorten(name)}=80:90, with a decimal point, and levels as {shorten(name)}=Pd,Pt."
    )
    if ":" not in values:
        levels = tuple(level.strip() for level in values.split(","))
        all_differ = len({name_key(level) for level in levels}) == len(levels)
        if len(levels) < 2 or "" in levels or not all_differ:
            raise InputError(
                f'--factor "{shorten(text)}" needs a range, or two or more different levels. {advice}'
            )
        return PlannedFactor(name, unit, levels=levels)
    try:
        low, high = map(float, values.split(":"))
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise InputError(f'--factor "{shorten(text)}" has no range from low to high. {advice}')
    return PlannedFactor(name, unit, low, high)
