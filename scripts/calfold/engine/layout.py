"""Rows reordered fold by fold, so that a batch of folds is a view and never a copy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import ceil

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class EqualFolds:
    """Neighbouring folds of one size, whose held-out rows can be viewed as one stack of matrices."""

    folds: slice  # within their batch
    rows: slice  # that they hold out
    size: int  # rows in each fold

    def held(self, Z: Floats) -> Floats:
        """Return the held-out rows of the reordered Z (n, p), as (folds, size, p)."""
        return Z[self.rows].reshape(-1, self.size, Z.shape[1])


@dataclass(frozen=True)
class FoldBatch:
    """F neighbouring folds of a `FoldLayout` that are fitted together."""

    folds: slice
    by_size: list[EqualFolds]
    n_train: Floats  # (F, 1, 1): how many rows each fold trains on
    rows: slice  # the h rows that they hold out
    fold_of_row: Ints  # (h,): each held-out row's fold, within the batch
    n: int  # all the rows

    def for_held_rows(self) -> "FoldBatch":
        """Return a batch whose sums and products take arrays of just its h held-out rows."""
        first = self.rows.start
        if first == 0:
            return self
        shifted = []
        for equal in self.by_size:
            rows = slice(equal.rows.start - first, equal.rows.stop - first)
            shifted.append(replace(equal, rows=rows))
        return replace(self, by_size=shifted)

    def sums(self, Z: Floats) -> Floats:
        """Return each fold's column sums over its held-out rows, (F, 1, p)."""
        sums = []
        for equal in self.by_size:
            z = equal.held(Z)
            sums.append(z if equal.size == 1 else np.einsum("fhp->fp", z)[:, None])
        return _concatenate(sums)

    def squares(self, Z: Floats) -> Floats:
        """Return each fold's column sums of squares over its held-out rows, (F, 1, p)."""
        squares = []
        for equal in self.by_size:
            z = equal.held(Z)
            squares.append(np.einsum("fhp,fhp->fp", z, z))
        return _concatenate(squares)[:, None]

    def products(self, Y: Floats, centres: Floats, Z: Floats) -> Floats:
        """Return each fold's (Y − centres)ᵀZ over its held-out rows, (F, m, p)."""
        products = []
        for equal in self.by_size:
            yt = (equal.held(Y) - centres[equal.folds]).mT
            z = equal.held(Z)
            products.append(yt * z if equal.size == 1 else yt @ z)
        return _concatenate(products)


def _concatenate(parts: list[Floats]) -> Floats:
    """Join arrays, without copying a lone one."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@dataclass(frozen=True)
class FoldLayout:
    """An order of the rows in which each fold's held-out rows are neighbours."""

    order: Ints  # (n,): the rows of each fold, smallest fold first, then the rows that no fold holds
    bounds: Ints  # (F + 1,): fold f holds order[bounds[f] : bounds[f + 1]]
    sizes: Ints  # (F,)

    def batches(self, most_folds: int) -> Iterator[FoldBatch]:
        """Cut the folds into batches of at most `most_folds`."""
        for folds in even_slices(len(self.sizes), most_folds):
            yield self._batch(folds)

    def _batch(self, folds: slice) -> FoldBatch:
        n = len(self.order)
        sizes = self.sizes[folds]
        first_row = int(self.bounds[folds.start])
        by_size = []
        fold = 0
        row = first_row
        for size, equal in groupby(sizes.tolist()):
            count = len(list(equal))
            by_size.append(EqualFolds(slice(fold, fold + count), slice(row, row + count * size), size))
            fold += count
            row += count * size
        n_train = n - sizes[:, None, None].astype(np.float64)
        fold_of_row = np.arange(len(sizes)).repeat(sizes)
        return FoldBatch(folds, by_size, n_train, slice(first_row, row), fold_of_row, n)

    def training_mask(self, folds: slice) -> Bools:
        """Return whether each of these folds trains on each of the reordered rows, (F, n)."""
        row = np.arange(len(self.order))
        bounds = self.bounds[folds.start : folds.stop + 1, None]
        return (row < bounds[:-1]) | (row >= bounds[1:])

    def held(self, fold: int) -> Ints:
        """Return the rows that a fold holds out, numbered as they were before reordering."""
        return self.order[self.bounds[fold] : self.bounds[fold + 1]]

    @property
    def folds(self) -> list[Ints]:
        """Return the held-out rows of every fold."""
        return [self.held(fold) for fold in range(len(self.sizes))]

    def folds_where(self, chosen: Bools) -> list[Ints]:
        """Return the held-out rows of each fold for which `chosen` (F,) is true."""
        return [self.held(fold) for fold in np.flatnonzero(chosen).tolist()]


def lay_out(folds: Sequence[Ints], n: int) -> FoldLayout:
    """Order n rows by the folds that hold them out. Empty folds are dropped."""
    folds = sorted((held for held in folds if len(held)), key=len)
    sizes = np.array([0, *map(len, folds)])
    held = np.concatenate([np.empty(0, np.intp), *folds])
    order = np.concatenate([held, other_rows(held, n)])
    return FoldLayout(order, bounds=sizes.cumsum(), sizes=sizes[1:])


def lay_out_labels(labels: Ints) -> FoldLayout:
    """Order the rows so that those that share a label form a fold.

    Folds go by size and then by first row, so the order does not depend on what the labels are.
    """
    rows = labels.argsort(kind="stable")
    ranked = labels[rows]
    bounds = np.concatenate([[True], ranked[1:] != ranked[:-1], [True]]).nonzero()[0]
    sizes = bounds[1:] - bounds[:-1]
    first_rows = rows[bounds[:-1]]
    sort_keys = sizes * len(rows) + first_rows
    order = rows[sort_keys.repeat(sizes).argsort(kind="stable")]
    sizes.sort()
    bounds[1:] = sizes.cumsum()
    return FoldLayout(order, bounds, sizes)


def other_rows(held: Ints, n: int) -> Ints:
    """Return the rows of range(n) that are not in `held`, in rising order."""
    kept = np.ones(n, dtype=bool)
    kept[held] = False
    return kept.nonzero()[0]


def as_slice(rows: Ints) -> slice | Ints:
    """Return evenly spaced rising rows as a slice, which indexes without a copy, and others as they are.

    Venetian and contiguous folds hold such rows.
    """
    steps = np.diff(rows)
    if len(steps) and 0 < steps.min() == steps.max():
        return slice(rows[0], rows[-1] + 1, steps[0])
    return rows


def even_slices(length: int, limit: int) -> list[slice]:
    """Cut range(length) into the fewest slices of at most `limit`, all of about the same length."""
    count = ceil(length / max(limit, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
