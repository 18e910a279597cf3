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
    blocks: Ints | None = None  # each column's block, if the predictors are in blocks: the spectra come first
    n_spectra: int = 1

    def take(self, index: Ints) -> "Axis":
        """Return the axis of some of these columns. Wherever one is skipped, there is a new gap."""
        gaps = (np.diff(index) > 1) | (np.diff(self.stretches[index]) > 0)
        stretches = np.concatenate([[0], gaps.cumsum()])
        blocks = None if self.blocks is None else self.blocks[index]
        return Axis(self.positions[index], self.columns[index], stretches, blocks, self.n_spectra)

    def block_columns(self) -> list[slice]:
        """Return the columns that are left of each block."""
        if self.blocks is None:
            return [slice(0, len(self.columns))]
        edges = np.searchsorted(self.blocks, np.arange(max(self.blocks[-1] + 1, self.n_spectra) + 1))
        return [slice(start, stop) for start, stop in pairwise(edges.tolist())]

    def spectra(self) -> list[tuple[slice, "Axis"]]:
        """Return the columns of each spectrum, with its own axis."""
        return [
            (columns, Axis(self.positions[columns], self.columns[columns], self.stretches[columns]))
            for columns in self.block_columns()[: self.n_spectra]
        ]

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
    if predictors.blocks:
        axes = [axis_of(block) for block in predictors.blocks]
        starts = np.concatenate([np.diff(each.stretches, prepend=-1) > 0 for each in axes])
        blocks = np.repeat(np.arange(len(axes)), [len(each.columns) for each in axes])
        positions = np.concatenate([each.positions for each in axes])
        return Axis(positions, columns, starts.cumsum() - 1, blocks, len(predictors.spectra))
    positions = np.array(predictors.axis or columns, dtype=float)
    starts = np.zeros(len(columns), dtype=bool)
    for detector in predictors.detectors():
        starts[detector][:1] = True  # a covariate with one level has no column
        steps = np.diff(positions[detector])
        if len(steps) > 2:
            starts[detector][1:] = steps > 2.5 * usual_steps(steps)
    return Axis(positions, columns, starts.cumsum() - 1)


def even_out(positions: Floats) -> Floats:
    """Make the positions evenly spaced, if only the rounding of their headers keeps them from being so."""
    even, step = np.linspace(positions[0], positions[-1], len(positions), retstep=True)
    return even if np.abs(positions - even).max() <= 0.05 * step else positions
