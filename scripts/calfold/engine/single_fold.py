"""PLS on one set of training rows, which shares nothing with other folds."""

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import dual, strategy
from calfold.engine.axes import exact_axes, singular_triplets
from calfold.engine.gram import by_gram, resolution_of, split_kernel
from calfold.engine.layout import even_slices, other_rows
from calfold.engine.operators import Operator, diagonal_operator, whole_operator
from calfold.engine.rank import has_rank
from calfold.engine.recurrence import (
    Components,
    extract,
    fitted,
    least_curvature,
    to_coefficients,
    to_directions,
)
from calfold.engine.standardise import Centred, standardise


def fit_components(Z: Floats, x: Centred, y: Centred, count: int) -> tuple[Floats, Floats, Floats, int]:
    """The live gradients (a, p), directions (a, p) and steps (a,), and `count` cut to the rank of Z."""
    count, Vt = min(count, len(Z) - 1, Z.shape[1]), None
    found = _train(whole_operator("rows", Z), x, y, slice(None), count) if count > 0 else None
    if found is None or not _resolved(found, Z, x, 0.0):
        U, s, Vt = singular_triplets(Z, x.noise)
        if not (count := min(count, len(s))):
            return Z[:0], Z[:0], np.empty(0), 0
        found = _train(diagonal_operator(U * s, s**2), x, y, slice(None), count, careful=True)
    live = found.live[0, 0]
    g, d = found.gradients[0, 0, live], (to_directions(found) @ found.gradients)[0, 0, live]
    return *((g, d) if Vt is None else (g @ Vt, d @ Vt)), found.steps[0, 0, live], count


def predict_fold(X: Floats, Y: Floats, held: Ints, scale: bool, out: Floats) -> None:
    """Write the predictions for the `held` rows into out (n, m, A)."""
    train = other_rows(held, len(X))
    x, y = standardise(X, scale, train), standardise(Y, rows=train)
    Z, new = np.multiply(x.Z, x.weights, out=x.Z) if scale else x.Z, x.apply(X[held])
    count = min(out.shape[2], len(Z) - 1)
    plan, found = strategy.for_one_fold(*Z.shape, Y.shape[1], count), None
    if plan.kind == "tridiagonal":
        found = _by_tridiagonal_kernel(Z, new, x, y, count)
    if found is None and plan.dual:
        found = _by_kernel(Z, new, x, y, count)
    elif found is None:
        found = _by_operator(whole_operator(plan.kind, Z), Z, new, x, y, count)
    if found is None:
        axes = exact_axes(Z, x.noise)
        exact = diagonal_operator(axes.scores, axes.eigenvalues)
        found = _by_operator(exact, None, axes.project(new), x, y, min(count, len(axes.eigenvalues)))
    out[held, :, 0 if found is None else found.shape[2] :] = np.nan
    if found is not None:
        out[held, :, : found.shape[2]] = np.add(found, y.centre[:, None], out=found)


def _by_operator(
    operator: Operator, witness: Floats | None, new: Floats, x: Centred, y: Centred, count: int
) -> Floats | None:
    """Centred predictions (h, m, A), or None if in doubt. Without `witness` rows, the operator is exact."""
    m = y.Z.shape[1]
    if not 0 < count <= new.shape[1]:
        return None
    out = np.empty((len(new), m, count))
    for responses in even_slices(m, strategy.batch_width(new.shape[1], count)):
        found = _train(operator, x, y, responses, count, careful=witness is None)
        if witness is not None and not _resolved(found, witness, x, operator.resolution):
            return None
        out[:, responses] = fitted(found, to_coefficients(found)[0], new)
    return out


def _by_kernel(Z: Floats, new: Floats, x: Centred, y: Centred, count: int) -> Floats | None:
    (n, m), h, norms = y.Z.shape, len(new), np.sqrt(y.squares)
    gram, trains = split_kernel(np.vstack([Z, new])), np.repeat([[[1.0, 0.0]]], [n, h], axis=2)
    kernel, Y, out = by_gram(gram), np.hstack([y.Z.T, np.zeros((m, h))]), np.empty((h, m, count))
    folds, rows = np.zeros(h, np.intp), np.arange(n, n + h)
    for responses in even_slices(m, strategy.batch_width(n + h, count)):
        found = dual.solve(kernel, Y[None, responses], norms[responses], count, trains)
        if not _resolved(found, Z, x, gram.resolution):
            return None
        out[:, responses], _ = dual.carried(found, norms[responses], folds, rows)
    return out


def _by_tridiagonal_kernel(Z: Floats, new: Floats, x: Centred, y: Centred, count: int) -> Floats | None:
    """Quicker for many responses, but only as accurate as an unsplit kernel."""
    from calfold.engine.tridiagonal import tridiagonalise  # SciPy takes longer to load than small data to fit

    (n, m), norms, kernel = y.Z.shape, np.sqrt(y.squares), tridiagonalise((Z @ Z.T).T)
    Y, cross = np.split(kernel.rotate(np.vstack([y.Z.T, new @ Z.T])), [m])
    out = np.empty((len(new), m, count))
    for responses in even_slices(m, strategy.batch_width(n, count)):
        found = dual.solve(kernel.product, Y[None, responses], norms[responses], count)
        if not _resolved(found, Z, x, float(resolution_of(np.array(x.norm**2), n))):
            return None
        shares = dual.smoothed(found, np.zeros(1, np.intp), to_coefficients(found)[0].transpose(2, 0, 1))
        out[:, responses] = fitted(found, shares.transpose(1, 2, 0), cross)
    return out


def _train(
    operator: Operator, x: Centred, y: Centred, responses: slice, count: int, careful: bool = False
) -> Components:
    Xty, bound = y.Z[:, responses].T @ operator.Z, x.norm * np.sqrt(y.squares[responses])
    return extract(operator.product, Xty[None], bound, count, careful=careful)


def _resolved(found: Components, Z: Floats, x: Centred, resolution: float) -> bool:
    """Live components prove the rank by themselves; an exhausted response proves nothing."""
    if not found.curvature[0] > least_curvature(x.norm, x.noise, resolution):
        return False
    return not found.exhausted[0] or has_rank(Z, x.noise, found.steps.shape[2])
