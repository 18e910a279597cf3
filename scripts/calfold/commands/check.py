"""`calfold check`: what a study reads and how it will be split, without fitting."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer


def check(study: Annotated[Path, typer.Argument(help="The study's YAML file.")]) -> None:
    """Show what a study reads and how it is split, without fitting."""
    from calfold.methods.study import load_study
    from calfold.read.study_data import read_dataset
    from calfold.report import checking
    from calfold.split.sealing import shown_split
    from calfold.validate.dry_run import split_study, try_model

    # Each step is shown before the next is tried, so that what was read stands above any refusal.
    loaded = load_study(study)
    dataset = read_dataset(loaded.data, *loaded.prediction_source(), loaded.label_columns())
    if loaded.split.sealed:  # IDs or predictors that give the references away are refused before any is shown
        split_study(loaded, dataset)
    _show(checking.describe_dataset(loaded, dataset))
    split = shown_split(split_study(loaded, dataset), loaded.split.sealed)
    _show(checking.describe_split(loaded, split))
    for response in loaded.data.responses:
        models = {name: try_model(loaded, split, response, name) for name in loaded.models}
        first_model = next(iter(models.values()))
        _show(checking.describe_response(loaded, split, response, first_model))
    _show(checking.describe_models(models))
    _show(checking.describe_notes(loaded, split))


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(line.encode())
