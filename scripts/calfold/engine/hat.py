"""Out-of-fold predictions of ridge and least squares from one decomposition of all the rows.

With hat matrix H and residuals r, the prediction errors of the held-out rows h are (I − H_hh)⁻¹ r_h. That
holds for autoscaled folds too, if H is that of all the rows under the fold's own scale.

For standardised rows U S Vᵀ, penalty λ and Q = [1 / √n  U],

    I − H = (I − QQᵀ) + λ U (S² + λ)⁻¹ Uᵀ.

The first term is that of least squares, and the second is what the penalty takes from the fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine.axes import Triplets
from calfold.engine.layout import lay_out
from calfold.engine.standardise import Centred, standardise
from calfold.engine.training import relative_variances

_TILE = 2**17  # numbers in the held-out rows of one batch of folds


@dataclass(frozen=True)
class _WholeFit:
    """The least-squares fit of all the rows."""

    Q: Floats  # (n, r + 1)
    s: Floats  # (r,)
    Vt: Floats  # (r, p)
    Uty: Floats  # (r, m)
    residuals: Floats  # (n, m)
    saturated: bool  # Q spans everything: I − QQᵀ is zero, and computing it would only add rounding error


@dataclass(frozen=True)
class _HeldRows:
    """The parts of I − H that belong to F folds of h rows each, in d = min(h, r + 1) coordinates."""

    rows: Ints  # (F, h)
    basis: Floats | None  # (F, h, d), orthonormal; None where the coordinates are the rows themselves
    U: Floats  # (F, d, r)
    complement: Floats  # (F, d, d): I − QQᵀ

    def only(self, chosen: Bools) -> "_HeldRows":
        """Keep the folds for which `chosen` (F,) is true."""
        basis = None if self.basis is None else self.basis[chosen]
        return _HeldRows(self.rows[chosen], basis, self.U[chosen], self.complement[chosen])


def predict_by_hat(
    svd: Triplets,
    penalties: Floats,
    Y: Floats,
    folds: Sequence[Ints],
    out: Floats,
    margin: float = 1e-6,
    autoscaled: Centred | None = None,
) -> list[Ints]:
    """Write predictions into out (n, m, L), and return the folds that are left undone.

    Those are within `margin` of leverage 1, or have a scale far from that of all the rows. `svd` is of the
    standardised X. Where each fold learns its own scale, `autoscaled` is that X.
    """
    n, m = Y.shape
    whole = _fit_all_rows(svd, Y)
    layout = lay_out(folds, n)
    numbers_per_fold = layout.sizes.max(initial=1) * (whole.Vt.shape[1] + m)
    undone: list[Ints] = []
    for batch in layout.batches(_TILE // numbers_per_fold):
        for equal in batch.by_size:
            rows = layout.order[equal.rows].reshape(-1, equal.size)
            held = _held_rows(whole, rows)
            variances = relative_variances(autoscaled, rows) if autoscaled else np.ones((len(rows), 1))
            similar_scale = variances.max(axis=1) < 2 * variances.min(axis=1)
            solvable = _below_leverage_one(whole, held, penalties.min(), margin) & similar_scale
            undone.extend(rows[~solvable])
            held = held.only(solvable)
            metric = 1 / variances[solvable, None]
            for setting, penalty in enumerate(penalties):
                out[held.rows, :, setting] = Y[held.rows] - _prediction_errors(whole, held, metric, penalty)
    return undone


def _fit_all_rows(svd: Triplets, Y: Floats) -> _WholeFit:
    """Regress Y (n, m) on a constant and the left singular vectors."""
    U, s, Vt = svd
    n, r = U.shape
    y = standardise(Y).Z
    Q = np.column_stack([np.full(n, n**-0.5), U])
    Qty = Q.T @ y
    saturated = r + 1 == n
    residuals = np.zeros_like(y) if saturated else y - Q @ Qty
    return _WholeFit(Q, s, Vt, Qty[1:], residuals, saturated)


def _held_rows(whole: _WholeFit, rows: Ints) -> _HeldRows:
    """Take the parts of I − H that belong to the folds `rows` (F, h)."""
    basis = None
    Q = whole.Q[rows]
    if rows.shape[1] > whole.Q.shape[1]:  # such a fold is solved within the span of its part of Q
        basis, Q = np.linalg.qr(Q)
    F, d, _ = Q.shape
    complement = np.zeros((F, d, d)) if whole.saturated else np.eye(d) - Q @ Q.mT
    return _HeldRows(rows, basis, Q[..., 1:], complement)


def _below_leverage_one(whole: _WholeFit, held: _HeldRows, penalty: float, margin: float) -> Bools:
    """Check that each fold's I − H_hh is further than `margin` from singular."""
    shrinkage = penalty / (whole.s**2 + penalty)
    eigenvalues = np.linalg.eigvalsh(held.complement + held.U * shrinkage @ held.U.mT)
    if whole.saturated:  # nothing was subtracted, so only their ratio matters
        return eigenvalues[:, 0] > margin * eigenvalues[:, -1]
    return eigenvalues[:, 0] > margin


def _prediction_errors(whole: _WholeFit, held: _HeldRows, metric: Floats, penalty: float) -> Floats:
    """Return (I − H_hh)⁻¹ r_h for each fold, (F, h, m)."""
    shrunk = _shrink(held.U, whole.s, whole.Vt, metric, penalty)
    I_less_H = held.complement + shrunk @ held.U.mT
    residuals = whole.residuals[held.rows]
    inside = residuals if held.basis is None else held.basis.mT @ residuals
    errors = np.asarray(np.linalg.solve(I_less_H, inside + shrunk @ whole.Uty), dtype=np.float64)
    if held.basis is None:
        return errors
    # Outside the span of the basis, H_hh is zero and the residuals are the errors.
    return residuals + held.basis @ (errors - inside)


def _shrink(U: Floats, s: Floats, Vt: Floats, metric: Floats, penalty: float) -> Floats:
    """Return λ U (S Vᵀ metric V S + λ)⁻¹, for rows U (F, d, r) and each fold's metric (F, 1, p).

    A small fold's metric is a constant but for about 1 / n. The constant alone gives a diagonal system, which
    preconditions a Richardson iteration: each step multiplies the error by at most `rate`.
    """
    low = metric.min(axis=2, keepdims=True)
    high = metric.max(axis=2, keepdims=True)
    constant = (high + low) / 2
    rest = metric - constant
    rate = (high - low) / (high + low)
    diagonal = constant * s**2 + penalty
    step = penalty * U / diagonal
    solution = step.copy()
    limit = 1e-20 * np.vecdot(step, step * diagonal)
    active = np.arange(len(U))  # the folds that have not yet settled
    while True:
        squared_errors = np.vecdot(step * rate[active] ** 2, step * diagonal[active])
        unsettled = (squared_errors > limit[active]).any(axis=1)
        if not unsettled.any():
            return solution
        active = active[unsettled]
        on_columns = np.tensordot(step[unsettled] * s, Vt, 1) * rest[active]
        step = np.tensordot(on_columns, Vt.T, 1) * (-s / diagonal[active])
        solution[active] += step
