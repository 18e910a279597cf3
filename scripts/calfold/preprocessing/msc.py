"""Corrections for scatter: an offset and a factor that differ from spectrum to spectrum."""

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.papers import Paper
from calfold.engine.rescaled import Factors
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.detrend import Polynomial
from calfold.preprocessing.faults import refuse_rows
from calfold.preprocessing.step import State, StepRecord


def mean_spectrum(X: Floats, order: int = 0) -> State:
    """Learn the spectrum that the others are fitted to: the mean of the training rows."""
    return {"reference": X.mean(axis=0)}


def emsc(X: Floats, axis: Axis, reference: Floats, order: int = 0) -> Floats:
    """Return (x − polynomial) / b, from the fit x ≈ polynomial + b · reference.

    Order 0 is MSC (Geladi et al. 1985); higher orders are EMSC (Martens and Stark 1991).
    """
    basis = axis.polynomials(order)  # (p, order + 1)
    shared = reference @ basis  # the reference's own polynomial
    distinct = reference - basis @ shared  # and what is left of it
    if np.linalg.norm(distinct) <= 1e-12 * np.linalg.norm(reference):
        raise InputError(
            "preprocessing: the mean spectrum has no shape for msc or emsc to fit. Remove the step."
        )
    b = X @ distinct / (distinct @ distinct)
    refuse_rows(
        abs(b) < 1e-9, "the spectrum has nothing of the mean spectrum's shape, so msc cannot scale it"
    )
    polynomial = b[:, None] * shared - X @ basis
    corrected = polynomial @ basis.T if order else polynomial * basis.T  # @ is slow for one column
    corrected += X
    corrected *= 1 / b[:, None]
    return corrected


def as_factors(X: Floats, axis: Axis, order: int = 0) -> tuple[Floats, Factors]:
    """Return the rows corrected once, and a function that gives the factor for each row in any folds.

    Without their polynomials, the rows are R / b in every fold. Any b would serve as the common one.
    """
    basis = axis.polynomials(order)
    R = X - X @ basis @ basis.T

    def slopes(trains: Bools) -> Floats:
        """Return each row's b (folds, n), against the mean of each fold's training rows."""
        references = trains @ R / trains.sum(axis=1, keepdims=True)
        return references @ R.T / np.vecdot(references, references)[:, None]

    common = slopes(np.ones((1, len(X)), dtype=bool))
    return R / common.T, lambda trains: common / slopes(trains)


MSC = StepRecord(
    "msc",
    "Multiplicative scatter correction.",
    "multiplicative scatter correction (MSC)",
    emsc,
    learn=mean_spectrum,
    rescale=as_factors,
    needs_wavelengths=False,
    cost=6,
    paper=Paper(
        "geladi1985",
        author="Geladi, P. and MacDougall, D. and Martens, H.",
        year="1985",
        title="Linearization and scatter-correction for near-infrared reflectance spectra of meat",
        journal="Applied Spectroscopy",
        volume="39",
        pages="491--500",
        doi="10.1366/0003702854248656",
    ),
)
EMSC = StepRecord(
    "emsc",
    "Extended multiplicative signal correction.",
    "extended multiplicative signal correction of order {order}",
    emsc,
    Polynomial,
    learn=mean_spectrum,
    rescale=as_factors,
    cost=6,
    paper=Paper(
        "martens1991",
        author="Martens, H. and Stark, E.",
        year="1991",
        title="Extended multiplicative signal correction and spectral interference subtraction: new "
        "preprocessing methods for near infrared spectroscopy",
        journal="Journal of Pharmaceutical and Biomedical Analysis",
        volume="9",
        pages="625--635",
        doi="10.1016/0731-7085(91)80188-F",
    ),
)
