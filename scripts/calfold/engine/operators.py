"""Interchangeable ways to apply a fold's centred XᵀX to its search directions d (F, m, p)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from calfold.arrays import Floats
from calfold.engine.axes import Axes, quick_axes
from calfold.engine.gram import split_gram
from calfold.engine.layout import Batch, Layout
from calfold.engine.recurrence import Product
from calfold.engine.strategy import Kind
from calfold.engine.tiles import tiles


@dataclass(frozen=True)
class Operator:
    """ZᵀZ of all the centred rows, before any fold is taken out."""

    Z: Floats  # (n, d): the rows, in the coordinates that `product` works in
    product: Product
    resolution: float = 0.0
    project: Callable[[Floats], Floats] = lambda rows: rows  # takes other rows into those coordinates


@dataclass(frozen=True)
class FoldProduct:
    product: Product
    # Where the held-out scores are a by-product, every call adds them (folds, m, size) to each run's list.
    scores: list[list[Floats]] | None = None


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


def by_gram(G: Floats, V: Floats) -> Product:
    """From a split Gram matrix (k + p, k + p), or one for each fold (F, k + p, k + p)."""
    p, k = V.shape
    # ZᵀZ = EᵀE + [V  EᵀT] [TᵀT Vᵀ + TᵀE ; Vᵀ], and the two terms must not be added up beforehand.
    left, right = np.empty((*G.shape[:-2], p, 2 * k)), np.empty((*G.shape[:-2], 2 * k, p))
    left[..., :k], left[..., k:] = V, G[..., k:, :k]
    right[..., :k, :], right[..., k:, :] = G[..., :k, :k] @ V.T + G[..., :k, k:], V.T

    def product(d: Floats) -> Floats:
        stack = d if G.ndim == 3 else d.reshape(-1, p)
        u = stack @ G[..., k:, k:]
        if k:
            u += stack @ left @ right
        return u.reshape(d.shape)

    return product


def diagonal_operator(scores: Floats, eigenvalues: Floats) -> Operator:
    """On its principal axes ZᵀZ is diagonal. PLS is invariant to the rotation, but autoscaling is not."""
    return Operator(scores, lambda d: d * eigenvalues)


def axes_operator(axes: Axes) -> Operator:
    diagonal = diagonal_operator(axes.scores, axes.eigenvalues)
    return replace(diagonal, resolution=axes.resolution, project=axes.project)


def whole_operator(kind: Kind, Z: Floats, noise: float, weights: Floats | None = None) -> Operator:
    if kind == "diagonal":
        return axes_operator(quick_axes(Z, noise))
    if kind == "gram":
        gram = split_gram(Z, weights)
        return Operator(Z, by_gram(gram.total, gram.V), gram.resolution)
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
        row, bounds = np.arange(len(Z))[:, None], layout.bounds[batch.folds.start : batch.folds.stop + 1]
        mask = (row < bounds[:-1]) | (row >= bounds[1:])
        kept = len(Z) - layout.sizes[batch.folds]
        # Centring takes off kept · mean meanᵀ: one more row, unless the mean is a multiple of the held row.
        if batch.runs[-1].size == 1:
            return FoldProduct(by_rows(Z, np.where(mask, 1, -1 / kept)))
        return FoldProduct(by_rows(Z, np.vstack([mask, np.diag(-1.0 * kept)]), means[:, 0]))

    return for_batch


def blockwise(Z: Floats, weights: Floats | None, layout: Layout) -> tuple[FoldOperator, float]:
    """A Gram matrix for each fold, for the price of one ZᵀZ, and their resolution: suits few, tall folds."""
    gram = split_gram(Z, weights, layout.bounds.tolist())
    training = np.subtract(gram.total, gram.blocks, out=gram.blocks)

    def for_batch(batch: Batch, means: Floats) -> FoldProduct:
        uncentred = by_gram(training[batch.folds], gram.V)
        sums = means * (len(Z) - layout.sizes[batch.folds, None, None])
        return FoldProduct(lambda d: uncentred(d) - d @ means.mT * sums)

    return for_batch, gram.resolution
