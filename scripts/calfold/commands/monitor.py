"""`calfold monitor`: control charts of check samples."""

from pathlib import Path
from typing import Annotated

import typer

from calfold.commands.options import (
    Folder,
    Missing,
    ModelOrVersion,
    Reference,
    Response,
    refuse_inside,
    with_format,
)
from calfold.read.options import ReadOptions

OUT_OF_CONTROL = 3


@with_format
def monitor(
    model: ModelOrVersion,
    checks: Annotated[Path, typer.Argument(help="Scans of check samples, each with a reference and a date.")],
    date: Annotated[str, typer.Option(help="The column of dates.")],
    output: Folder = None,
    reference: Reference = None,
    response: Response = None,
    error: Annotated[
        float | None, typer.Option(help="The standard error for the limits. By default, the model's own.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date like 01/02/2025.")
    ] = None,
    missing: Missing = None,
    *,
    options: ReadOptions,
) -> None:
    """Chart check samples by date. The exit status is 3 while the model is out of control."""
    from calfold.api.monitor import monitor
    from calfold.report.formats import wrapped
    from calfold.report.monitoring import worries

    refuse_inside(output, checks, "monitor.csv")
    found = monitor(
        model,
        checks,
        date,
        reference=reference,
        response=response,
        error=error,
        day_first=day_first,
        missing=missing or (),
        **options.given(),
    )
    lines = wrapped(f"{found.about['response']}: {found.verdict}")
    lines += [line for worry in worries(found) for line in wrapped(worry.text, "! ")]
    lines += [line for note in found.notes for line in wrapped(note, "Note: ")]
    typer.echo("\n".join(lines + ([f"Page: {found.save(output)}"] if output else [])))
    raise typer.Exit(0 if found.in_control else OUT_OF_CONTROL)
