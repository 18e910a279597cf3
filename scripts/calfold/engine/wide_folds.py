"""PLS for many folds of wide data at once, from one centred copy."""

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import dual, strategy
from calfold.engine.gram import split_gram
from calfold.engine.layout import Layout, even_slices
from calfold.engine.operators import by_gram, by_rows
from calfold.engine.rank import proven
from calfold.engine.recurrence import Product, least_curvature
from calfold.engine.standardise import standardise
from calfold.engine.strategy import Kind
from calfold.engine.training import fold_metric, training_moments


def predict_wide(X: Floats, Y: Floats, layout: Layout, scale: bool, kind: Kind, out: Floats) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions are in doubt."""
    x, y = standardise(X, scale, layout.order), standardise(Y, rows=layout.order)
    (n, m, count), norms = out.shape, np.sqrt(y.squares)
    if kind == "gram":
        gram = split_gram(x.Z.T)
        kernel, resolution = by_gram(gram), gram.resolution
    else:
        Zt, resolution = x.Z.T.copy(), 0.0
        kernel = by_rows(Zt)
    least, width = least_curvature(x.norm, x.noise, resolution), strategy.batch_width(n, count)
    sound, exhausted = np.zeros((2, len(layout.sizes)), dtype=bool)
    for batch in layout.batches(width // m):
        trains = layout.trains(batch.folds)[:, None].astype(np.float64)
        y_means, _, clear = training_moments(y, batch)
        if scale:
            _, squares, varied = training_moments(x, batch)
            kernel = by_rows(Zt, fold_metric(squares, batch.kept)[:, 0].T)
            clear &= varied
        rows = np.arange(batch.runs[0].rows.start, batch.runs[-1].rows.stop)
        folds = np.arange(len(trains)).repeat(layout.sizes[batch.folds])
        product, levels = _centred(kernel, trains / batch.kept), (y.centre + y_means[folds, 0])[..., None]
        for responses in even_slices(m, width):
            centred = (y.Z.T[responses] - y_means.mT[:, responses]) * trains
            found = dual.solve(product, centred, norms[responses], trains, count)
            clear &= found.curvature > least
            exhausted[batch.folds] |= found.exhausted
            predictions = dual.held_out(found, norms[responses], folds, rows)
            out[layout.order[rows], responses] = levels[:, responses] + predictions
        sound[batch.folds] = clear
    return layout.held_rows(~proven(sound, exhausted, X, x.weights, x.noise, layout, count))


def _centred(kernel: Product, shares: Floats) -> Product:
    """The directions sum to zero over the training rows, so only the result needs centring."""

    def product(d: Floats) -> Floats:
        u = kernel(d)
        u -= u @ shares.mT
        return u

    return product
