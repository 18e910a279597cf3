"""`calfold monitor`: control charts of check samples."""

from pathlib import Path
from typing import Annotated

import typer

from calfold.commands.options import (
    FolderOption,
    MissingOption,
    ModelArgument,
    ReferenceOption,
    ResponseOption,
    refuse_to_overwrite,
    with_format,
)
from calfold.read.options import ReadOptions

NOT_IN_CONTROL = 3


@with_format
def monitor(
    model: ModelArgument,
    checks: Annotated[Path, typer.Argument(help="Scans of check samples, each with a reference and a date.")],
    date: Annotated[str, typer.Option(help="The column of dates.")],
    output: FolderOption = None,
    reference: ReferenceOption = None,
    response: ResponseOption = None,
    error: Annotated[
        float | None, typer.Option(help="The standard error for the limits. By default, the model's own.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date like 01/02/2025.")
    ] = None,
    year_first: Annotated[bool, typer.Option("--year-first", help="Read 24/05/06 as 6 May 2024.")] = False,
    missing: MissingOption = None,
    *,
    options: ReadOptions,
) -> None:
    """Chart check samples by date. The exit status is 0 only if the latest were judged, and are good."""
    from calfold.api.monitor import Monitored
    from calfold.report.monitoring import describe_monitoring
    from calfold.service.model import open_model
    from calfold.service.monitor.monitoring import monitor_model

    refuse_to_overwrite(checks, output, "monitor.csv")
    monitoring = monitor_model(
        open_model(model, response),
        checks,
        options,
        date=date,
        reference=reference,
        error=error,
        day_first=day_first,
        year_first=year_first,
        missing=missing or (),
    )
    monitored = Monitored(**vars(monitoring))
    lines = list(describe_monitoring(monitored))
    if output:
        lines.append(f"Page: {monitored.save(output)}")
    typer.echo("\n".join(lines))
    raise typer.Exit(0 if monitored.in_control else NOT_IN_CONTROL)
