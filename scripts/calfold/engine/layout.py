"""Rows reordered fold by fold, so that a batch of folds is a view and never a copy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Run:
    """Neighbouring folds of one size."""

    folds: slice  # within their batch
    rows: slice
    size: int

    def held(self, Z: Floats) -> Floats:
        """The held-out rows of the reordered Z (n, p), as (folds, size, p)."""
        return Z[self.rows].reshape(-1, self.size, Z.shape[1])


@dataclass(frozen=True)
class Batch:
    folds: slice
    runs: list[Run]
    kept: Floats  # (F, 1, 1): how many rows each fold trains on
    rows: slice  # the h rows that they hold out
    owners: Ints  # (h,): each row's fold, within the batch
    n: int  # all the rows

    def alone(self) -> "Batch":
        """For arrays that hold just this batch's rows."""
        if not (first := self.rows.start):
            return self
        runs = [replace(run, rows=slice(run.rows.start - first, run.rows.stop - first)) for run in self.runs]
        return replace(self, runs=runs)

    def sums(self, Z: Floats) -> Floats:
        """Each fold's column sums over its held-out rows, (F, 1, p)."""
        held = [run.held(Z) for run in self.runs]
        return _joined([z if z.shape[1] == 1 else np.einsum("fhp->fp", z)[:, None] for z in held])

    def squares(self, Z: Floats) -> Floats:
        """Each fold's column sums of squares over its held-out rows, (F, 1, p)."""
        held = [run.held(Z) for run in self.runs]
        return _joined([np.einsum("fhp,fhp->fp", z, z) for z in held])[:, None]

    def products(self, Y: Floats, centres: Floats, Z: Floats) -> Floats:
        """Each fold's (Y − centres)ᵀZ over its held-out rows, (F, m, p)."""
        held = [((run.held(Y) - centres[run.folds]).mT, run.held(Z)) for run in self.runs]
        return _joined([y * z if z.shape[1] == 1 else y @ z for y, z in held])


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@dataclass(frozen=True)
class Layout:
    order: Ints  # (n,): the rows of each fold, smallest fold first, then the rows that no fold holds
    bounds: Ints  # (F + 1,): fold f holds order[bounds[f] : bounds[f + 1]]
    sizes: Ints  # (F,)

    def batches(self, width: int) -> Iterator[Batch]:
        n = len(self.order)
        for folds in even_slices(len(self.sizes), width):
            runs, fold, sizes = [], 0, self.sizes[folds]
            row = first = int(self.bounds[folds.start])
            for size, equal in groupby(sizes.tolist()):
                count = len(list(equal))
                runs.append(Run(slice(fold, fold + count), slice(row, row + count * size), size))
                fold, row = fold + count, row + count * size
            kept, owners = n - sizes[:, None, None].astype(np.float64), np.arange(fold).repeat(sizes)
            yield Batch(folds, runs, kept, slice(first, row), owners, n)

    def trains(self, folds: slice) -> Bools:
        """(F, n): whether each of these folds trains on each row."""
        row, bounds = np.arange(len(self.order)), self.bounds[folds.start : folds.stop + 1, None]
        return (row < bounds[:-1]) | (row >= bounds[1:])

    def held(self, fold: int) -> Ints:
        return self.order[self.bounds[fold] : self.bounds[fold + 1]]

    @property
    def folds(self) -> list[Ints]:
        return [self.held(fold) for fold in range(len(self.sizes))]

    def held_rows(self, chosen: Bools) -> list[Ints]:
        return [self.held(fold) for fold in np.flatnonzero(chosen).tolist()]


def lay_out(folds: Sequence[Ints], n: int) -> Layout:
    folds = sorted((held for held in folds if len(held)), key=len)
    sizes = np.array([0, *map(len, folds)])
    held = np.concatenate([np.empty(0, np.intp), *folds])
    return Layout(np.concatenate([held, other_rows(held, n)]), sizes.cumsum(), sizes[1:])


def lay_out_labels(labels: Ints) -> Layout:
    """Rows that share a label form a fold. The order does not depend on what the labels are."""
    rows = labels.argsort(kind="stable")
    ranked = labels[rows]
    bounds = np.concatenate([[True], ranked[1:] != ranked[:-1], [True]]).nonzero()[0]
    sizes = bounds[1:] - bounds[:-1]
    order = rows[(sizes * len(rows) + rows[bounds[:-1]]).repeat(sizes).argsort(kind="stable")]
    sizes.sort()
    sizes.cumsum(out=bounds[1:])
    return Layout(order, bounds, sizes)


def other_rows(held: Ints, n: int) -> Ints:
    kept = np.ones(n, dtype=bool)
    kept[held] = False
    return kept.nonzero()[0]


def as_slice(rows: Ints) -> slice | Ints:
    """Evenly spaced rising rows, as venetian and contiguous folds hold, can be used where they lie."""
    steps = np.diff(rows)
    return slice(rows[0], rows[-1] + 1, steps[0]) if len(steps) and 0 < steps.min() == steps.max() else rows


def even_slices(length: int, limit: int) -> list[slice]:
    """Cut range(length) into the fewest slices of at most `limit`, all of about the same length."""
    count = -(-length // max(limit, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
