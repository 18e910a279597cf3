"""Operators on the kernel K = ZZᵀ, whose vectors have one entry for each row: they suit wide data.

The PLS residuals are the shortest in the Krylov space of K and y, and those are means of the residuals gᵢ of
conjugate gradients on K α = y, weighted by 1 / ‖gᵢ‖² (Zhou and Walker 1994). Held-out rows start at zero and
have no weight in the inner product, so their entries end as minus their predictions.
"""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.gram import factored_kernel, gram_product, resolution_of
from calfold.engine.layout import FoldBatch, FoldLayout, other_rows
from calfold.engine.recurrence import Components, Product, least_curvature, running_sums, to_coefficients
from calfold.engine.standardise import DOMINANCE, Centred, standardise
from calfold.engine.system import Operator, System
from calfold.engine.tiles import TwoPassProduct
from calfold.engine.training import training_metric


def by_kernel(x: Centred, y: Centred, layout: FoldLayout) -> Operator:
    """Return the operator that forms K once for all the folds, which rules out autoscaling."""
    kernel = factored_kernel(x.Z)
    system = partial(_system, gram_product(kernel), kernel.resolution, x, y, layout)
    return Operator(system, len(x.Z))


def by_columns(x: Centred, y: Centred, scale: bool, layout: FoldLayout) -> Operator:
    """Return the operator that applies K by two passes over the columns, and can autoscale between them."""
    two_passes = TwoPassProduct(x.Z.T)

    def system(batch: FoldBatch, responses: slice, y_means: Floats) -> System:
        product: Product = two_passes
        if scale:
            product = partial(two_passes, adjust=partial(_autoscale, training_metric(x, batch)))
        return _system(product, 0.0, x, y, layout, batch, responses, y_means)

    return Operator(system, len(x.Z))


def _autoscale(metric: Floats, columns: slice, t: Floats) -> None:
    """Multiply t (F · m, columns) in place by each fold's 1 / variance, `metric` (F, 1, p)."""
    by_fold = t.reshape(len(metric), -1, t.shape[1])
    by_fold *= metric[..., columns]


def _system(
    product: Product,
    resolution: float,
    x: Centred,
    y: Centred,
    layout: FoldLayout,
    batch: FoldBatch,
    responses: slice,
    y_means: Floats,
) -> System:
    """Set up K α = y for a batch of folds, from the product with the K of all the rows."""
    trains = layout.training_mask(batch.folds)[:, None].astype(np.float64)  # (F, 1, n)
    return System(
        product,
        rhs=(y.Z.T[responses] - y_means.mT) * trains,
        predict=partial(_predict_from_held_entries, batch),
        norm=x.norm,
        least_curvature=least_curvature(x.norm, x.noise, resolution),
        metric=trains,
    )


def _predict_from_held_entries(batch: FoldBatch, found: Components) -> Floats:
    """Return centred predictions (h, m, A) from the held-out rows' entries in the residuals.

    They are NaN for a row that some step moves by `DOMINANCE` times more than all the training rows together.
    """
    folds = batch.fold_of_row
    entries = found.gradients[folds, ..., np.arange(batch.rows.start, batch.rows.stop)]  # (h, m, A + 1)
    gg = np.where(found.active, found.gg, 0)
    training_moves = np.where(found.active[..., :-1], gg[..., :-1] + gg[..., 1:], np.inf)
    held_moves = (entries[..., 1:] - entries[..., :-1]) ** 2
    remote = np.any(held_moves > (DOMINANCE * training_moves)[folds], axis=(1, 2))
    entries[remote] = np.nan
    return _to_pls(found, folds, entries[..., 1:] * -found.divisor)


def _to_pls(found: Components, fold_of_row: Ints, iterates: Floats) -> Floats:
    """Turn the predictions (h, m, A) of conjugate gradients into those of PLS, their running means."""
    weights = 1 / found.gg
    sums = running_sums(weights.shape[2])[:, 1:]
    return (iterates * weights[fold_of_row, :, 1:]) @ sums[1:] / (weights @ sums)[fold_of_row]


@dataclass(frozen=True)
class _DiagonalFold:
    """One fold on the eigenvectors of the K of its r training rows."""

    x: Centred  # the training rows
    eigenvalues: Floats  # (r,)
    Y: Floats  # (m, r): the centred responses
    cross: Floats  # (h, r): the kernel between the held-out rows and the training rows

    def predict(self, found: Components) -> Floats:
        """Return centred predictions (h, m, A) for the held-out rows."""
        _, m, count = found.steps.shape
        coefficients = to_coefficients(found)[0].transpose(2, 0, 1)
        shares = _to_pls(found, np.zeros(1, np.intp), coefficients)  # (A, m, A): of each gradient
        scores = found.gradients[0, :, :count].swapaxes(0, 1).reshape(count * m, -1) @ self.cross.T
        scores = scores.reshape(count, m, -1).transpose(1, 2, 0)  # (m, h, A)
        return (scores @ shares.swapaxes(0, 1)).swapaxes(0, 1)


def by_fold_axes(X: Floats, y: Centred, scale: bool, layout: FoldLayout) -> Operator:
    """Return the operator that makes each fold's own K diagonal, which many responses repay.

    No dominant direction is taken out of K, so this resolves less than the other operators do.
    """

    @lru_cache(1)  # a fold's responses may come in several turns
    def diagonalise(start: int, stop: int) -> _DiagonalFold:
        train = other_rows(np.arange(start, stop), len(X))
        x = standardise(X, scale, layout.order[train])
        Z = x.Z
        if scale:
            Z *= x.weights
        eigenvalues, U = np.linalg.eigh(Z @ Z.T)
        Y = y.Z[train]
        held = x.apply(X[layout.order[start:stop]])
        return _DiagonalFold(x, eigenvalues, (Y - Y.mean(axis=0)).T @ U, held @ Z.T @ U)

    def system(batch: FoldBatch, responses: slice, _: Floats) -> System:
        fold = diagonalise(batch.rows.start, batch.rows.stop)
        x = fold.x
        resolution = resolution_of(np.array(2 * x.norm**2), len(x.Z))
        return System(
            product=lambda d: d * fold.eigenvalues,
            rhs=fold.Y[None, responses],
            predict=fold.predict,
            norm=x.norm,
            least_curvature=least_curvature(x.norm, x.noise, resolution),
        )

    return Operator(system, len(X), most_folds=1)
