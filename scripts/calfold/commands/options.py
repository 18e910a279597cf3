"""The options that say how a table is written."""

from typing import Annotated

import typer

Format = Annotated[str | None, typer.Option(help="As under `data` in a study.", rich_help_panel="Format")]
Interpolate = Annotated[
    bool,
    typer.Option(
        "--interpolate",
        help="Interpolate spectra whose wavelengths are off by half a step or more.",
        rich_help_panel="Format",
    ),
]
