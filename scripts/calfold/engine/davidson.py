"""The leading principal axes of small folds, refined from those of all the rows (Davidson 1975).

With the whole block's scale, a fold's axes b solve (ZᵀZ − HᵀH) b = μ D b. H holds its held-out rows, and the
diagonal D its variances, which are 1 but for about 1 / n. Each step solves this within a few more dimensions
than are wanted, and then corrects the wanted vectors along all the other axes.
"""

from collections.abc import Callable, Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import singular_triplets
from calfold.engine.fold_axes import FoldAxes
from calfold.engine.standardise import standardise
from calfold.engine.training import relative_variances

LARGEST_FOLD = 8


def _subspace_size(count: int) -> int:
    return 2 * count + LARGEST_FOLD


def refine_axes(
    X: Floats, Y: Floats, folds: Sequence[Ints], scale: bool, count: int, use: Callable[[FoldAxes], None]
) -> Sequence[Ints]:
    """Hand each fold's `count` axes to `use`, and return the folds left undone."""
    if len(folds) < 5 or max(map(len, folds)) > LARGEST_FOLD or min(X.shape) < 4 * _subspace_size(count):
        return folds
    x, y = standardise(X, scale), standardise(Y)
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    Uty, k = U.T @ y.Z, _subspace_size(count)
    undone: list[Ints] = []
    for tried, held in enumerate(folds):
        if len(undone) > 3 + tried / 2:  # eigenvalues as close as those of noise make for slow steps
            return [*undone, *folds[tried:]]
        # A last row, which stands for the move of the mean, completes H.
        kept, D = len(X) - len(held), relative_variances(x, held[None])[0] if scale else np.ones(X.shape[1])
        H, y_held = (np.vstack([M[held], M[held].sum(axis=0) / kept**0.5]) for M in (U, y.Z))
        precise = len(s) > k and D.max() < 2 * D.min() and np.linalg.norm(H[:, :k], 2) ** 2 < 1 - 1e-4
        if precise and (found := _refine(s**2, Vt, H * s, D, count)):
            axes, values = found[0] * s, found[1]
            scores, y_mean = (H[:-1] + H[-1] / kept**0.5) @ axes.T, y.centre - y_held[-1] / kept**0.5
            use(FoldAxes(held, scores, values, axes @ Uty - axes @ H.T @ y_held, y_mean))
        else:
            undone.append(held)
    return undone


def _refine(values: Floats, Vt: Floats, H: Floats, D: Floats, count: int) -> tuple[Floats, Floats] | None:
    """The fold's axes (A, r) and eigenvalues. They and H (h + 1, r) are on the whole block's axes Vt."""
    k, middle = _subspace_size(count), (D.max() + D.min()) / 2
    B, C, tail = Vt[:k], np.eye(k, len(Vt)), H[:, k:]  # the subspace (k, p), and the same on those axes
    for _ in range(min(len(Vt) ** 2 // (3 * k**2), 30)):  # as many steps as a decomposition would cost
        # Rayleigh–Ritz. Square roots keep the small eigenvalues' digits, and a shift ensures them.
        gram, held = B * D @ B.T, C @ H.T
        whiten = np.linalg.inv(np.linalg.cholesky(gram))
        turn, roots, _ = np.linalg.svd(
            whiten @ np.linalg.cholesky(C * values @ C.T - held @ held.T + values[k] * gram)
        )
        turn, mu = turn.T @ whiten, roots[:count, None] ** 2 - values[k]
        if mu[-1, 0] * D.min() <= values[k]:  # a wanted axis might lie outside the subspace
            return None
        B, C = turn @ B, turn @ C
        Db = B[:count] * D
        along = Db @ Vt.T
        residual = (C[:count, k:] * values[k:] - C[:count] @ H.T @ tail - mu * along[:, k:])[..., None]
        # (μ · middle − Λ + HᵀH)⁻¹ times the residual, by Woodbury's identity.
        inverse = 1 / (mu * middle - values[k:])[..., None]
        U = inverse * tail.T
        step = (inverse * residual - U @ np.linalg.solve(np.eye(len(H)) + tail @ U, U.mT @ residual))[..., 0]
        if np.abs(step).max() < 1e-10:
            return C[:count], mu[:, 0]
        # Beyond the span of the rows, an axis has no part of Db.
        along[:, k:] += step * middle
        B[:count] += (along @ Vt - Db) / middle
        C[:count, k:] += step
    return None
