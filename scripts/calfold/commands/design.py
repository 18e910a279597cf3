"""`calfold design`: a run sheet, and the study that analyses it."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calfold.base.cells import is_rewritten
from calfold.base.errors import InputError
from calfold.base.names import label_key, name_key, shorten, split_unit

if TYPE_CHECKING:
    from calfold.designs.plan.request import PlannedFactor

_TYPES = (
    "factorial, fractional, plackett-burman, definitive-screening, central-composite, box-behnken, mixture, "
    "latin-hypercube or optimal."
)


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
        int | None, _option("How many, where the type leaves a choice. Centre points come on top.", 1)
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
    constraint: Annotated[
        list[str] | None, _option("For optimal: 'Oil + 2*Wax <= 60', or a mixture, 'A + B + C = 100'.")
    ] = None,
    model: Annotated[
        str | None, _option("For optimal: linear, interactions, quadratic (default), cubic, or 'A*B, A^2'.")
    ] = None,
    criterion: Annotated[
        str | None, _option("For optimal: I (default) to predict, or D to estimate the terms.")
    ] = None,
    noise: Annotated[float | None, _option("The sd of repeated runs. It prints each term's power.")] = None,
    effect: Annotated[
        float | None, _option("The change in the response that matters. By default, twice the noise.")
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
    _check_sizes(noise, effect)
    constraints = tuple(constraint or ())
    request = Request(factors, runs, levels, alpha, total, blocks, seed, constraints, model, criterion)
    sheet = plan_runs(type, request, centre_points, replicates)
    config = study_for(sheet, output.resolve().name[:200] or "study", dict(responses))
    description = describe_plan(sheet, config, output, noise, effect)  # first, so a refusal leaves no files
    write_plan(sheet, config, output)
    typer.echo("\n".join(description))


def _check_sizes(noise: float | None, effect: float | None) -> None:
    if effect is not None and noise is None:
        raise InputError("--effect needs --noise, the standard deviation of repeated runs. Give that too.")
    for option, size in (("noise", noise), ("effect", effect)):
        if size is not None and not 1e-50 < size < 1e50:
            raise InputError(f"--{option} is {size:g}. Give a positive number, in the response's unit.")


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
    name, unit = split_unit(text)
    if not name or not (name + unit).isprintable() or name[0] in "+-" or is_rewritten(name):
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
    is_range = ":" in values and ("," not in values or re.fullmatch(r"[^:a-zA-Z]*:[^:a-zA-Z]*", values))
    if not is_range:
        levels = tuple(level.strip() for level in values.split(","))
        keys = set(map(label_key, levels))
        if len(levels) < 2 or "" in keys or len(keys) < len(levels) or not "".join(levels).isprintable():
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
