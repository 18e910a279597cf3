"""Spectra, raw and preprocessed, and the wavelength axis that other plots share."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from calfold.base.arrays import Floats
from calfold.base.wording import labelled
from calfold.figures.plot import Plot, new_axes, padded
from calfold.figures.style import SHADES
from calfold.preprocessing.axis import Axis, axis_of
from calfold.read.dataset import Predictors
from calfold.results.verdict.findings import Findings
from calfold.results.wording import axis_label, falls

_MOST_VERTICES = 8000  # beyond it, an SVG stores the lines as one image


def spectral_axes(predictors: Predictors, y: str) -> Axes:
    """Return empty axes over the whole measured range, with `y` as their label."""
    axes = new_axes(axis_label(predictors), y)
    low, high = padded(np.array(predictors.axis), 0.01)
    axes.set_xlim((high, low) if falls(predictors) else (low, high))
    return axes


def broken_at_gaps(values: Floats, axis: Axis) -> Floats:
    """Insert NaN at each gap of the last dimension, where a line must not be drawn across."""
    return np.insert(values, [part.start for part in axis.unbroken()[1:]], np.nan, axis=-1)


def lone_points(axis: Axis) -> list[int]:
    """List the variables between two gaps, which no line would show."""
    return [part.start for part in axis.unbroken() if part.stop - part.start == 1]


def titled(title: str, predictors: Predictors, number: int) -> str:
    """Add to a figure's title which spectrum it shows, if there are several."""
    return f"{title}, {predictors.spectra[number].extent}" if len(predictors.spectra) > 1 else title


def raw_spectra(findings: Findings, number: int = 0) -> Plot:
    """Plot calibration spectra as they were measured. `number` says which of those in a row."""
    predictors = findings.calibration.predictors
    columns, axis = axis_of(predictors).spectra()[number]
    X = findings.inputs[:, columns]
    axes, lines = _draw_spectra(findings, predictors.spectra[number], X, axis, "Signal")
    return Plot(
        axes,
        titled("Raw spectra", predictors, number),
        [_heading(findings), "as measured"],
        _caption(findings),
        _table(findings, X, axis),
        shape=0.8,
        view="" if number else "raw",
        shades=(lines, labelled(findings.response, findings.unit)),
    )


def preprocessed_spectra(findings: Findings, chain: str, number: int = 0) -> Plot:
    """Plot calibration spectra after the winner's preprocessing, which `chain` puts in words."""
    calibration = findings.calibration
    predictors = calibration.predictors
    columns, axis = calibration.preprocessing.axis(predictors).spectra()[number]
    X = calibration.preprocess(findings.inputs)[:, columns]
    axes, lines = _draw_spectra(findings, predictors.spectra[number], X, axis, "Preprocessed signal")
    return Plot(
        axes,
        titled("Preprocessed spectra", predictors, number),
        [_heading(findings), chain],
        f"{_caption(findings)} The chain is {chain}.",
        _table(findings, X.astype(np.float32), axis),  # half the digits to mail
        shape=0.8,
        view="" if number else "preprocessed",
        shades=(lines, labelled(findings.response, findings.unit)),
    )


def _draw_spectra(
    findings: Findings, spectrum: Predictors, X: Floats, axis: Axis, label: str
) -> tuple[Axes, LineCollection]:
    """Draw each row of X as a line, shaded by its reference. Return the axes and the lines."""
    references = findings.results.shown[findings.response].references
    axes = spectral_axes(spectrum, label)
    x = broken_at_gaps(axis.positions, axis)
    lines = LineCollection(
        [np.column_stack([x, y]) for y in broken_at_gaps(X, axis)],
        array=references,
        cmap=SHADES,
        linewidths=0.45,
        rasterized=X.size > _MOST_VERTICES,
    )
    axes.add_collection(lines, autolim=False)
    alone = lone_points(axis)
    if alone:
        colours = lines.to_rgba(np.repeat(references, len(alone)))
        axes.scatter(np.tile(axis.positions[alone], len(X)), X[:, alone], 1, colours, lw=0, rasterized=True)
    axes.set_ylim(padded(X))
    return axes, lines


def _heading(findings: Findings) -> str:
    n = findings.summary[findings.model]["n_calibration"]
    return f"Calibration block, {len(findings.inputs)} of {n:,} spectra"


def _caption(findings: Findings) -> str:
    n = findings.summary[findings.model]["n_calibration"]
    shown = len(findings.inputs)
    if shown < n:
        which = f"{shown} of the {n:,} calibration samples, spread evenly over the ranks of "
        which += findings.response
    else:
        which = f"All {n:,} calibration samples"
    return f"{which}, shaded by their reference value."


def _table(findings: Findings, X: np.ndarray, axis: Axis) -> pd.DataFrame:
    """Return the spectra that are drawn, each with its sample and its reference."""
    shown = findings.results.shown[findings.response]
    samples = pd.DataFrame({"sample": shown.samples, "reference": shown.references})
    names = [findings.calibration.predictors.names[column] for column in axis.columns]
    return pd.concat([samples, pd.DataFrame(X, columns=names)], axis=1)
