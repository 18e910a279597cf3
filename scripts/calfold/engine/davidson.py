"""The leading principal axes of small folds, refined from those of all the rows (Davidson 1975).

With the whole block's scale, a fold's axes b solve (ZᵀZ − HᵀH) b = μ D b. H holds its held-out rows, and the
diagonal D its variances, which are 1 but for about 1 / n. Each step solves this within a few more dimensions
than are wanted, and then corrects the wanted vectors along all the other axes.

docs/speed.md says what this saves in a whole study.
"""

from collections.abc import Callable, Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import singular_triplets
from calfold.engine.fold_axes import FoldAxes
from calfold.engine.standardise import standardise
from calfold.engine.training import relative_variances

_LARGEST_FOLD = 8  # rows


def _subspace_size(count: int) -> int:
    return 2 * count + _LARGEST_FOLD


def refine_axes(
    X: Floats, Y: Floats, folds: Sequence[Ints], scale: bool, count: int, use: Callable[[FoldAxes], None]
) -> Sequence[Ints]:
    """Hand each fold's `count` axes to `use`, and return the folds left undone."""
    n, p = X.shape
    k = _subspace_size(count)
    if len(folds) < 5 or max(map(len, folds)) > _LARGEST_FOLD or min(n, p) < 4 * k:
        return folds
    x = standardise(X, scale)
    y = standardise(Y)
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    Uty = U.T @ y.Z

    def refine(held: Ints) -> FoldAxes | None:
        n_train = n - len(held)
        D = relative_variances(x, held[None])[0] if scale else np.ones(p)
        U_held = _with_move_of_mean(U[held], n_train)
        y_held = _with_move_of_mean(y.Z[held], n_train)
        similar_scale = D.max() < 2 * D.min()
        if not (len(s) > k and similar_scale and _below_leverage_one(U_held[:, :k])):
            return None
        found = _iterate(s**2, Vt, U_held * s, D, count)
        if found is None:
            return None
        axes, eigenvalues = found
        from_U = axes * s  # (A, r): turns rows of U into scores
        scores = (U_held[:-1] + U_held[-1] / n_train**0.5) @ from_U.T
        Tty = from_U @ Uty - from_U @ U_held.T @ y_held
        y_mean = y.centre - y_held[-1] / n_train**0.5
        return FoldAxes(held, scores, eigenvalues, Tty, y_mean)

    undone: list[Ints] = []
    for tried, held in enumerate(folds):
        if len(undone) > 3 + tried / 2:  # eigenvalues as close as those of noise make for slow steps
            return [*undone, *folds[tried:]]
        fold = refine(held)
        if fold is None:
            undone.append(held)
        else:
            use(fold)
    return undone


def _with_move_of_mean(held: Floats, n_train: int) -> Floats:
    """Add a row that stands for the move of the mean, so that ZᵀZ − HᵀH is centred on the training rows."""
    return np.vstack([held, held.sum(axis=0) / n_train**0.5])


def _below_leverage_one(U_held: Floats) -> bool:
    """Check that the held-out rows carry no direction among these axes alone."""
    return bool(np.linalg.norm(U_held, 2) ** 2 < 1 - 1e-4)


def _iterate(values: Floats, Vt: Floats, H: Floats, D: Floats, count: int) -> tuple[Floats, Floats] | None:
    """Return a fold's axes (A, r) and eigenvalues (A,), or None if they do not converge soon.

    The axes and H (h + 1, r) are on the whole block's axes Vt (r, p), whose eigenvalues are `values`.
    """
    r = len(values)
    k = _subspace_size(count)
    middle = (D.max() + D.min()) / 2  # the constant that stands in for D in a correction
    B = Vt[:k]  # (k, p): the subspace
    C = np.eye(k, r)  # the same, on the whole block's axes
    most_steps = min(r**2 // (3 * k**2), 30)  # as many as a decomposition would cost
    for _ in range(most_steps):
        rotation, ritz_values = _rayleigh_ritz(B, C, values, H, D)
        mu = ritz_values[:count, None]
        if mu[-1, 0] * D.min() <= values[k]:  # a wanted axis might lie outside the subspace
            return None
        B = rotation @ B
        C = rotation @ C
        Db = B[:count] * D
        Db_on_axes = Db @ Vt.T
        # (Λ − HᵀH − μ D) b, along the axes past the first k.
        residual = C[:count, k:] * values[k:] - C[:count] @ H.T @ H[:, k:] - mu * Db_on_axes[:, k:]
        step = _solve_diagonal_plus_gram(mu * middle - values[k:], H[:, k:], residual)
        if np.abs(step).max() < 1e-10:
            return C[:count], mu[:, 0]
        # Beyond the span of the rows, an axis has no part of Db.
        Db_on_axes[:, k:] += step * middle
        B[:count] += (Db_on_axes @ Vt - Db) / middle
        C[:count, k:] += step
    return None


def _rayleigh_ritz(B: Floats, C: Floats, values: Floats, H: Floats, D: Floats) -> tuple[Floats, Floats]:
    """Solve the eigenproblem within the subspace: return the rotation (k, k) of its rows, and the falling μ.

    Square roots keep the small eigenvalues' digits, and a shift ensures that they exist.
    """
    shift = values[len(B)]
    gram = B * D @ B.T
    held = C @ H.T
    whiten = np.linalg.inv(np.linalg.cholesky(gram))
    root = np.linalg.cholesky(C * values @ C.T - held @ held.T + shift * gram)
    vectors, roots, _ = np.linalg.svd(whiten @ root)
    return vectors.T @ whiten, roots**2 - shift


def _solve_diagonal_plus_gram(diagonals: Floats, H: Floats, sides: Floats) -> Floats:
    """Solve (diagonal + HᵀH) x = side for each row of `diagonals` and `sides`, by Woodbury's identity."""
    inverse = 1 / diagonals[..., None]
    sides = sides[..., None]
    W = inverse * H.T
    return (inverse * sides - W @ np.linalg.solve(np.eye(len(H)) + H @ W, W.mT @ sides))[..., 0]
