"""The wavelength axis as preprocessing narrows it."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.read.cells.spacing import usual_steps
from calfold.read.dataset import Predictors


@dataclass(frozen=True)
class Axis:
    positions: Floats  # rising within each detector
    columns: Ints  # of the original predictors
    stretches: Ints  # equal between two gaps or changes of detector

    def take(self, index: Ints) -> "Axis":
        gaps = (np.diff(index) > 1) | (np.diff(self.stretches[index]) > 0)
        return Axis(self.positions[index], self.columns[index], np.concatenate([[0], gaps.cumsum()]))

    def unbroken(self) -> list[slice]:
        edges = [0, *(np.flatnonzero(np.diff(self.stretches)) + 1).tolist(), len(self.columns)]
        return list(map(slice, edges[:-1], edges[1:]))

    def polynomials(self, order: int) -> Floats:
        """An orthonormal basis (p, order + 1) of the polynomials in wavelength."""
        coded = np.interp(self.positions, [self.positions.min(), self.positions.max()], [-1, 1])
        return np.linalg.qr(np.polynomial.legendre.legvander(coded, order))[0]


def axis_of(predictors: Predictors) -> Axis:
    """A gap is a step of over 2.5 times the usual one nearby, so a change of resolution is none."""
    columns = np.arange(len(predictors.names))
    positions = np.array(predictors.axis or columns, dtype=float)
    starts = np.zeros(len(columns), dtype=bool)
    for detector in predictors.detectors():
        starts[detector.start] = True
        if len(steps := np.diff(positions[detector])) > 2:
            starts[detector][1:] = steps > 2.5 * usual_steps(steps)
    return Axis(positions, columns, starts.cumsum() - 1)


def even_out(positions: Floats) -> Floats:
    """An even grid where the positions are one but for the rounding of their headers."""
    even, step = np.linspace(positions[0], positions[-1], len(positions), retstep=True)
    return even if np.abs(positions - even).max() <= 0.05 * step else positions
