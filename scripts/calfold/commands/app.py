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
    "augment",
    "predict",
    "export",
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
    """Return the program with these commands. Each is the function of its name, in the module of its name."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in names:
        module = importlib.import_module(f"calfold.commands.{name}")
        app.command(name)(getattr(module, name))
    return app


def main() -> None:
    """Run the command on the command line. Bad input ends it with a message, and not with a traceback."""
    write_utf8()
    called = sys.argv[1] if len(sys.argv) > 1 else ""
    names = (called,) if called in COMMANDS else COMMANDS  # the others need not be imported
    try:
        build_app(names)(prog_name="calfold")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
