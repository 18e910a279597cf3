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
from calfold.read.dataset import Predictors
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale

_STRETCHES, _MOST_NAMES, _MOST_ROWS = 32, 25, 60
_LABEL = "RMS change in prediction"


def importance(findings: Findings) -> Plot:
    calibration, inputs = findings.calibration, findings.inputs
    inputs, predictors = inputs[evenly(len(inputs), _MOST_ROWS)], calibration.predictors
    scale = fitted_scale(findings.response, findings.unit, calibration.transform)
    heading = [f"{findings.response}, {findings.model}: calibration, n = {len(inputs)}"]
    caption = f"How far the predicted {scale} moves when "
    blend = calibration.model
    assert isinstance(blend, FittedBlend)
    if is_spectrum(predictors) and not any(each.model.preprocessing.design for each in blend.members):
        axis = axis_of(predictors)
        rows = pd.DataFrame({"wavelength": axis.positions, "change": _by_stretch(blend, predictors, inputs)})
        axes = spectral_axes(predictors, _LABEL)
        x, change = broken_at_gaps(rows.to_numpy(float).T, axis)
        axes.fill_between(x, change, color=BLUE, lw=0, step="mid")
        axes.set_ylim(bottom=0)
        caption += "a stretch of each member's preprocessed spectra is replaced by its mean."
        return Plot(axes, "Which wavelengths matter", heading, caption, rows)
    rows = pd.DataFrame({"term": predictors.names, "change": _by_predictor(calibration, inputs)})
    shown, axes = rows.nlargest(_MOST_NAMES, "change"), new_axes(_LABEL)
    axes.plot(shown["change"], range(len(shown)), "o", color=BLUE)
    axes.set_xlim(left=0)
    caption += "one predictor is held at its median."
    caption += f" The {len(shown)} largest of {len(rows):,} are shown." * (len(shown) < len(rows))
    return Plot(axes, "Which predictors matter", heading, caption, rows, rows=shown["term"].tolist())


def _by_stretch(blend: FittedBlend, predictors: Predictors, inputs: Floats) -> Floats:
    """After preprocessing, since a derivative would turn the ends of a replaced stretch into spikes."""
    p = inputs.shape[1]
    stretches = np.arange(p) * min(p, _STRETCHES) // p
    changes = np.zeros((stretches[-1] + 1, len(inputs)))
    for member in blend.members:
        X = member.model.preprocessing.apply(inputs, predictors)
        whole = member.model.regression.predict(X)
        for stretch, change in enumerate(changes):
            flattened = np.where(stretches == stretch, X.mean(axis=0), X)
            change += member.weight * (member.model.regression.predict(flattened) - whole)
    return np.sqrt(np.square(changes).mean(axis=1))[stretches]


def _by_predictor(calibration: Calibration, inputs: Floats) -> Floats:
    medians = np.quantile(inputs, 0.5, axis=0, method="lower")  # a level's code stays a code
    whole, columns = calibration.predict(inputs), np.arange(len(medians))
    held = (np.where(columns == column, medians, inputs) for column in columns)
    changes = np.array([calibration.predict(X) - whole for X in held])
    return np.sqrt(np.square(changes).mean(axis=1))
