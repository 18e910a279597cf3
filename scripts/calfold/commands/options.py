"""Options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from calfold.base.errors import InputError
from calfold.read.options import ReadOptions

Format = Annotated[str | None, typer.Option(help="As under `data` in a study.", rich_help_panel="Format")]
Interpolate = Annotated[
    bool,
    typer.Option(
        "--interpolate",
        help="Interpolate spectra whose wavelengths are off by half a step or more.",
        rich_help_panel="Format",
    ),
]
ModelOrVersion = Annotated[
    Path, typer.Argument(help="A model file, or a version's folder, such as results/NAME/latest.")
]
Response = Annotated[str | None, typer.Option(help="Which of a version's responses.")]
Reference = Annotated[
    str | None, typer.Option(help="The column of reference values. By default, the model's response.")
]
Missing = Annotated[
    list[str] | None, typer.Option(help="A further mark for a missing value, such as -999. Repeatable.")
]
Folder = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="A folder for the page and tables: new, or an earlier call's."),
]


def refuse_inside(output: Path | None, data: Path, *written: str) -> None:
    if output is not None and data.resolve() in [(output / name).resolve() for name in written]:
        raise InputError(f"--output would overwrite {data.name}, which is being read. Name another folder.")


def with_format(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `ReadOptions`, and pass them to it as `options`."""
    keyword, keys = inspect.Parameter.KEYWORD_ONLY, fields(ReadOptions)
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
    added = [
        inspect.Parameter(
            key.name, keyword, default=key.default, annotation=Interpolate if key.type is bool else Format
        )
        for key in keys
    ]

    def run(**given: Any) -> None:
        options = ReadOptions(**{key.name: given.pop(key.name) for key in keys})
        command(**given, options=options)

    run.__doc__ = command.__doc__
    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    return run
