"""Options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from calfold.base.errors import InputError
from calfold.read.options import ReadOptions

FormatOption = Annotated[
    str | None, typer.Option(help="As under `data` in a study.", rich_help_panel="Format")
]
InterpolateOption = Annotated[
    bool,
    typer.Option(
        "--interpolate",
        help="Interpolate spectra whose wavelengths are off by half a step or more.",
        rich_help_panel="Format",
    ),
]
ModelArgument = Annotated[
    Path, typer.Argument(help="A model file, or a version's folder, such as results/NAME/latest.")
]
ResponseOption = Annotated[str | None, typer.Option(help="Which of a version's responses.")]
ReferenceOption = Annotated[
    str | None, typer.Option(help="The column of reference values. By default, the model's response.")
]
MissingOption = Annotated[
    list[str] | None, typer.Option(help="A further mark for a missing value, such as -999. Repeatable.")
]
FolderOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="A folder for the page and tables: new, or an earlier call's."),
]


def refuse_to_overwrite(data: Path, output: Path | None, *written: str) -> None:
    """Refuse an output folder in which one of the files to be `written` is the data that are being read."""
    if output is None:
        return
    if any((output / name).resolve() == data.resolve() for name in written):
        raise InputError(f"--output would overwrite {data.name}, which is being read. Name another folder.")


def with_format(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `ReadOptions`, and pass them to it as `options`."""
    parameters = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
    for field in fields(ReadOptions):
        option = InterpolateOption if field.type is bool else FormatOption
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(field.name, kind, default=field.default, annotation=option))

    def run(**given: Any) -> None:
        options = ReadOptions(**{field.name: given.pop(field.name) for field in fields(ReadOptions)})
        command(**given, options=options)

    run.__doc__ = command.__doc__
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]  # typer reads it
    return run
