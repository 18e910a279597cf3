"""The study file that `calfold init` prints, with its comments."""

import textwrap
from collections.abc import Iterator
from typing import Any

from calfold.base.names import list_names, shorten
from calfold.base.wording import count
from calfold.designs.plan.first_study import FirstStudy
from calfold.read.cells.wavelengths import describe_axis
from calfold.read.dataset import Dataset
from calfold.read.survey import Survey
from calfold.report.study_text import flow, goal_lines

_COMMENTS = {
    "path": "or relative to this file",
    "responses": "name: unit",
    "predictors": "remove any that is a result",
    "categorical": "these hold levels, not amounts",
    "group": "its rows are one sample or one whole plot, so they stay together",
    "by": "each of its values is left out in turn, to find the error in a new one",
    "references": "joined by ID, or by position where neither table has IDs",
}


def study_file_lines(study: FirstStudy) -> Iterator[str]:
    """Yield the lines of the study file."""
    config = study.config
    dataset = study.survey.dataset
    yield f"# {len(dataset.samples):,} rows, {_describe_predictors(dataset)}."
    for note in study.notes:
        yield from _comment(note)
    yield "# Save this as study.yaml. Then: calfold check study.yaml, and calfold run study.yaml"
    yield f"name: {flow(config['name'])}"
    yield "data:"
    for line in (*_data_lines(config["data"], study.survey), *_group_lines(study)):
        yield f"  {line}"
    yield from _split_lines(study)
    yield f"folds: {flow(config['folds'])}"
    yield "models:"
    for name, model in config["models"].items():
        yield from _model_lines(name, model)
    if all(model["method"] == "surface" for model in config["models"].values()):
        yield from goal_lines(config)


def _comment(text: str) -> list[str]:
    """Wrap a text into lines of comment. Nothing in it can start a line of its own."""
    one_line = shorten(text, len(text))
    lines = textwrap.wrap(one_line, 100, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def _describe_predictors(dataset: Dataset) -> str:
    predictors = dataset.predictors
    if predictors.kind == "wavelengths" and predictors.axis:
        return describe_axis(predictors.axis, predictors.unit)
    return count(len(predictors.names), "predictor")


def _data_lines(data: dict[str, Any], survey: Survey) -> Iterator[str]:
    for key, value in data.items():
        if key == "exclude":
            yield "exclude:  # or correct these cells"
            for sample, reason in value.items():
                yield f"  {flow(sample)}: {flow(reason)}"
        elif key == "predictors" and isinstance(value, dict):
            yield f"{key}: {flow(value)}  # of the spectra in a row; or use --spectrum, or list several"
        elif key in _COMMENTS:
            yield f"{key}: {flow(value)}  # {_COMMENTS[key]}"
        else:
            yield f"{key}: {flow(value)}"
    yield from _comment(survey.describe_left_out())
    if survey.left_out and survey.dataset.predictors.spectra:
        yield "# covariates: []  # any of those that is no result, and that new samples will have too"


def _group_lines(study: FirstStudy) -> Iterator[str]:
    """Point out further columns whose labels repeat, and offer one as the group."""
    if not study.other_groups:
        return
    metadata = study.survey.dataset.metadata
    with_counts = [f"{name} ({len(set(metadata[name]))})" for name in study.other_groups]
    repeats = f"Labels repeat in {list_names(with_counts)}."
    if not study.usable_group:
        yield from _comment(repeats)
        return
    if "group" in study.survey.data:
        yield from _comment(f"{repeats} To keep such rows together, replace the group above by:")
    else:
        yield from _comment(f"{repeats} To keep such rows together:")
    yield f"# group: {flow(study.usable_group)}"


def _split_lines(study: FirstStudy) -> Iterator[str]:
    split = study.config["split"]
    if split["method"] == "none":
        yield f"split: {flow(split)}  # every row is needed to calibrate"
    else:
        yield f"split: {flow(split)}  # a quarter is held out, and sways no choice"
        yield "# While you explore, add sealed: true to the split. Its quarter then stays unscored."
    if study.own_split:
        yield f"# or the table's own split: {flow(study.own_split)}"


def _model_lines(name: str, model: dict[str, Any]) -> Iterator[str]:
    if "preprocessing" not in model:
        yield f"  {name}: {flow(model)}"
        return
    yield f"  {name}:"
    yield "    method: pls"
    yield f"    max_components: {model['max_components']}"
    yield "    preprocessing:  # alternatives, compared by cross-validation"
    for chain in model["preprocessing"]:
        yield f"      - {flow(chain)}"
