"""Which predictors a blend's predictions rest on."""

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.base.wording import amount, series
from calfold.calibration.assessment import Calibration
from calfold.engine.kernels import evenly
from calfold.figures.plot import Plot, new_axes
from calfold.figures.spectra import broken_at_gaps, spectral_axes, titled
from calfold.figures.style import BLUE
from calfold.methods.gp import is_spectrum
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import describe_steps
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale

_STRETCHES = 32  # into which a spectrum is cut, at most
_FEWEST_IN_A_STRETCH = 5
_COMPONENTS = 5
_MOST_NAMED = 3
_MOST_NAMES = 25
_MOST_ROWS = 60
_LABEL = "RMS change in prediction"


def describe_chain(findings: Findings) -> str:
    """Say which preprocessing the figure of a blend's preprocessed spectra shows."""
    steps = [fitted.step for fitted in findings.calibration.preprocessing.steps]
    return f"that of the blend's PLS member: {describe_steps(steps, '')}"


def importance(findings: Findings, number: int = 0) -> Plot:
    """Plot what a blend's predictions rest on: the stretches of one spectrum, or else each predictor."""
    calibration = findings.calibration
    predictors = calibration.predictors
    inputs = findings.inputs[evenly(len(findings.inputs), _MOST_ROWS)]
    heading = [f"{findings.response}, {findings.model}: calibration, n = {len(inputs)}"]
    scale = fitted_scale(findings.response, findings.unit, calibration.transform)
    if is_spectrum(predictors):
        return _by_stretch(calibration, inputs, number, heading, scale)

    rows = pd.DataFrame({"term": predictors.names, "change": _changes_by_predictor(calibration, inputs)})
    shown = rows.nlargest(_MOST_NAMES, "change")
    axes = new_axes(_LABEL)
    axes.plot(shown["change"], range(len(shown)), "o", color=BLUE)
    axes.set_xlim(left=0)
    caption = f"How far the predicted {scale} moves when one predictor is held at its median."
    if len(shown) < len(rows):
        caption += f" The {len(shown)} largest of {len(rows):,} are shown."
    return Plot(axes, "Which predictors matter", heading, caption, rows, rows=shown["term"].tolist())


def _by_stretch(
    calibration: Calibration, inputs: Floats, number: int, heading: list[str], scale: str
) -> Plot:
    """Plot how much of the predictions each stretch of a spectrum reproduces alone."""
    predictors = calibration.predictors
    spectrum = predictors.spectra[number]
    columns, axis = axis_of(predictors).spectra()[number]
    y_hat = calibration.predict(inputs)
    p = len(axis.columns)
    stretches = np.array_split(np.arange(p), min(max(p // _FEWEST_IN_A_STRETCH, 1), _STRETCHES))
    shares = np.array([100 * reproduced_share(inputs[:, columns][:, each], y_hat) for each in stretches])
    rows = pd.DataFrame({"wavelength": axis.positions, "share": shares.repeat(list(map(len, stretches)))})

    axes = spectral_axes(spectrum, "Share of the predictions' variance (%)")
    x, y = broken_at_gaps(rows.to_numpy(float).T, axis)
    axes.fill_between(x, y, color=BLUE, lw=0, step="mid")
    axes.set_ylim(0, 100)
    caption = f"How much of the predicted {scale} each stretch of the measured spectra reproduces alone."
    leading = [place for place in np.argsort(-shares)[:_MOST_NAMED] if shares[place] > shares.max() / 2]
    if leading:
        ends = [axis.positions[stretches[place][[0, -1]]] for place in leading]
        spans = [amount(f"{low:g}–{high:g}", spectrum.unit) for low, high in ends]
        named = series(f"{span} ({shares[place]:.0f}%)" for span, place in zip(spans, leading, strict=True))
        caption += f" The most telling: {named}."
    return Plot(axes, titled("Which wavelengths matter", predictors, number), heading, caption, rows)


def reproduced_share(X: Floats, y: Floats) -> float:
    """Return the best leave-one-out R², and at least 0, of y on the first few principal components of X.

    No spectrum is altered, so the model is never asked about one that could not occur.
    """
    n = len(y)
    centred = y - y.mean()
    U, singular_values, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    U = U[:, singular_values > 1e-10 * singular_values[0]][:, : min(_COMPONENTS, n // 4)]
    if not U.size or not centred.any():
        return 0.0
    residuals = centred[:, None] - np.cumsum(U * (centred @ U), axis=1)  # (n, components)
    leverages = 1 / n + np.cumsum(U**2, axis=1)
    press = np.square(residuals / np.maximum(1 - leverages, 1e-6)).sum(axis=0)
    return max(1 - float(press.min() / (centred @ centred)), 0.0)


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
