"""Leave-one-out PCR from one decomposition.

On the principal axes of all the rows, leaving one out gives Λ − zzᵀ. Its eigenvalues μ interlace those
of Λ and solve Σ zᵢ² / (λᵢ − μ) = 1, and its eigenvectors are z / (λ − μ) (Bunch et al. 1978).
"""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import exact_axes
from calfold.engine.layout import even_slices
from calfold.engine.standardise import EPS, standardise


def predict_left_out(X: Floats, Y: Floats, rows: Ints, out: Floats) -> Ints:
    """Write into out (n, m, A) for each of `rows` left out alone, and return the rows left undone."""
    x, y, n = standardise(X), standardise(Y), len(X)
    axes = exact_axes(x.Z, x.noise)
    values, Tty, c = axes.eigenvalues, axes.scores.T @ y.Z, (n / (n - 1)) ** 0.5
    count = min(out.shape[2], len(values), n - 2)
    if count < 1:
        return rows
    undone = []
    for part in even_slices(len(rows), 2**16 // (count * len(values))):
        held = rows[part]
        z = c * axes.scores[held]
        z = np.copysign(np.maximum(np.abs(z), EPS * values**0.5), z)  # keeps every root off its pole
        with np.errstate(all="ignore"):  # tied eigenvalues give NaN, which is not accurate
            mu, gaps, error = _roots(values, z**2, count)
            v = z[:, None] / gaps
            terms = (v @ Tty - c * y.Z[held, None]) * (c / (np.vecdot(v, v) * mu))[..., None]
        accurate = ((error < 1e-6) & (mu > 1e-6 * values[:count]) & (mu > x.noise**2)).all(axis=1)
        accurate &= (z**2 < (1 - 1e-5) * values).all(axis=1)
        level = y.centre - y.Z[held] / (n - 1)
        out[held[accurate], :, :count] = level[accurate, :, None] + terms[accurate].mT.cumsum(axis=2)
        undone.append(held[~accurate])
    return np.concatenate(undone)


def _roots(values: Floats, z2: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """For z² (F, r): the largest roots μ (F, A), λ − μ (F, A, r), and the last relative step (F, A)."""

    def total(inverse_gaps: Floats) -> Floats:
        return (inverse_gaps @ z2[..., None])[..., 0]

    upper, lower = values[:count], np.append(values, 0)[1 : count + 1]
    half = (upper - lower) / 2
    # Measured from the nearer pole, λ − μ keeps its digits however close the root lies to it.
    high = total(1 / (values - (lower + half)[:, None])) < 1
    pole, offset = np.where(high, upper, lower), np.where(high, -half, half) * 2.0**-80
    distances = values - pole[..., None]
    for halving in range(1, 15):  # bisection of the offset's exponent, to within 1%
        short = (total(1 / (distances - offset[..., None])) > 1) == high
        offset *= 2.0 ** (np.where(short, 80, -80) / 2**halving)
    for _ in range(3):  # Newton
        inverse = 1 / (distances - offset[..., None])
        step = (1 - total(inverse)) / total(inverse**2)
        offset += step
    return pole + offset, distances - offset[..., None], np.abs(step / offset)
