"""Corrections for scatter: an offset and a factor that differ from spectrum to spectrum."""

import numpy as np

from calfold.arrays import Floats
from calfold.errors import InputError
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.faults import refuse_rows


def snv(X: Floats, axis: Axis) -> Floats:
    """Barnes et al. (1989), with the standard deviation on p − 1."""
    refuse_rows(np.ptp(X, axis=1) == 0, "the spectrum is flat, so snv cannot scale it")
    centred = X - X.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred) / (X.shape[1] - 1))[:, None]
    return centred


def mean_spectrum(X: Floats) -> Floats:
    return X.mean(axis=0)


def emsc(X: Floats, axis: Axis, reference: Floats, order: int = 0) -> Floats:
    """(x − polynomial) / b, from the fit x ≈ polynomial + b · reference.

    Order 0 is MSC (Geladi et al. 1985); higher orders are EMSC (Martens and Stark 1991).
    """
    basis = axis.polynomials(order)  # (p, order + 1)
    shared = reference @ basis
    distinct = reference - basis @ shared
    if np.linalg.norm(distinct) <= 1e-12 * np.linalg.norm(reference):
        raise InputError(
            "preprocessing: the mean spectrum has no shape for msc or emsc to fit. Remove the step."
        )
    b = X @ distinct / (distinct @ distinct)
    refuse_rows(
        np.abs(b) < 1e-9, "the spectrum has nothing of the mean spectrum's shape, so msc cannot scale it"
    )
    corrected = np.dot(np.outer(b, shared) - X @ basis, basis.T)  # quicker than @ for one column
    corrected += X
    corrected *= 1 / b[:, None]
    return corrected
