"""Standard normal variate."""

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.papers import Paper
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.faults import refuse_rows
from calfold.preprocessing.step import StepRecord


def snv(X: Floats, axis: Axis) -> Floats:
    """Centre each spectrum, and divide it by its standard deviation on p − 1 (Barnes et al. 1989)."""
    refuse_rows(np.ptp(X, axis=1) == 0, "the spectrum is flat, so snv cannot scale it")
    centred = X - X.mean(axis=1, keepdims=True)
    variances = np.einsum("ij,ij->i", centred, centred) / (X.shape[1] - 1)
    centred /= np.sqrt(variances)[:, None]
    return centred


BARNES = Paper(
    "barnes1989",
    author="Barnes, R. J. and Dhanoa, M. S. and Lister, S. J.",
    year="1989",
    title="Standard normal variate transformation and de-trending of near-infrared diffuse "
    "reflectance spectra",
    journal="Applied Spectroscopy",
    volume="43",
    pages="772--777",
    doi="10.1366/0003702894202201",
)
SNV = StepRecord(
    "snv",
    "Standard normal variate.",
    "standard normal variate (SNV)",
    snv,
    needs_wavelengths=False,
    paper=BARNES,
)
