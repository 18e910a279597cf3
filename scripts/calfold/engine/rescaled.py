"""An operator for folds that each multiply every row by a factor of their own, as MSC does.

Such folds share no Gram matrix, but a batch of them can still share each pass over the rows. With the rows
written as c + z, a fold's rows less c are w z + (w − 1) c, which keeps the digits of z while w is near 1.
"""

from collections.abc import Callable

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.engine.layout import Batch, Layout
from calfold.engine.recurrence import Components, least_curvature, predict_from_scores
from calfold.engine.standardise import Centred
from calfold.engine.system import Operator, System
from calfold.engine.training import fold_metric, keep_digits

Factors = Callable[[Bools], Floats]  # the rows that each fold trains on (F, n) -> its factors (F, n)


def by_rescaled_rows(x: Centred, y: Centred, scale: bool, layout: Layout, factors: Factors) -> Operator:
    Z, c, (n, p) = x.Z, x.centre, x.Z.shape
    Z2, given = np.square(Z), layout.order.argsort()

    def system(batch: Batch, responses: slice, y_means: Floats) -> System:
        trains, held = layout.trains(batch.folds), (batch.owners, np.arange(n)[batch.rows])
        w = factors(trains[:, given])[:, layout.order]
        on_z, on_c = w * trains, (w - 1) * trains
        means = (on_z @ Z + np.outer(on_c.sum(axis=1), c))[:, None] / batch.kept
        squares = on_z**2 @ Z2 + (2 * (on_z * on_c) @ Z + np.outer(np.vecdot(on_c, on_c), c)) * c
        squares = squares[:, None] - batch.kept * means**2
        metric = fold_metric(squares, batch.kept) * (x.weights > 0) if scale else None
        rows = w[held][:, None] * Z[batch.rows] + np.outer(w[held] - 1, c) - means[batch.owners, 0]
        precise = keep_digits(squares, x.squares) & (np.abs(w - 1) < 0.5).all(axis=1)
        scores, sides, excess = [], np.stack([on_c, trains], axis=1).mT, (w - 1)[:, None]

        def transposed(t: Floats) -> Floats:
            """The centred training rows' transpose times t (F, m, n)."""
            sums = t @ sides
            return np.tensordot(t * on_z[:, None], Z, 1) + sums[..., :1] * c - sums[..., 1:] * means

        def product(d: Floats) -> Floats:
            t = np.tensordot(d, Z.T, 1)
            t += excess * (t + (d @ c)[..., None])
            t -= d @ means.mT
            scores.append(t[held[0], :, held[1]])
            return transposed(t)

        def predict(found: Components) -> Floats:
            predictions = predict_from_scores(np.array(scores), found, batch.owners)
            return np.where(precise[batch.owners, None, None], predictions, np.nan)

        sizes = np.vecdot(batch.alone().squares(rows), np.ones(p) if metric is None else metric)[:, 0]
        rhs, least = transposed(y.Z.T[responses] - y_means.mT), least_curvature(x.norm, x.noise, 0.0)
        return System(product, rhs, predict, x.norm, least, metric, sizes)

    return Operator(system, p, most_folds=max(2**17 // n, 48))
