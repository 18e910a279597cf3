"""The canonical analysis of a second-order surface, and its path of steepest ascent (Box and Draper 1987)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.methods.design import Design
from calfold.methods.linear import Linear
from calfold.methods.transforms import Transform

_RIDGE = 0.1  # an eigenvalue below this share of the largest counts as zero, as in R's rsm
_RADII = np.linspace(0, 3, 7)


@dataclass(frozen=True)
class PointRow:
    """One factor's value at a point of the surface."""

    factor: str
    natural: float
    coded: float
    inside: bool  # whether the point is within the design's region
    prediction: float


@dataclass(frozen=True)
class StationaryRow(PointRow):
    """A row of optimum.csv."""

    nature: str
    eigenvalues: str
    eigenvectors: str  # this factor's share in each


@dataclass(frozen=True)
class PathRow(PointRow):
    """A row of path.csv."""

    goal: str
    radius: float


@dataclass(frozen=True)
class Quadratic:
    """ŷ = b₀ + bᵀx + xᵀBx on coded numeric factors; in the first block, averaged over categorical ones."""

    design: Design
    transform: Transform
    indices: list[int]
    b0: float
    b: Floats
    B: Floats

    def point(self, x: Floats) -> list[PointRow]:
        """Describe the point at the coded values x, with a row for each factor."""
        factors = self.design.factors
        setting = np.array([0 if factor.levels else (factor.low + factor.high) / 2 for factor in factors])
        for index, coded in zip(self.indices, x, strict=True):
            setting[index] = factors[index].centre + factors[index].step * coded
        inside = bool(self.design.covers(setting[None])[0])
        prediction = float(self.transform.inverse(self.b0 + self.b @ x + x @ self.B @ x))
        return [
            PointRow(factors[index].name, setting[index], coded, inside, prediction)
            for index, coded in zip(self.indices, x, strict=True)
        ]


def as_quadratic(design: Design, linear: Linear, transform: Transform) -> Quadratic | None:
    """Write a fit as b₀, b and B. Return None for a mixture, or unless it is of the first or second order."""
    numeric = [
        ([index for index, _ in column], value)
        for column, value in zip(design.columns(), linear.coefficients, strict=True)
        if not any(level for _, level in column)
    ]
    order = max((len(term) for term, _ in numeric), default=0)
    if design.mixture or order not in (1, 2):
        return None
    indices = sorted({index for term, _ in numeric for index in term})
    b = np.zeros(len(indices))
    B = np.zeros((len(indices), len(indices)))
    for term, value in numeric:
        place = tuple(map(indices.index, term))
        if len(term) == 1:
            b[place] = value
        else:
            B[place] = value
    return Quadratic(design, transform, indices, linear.intercept, b, (B + B.T) / 2)


def stationary_point(surface: Quadratic) -> list[StationaryRow]:
    """Find x = −B⁻¹b / 2 and its nature. On a ridge, it is the ridge's nearest point to the centre."""
    values, vectors = np.linalg.eigh(surface.B)
    values = values[::-1]
    vectors = vectors[:, ::-1]
    largest = np.abs(values).max()
    if not surface.design.has_squares or largest <= 1e-9 * np.abs(surface.b).max():
        return []
    vectors = vectors * [_sign_of_largest(vector) for vector in vectors.T]
    curved = np.abs(values) >= _RIDGE * largest
    x = -vectors[:, curved] @ (vectors[:, curved].T @ surface.b / values[curved]) / 2
    if not curved.all():
        nature = "ridge"
    elif values[0] < 0:
        nature = "maximum"
    elif values[-1] > 0:
        nature = "minimum"
    else:
        nature = "saddle"
    return [
        StationaryRow(**vars(row), nature=nature, eigenvalues=_listed(values), eigenvectors=_listed(shares))
        for row, shares in zip(surface.point(x), vectors, strict=True)
    ]


def steepest_paths(surface: Quadratic, optimum: Sequence[StationaryRow], active: set[int]) -> list[PathRow]:
    """Find the highest and the lowest point at each distance from the centre (Draper 1963).

    On a plane, they form a line. A direction that ends at an optimum within the design has no path.
    Only the `active` factors move, and the others stay at the centre.
    """
    moves = np.isin(surface.indices, list(active))
    if not moves.any():
        return []
    b = surface.b[moves]
    B = surface.B[np.ix_(moves, moves)]
    reached = optimum[0].nature if optimum and optimum[0].inside else None
    scale = max(np.abs(b).max(), np.abs(B).max()) or 1
    rows = []
    for goal, sign in (("maximum", 1), ("minimum", -1)):
        if goal == reached:
            continue
        for radius in _RADII:
            x = np.zeros(len(moves))
            x[moves] = _highest(sign * b / scale, sign * B / scale, radius)
            rows += [PathRow(**vars(row), goal=goal, radius=radius) for row in surface.point(x)]
    return rows


def _highest(b: Floats, B: Floats, radius: float) -> Floats:
    """Return x = (μI − B)⁻¹b / 2, with the μ above B's eigenvalues that gives this radius."""
    from scipy.optimize import brentq

    if not radius:
        return 0 * b
    values, vectors = np.linalg.eigh(B)
    slopes = vectors.T @ b / 2
    gaps = values[-1] - values
    if abs(slopes[-1]) < 1e-9:  # both ways along that axis are as good
        slopes[-1] = 1e-9 * _sign_of_largest(vectors[:, -1])
    log_gap = brentq(lambda t: np.linalg.norm(slopes / (gaps + np.exp(t))) - radius, -40, 20)
    return vectors @ (slopes / (gaps + np.exp(log_gap)))


def _sign_of_largest(vector: Floats) -> float:
    """Return the sign of an eigenvector's largest element, which fixes its arbitrary direction."""
    return float(np.sign(vector[np.abs(vector).round(9).argmax()]))


def _listed(values: Floats) -> str:
    return " ".join(map(repr, values.tolist()))
