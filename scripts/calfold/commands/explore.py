"""`calfold explore`: spectra, principal components and odd scans, before there is any reference."""

from pathlib import Path
from typing import Annotated

import typer

from calfold.commands.options import FolderOption, ResponseOption, refuse_to_overwrite, with_format
from calfold.read.options import ReadOptions


@with_format
def explore(
    data: Annotated[Path, typer.Argument(help="Scans, in any format that a study can read.")],
    output: FolderOption = None,
    choose: Annotated[
        int, typer.Option(help="How many samples to pick, for the laboratory or as standards.")
    ] = 0,
    model: Annotated[
        Path | None, typer.Option(help="Pick those that add most to this model's calibration.")
    ] = None,
    response: ResponseOption = None,
    *,
    options: ReadOptions,
) -> None:
    """Show spectra, principal components and odd scans, and choose samples. It needs no references."""
    from calfold.api.explore import Explored
    from calfold.report.formats import wrapped
    from calfold.service.explore.explore import explore_scans
    from calfold.service.model import open_model

    refuse_to_overwrite(data, output, "scans.csv", "chosen.csv")
    stored = None if model is None else open_model(model, response)
    explored = Explored(**vars(explore_scans(data, stored, choose, options)))
    lines = []
    for sentence in explored.summary:
        lines += wrapped(sentence)
    for note in explored.notes:
        lines += wrapped(f"Note: {note}")
    if output:
        lines.append(f"Page: {explored.save(output)}")
    typer.echo("\n".join(lines))
