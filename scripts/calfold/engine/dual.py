"""PLS from the kernel K = ZZᵀ, whose vectors have one entry for each row: suits wide data.

The PLS residuals are the shortest in the Krylov space of K and y, and those are means of the residuals gᵢ of
conjugate gradients on K α = y, weighted by 1 / ‖gᵢ‖² (Zhou and Walker 1994). Held-out rows start at zero and
have no weight in the inner product, so their entries end as minus their predictions.
"""

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine.recurrence import Components, Product, extract, running_sums
from calfold.engine.standardise import DOMINANCE

EXACT = 16  # the rounding error of a centred y, in units of ε‖y‖


def solve(kernel: Product, Y: Floats, norms: Floats, count: int, trains: Floats | None = None) -> Components:
    """For centred Y (F, m, n) of about these `norms` (m,), which is zero wherever `trains` (F, 1, n) is."""
    return extract(kernel, Y, EXACT * norms, count, trains, dual=True)


def carried(found: Components, norms: Floats, folds: Ints, rows: Ints) -> tuple[Floats, Bools]:
    """The centred predictions (h, m, A) of held-out `rows`, each from its fold of the batch.

    Also the rows that no step moves by more than `DOMINANCE` times all the training rows together.
    """
    entries, lengths = found.gradients[folds, ..., rows], np.where(found.live, found.lengths, 0)
    moved = np.where(found.live[..., :-1], lengths[..., :-1] + lengths[..., 1:], np.inf)
    modest = np.all((entries[..., 1:] - entries[..., :-1]) ** 2 <= (DOMINANCE * moved)[folds], axis=(1, 2))
    return smoothed(found, folds, entries[..., 1:] * (-EXACT * norms[:, None])), modest


def smoothed(found: Components, folds: Ints, iterates: Floats) -> Floats:
    """From the predictions (h, m, A) of conjugate gradients to those of PLS."""
    # An exact fit outweighs every residual before it.
    weights = np.where(found.live, 1 / found.lengths, 1e100)
    weights[..., 1:] *= found.live[..., :-1]
    sums = running_sums(weights.shape[2])[:, 1:]
    return (iterates * weights[folds, :, 1:]) @ sums[1:] / (weights @ sums)[folds]
