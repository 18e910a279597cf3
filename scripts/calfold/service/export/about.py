"""What an exported file states about its model: the graph's metadata, and the workbook's sheet About."""

import json

from calfold import __version__
from calfold.calibration.disclosure import describe_recoverable
from calfold.calibration.info import StatedError
from calfold.calibration.stored import ModelFile
from calfold.service.export.outputs import input_columns, input_names

FOR_PROGRAMS = ("inputs", "axis", "levels")  # these are JSON


def describe_model(model: ModelFile, verdict: str | None) -> dict[str, str]:
    """Return what a user of the export must know, by key. `verdict` is the version's, if it is at hand."""
    info = model.info
    calibration = model.calibration
    predictors = calibration.takes
    axis = None
    if predictors.kind == "wavelengths" and predictors.axis:
        axis = [predictors.axis[column] for column in input_columns(model)]
    if info.usable is False:
        verdict = "not usable"
    about = {
        "response": info.response,
        "unit": info.unit,
        "model": info.model,
        "method": info.method,
        "preprocessing": info.preprocessing,
        "error": _describe_error(info.error),
        "new_season_error": _describe_error(info.new_season_error) if info.new_season_error else None,
        "verdict": verdict or "not stated; see the study's report",
        "reference_range": "{:g} to {:g}".format(*info.reference_range) if info.reference_range else None,
        "interval": _describe_interval(model),
        "recoverable": describe_recoverable(info, calibration),
        "inputs": json.dumps(input_names(model), ensure_ascii=False),
        "axis": json.dumps(axis),
        "axis_unit": predictors.unit,
        "levels": json.dumps(predictors.levels, ensure_ascii=False),
        "version": info.version,
        "date": info.date,
        "model_sha256": model.sha256 or None,
        "calfold": __version__,
    }
    return {key: value for key, value in about.items() if value is not None}


def _describe_error(error: StatedError | None) -> str:
    if error is None:
        return "error not stated"
    return f"{error.metric} {error.value:.4g} ({error.source}, n = {error.n})"


def _describe_interval(model: ModelFile) -> str:
    interval = model.calibration.interval
    if interval.method == "undefined":
        return f"none: {interval.reason}"
    if model.calibration.new_season is not None:
        return "95% prediction interval: the wider one, of a season that the model has not seen"
    return "95% prediction interval"
