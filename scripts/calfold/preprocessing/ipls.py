"""Keep the intervals that predict best, for each response of Y (n, m)."""

from typing import Self

import numpy as np
from pydantic import model_validator

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.papers import Paper
from calfold.base.specimens import number_by_first_row, rows_by_label
from calfold.config.section import Candidates, Count, Section
from calfold.engine import pls
from calfold.preprocessing.step import StepRecord

_INTERVAL_FOLDS = 5


class Ipls(Section):
    """Variable selection by interval PLS."""

    intervals: Candidates[Count] = (10,)
    """How many equal intervals to compare."""
    keep: Candidates[Count] = (1,)
    """How many of the best to keep."""
    components: Candidates[Count] = (5,)
    """The most components that an interval's model may use."""

    @model_validator(mode="after")
    def _keeps_what_there_is(self) -> Self:
        if max(self.keep) > min(self.intervals):
            raise ValueError("ipls keeps more intervals than it compares. Lower keep, or raise intervals.")
        return self


def ipls(
    X: Floats, Y: Floats, specimens: Ints, scale: bool, intervals: int, keep: int, components: int
) -> Bools:
    """Mark the columns (m, p) of the best intervals, for each response (Nørgaard et al. 2000).

    Equal intervals are ranked by their own lowest RMSECV, in venetian folds.
    """
    if intervals > X.shape[1]:
        raise InputError(
            f"preprocessing: ipls cannot cut {X.shape[1]} variables into {intervals} intervals. Use fewer."
        )
    folds = rows_by_label(number_by_first_row(specimens.tolist()) % _INTERVAL_FOLDS)
    if len(folds) < 2:
        raise InputError("preprocessing: ipls needs two samples in each training set. Use more folds.")
    interval = np.sort(np.arange(X.shape[1]) % intervals)  # of each column
    press = np.empty((Y.shape[1], intervals))
    for index, columns in enumerate(rows_by_label(interval)):
        predictions = pls.cross_validate(X[:, columns], Y, folds, min(components, len(columns)), scale)
        press_by_components = np.square(Y[:, :, None] - predictions).sum(axis=0)  # (m, components)
        press[:, index] = np.fmin.reduce(press_by_components, axis=1)
    ranks = press.argsort(axis=1, kind="stable").argsort(axis=1)
    return (ranks < keep)[:, interval]


IPLS = StepRecord(
    "ipls",
    "Keep the intervals that predict best. Last in its chain.",
    "interval PLS, keeping {keep} of {intervals} intervals",
    parameters=Ipls,
    select=ipls,
    needs_wavelengths=False,
    cost=30,
    paper=Paper(
        "norgaard2000",
        author="Nørgaard, L. and Saudland, A. and Wagner, J. and Nielsen, J. P. and Munck, L. and "
        "Engelsen, S. B.",
        year="2000",
        title="Interval partial least-squares regression (iPLS): a comparative chemometric study "
        "with an example from near-infrared spectroscopy",
        journal="Applied Spectroscopy",
        volume="54",
        pages="413--419",
        doi="10.1366/0003702001949500",
    ),
)
