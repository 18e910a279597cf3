"""`calfold augment`: the next runs of an experiment."""

from pathlib import Path
from typing import Annotated

import typer

_KINDS = "fold-over, ascent, axial, optimal, confirmation or expected-improvement."


def augment(
    study: Annotated[Path, typer.Argument(help="The study's YAML file.")],
    add: Annotated[int | None, typer.Option(help="How many runs. By default, what suits their kind.")] = None,
    type: Annotated[str | None, typer.Option(help=f"{_KINDS} By default, what the results call for.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the runs, and write nothing.")] = False,
) -> None:
    """Choose an experiment's next runs from its results so far, and append them to its sheet."""
    from threadpoolctl import threadpool_limits

    from calfold.api.augment import augment_study

    with threadpool_limits(1):
        typer.echo(repr(augment_study(study, add, type, dry_run)))
