"""The options that say how a table is written."""

from typing import Annotated

import typer

Format = Annotated[str | None, typer.Option(help="As under `data` in a study.", rich_help_panel="Format")]
