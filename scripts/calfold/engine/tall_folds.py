"""PLS for a few large folds, each from its own Gram matrix."""

from collections.abc import Iterable, Iterator

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import strategy
from calfold.engine.fold_grams import fold_grams, streamed
from calfold.engine.fold_systems import as_they_are, rotated
from calfold.engine.gram import resolution_of
from calfold.engine.layout import Layout, as_slice, even_slices
from calfold.engine.rank import proven
from calfold.engine.recurrence import extract, least_curvature, to_coefficients
from calfold.engine.standardise import EPS, standardise, weigh
from calfold.engine.tiles import thin_product
from calfold.engine.training import fold_metric, survives, training_moments
from calfold.engine.triangles import one_thread

Part = tuple[Ints | slice, Floats]  # some held-out rows: their places in X, and their values


def predict_tall(X: Floats, Y: Floats, layout: Layout, scale: bool, rotate: bool, out: Floats) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions are in doubt.

    With `rotate`, each Gram matrix is first made tridiagonal, which many responses repay.
    """
    X, y = np.ascontiguousarray(X), standardise(Y, rows=layout.order)
    (n, p), (m, count), folds = X.shape, out.shape[1:], len(layout.sizes)
    with one_thread():
        grams, (every,) = fold_grams(X, y.Z, layout, scale), layout.batches(folds)
    squares = grams.squares()[:, None]
    weights, norm, noise = weigh(squares[-1, 0], n * (grams.origin + grams.means[-1]) ** 2, n, scale)
    (y_means, _, sound), metric = training_moments(y, every), np.broadcast_to(weights, (folds, 1, p))
    squares[..., weights == 0] = 0
    if scale:
        metric = fold_metric(squares[:-1], every.kept)
    least = least_curvature(norm, noise, resolution_of(metric[:, 0] @ grams.diagonal[-1], p))
    sound &= grams.sound[:-1] & survives(squares[:-1], squares[-1])
    exhausted = np.zeros(folds, dtype=bool)

    # Held-out rows need centring only where their offsets would cost digits.
    origin = grams.origin if noise > 1e3 * EPS * norm else None
    means = grams.means + (grams.origin if origin is None else 0)

    def held(fold: int) -> Iterator[Part]:
        if origin is None and (rows := as_slice(layout.held(fold))):
            yield rows, X[rows]
        else:
            for part, Z in streamed(X, origin, layout, slice(*layout.bounds[fold : fold + 2])):
                yield layout.order[part], Z

    width, bound, levels = strategy.batch_width(p, count), norm * np.sqrt(y.squares), y.centre + y_means[:, 0]
    for batch in even_slices(folds, 1 if rotate else min(width // m, strategy.triangles_in_cache(p))):
        if rotate:
            fold = batch.start
            system, to_axes = rotated(grams, fold, np.sqrt(metric[fold, 0]), layout.sizes[fold])
            parts = [(rows, to_axes(Z - means[fold])) for rows, Z in held(fold)]
        else:
            system = as_they_are(grams, batch, metric[batch] if scale else None)
        for responses in even_slices(m, width):
            with one_thread():
                Xty = system.Xty[:, responses]
                found = extract(system.product, Xty, bound[responses], count, system.metric)
            sound[batch] &= found.curvature > least[batch]
            exhausted[batch] |= found.exhausted
            coefficients = to_coefficients(found) @ found.gradients
            if system.metric is not None:
                coefficients *= system.metric[:, None]
            for fold, B in enumerate(coefficients, batch.start):
                level = levels[fold, responses, None]
                if rotate:
                    B[..., -1] = level  # spares a pass over the many predictions
                    _write(parts, B, None, out[:, responses])
                else:
                    _write(held(fold), B, level - B @ means[fold], out[:, responses])
    return layout.held_rows(~proven(sound, exhausted, X, weights, noise, layout, count))


def _write(held: Iterable[Part], B: Floats, intercepts: Floats | None, out: Floats) -> None:
    """Put the rows times the coefficients B (m, A, p) into out (n, m, A), in place where that is a matrix."""
    for rows, Z in held:
        in_place = isinstance(rows, slice) and out[0].flags.c_contiguous
        sums = out[rows] if in_place else np.empty((len(Z), *B.shape[:2]))
        thin_product(Z, B.reshape(-1, B.shape[2]).T, sums.reshape(len(Z), -1))
        if intercepts is not None:
            sums += intercepts
        if not in_place:
            out[rows] = sums
