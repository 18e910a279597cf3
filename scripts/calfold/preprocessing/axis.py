"""The wavelength axis as preprocessing narrows it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.read.cells.spacing import usual_steps
from calfold.read.dataset import Predictors


@dataclass(frozen=True)
class Axis:
    """Where each column of a spectrum lies, and which columns follow one another without a gap."""

    positions: Floats  # rising within each detector
    columns: Ints  # of the original predictors
    stretches: Ints  # equal between two gaps or changes of detector

    def take(self, index: Ints) -> "Axis":
        """Return the axis of some of these columns. Wherever one is skipped, there is a new gap."""
        gaps = (np.diff(index) > 1) | (np.diff(self.stretches[index]) > 0)
        stretches = np.concatenate([[0], gaps.cumsum()])
        return Axis(self.positions[index], self.columns[index], stretches)

    def unbroken(self) -> list[slice]:
        """Return a slice for each stretch of columns without a gap."""
        breaks = np.flatnonzero(np.diff(self.stretches)) + 1
        edges = [0, *breaks.tolist(), len(self.columns)]
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def polynomials(self, order: int) -> Floats:
        """Return an orthonormal basis (p, order + 1) of the polynomials in wavelength."""
        coded = np.interp(self.positions, [self.positions.min(), self.positions.max()], [-1, 1])
        basis, _ = np.linalg.qr(np.polynomial.legendre.legvander(coded, order))
        return basis


def axis_of(predictors: Predictors) -> Axis:
    """Build the axis of the raw predictors, and find its gaps.

    A gap is a step of over 2.5 times the usual one nearby, so a change of resolution is none.
    """
    columns = np.arange(len(predictors.names))
    positions = np.array(predictors.axis or columns, dtype=float)
    starts = np.zeros(len(columns), dtype=bool)
    for detector in predictors.detectors():
        starts[detector.start] = True
        steps = np.diff(positions[detector])
        if len(steps) > 2:
            starts[detector][1:] = steps > 2.5 * usual_steps(steps)
    return Axis(positions, columns, starts.cumsum() - 1)


def even_out(positions: Floats) -> Floats:
    """Make the positions evenly spaced, if only the rounding of their headers keeps them from being so."""
    even, step = np.linspace(positions[0], positions[-1], len(positions), retstep=True)
    return even if np.abs(positions - even).max() <= 0.05 * step else positions
