"""`calfold adapt`: correct a model for a second instrument or a new season."""

from pathlib import Path
from typing import Annotated

import typer

from calfold.base.errors import InputError
from calfold.commands.options import (
    MissingOption,
    ModelArgument,
    ReferenceOption,
    ResponseOption,
    with_format,
)
from calfold.read.options import ReadOptions
from calfold.results.verdict.status import EXIT_NOT_USABLE


@with_format
def adapt(
    model: ModelArgument,
    new: Annotated[Path, typer.Argument(help="Samples from the new setting: with references, or standards.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new model file.")],
    standards: Annotated[
        Path | None, typer.Option(help="The same samples on the model's own instrument, matched by ID.")
    ] = None,
    reference: ReferenceOption = None,
    response: ResponseOption = None,
    missing: MissingOption = None,
    *,
    options: ReadOptions,
) -> None:
    """Correct a model for a second instrument or a new season, and write it as a new file.

    The exit status is 3 if the new model is not usable.
    """
    from calfold.report.adapting import describe_adaptation
    from calfold.service.adapt.adapt import adapt_model
    from calfold.service.model import open_model

    if output.exists():
        raise InputError(f"--output: {output} is in use, and no model is overwritten. Name a new file.")
    adapted = adapt_model(open_model(model, response), new, standards, reference, missing or (), options)
    adapted.save(output)
    typer.echo("\n".join([*describe_adaptation(adapted), f"New model: {output}"]))
    raise typer.Exit(EXIT_NOT_USABLE if adapted.info.usable is False else 0)
