"""Interchangeable ways to apply a fold's centred XᵀX to its search directions d (F, m, p)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine.gram import by_gram, split_gram
from calfold.engine.layout import Batch
from calfold.engine.quadrature import Nodes
from calfold.engine.recurrence import Components, Product
from calfold.engine.strategy import Kind
from calfold.engine.tiles import in_row_order, tiles
from calfold.engine.training import training_means


@dataclass(frozen=True)
class Operator:
    """ZᵀZ of all the centred rows, before any fold is taken out."""

    Z: Floats  # (n, d): the rows, in the coordinates that `product` works in
    product: Product
    resolution: float = 0.0


@dataclass(frozen=True)
class FoldProduct:
    product: Product
    scores: Callable[[], Floats]  # (calls, h, m): the held-out rows, centred by fold, times each d so far
    signs: Floats | None = None  # (F, 1, p): the metric, where the coordinates have one of their own
    holds: Callable[[Components], Bools | bool] = lambda _: True  # a check of the operator's own


FoldOperator = Callable[[Batch, int], FoldProduct]  # for a batch of folds, and m responses


class ByRows:
    """Zᵀ(Z d). In between, `adjust` may change the scores (F · m, rows) of each tile of rows."""

    def __init__(self, Z: Floats) -> None:
        # A thin product is quicker with its right-hand side in row order, so a small side is copied to be so.
        self.small = Z.size <= 2**16
        self.Z = in_row_order(Z)
        self.Zt = in_row_order(Z.T) if self.small else self.Z.T
        self.parts: dict[int, list[tuple[slice, Floats, Floats]]] = {}

    def __call__(self, d: Floats, adjust: Callable[[slice, Floats], object] | None = None) -> Floats:
        u = stack = d.reshape(-1, d.shape[-1])
        if (vectors := len(stack)) not in self.parts:
            self.parts[vectors] = [
                (rows, self.Z[rows], self.Zt[:, rows]) for rows in tiles(*self.Z.shape, vectors)
            ]
        columns = None if self.small or vectors > 40 else stack.T.copy()
        for rows, z, zt in self.parts[vectors]:  # each tile is used twice while in cache
            t = stack @ zt if columns is None else (z @ columns).T.copy()
            if adjust:
                adjust(rows, t)
            u = np.add(u, t @ z, out=u) if rows.start else t @ z
        return u.reshape(d.shape)


def diagonal_operator(scores: Floats, eigenvalues: Floats, resolution: float = 0.0) -> Operator:
    """On its principal axes ZᵀZ is diagonal. PLS is invariant to the rotation, but autoscaling is not."""
    return Operator(scores, lambda d: d * eigenvalues, resolution)


def whole_operator(kind: Kind, Z: Floats, weights: Floats | None = None) -> Operator:
    if kind == "gram":
        gram = split_gram(Z, weights)
        return Operator(Z, by_gram(gram), gram.resolution)
    return Operator(Z, ByRows(Z))


def downdated(whole: Operator) -> FoldOperator:
    """Subtract the held-out rows' share: suits small folds, and many responses."""
    n = len(whole.Z)

    def for_batch(batch: Batch, m: int) -> FoldProduct:
        runs = [(run.folds, run.held(whole.Z), run.size) for run in batch.runs]
        scores: list[Floats] = []

        def product(d: Floats) -> Floats:
            u = whole.product(d)
            for folds, held, size in runs:
                share = u[folds]
                # The rows sum to zero, so the training mean is minus the held-out sum over n − size.
                if size == 1:
                    t = np.vecdot(d[folds], held) * (n / (n - 1))
                    share -= np.einsum("fm,fhp->fmp", t, held)
                else:
                    t = held @ d[folds].mT
                    t += np.full((1, size), 1 / (n - size)) @ t
                    share -= t.mT @ held
                scores.append(t)
            return u

        return FoldProduct(
            product, lambda: np.concatenate(scores, axis=None).reshape(-1, len(batch.owners), m)
        )

    return for_batch


def masked(whole: ByRows) -> FoldOperator:
    """Two passes over Z serve a whole batch, and need no preparation: suits few folds."""

    def for_batch(batch: Batch, m: int) -> FoldProduct:
        problems, first = batch.owners[:, None] * m + np.arange(m), batch.rows.start
        means = training_means(whole.Z, batch)
        held: list[Floats] = []
        centres: list[Floats] = []

        @cache
        def places(start: int, stop: int) -> tuple[Ints, Ints]:
            """The problems that hold out rows of this tile, and where in its scores."""
            within = problems[max(start - first, 0) : max(stop - first, 0)]
            return within, within * (stop - start) + np.arange(len(within))[:, None] + max(first - start, 0)

        def leave_out(rows: slice, t: Floats) -> None:
            # The rows sum to zero, so the training mean's score in a held-out row both drops it and centres.
            within, flat = places(rows.start, rows.stop)
            held.append(t.take(flat))
            t.put(flat, centres[-1].take(within))

        def product(d: Floats) -> Floats:
            centres.append(np.vecdot(d, means))
            return whole(d, leave_out)

        def scores() -> Floats:
            return np.concatenate(held).reshape(len(centres), -1, m) - np.array(centres)[:, batch.owners]

        return FoldProduct(product, scores)

    return for_batch


def on_nodes(nodes: Nodes) -> FoldOperator:
    """As `downdated` on the principal axes, in fewer dimensions: suits leave-one-out."""

    def for_batch(batch: Batch, m: int) -> FoldProduct:
        signs = nodes.signs[batch.folds, None]
        whole = diagonal_operator(nodes.Z, nodes.values * signs)
        return replace(downdated(whole)(batch, m), signs=signs, holds=partial(nodes.hold, batch.rows))

    return for_batch
