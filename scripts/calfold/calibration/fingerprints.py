"""Recognise the spectra that a model was fitted on, without keeping them.

A hash of the numbers themselves would change when a table is saved with fewer digits. So a spectrum is
projected onto a few fixed directions, and the cell of a fine grid in which it lands is hashed. Rounding
may carry it over the edge of its cell, so a search also tries the cells whose edges are near.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.read.dataset import Predictors

_DIRECTIONS = 16
_HASH_BYTES = 6
# A cell's width, as a share of the values' size. It is less where the samples differ little for their size.
_SHARE_OF_SIZE = 4e-4
_SHARE_OF_SPREAD = 0.01
_NEAR_EDGE = 1 / 16  # of a cell: more than rounding to six digits moves a spectrum
# With fewer measured columns, two samples may agree by chance, and a row could be guessed from its hash.
_FEWEST_COLUMNS = 10
_FEWEST_VALUES = 6  # distinct ones, in a named column that was measured and not set


@dataclass(frozen=True)
class Fingerprints:
    """One-way hashes of some spectra."""

    columns: int  # of each spectrum
    cells_per_unit: list[float]  # one for all wavelengths, or one for each named column
    hashes: list[str]  # sorted, so that they tell nothing of the rows' order

    def match(self, X: Floats) -> Bools:
        """Tell for each row of X (n, p) whether it is one of the spectra."""
        found = np.zeros(len(X), dtype=bool)
        if X.shape[1] != self.columns:
            return found
        rows, cells = _cells_within_reach(_on_grid(X, self.cells_per_unit))
        known = set(self.hashes)
        found[rows[[each in known for each in _hashes(cells)]]] = True
        return found


def take_fingerprints(X: Floats, predictors: Predictors) -> list[Fingerprints]:
    """Return the fingerprints of the rows of X (n, p), or an empty list if they have too few columns."""
    size = np.median(np.abs(X), axis=0)
    spread = np.median(np.abs(X - np.median(X, axis=0)), axis=0)
    if predictors.kind == "named":
        measured = np.array([len(np.unique(column)) >= _FEWEST_VALUES for column in X.T])
        measured &= (spread > 0) & [name not in predictors.levels for name in predictors.names]
        width = np.where(measured, _cell_width(np.maximum(size, spread), spread), np.inf)
        columns = measured.sum()
    else:
        width = _cell_width(_root_mean_square(size), _root_mean_square(spread))
        if not width.all():  # most rows are alike in every column, as in sparse spectra
            width = _cell_width(_root_mean_square(X), _root_mean_square(X - X.mean(axis=0)))
        columns = X.shape[1]
    if columns < _FEWEST_COLUMNS or not width.all():
        return []
    cells_per_unit = [float(f"{1 / each:.2g}") for each in width]
    hashes = _hashes(np.rint(_on_grid(X, cells_per_unit)))
    return [Fingerprints(X.shape[1], cells_per_unit, sorted(set(hashes)))]


def _cell_width(size: Floats, spread: Floats) -> Floats:
    return np.minimum(_SHARE_OF_SIZE * size, _SHARE_OF_SPREAD * spread)


def _root_mean_square(values: Floats) -> Floats:
    return np.sqrt(np.square(values).mean()).reshape(1)


def _on_grid(X: Floats, cells_per_unit: list[float]) -> Floats:
    """Return each row's coordinates (n, directions), in cells. A row that is not finite gets NaN."""
    p = X.shape[1]
    # Unlike a seeded generator's, these bytes are the same in every release of every library.
    stream = hashlib.shake_128(b"calfold fingerprints").digest(p * _DIRECTIONS)
    directions = np.frombuffer(stream, np.uint8).reshape(p, _DIRECTIONS) - 127.5
    directions /= np.linalg.norm(directions, axis=0)
    with np.errstate(all="ignore"):
        coordinates = X @ (directions * np.array(cells_per_unit)[:, None])
    return np.where(np.isfinite(coordinates), coordinates, np.nan)


def _cells_within_reach(coordinates: Floats) -> tuple[Ints, Floats]:
    """List each row's own cell, and every cell that lies beyond near edges, each with the row's index."""
    rows = np.arange(len(coordinates))
    cells = np.rint(coordinates)
    offsets = coordinates - cells
    for direction in range(_DIRECTIONS):
        offset = offsets[rows, direction]
        near = np.abs(offset) > 0.5 - _NEAR_EDGE
        beyond = cells[near]
        beyond[:, direction] += np.sign(offset[near])
        rows = np.concatenate([rows, rows[near]])
        cells = np.concatenate([cells, beyond])
    return rows, cells


def _hashes(cells: Floats) -> list[str]:
    as_bytes = np.ascontiguousarray(cells + 0.0, dtype="<f8")  # adding zero turns -0.0 into 0.0
    return [hashlib.blake2b(cell.tobytes(), digest_size=_HASH_BYTES).hexdigest() for cell in as_bytes]
