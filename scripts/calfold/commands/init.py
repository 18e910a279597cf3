"""`calfold init`: a first study file for a table."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calfold.commands.check import split_study, try_model
from calfold.commands.options import Interpolate
from calfold.errors import InputError
from calfold.read.names import list_names, shorten

if TYPE_CHECKING:
    from calfold.config.study import Study
    from calfold.models.catalogue import Model
    from calfold.read.survey import Survey
    from calfold.split.block import Split

_FEWEST_TO_HOLD_OUT = 40  # units, so that RMSEP rests on at least ten
_FEWEST_FOR_TEN_FOLDS = 30
_CHAINS: list[list[Any]] = [[], ["snv"], ["snv", {"savgol": {"window": 11, "order": 2, "derivative": 1}}]]
_COMMENTS = {
    "path": "or relative to this file",
    "responses": "name: unit",
    "predictors": "remove any that is a result",
    "categorical": "these hold levels, not amounts",
    "group": "its rows share a reference value, so they stay together",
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
    from calfold.read.options import ReadOptions
    from calfold.read.survey import Request, survey

    if not all(name.strip() for name in response):
        raise InputError("--response is empty. Give the header of the column to predict.")
    options = ReadOptions(
        sheet, id, layout, encoding, separator, decimal, header_row, variable, axis_variable, interpolate
    )
    lab_options = ReadOptions(references_sheet, references_id, variable=references_variable)
    lab = None
    if references or lab_options.given():
        lab = lab_options.source(references or data).model_dump(mode="json", exclude_defaults=True)
    request, name = Request(response, lab, missing or (), spectrum), data.stem or "study"
    found = survey(options.source(data), request)
    try:
        config = _choose(name, found)
    except InputError:
        if not 0 < len(found.dataset.predictors.levels) < len(found.dataset.predictors.names):
            raise
        found = survey(options.source(data), replace(request, text_factors=False))
        config = _choose(name, found)
    typer.echo("\n".join(_lines(config, found)).encode())


def _choose(name: str, found: Survey) -> dict[str, Any]:
    """A split, folds and models that these data can bear. Each choice is tried as `check` would."""
    import numpy as np

    dataset = found.dataset
    config = {"name": name[:200], "data": found.data, "split": {"method": "none"}, "folds": {"method": "loo"}}
    config["models"] = {"pls": {"method": "pls"}}
    named = dataset.predictors.kind == "named"

    def count_units(split: Split) -> int:
        return min(len(np.unique(split.calibration.measured(y).units)) for y in dataset.references)

    split = split_study(_study(config), dataset)
    # Every run of a design is there for a reason, so none is held out.
    is_design = named and all(len(np.unique(column)) <= 5 for column in split.calibration.X.T)
    if count_units(split) >= _FEWEST_TO_HOLD_OUT and not is_design:
        held_out = {"split": {"method": "random", "size": 0.25}}
        trial = split_study(_study(config | held_out), dataset)
        if _calibrates_every_level(trial):
            config, split = config | held_out, trial
    units = count_units(split)
    if units >= _FEWEST_FOR_TEN_FOLDS and not (is_design and units <= 100):
        config["folds"] = {"method": "venetian", "k": 10}
    models = _surfaces(config, split, found.block, is_design) if named else {}
    if dataset.predictors.levels and not models:  # PLS takes no levels, so a surface is all there is
        models = {"linear": {"method": "surface", "degree": 1}}
        _try(config | {"models": models}, split)
    config["models"] = models or {"pls": _pls(config, split, units)}
    return config


def _calibrates_every_level(split: Split) -> bool:
    names, levels = split.calibration.predictors.names, split.calibration.predictors.levels
    return all(len(set(split.calibration.X[:, names.index(name)])) == len(levels[name]) for name in levels)


def _surfaces(config: dict[str, Any], split: Split, block: str | None, is_design: bool) -> dict[str, Any]:
    """Those of the linear, interaction and quadratic models that leave rows to spare."""
    predictors = split.calibration.predictors
    p = len(predictors.names)
    surface = {"method": "surface", "degree": 1} | ({"block": block} if block else {})
    models = {"linear": surface if is_design or block or predictors.levels else {"method": "ols"}}
    if is_design and 1 < p <= 8:
        models["interactions"] = surface | {"interactions": True}
    if len(predictors.levels) < p <= 8:
        models["quadratic"] = surface | {"degree": 2}
    return {name: model for name, model in models.items() if _suits(config, split, model)}


def _pls(config: dict[str, Any], split: Split, units: int) -> dict[str, Any]:
    from calfold.models.catalogue import TooManyComponents

    predictors = split.calibration.predictors
    p, pls = len(predictors.names), {"method": "pls", "max_components": 1}
    if predictors.kind == "named":
        pls["scale"] = True
    if predictors.kind == "wavelengths":
        chains = [chain for chain in _CHAINS if p >= 30 * len(chain)]
        chains = [chain for chain in chains if _suits(config, split, pls | {"preprocessing": [chain]})]
        pls |= {"preprocessing": chains} if len(chains) > 1 else {}
    pls["max_components"] = max(1, min(20, p, units // 3))
    while True:
        try:
            _try(config | {"models": {"pls": pls}}, split)
        except TooManyComponents as error:
            pls["max_components"] = error.most
        else:
            return pls


def _try(config: dict[str, Any], split: Split) -> list[Model]:
    study = _study(config)
    return [try_model(study, split, y, name) for y in study.data.responses for name in study.models]


def _study(config: dict[str, Any]) -> Study:
    from calfold.config.loading import study_from_mapping

    return study_from_mapping(config, Path.cwd())


def _suits(config: dict[str, Any], split: Split, declared: dict[str, Any]) -> bool:
    """The model passes the checks of a run and, if it is least squares, leaves rows to spare."""
    try:
        models = _try(config | {"models": {"trial": declared}}, split)
    except InputError:
        return False
    return declared["method"] == "pls" or all(0.9 * len(m.y) >= m.X.shape[1] + 3 for m in models)


def _works(config: dict[str, Any], found: Survey) -> bool:
    try:
        _try(config, split_study(_study(config), found.dataset))
    except InputError:
        return False
    return True


def _flow(value: object) -> str:
    """YAML on one line, quoted wherever any YAML reader might take a name for something else."""
    import yaml

    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return str(value).lower()
    if re.fullmatch(r"[A-Za-z/][\w./-]*", value) and yaml.safe_load(value) == value:
        return value
    return str(yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1 << 30)).strip()


def _comments(*texts: str) -> Iterator[str]:
    for text in texts:
        lines = textwrap.wrap(shorten(text, len(text)), 100, break_long_words=False, break_on_hyphens=False)
        yield from (f"# {line}" for line in lines)


def _data_lines(found: Survey) -> Iterator[str]:
    for key, value in found.data.items():
        if key == "exclude":
            yield "exclude:  # or correct these cells"
            yield from (f"  {_flow(sample)}: {_flow(reason)}" for sample, reason in value.items())
        elif key == "predictors" and isinstance(value, dict):
            yield f"{key}: {_flow(value)}  # of the spectra in a row; --spectrum chooses another"
        else:
            yield f"{key}: {_flow(value)}" + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else "")
    if units := [f"{n} in {found.units[n]}" for n in found.data.get("predictors", ()) if n in found.units]:
        yield from _comments(f"Units: {', '.join(units)}.")
    if unused := [f"{name} ({why})" if why else name for name, why in found.left_out.items()]:
        yield from _comments(f"Not predictors: {', '.join(unused)}.")


def _group_lines(config: dict[str, Any], found: Survey) -> Iterator[str]:
    others = [name for name in found.groups if name != found.data.get("group")]
    if not others:
        return
    counts = [f"{name} ({len(set(found.dataset.metadata[name]))})" for name in others]
    trials = ((name, config | {"data": found.data | {"group": name}}) for name in others[:3])
    group = next((name for name, trial in trials if _works(trial, found)), None)
    instead = ", replace the group above by" * ("group" in found.data)
    advice = f" To keep such rows together{instead}:" if group else ""
    yield from _comments(f"Labels repeat in {list_names(counts)}.{advice}")
    if group:
        yield f"# group: {_flow(group)}"


def _lines(config: dict[str, Any], found: Survey) -> Iterator[str]:
    from calfold.read.wavelengths import describe_axis

    predictors = found.dataset.predictors
    columns = f"{len(predictors.names):,} predictor{'s' * (len(predictors.names) > 1)}"
    if predictors.kind == "wavelengths" and predictors.axis:
        columns = describe_axis(predictors.axis, predictors.unit)
    yield f"# {len(found.dataset.samples):,} rows, {columns}."
    yield from _comments(*found.dataset.notes)
    yield "# Save this as study.yaml. Then: calfold check study.yaml, and calfold run study.yaml"
    yield f"name: {_flow(config['name'])}"
    yield "data:"
    yield from (f"  {line}" for line in (*_data_lines(found), *_group_lines(config, found)))
    if config["split"]["method"] == "none":
        yield f"split: {_flow(config['split'])}  # every row is needed to calibrate"
    else:
        yield f"split: {_flow(config['split'])}  # a quarter is held out, and sways no choice"
        yield "# While you explore, add sealed: true to the split. Its quarter then stays unscored."
    if found.split:
        own = {"method": "column", "column": found.split[0], "prediction": found.split[1]}
        if _works(config | {"split": own}, found):
            yield f"# or the table's own split: {_flow(own)}"
    yield f"folds: {_flow(config['folds'])}"
    yield "models:"
    for name, model in config["models"].items():
        if "preprocessing" not in model:
            yield f"  {name}: {_flow(model)}"
            continue
        yield from (f"  {name}:", "    method: pls", f"    max_components: {model['max_components']}")
        yield "    preprocessing:  # alternatives, compared by cross-validation"
        yield from (f"      - {_flow(chain)}" for chain in model["preprocessing"])
