"""Subtract each spectrum's polynomial trend."""

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.config.section import Candidates, Order, Section
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.snv import BARNES
from calfold.preprocessing.step import StepRecord


class Polynomial(Section):
    """The polynomial baseline of `emsc` and `detrend`."""

    order: Candidates[Order] = (2,)
    """Its order in wavelength."""


def detrend(X: Floats, axis: Axis, order: int) -> Floats:
    """Return the residual from a polynomial in wavelength (Barnes et al. 1989, without their SNV)."""
    if X.shape[1] <= order + 1:
        raise InputError(
            f"preprocessing: detrend of order {order} leaves nothing of {X.shape[1]} points. Lower it."
        )
    basis = axis.polynomials(order)
    return X - (X @ basis) @ basis.T


DETREND = StepRecord(
    "detrend",
    "Subtract each spectrum's polynomial trend.",
    "detrending of order {order}",
    detrend,
    Polynomial,
    linear=True,
    paper=BARNES,
)
