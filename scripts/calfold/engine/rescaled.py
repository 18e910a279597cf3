"""An operator for folds that each multiply every row by a factor of their own, as MSC does.

Such folds share no Gram matrix, but a batch of them can still share each pass over the rows. With the rows
written as c + z, a fold's rows less c are w z + (w − 1) c, which keeps the digits of z while w is near 1.
"""

from collections.abc import Callable

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.engine.layout import FoldBatch, FoldLayout
from calfold.engine.recurrence import Components, least_curvature, predict_from_scores
from calfold.engine.standardise import Centred
from calfold.engine.system import Operator, System
from calfold.engine.training import inverse_variances, keep_digits

Factors = Callable[[Bools], Floats]  # the rows that each fold trains on (F, n) -> its factors (F, n)


class _RescaledRows:
    """The rows w z + (w − 1) c of a batch of folds, less each fold's training mean. They are never formed."""

    def __init__(self, x: Centred, batch: FoldBatch, trains: Bools, w: Floats) -> None:
        self.Z = x.Z
        self.c = x.centre
        self.batch = batch
        self.held = np.arange(batch.rows.start, batch.rows.stop)
        self.w = w  # (F, n)
        self.excess = w - 1
        # The multiples (F, n) of z and of c in the training rows, and zero in the held-out rows.
        self.on_z = w * trains
        self.on_c = self.excess * trains
        self.on_c_and_mean = np.stack([self.on_c, trains], axis=1).mT  # (F, n, 2)
        sums = self.on_z @ self.Z + np.outer(self.on_c.sum(axis=1), self.c)
        self.means = sums[:, None] / batch.n_train  # (F, 1, p)
        self.held_scores: list[Floats] = []  # (h, m) for each call of `product`

    def training_squares(self, Z_squared: Floats) -> Floats:
        """Return the column sums of squares (F, 1, p) of the training rows."""
        cross_terms = 2 * (self.on_z * self.on_c) @ self.Z
        of_c = np.outer(np.vecdot(self.on_c, self.on_c), self.c)
        squares = self.on_z**2 @ Z_squared + (cross_terms + of_c) * self.c
        return squares[:, None] - self.batch.n_train * self.means**2

    def held_rows(self) -> Floats:
        """Return the held-out rows (h, p), each as its own fold sees it."""
        folds = self.batch.fold_of_row
        w = self.w[folds, self.held]
        return w[:, None] * self.Z[self.batch.rows] + np.outer(w - 1, self.c) - self.means[folds, 0]

    def transpose_times(self, t: Floats) -> Floats:
        """Return the training rows' transpose times t (F, m, n), as (F, m, p)."""
        sums = t @ self.on_c_and_mean
        return (
            np.tensordot(t * self.on_z[:, None], self.Z, 1)
            + sums[..., :1] * self.c
            - sums[..., 1:] * self.means
        )

    def product(self, d: Floats) -> Floats:
        """Return each fold's XᵀX d for d (F, m, p), and note the held-out rows' scores."""
        t = np.tensordot(d, self.Z.T, 1)
        t += self.excess[:, None] * (t + (d @ self.c)[..., None])
        t -= d @ self.means.mT
        self.held_scores.append(t[self.batch.fold_of_row, :, self.held])
        return self.transpose_times(t)


def by_rescaled_rows(x: Centred, y: Centred, scale: bool, layout: FoldLayout, factors: Factors) -> Operator:
    """Return the operator that passes over X twice for a whole batch, with each fold's own `factors`."""
    n, p = x.Z.shape
    Z_squared = np.square(x.Z)
    original_order = layout.order.argsort()
    least = least_curvature(x.norm, x.noise, 0.0)

    def system(batch: FoldBatch, responses: slice, y_means: Floats) -> System:
        trains = layout.training_mask(batch.folds)
        w = factors(trains[:, original_order])[:, layout.order]
        rows = _RescaledRows(x, batch, trains, w)
        squares = rows.training_squares(Z_squared)
        metric = None
        if scale:
            metric = np.where(x.weights > 0, inverse_variances(squares, batch.n_train), 0)
        precise = keep_digits(squares, x.squares) & (np.abs(w - 1) < 0.5).all(axis=1)

        def predict(found: Components) -> Floats:
            predictions = predict_from_scores(np.array(rows.held_scores), found, batch.fold_of_row)
            return np.where(precise[batch.fold_of_row, None, None], predictions, np.nan)

        held_by_column = batch.for_held_rows().squares(rows.held_rows())
        held_squares = np.vecdot(held_by_column, np.ones(p) if metric is None else metric)[:, 0]
        rhs = rows.transpose_times(y.Z.T[responses] - y_means.mT)
        return System(rows.product, rhs, predict, x.norm, least, metric, held_squares)

    return Operator(system, p, most_folds=max(2**17 // n, 48))
