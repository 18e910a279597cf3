"""Interchangeable ways to apply a fold's centred XᵀX to its search directions d (F, m, p)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from calfold.arrays import Floats
from calfold.engine.gram import Gram, split_gram
from calfold.engine.layout import Batch, Layout
from calfold.engine.quadrature import Nodes
from calfold.engine.recurrence import Product
from calfold.engine.strategy import Kind
from calfold.engine.tiles import tiles


@dataclass(frozen=True)
class Operator:
    """ZᵀZ of all the centred rows, before any fold is taken out."""

    Z: Floats  # (n, d): the rows, in the coordinates that `product` works in
    product: Product
    resolution: float = 0.0


@dataclass(frozen=True)
class FoldProduct:
    product: Product
    # Where the held-out scores are a by-product, every call adds them (folds, m, size) to each run's list.
    scores: list[list[Floats]] | None = None
    signs: Floats | None = None  # (F, 1, p): the metric, where the coordinates have one of their own


FoldOperator = Callable[[Batch, Floats], FoldProduct]  # from a batch and its training means (F, 1, p)


def by_rows(Z: Floats, mask: Floats | None = None, extra: Floats | None = None) -> Product:
    """Zᵀ(Z d), with the rows of Z and then those of `extra` weighted for each fold by `mask` (rows, F)."""

    def block(rows: slice) -> Floats:
        if extra is None or rows.stop <= len(Z):
            return Z[rows]
        return np.vstack([Z[rows], extra[max(rows.start - len(Z), 0) : rows.stop - len(Z)]])

    @cache
    def parts(vectors: int) -> list[tuple[Floats, Floats | None]]:
        keep = None if mask is None else mask.repeat(vectors // mask.shape[1], axis=1)
        cuts = tiles(len(Z if mask is None else mask), Z.shape[1], vectors)
        return [(block(rows), None if keep is None else keep[rows]) for rows in cuts]

    def product(d: Floats) -> Floats:
        columns = d.reshape(-1, d.shape[-1]).T.copy()
        for i, (z, keep) in enumerate(parts(columns.shape[1])):  # each tile is used twice while in cache
            t = z @ columns
            if keep is not None:
                t *= keep
            if i == 0:
                u = t.T @ z
            else:
                u += t.T @ z
        return u.reshape(d.shape)

    return product


def with_border(core: Product, border: Floats, V: Floats) -> Product:
    """For Z = TVᵀ + E, from the product with EᵀE, Tᵀ[T E] (k, k + p) and V (p, k), or each fold's own."""
    if not (k := V.shape[-1]):
        return core
    # ZᵀZ = EᵀE + [V  EᵀT] [TᵀT Vᵀ + TᵀE ; Vᵀ], and the two terms must not be added up beforehand.
    left = np.concatenate([V, border[..., k:].mT], axis=-1)
    right = np.concatenate([border[..., :k] @ V.mT + border[..., k:], V.mT], axis=-2)

    def product(d: Floats) -> Floats:
        u, stack = core(d), d if V.ndim == 3 else d.reshape(-1, d.shape[-1])
        u += (stack @ left @ right).reshape(d.shape)
        return u

    return product


def by_gram(gram: Gram) -> Product:
    p, k = gram.V.shape
    return with_border(
        lambda d: (d.reshape(-1, p) @ gram.total[k:, k:]).reshape(d.shape), gram.total[:k], gram.V
    )


def diagonal_operator(scores: Floats, eigenvalues: Floats, resolution: float = 0.0) -> Operator:
    """On its principal axes ZᵀZ is diagonal. PLS is invariant to the rotation, but autoscaling is not."""
    return Operator(scores, lambda d: d * eigenvalues, resolution)


def whole_operator(kind: Kind, Z: Floats, weights: Floats | None = None) -> Operator:
    if kind == "gram":
        gram = split_gram(Z, weights)
        return Operator(Z, by_gram(gram), gram.resolution)
    return Operator(Z, by_rows(Z))


def downdated(whole: Operator) -> FoldOperator:
    """Subtract the held-out rows' share: suits small folds, and many responses."""
    n = len(whole.Z)

    def for_batch(batch: Batch, _: Floats) -> FoldProduct:
        runs = [(run.folds, run.held(whole.Z), run.size) for run in batch.runs]
        scores: list[list[Floats]] = [[] for _ in runs]

        def product(d: Floats) -> Floats:
            u = whole.product(d)
            for (folds, held, size), found in zip(runs, scores, strict=True):
                t = d[folds] @ held.mT
                # The rows sum to zero, so the training mean is minus the held-out sum over n − size.
                if size == 1:
                    t *= n / (n - 1)
                    u[folds] -= t * held
                else:
                    t += t.sum(axis=2, keepdims=True) / (n - size)
                    u[folds] -= t @ held
                found.append(t)
            return u

        return FoldProduct(product, scores)

    return for_batch


def masked(Z: Floats, layout: Layout) -> FoldOperator:
    """Two passes over Z serve a whole batch: needs no preparation, and suits wide data."""

    def for_batch(batch: Batch, means: Floats) -> FoldProduct:
        mask, kept = layout.trains(batch.folds).T, batch.kept[:, 0, 0]
        # Centring takes off kept · mean meanᵀ: one more row, unless the mean is a multiple of the held row.
        if batch.runs[-1].size == 1:
            return FoldProduct(by_rows(Z, np.where(mask, 1, -1 / kept)))
        return FoldProduct(by_rows(Z, np.vstack([mask, np.diag(-1.0 * kept)]), means[:, 0]))

    return for_batch


def on_nodes(nodes: Nodes) -> FoldOperator:
    """As `downdated` on the principal axes, in fewer dimensions: suits leave-one-out."""

    def for_batch(batch: Batch, means: Floats) -> FoldProduct:
        signs = nodes.signs[batch.folds, None]
        whole = diagonal_operator(nodes.Z, nodes.values * signs)
        return replace(downdated(whole)(batch, means), signs=signs)

    return for_batch
