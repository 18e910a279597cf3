"""`calfold explore`: spectra, principal components and odd scans, before there is any reference."""

from pathlib import Path
from typing import Annotated

import typer

from calfold.commands.options import Folder, Response, refuse_inside, with_format
from calfold.read.options import ReadOptions


@with_format
def explore(
    data: Annotated[Path, typer.Argument(help="Scans, in any format that a study can read.")],
    output: Folder = None,
    choose: Annotated[
        int, typer.Option(help="How many samples to pick, for the laboratory or as standards.")
    ] = 0,
    model: Annotated[
        Path | None, typer.Option(help="Pick those that add most to this model's calibration.")
    ] = None,
    response: Response = None,
    *,
    options: ReadOptions,
) -> None:
    """Show spectra, principal components and odd scans, and choose samples. It needs no references."""
    from calfold.api.explore import explore
    from calfold.report.formats import wrapped

    refuse_inside(output, data, "scans.csv", "chosen.csv")
    found = explore(data, choose, model, response=response, **options.given())
    lines = [
        line for text in (*found.summary, *(f"Note: {n}" for n in found.notes)) for line in wrapped(text)
    ]
    typer.echo("\n".join(lines + ([f"Page: {found.save(output)}"] if output else [])))
