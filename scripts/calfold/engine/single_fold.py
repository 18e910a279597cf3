"""PLS on one set of training rows, which shares nothing with other folds."""

from dataclasses import replace

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import strategy
from calfold.engine.axes import exact_axes, singular_triplets
from calfold.engine.gram import gram_root
from calfold.engine.layout import even_slices, other_rows
from calfold.engine.operators import Operator, axes_operator, diagonal_operator, whole_operator
from calfold.engine.rank import has_rank
from calfold.engine.recurrence import (
    Components,
    clear_of_false_dimensions,
    extract,
    least_curvature,
    on_directions,
    predictions,
)
from calfold.engine.standardise import Centred, standardise
from calfold.engine.tiles import thin_product


def fit_components(Z: Floats, x: Centred, y: Centred, count: int) -> tuple[Floats, Floats, Floats, int]:
    """The live gradients (a, p), directions (a, p) and steps (a,), and `count` cut to the rank of Z."""
    count = min(count, len(Z) - 1, Z.shape[1])
    found = _train(whole_operator("rows", Z, x.noise), Z, x, y, slice(None), count)
    Vt = None
    if found is None:
        U, s, Vt = singular_triplets(Z, x.noise)
        count = min(count, len(s))
        found = _train(diagonal_operator(U * s, s**2), None, x, y, slice(None), count)
    if found is None:
        return Z[:0], Z[:0], np.empty(0), 0
    live = found.live[0, 0]
    g, d = found.gradients[0, 0, live], on_directions(found.gradients.mT, found.lengths)[0, 0].T[live]
    return *((g, d) if Vt is None else (g @ Vt, d @ Vt)), found.steps[0, 0, live], count


def predict_fold(X: Floats, Y: Floats, held: Ints, scale: bool, out: Floats) -> None:
    """Write the predictions for the `held` rows into out (n, m, A)."""
    train = other_rows(held, len(X))
    x, y = standardise(X, scale, train), standardise(Y, rows=train)
    Z, new = np.multiply(x.Z, x.weights, out=x.Z) if scale else x.Z, x.apply(X[held])
    (n, p), m = Z.shape, Y.shape[1]
    count = min(out.shape[2], n - 1)
    plan = strategy.for_one_fold(n, p, m, count)

    def attempt(operator: Operator, new: Floats, witness: Floats | None) -> bool:
        out[held] = np.nan
        new = operator.project(new)
        reach = min(count, new.shape[1])
        for responses in even_slices(m, strategy.batch_width(new.shape[1], count, plan.kind)):
            found = _train(operator, witness, x, y, responses, count if witness is not None else reach)
            if found is None or (
                operator.resolution
                and plan.rebuilds_rows(n, p)
                and not clear_of_false_dimensions(found, y.squares[None, responses], operator.resolution)[0]
            ):
                return False
            scores = on_directions(thin_product(new, found.gradients.mT), found.lengths)
            out[held, responses, :reach] = predictions(scores, found.steps, y.centre[None, responses])[0]
        return True

    if plan.compress:
        root, resolution = gram_root(np.vstack([Z, new]).T)
        operator = whole_operator(plan.kind, root.T[:n], x.noise)
        done = attempt(replace(operator, resolution=operator.resolution + resolution), root.T[n:], Z)
    else:
        done = attempt(whole_operator(plan.kind, Z, x.noise), new, Z)
    if not done:
        attempt(axes_operator(exact_axes(Z, x.noise)), new, None)


def _train(
    operator: Operator, witness: Floats | None, x: Centred, y: Centred, responses: slice, count: int
) -> Components | None:
    """The components, or None if they are in doubt. Without `witness` rows, the operator is exact."""
    if not 0 < count <= operator.Z.shape[1]:
        return None
    Xty, bound = y.Z[:, responses].T @ operator.Z, x.norm * np.sqrt(y.squares[responses])
    found = extract(operator.product, Xty[None], bound, count, careful=witness is None)
    if witness is None:
        return found
    # Live components prove the rank by themselves; an exhausted response proves nothing.
    resolved = found.curvature[0] > least_curvature(x.norm, x.noise, operator.resolution)
    return found if resolved and (found.live.all() or has_rank(witness, x.noise, count)) else None
