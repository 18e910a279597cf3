"""`calfold init`: a first study file for a table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calfold.commands.check import split_study, try_model
from calfold.errors import InputError
from calfold.read.names import list_names

if TYPE_CHECKING:
    from calfold.config.study import Study
    from calfold.read.survey import Survey
    from calfold.split.block import Split

_FEWEST_TO_HOLD_OUT = 40  # units, so that RMSEP rests on at least ten
_FEWEST_FOR_TEN_FOLDS = 30
_CHAINS: list[list[Any]] = [[], ["snv"], ["snv", {"savgol": {"window": 11, "order": 2, "derivative": 1}}]]
_COMMENTS = {
    "path": "or relative to this file",
    "responses": "name: unit",
    "predictors": "every numeric column: remove any that is a result",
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
) -> None:
    """Print a study file for a table. Save it with: > study.yaml"""
    from calfold.read.options import ReadOptions
    from calfold.read.survey import survey

    if not all(name.strip() for name in response):
        raise InputError("--response is empty. Give the header of the column to predict.")
    options = ReadOptions(
        sheet, id, layout, encoding, separator, decimal, header_row, variable, axis_variable
    )
    lab_options = ReadOptions(references_sheet, references_id, variable=references_variable)
    lab = None
    if references or lab_options.given():
        lab = lab_options.source(references or data).model_dump(mode="json", exclude_defaults=True)
    found = survey(options.source(data), response, lab)
    typer.echo("\n".join(_lines(_choose(data.stem or "study", found), found)).encode())


def _choose(name: str, found: Survey) -> dict[str, Any]:
    """A split, folds and models that these data can bear. Each choice is tried as `check` would."""
    import numpy as np

    config = {"name": name[:200], "data": found.data, "split": {"method": "none"}, "folds": {"method": "loo"}}
    config["models"] = {"pls": {"method": "pls"}}
    named = found.dataset.predictors.kind == "named"

    def count_units(split: Split) -> int:
        return min(len(np.unique(split.calibration.measured(y).units)) for y in found.dataset.references)

    split = split_study(_study(config), found.dataset)
    # Every run of a design is there for a reason, so none is held out.
    is_design = named and all(len(np.unique(column)) <= 5 for column in found.dataset.X.T)
    if count_units(split) >= _FEWEST_TO_HOLD_OUT and not is_design:
        config["split"] = {"method": "duplex", "size": 0.25}
        split = split_study(_study(config), found.dataset)
    units, p = count_units(split), found.dataset.X.shape[1]
    if units >= _FEWEST_FOR_TEN_FOLDS and not (is_design and units <= 100):
        config["folds"] = {"method": "venetian", "k": 10}

    pls: dict[str, Any] = {"method": "pls", "max_components": max(1, min(20, p, units // 3))}
    if named:
        block = {"block": found.block} if found.block else {}
        surfaces = {
            "linear": {"method": "surface", "degree": 1, **block}
            if is_design or block
            else {"method": "ols"},
            "interactions": {"method": "surface", "degree": 1, "interactions": True, **block},
            "quadratic": {"method": "surface", "degree": 2, **block},
        }
        tried = surfaces if is_design and p > 1 else {n: surfaces[n] for n in ("linear", "quadratic")}
        models = {
            n: model
            for n, model in tried.items()
            if (p <= 8 or n == "linear") and _suits(config, split, model)
        }
        config["models"] = models or {"pls": pls | {"scale": True}}
    else:
        chains = [
            c for c in _CHAINS if p >= 30 * len(c) and _suits(config, split, pls | {"preprocessing": [c]})
        ]
        spectra = found.dataset.predictors.kind == "wavelengths" and len(chains) > 1
        pls["max_components"] = min(pls["max_components"], max(1, p - 2) if spectra else p)
        config["models"] = {"pls": pls | ({"preprocessing": chains} if spectra else {})}
    study = _study(config)
    for response in study.data.responses:
        try_model(study, split, response, next(iter(study.models)))
    return config


def _study(config: dict[str, Any]) -> Study:
    from calfold.config.loading import study_from_mapping

    return study_from_mapping(config, Path.cwd())


def _suits(config: dict[str, Any], split: Split, declared: dict[str, Any]) -> bool:
    """The model passes the checks of a run and, if it is least squares, leaves rows to spare."""
    study = _study(config | {"models": {"trial": declared}})
    try:
        models = [try_model(study, split, response, "trial") for response in study.data.responses]
    except InputError:
        return False
    return declared["method"] == "pls" or all(0.9 * len(m.y) >= m.X.shape[1] + 3 for m in models)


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


def _lines(config: dict[str, Any], found: Survey) -> Iterator[str]:
    from calfold.read.wavelengths import describe_axis

    predictors = found.dataset.predictors
    columns = f"{len(predictors.names):,} predictor{'s' * (len(predictors.names) > 1)}"
    if predictors.kind == "wavelengths" and predictors.axis:
        columns = describe_axis(predictors.axis, predictors.unit)
    yield f"# {len(found.dataset.samples):,} rows, {columns}."
    yield "# Save this as study.yaml. Then: calfold check study.yaml, and calfold run study.yaml"
    yield f"name: {_flow(config['name'])}"
    yield "data:"
    for key, value in found.data.items():
        yield f"  {key}: {_flow(value)}" + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else "")
    if others := [name for name in found.groups if name != found.data.get("group")]:
        counts = [f"{name} ({len(set(found.dataset.metadata[name]))})" for name in others]
        yield f"  # Labels repeat in {list_names(counts)}. To keep such rows together:"
        yield f"  # group: {_flow(others[0])}"
    held_out = config["split"]["method"] != "none"
    why = "a quarter is held out, and sways no choice" if held_out else "every row is needed to calibrate"
    yield f"split: {_flow(config['split'])}  # {why}"
    if found.split:
        own = {"method": "column", "column": found.split[0], "prediction": found.split[1]}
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
