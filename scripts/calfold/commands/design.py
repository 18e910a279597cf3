"""`calfold design`: a run sheet, and the study that analyses it."""

from __future__ import annotations

import csv
import math
import re
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calfold.base.errors import InputError
from calfold.base.names import name_key, shorten
from calfold.base.wording import count
from calfold.commands.study_text import flow, goal_lines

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
    from calfold.designs.plan.sheet import BLOCK, FILE, RUN, plan_runs
    from calfold.designs.plan.study import estimable, study_for

    factors, measured = tuple(map(_factor, factor)), list(map(_with_unit, response))
    names = [RUN, BLOCK, *(each.name for each in factors), *(name for name, _ in measured)]
    for place, name in enumerate(names):
        if name_key(name) in map(name_key, names[:place]):
            raise InputError(
                f'The sheet would have two columns named "{shorten(name)}". Choose another name.'
            )
    sheet = plan_runs(
        type, Request(factors, runs, levels, alpha, total, blocks, seed), centre_points, replicates
    )
    config = study_for(sheet, output.resolve().name[:200] or "study", responses := dict(measured))
    said = list(estimable(sheet, config))
    table, study = output / FILE, output / "study.yaml"
    for path in (table, study):
        if path.exists():
            raise InputError(f"{path} exists, and may hold results. Move it away, or give another --output.")
    output.mkdir(parents=True, exist_ok=True)
    columns = sheet.columns() | {name: [""] * len(sheet.blocks) for name in responses}
    encoding = "utf-8" if str(columns).isascii() else "utf-8-sig"  # Excel needs the mark
    with table.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])
    lines = [f"# A {type} design. Fill in {FILE}. Then: calfold run study.yaml"]
    for key, value in config.items():
        nested = key in ("data", "models")
        lines += (
            [f"{key}:", *(f"  {flow(k)}: {flow(v)}" for k, v in value.items())]
            if nested
            else [f"{key}: {flow(value)}"]
        )
    study.write_text("\n".join([*lines, *goal_lines(config), ""]), encoding="utf-8")
    size = count(len(sheet.blocks), "run") + f" in {blocks} blocks" * (blocks > 1)
    typer.echo(f"A {type} design: {size}, in random order.")
    for text in said:
        typer.echo(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    "))
    typer.echo(f"Make the runs in the order of {table}, and fill it in. Then: calfold run {study}")


def _with_unit(text: str) -> tuple[str, str]:
    stated = re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", text.strip())
    name, unit = stated.groups() if stated else (text.strip(), "")
    if not name or not name.isprintable() or name[0] in "=+-@":  # a spreadsheet would take it for a formula
        raise InputError(f'"{shorten(text)}" cannot head a column. Give a name that starts with a letter.')
    return name, unit


def _factor(text: str) -> PlannedFactor:
    from calfold.designs.plan.request import PlannedFactor

    head, _, values = text.partition("=")
    name, unit = _with_unit(head)
    advice = (
        f"Write a range as {shorten(name)}=80:90, with a decimal point, and levels as {shorten(name)}=Pd,Pt."
    )
    if ":" not in values:
        levels = tuple(each.strip() for each in values.split(","))
        if not all(levels) or not 1 < len(levels) == len(set(map(name_key, levels))):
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
