"""The geometry of a region with flat sides: its vertices and edges, and points that fill it evenly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calfold.base.arrays import Floats

_PARALLEL = 1e-9  # a direction that nears a side more slowly than this runs along it
_THINNEST = 1e-6  # of the unit cube
_STEPS = 10  # of the random walk, for each dimension


@dataclass(frozen=True)
class Outline:
    """Places on a polytope's boundary, each (count, d), with repeats."""

    vertices: Floats
    middles: Floats  # of edges
    directions: Floats  # of those edges, with length 1


@dataclass(frozen=True, eq=False)
class Polytope:
    """The points u for which sides @ u <= limits, and plane @ u == height."""

    sides: Floats  # (sides, d), each of length 1
    limits: Floats
    plane: Floats  # (0 or 1, d), of length 1
    height: Floats

    @cached_property
    def inner_point(self) -> Floats | None:
        """The point furthest from every side, or None if there is no room."""
        from scipy.optimize import linprog

        d = self.sides.shape[1]
        found = linprog(
            -np.eye(d + 1)[d],
            A_ub=np.column_stack([self.sides, np.ones(len(self.sides))]),
            b_ub=self.limits,
            A_eq=np.column_stack([self.plane, np.zeros(len(self.plane))]),
            b_eq=self.height,
        )
        return found.x[:d] if found.success and found.x[d] > _THINNEST else None

    def chords(self, points: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """Return how far each point can move backwards (as a negative number) and forwards."""
        rates, distances = self._approach(points, directions)
        backwards = np.where(rates < -_PARALLEL, distances, -np.inf).max(axis=-1)
        forwards = np.where(rates > _PARALLEL, distances, np.inf).min(axis=-1)
        return backwards, forwards

    def _approach(self, points: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """Return how fast each point nears each side, and how many of its directions away that side is."""
        rates = directions @ self.sides.T
        gaps = np.maximum(self.limits - points @ self.sides.T, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return rates, gaps / rates

    def outline(self, count: int, rng: np.random.Generator) -> Outline:
        """Walk at random to a side, then within it to another, and so on down to an edge and a vertex."""
        assert self.inner_point is not None
        d = len(self.inner_point)
        points = np.tile(self.inner_point, (count, 1))
        within = np.tile(np.eye(d) - self.plane.T @ self.plane, (count, 1, 1))  # projects onto each face
        for _ in range(d - len(self.plane)):
            directions = _unit(np.einsum("nij,nj->ni", within, rng.normal(size=(count, d))))
            backwards, forwards = self.chords(points, directions)
            rates, distances = self._approach(points, directions)
            met = np.where(rates > _PARALLEL, distances, np.inf).argmin(axis=1)
            middles = points + directions * (backwards + forwards)[:, None] / 2
            points = points + directions * forwards[:, None]
            normals = _unit(np.einsum("nij,nj->ni", within, self.sides[met]))
            within -= normals[:, :, None] * normals[:, None, :]
        return Outline(points, middles, directions)

    def fill(self, vertices: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Draw points uniformly: each jumps again and again to a random place on a line through it.

        A line is parallel to that between two vertices, so a long, thin region is crossed as soon as any.
        """
        vertices = np.unique(vertices.round(12), axis=0)
        points = np.tile(vertices.mean(axis=0), (count, 1))
        for _ in range(_STEPS * vertices.shape[1]):
            first = rng.integers(len(vertices), size=count)
            second = (first + rng.integers(1, len(vertices), size=count)) % len(vertices)
            directions = vertices[first] - vertices[second]
            backwards, forwards = self.chords(points, directions)
            apart = np.isfinite(forwards - backwards)  # two vertices may differ only by rounding
            points[apart] += directions[apart] * rng.uniform(backwards[apart], forwards[apart])[:, None]
        return points


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
