"""`calfold init`: a first study file for a table."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calfold.base.errors import InputError
from calfold.base.names import list_names, shorten
from calfold.commands.options import Interpolate
from calfold.commands.study_text import flow, goal_lines

if TYPE_CHECKING:
    from calfold.read.survey import Survey

_COMMENTS = {
    "path": "or relative to this file",
    "responses": "name: unit",
    "predictors": "remove any that is a result",
    "categorical": "these hold levels, not amounts",
    "group": "its rows are one sample or one whole plot, so they stay together",
    "references": "joined by ID, or by position where neither table has IDs",
}


def _option(text: str) -> Any:
    return typer.Option(help=text, show_default=False, rich_help_panel="Only where the file needs it")


def init(
    data: Annotated[Path, typer.Argument(help="A table, workbook, MATLAB file or folder of spectra.")],
    response: Annotated[list[str], typer.Option(help="The column to predict. Repeat it for several.")],
    references: Annotated[Path | None, typer.Option(help="A second file that holds the response.")] = None,
    sheet: Annotated[str | None, _option("The sheet of a workbook.")] = None,
    id: Annotated[str | None, _option("The column of sample IDs.")] = None,
    spectrum: Annotated[str | None, _option("Which of a row's spectra: its prefix, or 1, 2, …")] = None,
    missing: Annotated[list[str] | None, _option("A mark for a missing reference, such as -999.")] = None,
    layout: Annotated[str | None, _option("samples-in-rows or samples-in-columns.")] = None,
    encoding: Annotated[str | None, _option("The encoding of a text file, such as cp1251.")] = None,
    separator: Annotated[str | None, _option("One of , ; | tab space.")] = None,
    decimal: Annotated[str | None, _option("The decimal mark: . or ,")] = None,
    header_row: Annotated[str | None, _option("The header's row number, or none.")] = None,
    variable: Annotated[str | None, _option("The matrix in a MATLAB file.")] = None,
    axis_variable: Annotated[str | None, _option("The wavelengths in a MATLAB file.")] = None,
    references_sheet: Annotated[str | None, _option("The sheet that holds the response.")] = None,
    references_id: Annotated[str | None, _option("The column of IDs beside the response.")] = None,
    references_variable: Annotated[str | None, _option("The response's MATLAB variable.")] = None,
    interpolate: Interpolate = False,
) -> None:
    """Print a study file for a table. Save it with: > study.yaml"""
    from calfold.designs.plan.proposal import propose
    from calfold.read.options import ReadOptions
    from calfold.read.survey import SurveyHints, survey

    if not all(name.strip() for name in response):
        raise InputError("--response is empty. Give the header of the column to predict.")
    options = ReadOptions(
        sheet, id, layout, encoding, separator, decimal, header_row, variable, axis_variable, interpolate
    )
    lab_options = ReadOptions(references_sheet, references_id, variable=references_variable)
    lab = None
    if references or lab_options.given():
        lab = lab_options.source(references or data).model_dump(mode="json", exclude_defaults=True)
    request, name = SurveyHints(response, lab, missing or (), spectrum), data.stem or "study"
    found = survey(options.source(data), request)
    try:
        config = propose({"name": name[:200], "data": found.data}, found.dataset, found.block)
    except InputError:
        if not 0 < len(found.dataset.predictors.levels) < len(found.dataset.predictors.names):
            raise
        found = survey(options.source(data), replace(request, text_factors=False))
        config = propose({"name": name[:200], "data": found.data}, found.dataset, found.block)
    typer.echo("\n".join(_lines(config, found)).encode())


def _comments(*texts: str) -> Iterator[str]:
    for text in texts:
        lines = textwrap.wrap(shorten(text, len(text)), 100, break_long_words=False, break_on_hyphens=False)
        yield from (f"# {line}" for line in lines)


def _data_lines(found: Survey) -> Iterator[str]:
    for key, value in found.data.items():
        if key == "exclude":
            yield "exclude:  # or correct these cells"
            yield from (f"  {flow(sample)}: {flow(reason)}" for sample, reason in value.items())
        elif key == "predictors" and isinstance(value, dict):
            yield f"{key}: {flow(value)}  # of the spectra in a row; --spectrum chooses another"
        else:
            yield f"{key}: {flow(value)}" + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else "")
    if unused := [f"{name} ({why})" if why else name for name, why in found.left_out.items()]:
        yield from _comments(f"Not predictors: {', '.join(unused)}.")


def _group_lines(config: dict[str, Any], found: Survey) -> Iterator[str]:
    from calfold.validate.dry_run import works

    others = [name for name in found.groups if name != found.data.get("group")]
    if not others:
        return
    counts = [f"{name} ({len(set(found.dataset.metadata[name]))})" for name in others]
    trials = ((name, config | {"data": found.data | {"group": name}}) for name in others[:3])
    group = next((name for name, trial in trials if works(trial, found.dataset)), None)
    instead = ", replace the group above by" * ("group" in found.data)
    advice = f" To keep such rows together{instead}:" if group else ""
    yield from _comments(f"Labels repeat in {list_names(counts)}.{advice}")
    if group:
        yield f"# group: {flow(group)}"


def _lines(config: dict[str, Any], found: Survey) -> Iterator[str]:
    from calfold.read.cells.wavelengths import describe_axis
    from calfold.validate.dry_run import works

    predictors = found.dataset.predictors
    columns = f"{len(predictors.names):,} predictor{'s' * (len(predictors.names) > 1)}"
    if predictors.kind == "wavelengths" and predictors.axis:
        columns = describe_axis(predictors.axis, predictors.unit)
    yield f"# {len(found.dataset.samples):,} rows, {columns}."
    yield from _comments(*found.dataset.notes)
    yield "# Save this as study.yaml. Then: calfold check study.yaml, and calfold run study.yaml"
    yield f"name: {flow(config['name'])}"
    yield "data:"
    yield from (f"  {line}" for line in (*_data_lines(found), *_group_lines(config, found)))
    if config["split"]["method"] == "none":
        yield f"split: {flow(config['split'])}  # every row is needed to calibrate"
    else:
        yield f"split: {flow(config['split'])}  # a quarter is held out, and sways no choice"
        yield "# While you explore, add sealed: true to the split. Its quarter then stays unscored."
    if found.split:
        own = {"method": "column", "column": found.split[0], "prediction": found.split[1]}
        if works(config | {"split": own}, found.dataset):
            yield f"# or the table's own split: {flow(own)}"
    yield f"folds: {flow(config['folds'])}"
    yield "models:"
    for name, model in config["models"].items():
        if "preprocessing" not in model:
            yield f"  {name}: {flow(model)}"
            continue
        yield from (f"  {name}:", "    method: pls", f"    max_components: {model['max_components']}")
        yield "    preprocessing:  # alternatives, compared by cross-validation"
        yield from (f"      - {flow(chain)}" for chain in model["preprocessing"])
    if all(model["method"] == "surface" for model in config["models"].values()):
        yield from goal_lines(config)
