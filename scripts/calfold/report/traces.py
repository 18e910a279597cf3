"""The worst samples' spectra, and where they depart from the model, as the page's script draws them."""

from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.preprocessing.axis import Axis, axis_of
from calfold.preprocessing.chain import apply_chain
from calfold.results.verdict.findings import Findings
from calfold.results.wording import axis_label, falls

_MOST_POINTS = 280  # of a line; a plot's width in pixels
_STEPS = 999  # whole numbers keep the page small


def describe_spectra(findings: Findings, preprocessed: bool) -> dict[str, Any]:
    """Each view's lines by row, over a band that holds the calibration spectra which the figures show."""
    worst, calibration = findings.results.worst.get(findings.response), findings.calibration
    if not worst:
        return {}
    usual = findings.inputs
    X, whole = np.vstack([*worst.values(), usual]), axis_of(calibration.predictors)
    Z, axis = apply_chain(calibration.preprocessing.steps, X, whole)
    projection = calibration.domain.projection
    if calibration.domain.q[-1] > 0:
        departure, name = projection.decompose(Z)[1], "Where it departs from the model"
    else:
        departure, name = (Z - projection.centre) / projection.scale, "Difference from the mean spectrum"
    rows = list(worst)
    views = {"raw": _view("Spectrum, as measured", X, whole, rows)}
    views["departure"] = _view(name, departure, axis, rows)
    if preprocessed and calibration.preprocessing.steps:
        views["preprocessed"] = _view("Preprocessed spectrum", Z, axis, rows)
    ends = [whole.positions.min(), whole.positions.max()]
    return {
        "label": axis_label(calibration.predictors),
        "ends": sorted(map(float, ends), reverse=falls(calibration.predictors)),
        "usual": len(usual),
        "views": views,
    }


def _view(title: str, Y: Floats, axis: Axis, rows: list[int]) -> dict[str, Any]:
    x, Y = _thinned(axis, Y)
    low, step = float(np.nanmin(Y)), float(np.nanmax(Y) - np.nanmin(Y)) / _STEPS or 1.0
    levels = np.nan_to_num((Y - low) / step).round().astype(int)
    usual = levels[len(rows) :]
    return {
        "title": title,
        "x": [None if np.isnan(each) else float(f"{each:.6g}") for each in x],
        "low": low,
        "step": step,
        "band": np.quantile(usual, [0.05, 0.95], axis=0, method="nearest").tolist(),
        "lines": dict(zip(map(str, rows), levels.tolist(), strict=False)),
    }


def _thinned(axis: Axis, Y: Floats) -> tuple[Floats, Floats]:
    """Of each few neighbours the one that stands out most, so that a spike survives. NaN marks a gap."""
    width, x, columns = -(-Y.shape[1] // _MOST_POINTS), [], []
    for part in axis.unbroken():
        starts = np.arange(part.start, part.stop, width)
        near = np.minimum(starts[:, None] + np.arange(width), part.stop - 1)
        around = np.clip(starts[:, None] + np.arange(-2, width + 2), part.start, part.stop - 1)
        standing = np.abs(Y[:, near] - np.median(Y[:, around], axis=2, keepdims=True)).argmax(axis=2)
        columns += [np.take_along_axis(Y, near[range(len(near)), standing], 1), np.full((len(Y), 1), np.nan)]
        x += [axis.positions[near].mean(axis=1), [np.nan]]
    return np.concatenate(x), np.hstack(columns)
