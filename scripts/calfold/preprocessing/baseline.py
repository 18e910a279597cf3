"""Subtract each spectrum's baseline."""

import numpy as np

from calfold.arrays import Floats
from calfold.errors import InputError
from calfold.preprocessing.axis import Axis, even_out

_ITERATIONS = 10


def detrend(X: Floats, axis: Axis, order: int) -> Floats:
    """The residual from a polynomial in wavelength (Barnes et al. 1989, without their SNV)."""
    if X.shape[1] <= order + 1:
        raise InputError(
            f"preprocessing: detrend of order {order} leaves nothing of {X.shape[1]} points. Lower it."
        )
    basis = axis.polynomials(order)
    return X - (X @ basis) @ basis.T


def asymmetric_least_squares(X: Floats, axis: Axis, smoothness: float, asymmetry: float) -> Floats:
    """Eilers and Boelens (2005): z minimises Σ w (x − z)² + λ Σ (Δ²z)², with a small w where x > z."""
    from scipy.linalg.lapack import dpbsv

    corrected = np.zeros_like(X)
    for stretch in axis.unbroken():
        if stretch.stop - stretch.start < 3:
            continue  # a line runs through these points
        penalty = np.asfortranarray(smoothness * _roughness(even_out(axis.positions[stretch])))
        for x, result in zip(X[:, stretch], corrected[:, stretch], strict=True):
            weights = np.ones(len(x))
            for _ in range(_ITERATIONS):
                system = penalty.copy(order="F")
                system[0] += weights
                z = dpbsv(system, weights * x, lower=1, overwrite_ab=1, overwrite_b=1)[1]
                previous, weights = weights, np.where(x > z, asymmetry, 1 - asymmetry)
                if (weights == previous).all():
                    break
            result[:] = x - z
    return corrected


def _roughness(positions: Floats) -> Floats:
    """The lower bands (3, p) of DᵀD, where D takes second divided differences: (1, −2, 1) on an even axis."""
    steps = np.diff(positions) / np.diff(positions).mean()
    before, after = steps[:-1], steps[1:]
    D = 2 / np.array([before * (before + after), -before * after, after * (before + after)])
    bands = np.zeros((3, len(positions)))
    for i in range(3):
        for j in range(i, 3):
            bands[j - i, i : i + len(before)] += D[i] * D[j]
    return bands
