"""Out-of-fold predictions of ridge and least squares from one fit to all the rows.

With hat matrix H and residuals r, the prediction errors of the held-out rows h are (I − H_hh)⁻¹ r_h.
"""

from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine.layout import lay_out
from calfold.engine.standardise import standardise


def predict_by_hat(
    U: Floats, shrinkage: Floats, Y: Floats, folds: Sequence[Ints], out: Floats, margin: float = 1e-6
) -> list[Ints]:
    """Write into out (n, m, L), and return the folds whose leverage is within `margin` of 1.

    U (n, r) holds the left singular vectors of the centred X. Each of the L fits leaves the share
    `shrinkage` (L, r) of each in its residuals: λ / (s² + λ).
    """
    (n, r), layout, y = U.shape, lay_out(folds, len(U)), standardise(Y).Z
    Q = np.column_stack([np.full(n, n**-0.5), U])
    shrinkage = np.column_stack([np.zeros(len(shrinkage)), shrinkage])
    Qty = Q.T @ y
    # Where Q spans everything, I − QQᵀ is zero, and computing it would only add rounding error.
    complete = r + 1 == n
    unexplained = np.zeros_like(y) if complete else y - Q @ Qty
    doubtful: list[Ints] = []
    for batch in layout.batches(2**20 // (layout.sizes.max(initial=1) * (r + 1 + Y.shape[1]))):
        for run in batch.runs:
            rows = layout.order[run.rows].reshape(-1, run.size)
            # A fold with more rows than Q has columns is solved within the span of its part of Q.
            basis, R = np.linalg.qr(Q[rows]) if run.size > r + 1 else (None, Q[rows])
            complement = np.zeros(1) if complete else np.eye(R.shape[1]) - R @ R.mT
            spectrum = np.linalg.eigvalsh(complement + R * shrinkage.min(axis=0) @ R.mT)
            accurate = spectrum[:, 0] > margin * (spectrum[:, -1] if complete else 1)
            doubtful.extend(rows[~accurate])
            rows, R, complement = (
                rows[accurate],
                R[accurate],
                complement if complete else complement[accurate],
            )
            basis, Q_held = None if basis is None else basis[accurate], Q[rows]
            for setting, shares in enumerate(shrinkage):
                errors = unexplained[rows] + Q_held @ (shares[:, None] * Qty)
                system = complement + R * shares @ R.mT
                if basis is None:
                    errors = np.linalg.solve(system, errors)
                else:
                    inside = basis.mT @ errors
                    errors += basis @ (np.linalg.solve(system, inside) - inside)
                out[rows, :, setting] = Y[rows] - errors
    return doubtful
