"""The stationary point of a second-order surface (Box and Draper 1987)."""

from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.methods.design import Design
from calfold.methods.linear import Linear
from calfold.validate.model import Model


def stationary_point(model: Model, design: Design, linear: Linear) -> list[dict[str, Any]]:
    """x = −B⁻¹b / 2 for ŷ = b₀ + bᵀx + xᵀBx; in the first block, averaged over categorical factors."""
    numeric = [
        ([index for index, _ in column], value)
        for column, value in zip(design.columns(), linear.coefficients, strict=True)
        if not any(level for _, level in column)
    ]
    if max((len(term) for term, _ in numeric), default=0) != 2:
        return []
    indices = sorted({index for term, _ in numeric for index in term})
    factors = [design.factors[index] for index in indices]
    b, B = np.zeros(len(indices)), np.zeros((len(indices), len(indices)))
    for term, value in numeric:
        (b if len(term) == 1 else B)[tuple(map(indices.index, term))] = value
    B = (B + B.T) / 2
    eigenvalues = np.linalg.eigvalsh(B)[::-1]
    if np.abs(eigenvalues).min() <= 1e-9 * max(np.abs(eigenvalues).max(), np.abs(b).max()):
        return [{"factor": factor.name, "nature": "ridge", "inside": False} for factor in factors]
    x = -np.linalg.solve(B, b) / 2
    runs = np.column_stack([design.factors[index].code(model.inputs[:, index], 0) for index in indices])
    z = linear.y_mean - linear.centre @ linear.coefficients + b @ x / 2
    whole = {
        "nature": "maximum" if eigenvalues[0] < 0 else "minimum" if eigenvalues[-1] > 0 else "saddle",
        "inside": _in_convex_hull(x, runs),
        "prediction": float(model.transform.inverse(z)),
        "eigenvalues": " ".join(map(repr, eigenvalues.tolist())),
    }
    return [
        {"factor": factor.name, "natural": factor.centre + factor.step * coded, "coded": coded} | whole
        for factor, coded in zip(factors, x, strict=True)
    ]


def _in_convex_hull(point: Floats, runs: Floats) -> bool:
    """Whether some weights ≥ 0 that sum to 1 mix the runs into the point."""
    from scipy.optimize import nnls

    return bool(nnls(np.vstack([runs.T, np.ones(len(runs))]), np.append(point, 1))[1] < 1e-8)
