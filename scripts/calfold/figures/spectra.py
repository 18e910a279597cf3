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
from calfold.preprocessing.chain import apply_chain, describe_steps
from calfold.read.dataset import Predictors
from calfold.results.verdict.findings import Findings
from calfold.results.wording import axis_label, falls

_MOST_VERTICES = 8000  # beyond it, an SVG stores the lines as one image


def spectral_axes(predictors: Predictors, y: str) -> Axes:
    """Over the whole measured range."""
    axes = new_axes(axis_label(predictors), y)
    axes.set_xlim(*sorted(padded(np.array(predictors.axis), 0.01), reverse=falls(predictors)))
    return axes


def broken_at_gaps(values: Floats, axis: Axis) -> Floats:
    """With NaN at each gap of the last dimension, where a line must not be drawn across."""
    return np.insert(values, [part.start for part in axis.unbroken()[1:]], np.nan, axis=-1)


def lone_points(axis: Axis) -> list[int]:
    """The variables between two gaps, which no line would show."""
    return [part.start for part in axis.unbroken() if part.stop - part.start == 1]


def spectra(findings: Findings, preprocessed: bool) -> Plot:
    shown, calibration = findings.results.shown[findings.response], findings.calibration
    steps = calibration.preprocessing.steps if preprocessed else ()
    X, axis = apply_chain(steps, shown.inputs[findings.model], axis_of(calibration.predictors))
    axes = spectral_axes(calibration.predictors, "Preprocessed signal" if steps else "Signal")
    x, alone = broken_at_gaps(axis.positions, axis), lone_points(axis)
    lines = LineCollection(
        [np.column_stack([x, y]) for y in broken_at_gaps(X, axis)],
        array=shown.references,
        cmap=SHADES,
        linewidths=0.45,
        rasterized=X.size > _MOST_VERTICES,
    )
    axes.add_collection(lines, autolim=False)
    if alone:
        colours = lines.to_rgba(np.repeat(shown.references, len(alone)))
        axes.scatter(np.tile(axis.positions[alone], len(X)), X[:, alone], 1, colours, lw=0, rasterized=True)
    axes.set_ylim(padded(X))
    summary = findings.summary[findings.model]
    n, chain = summary["n_calibration"], summary["preprocessing"]
    if findings.is_blend:
        chain = f"that of the blend's PLS member: {describe_steps((each.step for each in steps), '')}"
    which = f"All {n:,} calibration samples"
    if len(X) < n:
        which = (
            f"{len(X)} of the {n:,} calibration samples, spread evenly over the ranks of {findings.response}"
        )
    names = [calibration.predictors.names[column] for column in axis.columns]
    data = pd.DataFrame(X, columns=names, dtype=np.float32 if steps else float)  # half the digits to mail
    return Plot(
        axes,
        "Preprocessed spectra" if steps else "Raw spectra",
        [f"Calibration block, {len(X)} of {n:,} spectra", chain if steps else "as measured"],
        f"{which}, shaded by their reference value." + f" The chain is {chain}." * bool(steps),
        pd.concat([pd.DataFrame({"sample": shown.samples, "reference": shown.references}), data], axis=1),
        shape=0.8,
        view="preprocessed" if steps else "raw",
        shades=(lines, labelled(findings.response, findings.unit)),
    )
