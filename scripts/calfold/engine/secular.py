"""Leave-one-out PCR from one decomposition.

On the principal axes of all the rows, leaving one out gives Λ − zzᵀ. Its eigenvalues μ interlace those
of Λ and solve the secular equation Σ zᵢ² / (λᵢ − μ) = 1, and its eigenvectors are z / (λ − μ) (Bunch et
al. 1978).

docs/speed.md says what this saves in a whole study.
"""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import exact_axes
from calfold.engine.layout import even_slices
from calfold.engine.standardise import EPS, standardise

_TILE = 2**16  # differences λ − μ that are held at once


def predict_left_out(X: Floats, Y: Floats, rows: Ints, out: Floats) -> Ints:
    """Predict each of `rows`, left out alone, into out (n, m, A), and return those left undone."""
    n = len(X)
    x = standardise(X)
    y = standardise(Y)
    axes = exact_axes(x.Z, x.noise)
    values = axes.eigenvalues
    count = min(out.shape[2], len(values), n - 2)
    if count < 1:
        return rows
    Tty = axes.scores.T @ y.Z
    c = (n / (n - 1)) ** 0.5  # leaving a row out also moves the mean
    undone = []
    for tile in even_slices(len(rows), _TILE // (count * len(values))):
        held = rows[tile]
        z = c * axes.scores[held]
        z = np.copysign(np.maximum(np.abs(z), EPS * values**0.5), z)  # keeps every root off its pole
        with np.errstate(all="ignore"):  # tied eigenvalues give NaN, which is not accurate
            mu, gaps, last_step = _roots(values, z**2, count)
            # By the secular equation vᵀz = 1, so the row's score on each eigenvector is c / ‖v‖.
            v = z[:, None] / gaps  # (F, A, r)
            covariances = v @ Tty - c * y.Z[held, None]  # (F, A, m)
            terms = covariances * (c / (np.vecdot(v, v) * mu))[..., None]
        roots_resolved = ((last_step < 1e-6) & (mu > 1e-6 * values[:count]) & (mu > x.noise**2)).all(axis=1)
        axes_survive = (z**2 < (1 - 1e-5) * values).all(axis=1)
        accurate = roots_resolved & axes_survive
        y_means = y.centre - y.Z[held] / (n - 1)
        out[held[accurate], :, :count] = y_means[accurate, :, None] + terms[accurate].mT.cumsum(axis=2)
        undone.append(held[~accurate])
    return np.concatenate(undone)


def _roots(values: Floats, z2: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Solve the secular equation of each z² (F, r) for its `count` largest roots.

    Returns μ (F, A), λ − μ (F, A, r), and the last relative step (F, A).
    """

    def z2_times(inverse_gaps: Floats) -> Floats:
        return (inverse_gaps @ z2[..., None])[..., 0]

    upper = values[:count]
    lower = np.append(values, 0)[1 : count + 1]
    half = (upper - lower) / 2
    # As an offset from the nearer pole, λ − μ keeps its digits however close the root lies to it.
    nearer_upper = z2_times(1 / (values - (lower + half)[:, None])) < 1
    pole = np.where(nearer_upper, upper, lower)
    offset = np.where(nearer_upper, -half, half) * 2.0**-80
    from_pole = values - pole[..., None]
    for halving in range(1, 15):  # bisection of the offset's exponent, to within 1%
        above_root = z2_times(1 / (from_pole - offset[..., None])) > 1
        too_near = above_root == nearer_upper
        offset *= 2.0 ** (np.where(too_near, 80, -80) / 2**halving)
    for _ in range(3):  # Newton's method
        inverse_gaps = 1 / (from_pole - offset[..., None])
        step = (1 - z2_times(inverse_gaps)) / z2_times(inverse_gaps**2)
        offset += step
    return pole + offset, from_pole - offset[..., None], np.abs(step / offset)
