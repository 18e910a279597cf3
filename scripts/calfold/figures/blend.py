"""Which predictors a blend's predictions rest on."""

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.calibration.assessment import Calibration
from calfold.engine.kernels import evenly
from calfold.figures.plot import Plot, new_axes
from calfold.figures.spectra import broken_at_gaps, spectral_axes
from calfold.figures.style import BLUE
from calfold.methods.fitted import FittedBlend
from calfold.methods.gp import is_spectrum
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import describe_steps
from calfold.read.dataset import Predictors
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale

_STRETCHES = 32  # into which a spectrum is cut
_MOST_NAMES = 25
_MOST_ROWS = 60
_LABEL = "RMS change in prediction"


def describe_chain(findings: Findings) -> str:
    """Say which preprocessing the figure of a blend's preprocessed spectra shows."""
    steps = [fitted.step for fitted in findings.calibration.preprocessing.steps]
    return f"that of the blend's PLS member: {describe_steps(steps, '')}"


def importance(findings: Findings) -> Plot:
    """Plot how far a blend's predictions move without each predictor, or each stretch of a spectrum."""
    calibration = findings.calibration
    blend = calibration.model
    assert isinstance(blend, FittedBlend)
    predictors = calibration.predictors
    inputs = findings.inputs[evenly(len(findings.inputs), _MOST_ROWS)]
    heading = [f"{findings.response}, {findings.model}: calibration, n = {len(inputs)}"]
    scale = fitted_scale(findings.response, findings.unit, calibration.transform)
    caption = f"How far the predicted {scale} moves when "

    if is_spectrum(predictors) and not any(each.model.preprocessing.design for each in blend.members):
        axis = axis_of(predictors)
        changes = _changes_by_stretch(blend, predictors, inputs)
        rows = pd.DataFrame({"wavelength": axis.positions, "change": changes})
        axes = spectral_axes(predictors, _LABEL)
        x, y = broken_at_gaps(rows.to_numpy(float).T, axis)
        axes.fill_between(x, y, color=BLUE, lw=0, step="mid")
        axes.set_ylim(bottom=0)
        caption += "a stretch of each member's preprocessed spectra is replaced by its mean."
        return Plot(axes, "Which wavelengths matter", heading, caption, rows)

    rows = pd.DataFrame({"term": predictors.names, "change": _changes_by_predictor(calibration, inputs)})
    shown = rows.nlargest(_MOST_NAMES, "change")
    axes = new_axes(_LABEL)
    axes.plot(shown["change"], range(len(shown)), "o", color=BLUE)
    axes.set_xlim(left=0)
    caption += "one predictor is held at its median."
    if len(shown) < len(rows):
        caption += f" The {len(shown)} largest of {len(rows):,} are shown."
    return Plot(axes, "Which predictors matter", heading, caption, rows, rows=shown["term"].tolist())


def _changes_by_stretch(blend: FittedBlend, predictors: Predictors, inputs: Floats) -> Floats:
    """Return, for each wavelength, the RMS change in prediction when its stretch is replaced by the mean.

    That is done after preprocessing, since a derivative would turn the ends of the stretch into spikes.
    """
    n, p = inputs.shape
    count = min(p, _STRETCHES)
    stretches = np.arange(p) * count // p  # of each wavelength
    changes = np.zeros((count, n))
    for member in blend.members:
        X = member.model.preprocessing.apply(inputs, predictors)
        y_hat = member.model.regression.predict(X)
        for stretch in range(count):
            flattened = np.where(stretches == stretch, X.mean(axis=0), X)
            changes[stretch] += member.weight * (member.model.regression.predict(flattened) - y_hat)
    return np.sqrt(np.square(changes).mean(axis=1))[stretches]


def _changes_by_predictor(calibration: Calibration, inputs: Floats) -> Floats:
    """Return, for each predictor, the RMS change in prediction when it is held at its median."""
    medians = np.quantile(inputs, 0.5, axis=0, method="lower")  # a level's code stays a code
    y_hat = calibration.predict(inputs)
    columns = np.arange(len(medians))
    changes = []
    for column in columns:
        held = np.where(columns == column, medians, inputs)
        changes.append(calibration.predict(held) - y_hat)
    return np.sqrt(np.square(changes).mean(axis=1))
