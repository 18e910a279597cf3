"""PLS for many folds of wide data at once, from one centred copy."""

from functools import partial

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import dual, strategy
from calfold.engine.gram import by_gram, split_kernel
from calfold.engine.layout import Layout, even_slices
from calfold.engine.operators import ByRows
from calfold.engine.rank import proven
from calfold.engine.recurrence import least_curvature
from calfold.engine.standardise import standardise
from calfold.engine.strategy import Kind
from calfold.engine.training import training_metric, training_moments, undominated


def predict_wide(X: Floats, Y: Floats, layout: Layout, scale: bool, kind: Kind, out: Floats) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions are in doubt."""
    x, y = standardise(X, scale, layout.order), standardise(Y, rows=layout.order)
    (n, m, count), norms = out.shape, np.sqrt(y.squares)
    if kind == "gram" and not scale:
        gram = split_kernel(x.Z)
        kernel, resolution = by_gram(gram), gram.resolution
    else:
        kernel = by_rows = ByRows(x.Z.T)
        resolution = 0.0
    least, width = least_curvature(x.norm, x.noise, resolution), strategy.batch_width(n, count)
    sound, exhausted = np.zeros((2, len(layout.sizes)), dtype=bool)
    for batch in layout.batches(width // m):
        trains = layout.trains(batch.folds)[:, None].astype(np.float64)
        y_means, _, clear = training_moments(y, batch)
        if scale:
            metric, varied = training_metric(x, batch)
            kernel = partial(by_rows, adjust=partial(_rescale, metric))
            clear &= varied
        rows, folds = np.arange(batch.rows.start, batch.rows.stop), batch.owners
        levels = (y.centre + y_means[folds, 0])[..., None]
        for responses in even_slices(m, width):
            centred = (y.Z.T[responses] - y_means.mT[:, responses]) * trains
            found = dual.solve(kernel, centred, norms[responses], count, trains)
            clear &= found.curvature > least
            exhausted[batch.folds] |= found.exhausted
            predictions, modest = dual.carried(found, norms[responses], folds, rows)
            clear[folds[~modest]] = False
            out[layout.order[rows], responses] = levels[:, responses] + predictions
        sound[batch.folds] = clear
    if not scale:
        sound &= undominated(x, layout)
    return layout.held_rows(~proven(sound, exhausted, X, x.weights, x.noise, layout, count))


def _rescale(metric: Floats, columns: slice, t: Floats) -> None:
    by_fold = t.reshape(len(metric), -1, t.shape[1])
    by_fold *= metric[..., columns]
