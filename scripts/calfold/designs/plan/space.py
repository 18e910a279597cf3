"""The settings that an experiment may use: ranges and levels, cut by a mixture's sum and by constraints."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.constraints import Constraints
from calfold.base.errors import InputError
from calfold.base.randomness import generator
from calfold.base.wording import series
from calfold.designs.plan.polytope import Outline, Polytope
from calfold.designs.plan.request import PlannedFactor

_STEPS_IF_TIED = 100  # at least, to come close to the boundary
_WALKS = 2_000  # to the region's vertices
_SAMPLE = 2**13
_ROUNDINGS = 8  # that are tried, for one that meets the constraints


@dataclass(frozen=True, eq=False)
class Space:
    """Settings are rows in natural units, with a categorical factor's level as its index.

    A factor is *tied* if it is a mixture's part or has a constraint, and else *free*.
    """

    factors: tuple[PlannedFactor, ...]
    constraints: Constraints | None = None
    parts: tuple[int, ...] = ()  # of a mixture
    total: float = 0
    steps: int = 20  # the fewest round steps across a range

    @cached_property
    def low(self) -> Floats:
        return np.array([0 if each.levels else each.low for each in self.factors], dtype=float)

    @cached_property
    def high(self) -> Floats:
        return np.array([len(each.levels) - 1 if each.levels else each.high for each in self.factors], float)

    @cached_property
    def tied(self) -> list[int]:
        constrained = (
            np.flatnonzero(self.constraints.weights.any(axis=0)).tolist() if self.constraints else []
        )
        return sorted({*self.parts, *constrained})

    @cached_property
    def free(self) -> list[int]:
        return [index for index in range(len(self.factors)) if index not in self.tied]

    def holds(self, settings: Floats) -> Bools:
        """Tell which settings (n, factors) are within the ranges and the constraints."""
        inside = ((self.low <= settings) & (settings <= self.high)).all(axis=1)
        return np.asarray(inside & self.constraints.hold(settings) if self.constraints else inside)

    @cached_property
    def sample(self) -> Floats:
        """Settings that fill the space evenly. They are not rounded."""
        from scipy.stats import qmc

        rng = generator(0, "space")
        shares = qmc.Sobol(len(self.factors), seed=rng).random(_SAMPLE)
        if self.tied:
            shares[:, self.tied] = self._polytope.fill(self._outline.vertices, _SAMPLE, rng)
        settings = self.low + shares * (self.high - self.low)
        for index, factor in enumerate(self.factors):
            if factor.levels:
                settings[:, index] = np.floor(shares[:, index] * len(factor.levels))
        return settings

    @cached_property
    def settable(self) -> list[Floats]:
        """For each factor, in order, the values that a person can set: round ones, and a range's ends."""
        spans = self.high - self.low
        starts = self.low.copy()
        if self.tied:  # they may reach only a little of their ranges
            starts[self.tied] += spans[self.tied] * self._outline.vertices.min(axis=0)
            spans[self.tied] *= np.ptp(self._outline.vertices, axis=0)
        values = []
        for index, factor in enumerate(self.factors):
            if factor.levels or factor.values:
                values.append(np.array(factor.values or range(len(factor.levels)), dtype=float))
                continue
            ends = [factor.low, factor.high]
            if index in self.tied:
                step = _round_step(spans[index] / max(self.steps, _STEPS_IF_TIED))
            else:
                step = _round_step(spans[index] / self.steps)
                ends.append((factor.low + factor.high) / 2)
            multiples = round(starts[index] / step) + np.arange(math.ceil(spans[index] / step) + 1.0)
            round_values = [float(f"{value:.12g}") for value in (*(step * multiples), *ends)]
            values.append(np.unique(np.clip(round_values, factor.low, factor.high)))
        return values

    def round(self, settings: Floats) -> Floats:
        """Move each setting to the nearest that can be set. The part with most room keeps a mixture's sum."""
        rounded = np.empty_like(settings)
        for index, values in enumerate(self.settable):
            rounded[:, index] = values[np.searchsorted((values[:-1] + values[1:]) / 2, settings[:, index])]
        if self.parts:
            parts = np.array(self.parts)
            room = np.minimum(rounded - self.low, self.high - rounded)[:, parts]
            roomiest = (np.arange(len(rounded)), parts[room.argmax(axis=1)])
            rest = rounded[roomiest] + self.total - rounded[:, parts].sum(axis=1)
            rounded[roomiest] = rest.round(10 - math.ceil(math.log10(self.total)))
        return rounded

    def round_within(self, settings: Floats) -> Floats:
        """Round settings so that they meet the constraints, and drop those for which that fails."""
        rng = generator(0, "rounding")
        steps = np.array([np.diff(values).max() for values in self.settable])
        steps[self.free] = 0
        rounded = self.round(settings)
        for _ in range(_ROUNDINGS):
            outside = ~self.holds(rounded)
            shifts = steps * rng.uniform(-1, 1, (outside.sum(), len(steps)))
            rounded[outside] = self.round(settings[outside] + shifts)
        return rounded[self.holds(rounded)]

    @cached_property
    def landmarks(self) -> Floats:
        """The distinct, rounded settings of the tied factors at vertices and at the middles of edges."""
        shares = np.zeros((2 * _WALKS, len(self.factors)))
        shares[:, self.tied] = np.vstack([self._outline.vertices, self._outline.middles])
        settings = self.low + np.unique(shares.round(9), axis=0) * (self.high - self.low)
        return np.unique(self.round_within(settings)[:, self.tied], axis=0)

    def slide(self, settings: Floats, rng: np.random.Generator) -> Floats:
        """Move the tied factors of each setting parallel to a random edge, a little or up to the boundary."""
        low = self.low[self.tied]
        spans = self.high[self.tied] - low
        shares = (settings[:, self.tied] - low) / spans
        directions = self._outline.directions[rng.integers(_WALKS, size=len(settings))]
        backwards, forwards = self._polytope.chords(shares, directions)
        lengths = (forwards - backwards) * rng.uniform(-1, 1, len(settings)) ** 3
        moved = settings.copy()
        moved[:, self.tied] = low + spans * (shares + directions * lengths.clip(backwards, forwards)[:, None])
        return self.round(moved)

    @cached_property
    def _outline(self) -> Outline:
        return self._polytope.outline(_WALKS, generator(0, "outline"))

    @cached_property
    def _polytope(self) -> Polytope:
        """The region of the tied factors, each as a share of its range."""
        low = self.low[self.tied]
        spans = self.high[self.tied] - low
        sides = np.vstack([np.eye(len(low)), -np.eye(len(low))])
        limits = np.repeat([1.0, 0.0], len(low))
        if self.constraints:
            weights = self.constraints.weights[:, self.tied]
            sides = np.vstack([sides, weights * spans])
            limits = np.append(limits, self.constraints.limits - weights @ low)
        sums = np.isin(self.tied, self.parts)[None, :] if self.parts else np.zeros((0, len(low)))
        polytope = Polytope(*_normalised(sides, limits), *_normalised(sums * spans, self.total - sums @ low))
        if polytope.inner_point is None:
            names = series(self.factors[index].name for index in self.tied)
            raise InputError(
                f"The constraints leave {names} no room to vary within their ranges. Loosen one of them."
            )
        return polytope


def _normalised(rows: Floats, limits: Floats) -> tuple[Floats, Floats]:
    lengths = np.linalg.norm(rows, axis=1)
    return rows / lengths[:, None], limits / lengths


def _round_step(most: float) -> float:
    """Return the largest of … 0.1, 0.5, 1, 5, 10 … that does not exceed `most`."""
    most *= 1 + 1e-6
    power = 10.0 ** math.floor(math.log10(most))
    return 5 * power if 5 * power <= most else power
