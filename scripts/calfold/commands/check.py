"""`calfold check`: what a study reads and how it will be split, without fitting."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from calfold.base.names import list_names, shorten
from calfold.base.wording import count

if TYPE_CHECKING:
    from calfold.methods.study import Study
    from calfold.read.dataset import Dataset
    from calfold.split.block import Split
    from calfold.validate.model import Model

_MOST_LISTED = 20


def check(study: Annotated[Path, typer.Argument(help="The study's YAML file.")]) -> None:
    """Show what a study reads and how it is split, without fitting."""
    from calfold.methods.study import load_study

    for label, text in _describe(load_study(study)):
        typer.echo(f"{label:<12} {text}".rstrip().encode())


def _describe(study: Study) -> Iterator[tuple[str, str]]:
    """A line at a time, so that what was read shows above any refusal."""
    from calfold.read.study_data import read_dataset
    from calfold.validate.dry_run import split_study, try_model

    dataset = read_dataset(study.data, *study.prediction_source(), study.label_columns())
    yield "study", shorten(study.name)
    yield from _what_was_read(study, dataset)
    split = split_study(study, dataset)
    yield from _blocks(study, split)
    for response in study.data.responses:
        models = {name: try_model(study, split, response, name) for name in study.models}
        yield from _response(study, split, response, next(iter(models.values())))
    counts = (f"{name} ({count(model.count_candidates(), 'candidate')})" for name, model in models.items())
    yield "models", ", ".join(counts)
    for note in split.roster.notes:
        yield "warning" if note.warning else "note", note.text


def _what_was_read(study: Study, dataset: Dataset) -> Iterator[tuple[str, str]]:
    from calfold.read.cells.wavelengths import describe_axis

    samples, predictors = dataset.samples, dataset.predictors
    extra = dataset.n_from_prediction_file
    ends = f"{shorten(samples[0])} to {shorten(samples[-1])}"
    yield "rows", f"{len(samples):,} ({ends})" + f", the last {extra:,} for prediction" * bool(extra)
    X = dataset.X[[row not in dataset.excluded for row in range(len(samples))]]
    if predictors.axis:
        headerless = predictors.kind == "headerless"
        what = (
            f"{X.shape[1]:,} headerless columns"
            if headerless
            else describe_axis(predictors.axis, predictors.unit)
        )
        yield "predictors", f"{what}; values from {X.min():.6g} to {X.max():.6g}"
    else:
        yield "predictors", f"{X.shape[1]:,} named"
        for name, values in zip(predictors.names[:_MOST_LISTED], X.T, strict=False):
            levels = predictors.levels.get(name)
            span = list_names(levels) if levels else f"{values.min():.6g} to {values.max():.6g}"
            yield "", f"{shorten(name)}: {span}"
    if dataset.metadata:
        yield "beside them", list_names(list(dataset.metadata), _MOST_LISTED)


def _blocks(study: Study, split: Split) -> Iterator[tuple[str, str]]:
    roster = split.roster
    if study.data.group:
        groups = Counter(group for row, group in enumerate(roster.groups) if row not in roster.reasons)
        yield "groups", f"{len(groups):,} by {shorten(study.data.group)}, of {_sizes(groups.values())}"
    yield "excluded", count(len(roster.reasons), "row") if roster.reasons else "none"
    for row, reason in sorted(roster.reasons.items())[:_MOST_LISTED]:
        yield "", f"{shorten(roster.samples[row])}: {shorten(reason, 200)}"
    sizes = (
        f"{len(split.calibration.rows):,} calibration rows, {len(split.prediction.rows):,} prediction rows"
    )
    yield "split", f"{study.split.method}: {sizes}"


def _response(study: Study, split: Split, response: str, model: Model) -> Iterator[tuple[str, str]]:
    unit = study.data.responses[response].unit
    y, held = model.y, len(split.prediction.measured(response).rows)
    missing = len(split.calibration.rows) + len(split.prediction.rows) - len(y) - held
    yield (
        "response",
        f"{shorten(response)}: {y.min():.6g} to {y.max():.6g} {unit}".rstrip() + " in calibration",
    )
    yield "", f"references: {len(y):,} calibration, {held:,} prediction, {missing:,} missing"
    repeats = model.folds.assign()
    folds = Counter(repeats[0].tolist())
    again = f", repeated {len(repeats)} times" * (len(repeats) > 1)
    yield "", f"folds: {len(folds):,} ({study.folds.method}) of {_sizes(folds.values())}{again}"
    for note in model.folds.notes:
        yield "", note.text


def _sizes(counts: Iterable[int]) -> str:
    sizes = sorted(counts)
    return f"{sizes[0]:,} to " * (sizes[0] < sizes[-1]) + count(sizes[-1], "row")
