"""The canonical analysis of a second-order surface, and its path of steepest ascent (Box and Draper 1987)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.methods.design import Design
from calfold.methods.linear import Linear
from calfold.methods.transforms import Transform

_RIDGE = 0.1  # an eigenvalue below this share of the largest counts as zero, as in R's rsm
_RADII = np.linspace(0, 3, 7)


@dataclass(frozen=True)
class Quadratic:
    """ŷ = b₀ + bᵀx + xᵀBx on coded numeric factors; in the first block, averaged over categorical ones."""

    design: Design
    transform: Transform
    indices: list[int]
    b0: float
    b: Floats
    B: Floats

    def rows(self, x: Floats, **shared: Any) -> list[dict[str, Any]]:
        factors = self.design.factors
        setting = np.array([0 if each.levels else (each.low + each.high) / 2 for each in factors])
        setting[self.indices] = [
            factors[i].centre + factors[i].step * v for i, v in zip(self.indices, x, strict=True)
        ]
        shared["inside"] = bool(self.design.covers(setting[None])[0])
        shared["prediction"] = float(self.transform.inverse(self.b0 + self.b @ x + x @ self.B @ x))
        return [
            {"factor": factors[index].name, "natural": setting[index], "coded": coded} | shared
            for index, coded in zip(self.indices, x, strict=True)
        ]


def as_quadratic(design: Design, linear: Linear, transform: Transform) -> Quadratic | None:
    numeric = [
        ([index for index, _ in column], value)
        for column, value in zip(design.columns(), linear.coefficients, strict=True)
        if not any(level for _, level in column)
    ]
    if design.mixture or not 1 <= max((len(term) for term, _ in numeric), default=0) <= 2:
        return None
    indices = sorted({index for term, _ in numeric for index in term})
    b, B = np.zeros(len(indices)), np.zeros((len(indices), len(indices)))
    for term, value in numeric:
        (b if len(term) == 1 else B)[tuple(map(indices.index, term))] = value
    b0 = float(linear.y_mean - linear.centre @ linear.coefficients)
    return Quadratic(design, transform, indices, b0, b, (B + B.T) / 2)


def stationary_point(surface: Quadratic) -> list[dict[str, Any]]:
    """x = −B⁻¹b / 2. On a ridge, it is the ridge's nearest point to the centre."""
    values, vectors = (each[..., ::-1] for each in np.linalg.eigh(surface.B))
    largest = np.abs(values).max()
    if not surface.design.has_squares or largest <= 1e-9 * np.abs(surface.b).max():
        return []
    vectors = vectors * np.sign(vectors[np.abs(vectors).round(9).argmax(axis=0), range(len(values))])
    curved = np.abs(values) >= _RIDGE * largest
    x = -vectors[:, curved] @ (vectors[:, curved].T @ surface.b / values[curved]) / 2
    nature = "maximum" if values[0] < 0 else "minimum" if values[-1] > 0 else "saddle"
    rows = surface.rows(x, nature=nature if curved.all() else "ridge", eigenvalues=_listed(values))
    return [row | {"eigenvectors": _listed(own)} for row, own in zip(rows, vectors, strict=True)]


def steepest_paths(surface: Quadratic, optimum: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The highest and lowest point at each distance from the centre (Draper 1963). On a plane, it is a line.

    A direction that ends at an optimum within the design has no path.
    """
    reached = optimum[0]["nature"] if optimum and optimum[0]["inside"] else None
    scale = max(np.abs(surface.b).max(), np.abs(surface.B).max()) or 1
    rows = []
    for goal, sign in (("maximum", 1), ("minimum", -1)):
        for radius in _RADII if goal != reached else ():
            x = _highest(sign * surface.b / scale, sign * surface.B / scale, radius)
            rows += surface.rows(x, goal=goal, radius=radius)
    return rows


def _highest(b: Floats, B: Floats, radius: float) -> Floats:
    """x = (μI − B)⁻¹b / 2, with the μ above B's eigenvalues that gives this radius."""
    from scipy.optimize import brentq

    if not radius:
        return 0 * b
    values, vectors = np.linalg.eigh(B)
    slopes, gaps = vectors.T @ b / 2, values[-1] - values
    if abs(slopes[-1]) < 1e-9:  # both ways along that axis are as good
        slopes[-1] = 1e-9 * np.sign(vectors[np.abs(vectors[:, -1]).round(9).argmax(), -1])
    log_gap = brentq(lambda t: np.linalg.norm(slopes / (gaps + np.exp(t))) - radius, -40, 20)
    return vectors @ (slopes / (gaps + np.exp(log_gap)))


def _listed(values: Floats) -> str:
    return " ".join(map(repr, values.tolist()))
