"""Out-of-fold predictions of ridge and least squares from one decomposition of all the rows.

With hat matrix H and residuals r, the prediction errors of the held-out rows h are (I − H_hh)⁻¹ r_h. That
holds for autoscaled folds too, if H is that of all the rows under the fold's own scale.
"""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import Triplets
from calfold.engine.layout import lay_out
from calfold.engine.standardise import Centred, standardise
from calfold.engine.training import relative_variances


def predict_by_hat(
    svd: Triplets,
    penalties: Floats,
    Y: Floats,
    folds: Sequence[Ints],
    out: Floats,
    margin: float = 1e-6,
    autoscaled: Centred | None = None,
) -> list[Ints]:
    """Write into out (n, m, L). Return the folds left undone, such as those within `margin` of leverage 1.

    `svd` is of the standardised X. Where each fold learns its own scale, `autoscaled` is that X.
    """
    (U, s, Vt), layout, y = svd, lay_out(folds, len(Y)), standardise(Y).Z
    (n, r), least = U.shape, penalties.min()
    Q = np.column_stack([np.full(n, n**-0.5), U])
    Qty = Q.T @ y
    # Where Q spans everything, I − QQᵀ is zero, and computing it would only add rounding error.
    complete = r + 1 == n
    unexplained = np.zeros_like(y) if complete else y - Q @ Qty
    undone: list[Ints] = []
    for batch in layout.batches(2**17 // (layout.sizes.max(initial=1) * (Vt.shape[1] + Y.shape[1]))):
        for run in batch.runs:
            rows = layout.order[run.rows].reshape(-1, run.size)
            # A fold with more rows than Q has columns is solved within the span of its part of Q.
            basis, R = np.linalg.qr(Q[rows]) if run.size > r + 1 else (None, Q[rows])
            complement = (np.eye(R.shape[1]) - R @ R.mT) * (not complete)
            spectrum = np.linalg.eigvalsh(complement + R[..., 1:] * (least / (s**2 + least)) @ R[..., 1:].mT)
            done = spectrum[:, 0] > margin * (spectrum[:, -1] if complete else 1)
            variances = relative_variances(autoscaled, rows) if autoscaled else np.ones((len(rows), 1))
            done &= variances.max(axis=1) < 2 * variances.min(axis=1)
            undone.extend(rows[~done])
            rows, R, complement, metric = rows[done], R[done, :, 1:], complement[done], 1 / variances[done]
            basis = None if basis is None else basis[done]
            for setting, penalty in enumerate(penalties):
                shrunk = _shrink(R, s, Vt, metric[:, None], penalty)
                errors, system = unexplained[rows], complement + shrunk @ R.mT
                inside = errors if basis is None else basis.mT @ errors
                solved = np.linalg.solve(system, inside + shrunk @ Qty[1:])
                errors = solved if basis is None else errors + basis @ (solved - inside)
                out[rows, :, setting] = Y[rows] - errors
    return undone


def _shrink(U: Floats, s: Floats, Vt: Floats, metric: Floats, penalty: float) -> Floats:
    """λ U (S Vᵀ metric V S + λ)⁻¹, for rows U (F, h, r) and each fold's metric (F, 1, p).

    A small fold's metric is a constant but for about 1 / n. The constant alone gives a diagonal system, which
    preconditions a Richardson iteration: each step multiplies the error by at most `rate`.
    """
    low, high = metric.min(axis=2, keepdims=True), metric.max(axis=2, keepdims=True)
    diagonal = (high + low) / 2 * s**2 + penalty
    rest, rate = metric - (high + low) / 2, (high - low) / (high + low)
    step = penalty * U / diagonal
    found, active = step.copy(), np.arange(len(U))
    limit = 1e-20 * np.vecdot(step, step * diagonal)
    while True:
        errors = np.vecdot(step * rate[active] ** 2, step * diagonal[active])
        if not (unsettled := (errors > limit[active]).any(axis=1)).any():
            return found
        active, step = active[unsettled], step[unsettled]
        columns = np.tensordot(step * s, Vt, 1) * rest[active]
        step = np.tensordot(columns, Vt.T, 1) * (-s / diagonal[active])
        found[active] += step
