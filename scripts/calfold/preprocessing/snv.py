"""Standard normal variate."""

from calfold.base.arrays import Bools, Floats
from calfold.base.papers import Paper
from calfold.base.tracing import namespace
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.faults import refuse_rows
from calfold.preprocessing.step import StepRecord


def are_flat(X: Floats) -> Bools:
    """Tell which spectra have the same value throughout."""
    xp = namespace(X)
    return xp.max(X, axis=1) == xp.min(X, axis=1)


def snv(X: Floats, axis: Axis) -> Floats:
    """Centre each spectrum, and divide it by its standard deviation on p − 1 (Barnes et al. 1989)."""
    xp = namespace(X)
    refuse_rows(are_flat(X), "the spectrum is flat, so snv cannot scale it")
    centred = X - xp.mean(X, axis=1, keepdims=True)
    variances = xp.vecdot(centred, centred) / (X.shape[1] - 1)
    centred /= xp.sqrt(variances)[:, None]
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
