"""The command line."""

import importlib
import sys
from typing import Annotated

import typer

from calfold import __version__
from calfold.base.console import write_utf8
from calfold.base.errors import InputError

COMMANDS = (
    "design",
    "init",
    "check",
    "run",
    "predict",
    "adapt",
    "monitor",
    "explore",
    "score",
    "verify",
    "diff",
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"calfold {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Fit a calibration and say how well it predicts."""


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in names:
        app.command(name)(getattr(importlib.import_module(f"calfold.commands.{name}"), name))
    return app


def main() -> None:
    write_utf8()
    called = tuple(name for name in COMMANDS if sys.argv[1:2] == [name])  # the others need not be imported
    try:
        build_app(called or COMMANDS)(prog_name="calfold")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
