"""Subtract each spectrum's baseline."""

from typing import Annotated

import numpy as np
from pydantic import Field

from calfold.base.arrays import Floats
from calfold.base.papers import Paper
from calfold.config.section import Candidates, Section
from calfold.preprocessing.axis import Axis, even_out
from calfold.preprocessing.step import StepRecord

_ITERATIONS = 10
_SPECTRA_AT_ONCE = 1024


class Baseline(Section):
    """A baseline by asymmetric least squares."""

    smoothness: Candidates[Annotated[float, Field(gt=0, le=1e10)]] = (1e5,)
    """The penalty λ on the baseline's second differences."""
    asymmetry: Candidates[Annotated[float, Field(gt=0, lt=1)]] = (0.01,)
    """The weight of the points above the baseline."""


def asymmetric_least_squares(X: Floats, axis: Axis, smoothness: float, asymmetry: float) -> Floats:
    """Subtract from each spectrum x its baseline z (Eilers and Boelens 2005).

    z minimises Σ w (x − z)² + λ Σ (Δ²z)², with a small w where x > z.
    """
    corrected = np.zeros_like(X)
    for stretch in axis.unbroken():
        if stretch.stop - stretch.start < 3:
            continue  # a line runs through these points
        penalty = smoothness * _roughness(even_out(axis.positions[stretch]))
        for start in range(0, len(X), _SPECTRA_AT_ONCE):
            rows = slice(start, start + _SPECTRA_AT_ONCE)
            x = np.ascontiguousarray(X[rows, stretch].T)
            weights = np.ones_like(x)
            for _ in range(_ITERATIONS):
                z = _smooth(x, weights, penalty)
                weights = np.where(x > z, asymmetry, 1 - asymmetry)
            corrected[rows, stretch] = (x - z).T
    return corrected


def _smooth(x: Floats, weights: Floats, penalty: Floats) -> Floats:
    """Solve (diag(w) + P) z = w x for each column of x (p, spectra), by elimination along P's five bands.

    LAPACK would take one spectrum at a time, which takes twice as long on a large table.
    """
    p = len(x)
    diagonal = weights + penalty[0, :, None]
    near = np.repeat(penalty[1, :, None], x.shape[1], axis=1)  # the band beside the diagonal
    far = penalty[2]  # the band beyond that
    z = weights * x
    for i in range(p - 1):
        factor = near[i] / diagonal[i]
        diagonal[i + 1] -= factor * near[i]
        z[i + 1] -= factor * z[i]
        if i + 2 < p:
            factor = far[i] / diagonal[i]
            near[i + 1] -= factor * near[i]
            diagonal[i + 2] -= factor * far[i]
            z[i + 2] -= factor * z[i]
    for i in reversed(range(p)):
        if i + 1 < p:
            z[i] -= near[i] * z[i + 1]
        if i + 2 < p:
            z[i] -= far[i] * z[i + 2]
        z[i] /= diagonal[i]
    return z


def _roughness(positions: Floats) -> Floats:
    """Return the lower bands (3, p) of DᵀD.

    D takes second divided differences, which are (1, −2, 1) on an even axis.
    """
    steps = np.diff(positions) / np.diff(positions).mean()
    before = steps[:-1]
    after = steps[1:]
    D = 2 / np.array([before * (before + after), -before * after, after * (before + after)])
    bands = np.zeros((3, len(positions)))
    for i in range(3):
        for j in range(i, 3):
            bands[j - i, i : i + len(before)] += D[i] * D[j]
    return bands


BASELINE = StepRecord(
    "baseline",
    "Subtract a smooth baseline that runs under the peaks.",
    "asymmetric least-squares baseline correction with λ = {smoothness:g} and asymmetry {asymmetry:g}",
    asymmetric_least_squares,
    Baseline,
    paper=Paper(
        "eilers2005",
        author="Eilers, P. H. C. and Boelens, H. F. M.",
        year="2005",
        title="Baseline correction with asymmetric least squares smoothing",
        note="Leiden University Medical Centre report",
    ),
)
