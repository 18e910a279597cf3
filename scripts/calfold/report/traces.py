"""The worst samples' spectra, and where they depart from the model, as the page's script draws them."""

import math
from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.preprocessing.axis import Axis, axis_of
from calfold.results.verdict.findings import Findings
from calfold.results.wording import axis_label, falls

_MOST_POINTS = 280  # of a line; a plot's width in pixels
_STEPS = 999  # from a view's lowest value to its highest; whole numbers keep the page small


def describe_spectra(findings: Findings, preprocessed: bool) -> dict[str, Any]:
    """Return the worst samples' spectra as the JSON that templates/page.js draws.

    There is a view of the raw spectra, one of their departures and, if asked, one after preprocessing. Each
    holds a line for each of those rows, and a band that holds the calibration spectra which the figures show.
    """
    worst = findings.results.worst.get(findings.response)
    if not worst:
        return {}
    calibration = findings.calibration
    steps = calibration.preprocessing.steps
    rows = list(worst)
    X = np.vstack([*worst.values(), findings.inputs])
    raw_axis = axis_of(calibration.predictors)
    Z = calibration.preprocess(X)
    axis = calibration.preprocessing.axis(calibration.predictors)

    views = {"raw": _view("Spectrum, as measured", X, raw_axis, rows)}
    projection = calibration.domain.projection
    if calibration.domain.q[-1] > 0:
        _, residuals = projection.decompose(Z)
        views["departure"] = _view("Where it departs from the model", residuals, axis, rows)
    else:
        centred = (Z - projection.centre) / projection.scale
        views["departure"] = _view("Difference from the mean spectrum", centred, axis, rows)
    if preprocessed and steps:
        views["preprocessed"] = _view("Preprocessed spectrum", Z, axis, rows)

    first = calibration.predictors.first_block
    ends = [min(first.axis or ()), max(first.axis or ())]
    if falls(first):
        ends.reverse()
    return {
        "label": axis_label(first),
        "ends": ends,
        "usual": len(findings.inputs),
        "views": views,
    }


def _view(title: str, Y: Floats, axis: Axis, rows: list[int]) -> dict[str, Any]:
    """Describe one plot, whose values are low + step × level.

    Y holds the spectra of `rows`, which become lines, and then the usual spectra, which become the band.
    Of several spectra in a row, the first is shown.
    """
    columns, axis = axis.spectra()[0]
    x, Y = _thinned(axis, Y[:, columns])
    low = float(np.nanmin(Y))
    high = float(np.nanmax(Y))
    step = (high - low) / _STEPS or 1.0
    levels = np.nan_to_num((Y - low) / step).round().astype(int)
    worst, usual = np.split(levels, [len(rows)])
    return {
        "title": title,
        "x": [None if np.isnan(each) else float(f"{each:.6g}") for each in x],
        "low": low,
        "step": step,
        "band": np.quantile(usual, [0.05, 0.95], axis=0, method="nearest").tolist(),
        "lines": dict(zip(map(str, rows), worst.tolist(), strict=True)),
    }


def _thinned(axis: Axis, Y: Floats) -> tuple[Floats, Floats]:
    """Thin spectra (n, p) to about a point for each pixel, and return the positions and values.

    Each bin of neighbours keeps the one that stands out most, so that a spike survives. NaN marks a gap.
    """
    width = math.ceil(Y.shape[1] / _MOST_POINTS)
    gap = np.full((len(Y), 1), np.nan)
    positions = []
    columns = []
    for stretch in axis.unbroken():
        last = stretch.stop - 1
        starts = np.arange(stretch.start, stretch.stop, width)[:, None]
        bins = np.minimum(starts + np.arange(width), last)  # (bins, width)
        wider_bins = np.clip(starts + np.arange(-2, width + 2), stretch.start, last)
        medians = np.median(Y[:, wider_bins], axis=2, keepdims=True)
        farthest = np.abs(Y[:, bins] - medians).argmax(axis=2)  # (n, bins): a place within each bin
        kept = bins[np.arange(len(bins)), farthest]  # (n, bins): a column of Y
        columns += [np.take_along_axis(Y, kept, axis=1), gap]
        positions += [axis.positions[bins].mean(axis=1), [np.nan]]
    return np.concatenate(positions), np.hstack(columns)
