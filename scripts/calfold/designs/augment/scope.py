"""Where new runs may lie: some factors vary within ranges, and the others are held."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.constraints import Constraints
from calfold.base.errors import InputError
from calfold.designs.augment.experiment import Experiment
from calfold.designs.optimise.limits import apply_limits
from calfold.designs.plan.optimal_model import model_terms
from calfold.designs.plan.request import PlannedFactor
from calfold.designs.plan.space import Space
from calfold.methods.design import Term
from calfold.methods.mixture import Mixture

_LEAST_SHARE = 0.25  # of its lowest setting so far, to which an amount may fall
_STARTS = 6
_TRIALS = 40  # about each start, in each round
_STRIDES = np.geomspace(0.2, 0.001, 24)  # of each range, round by round


@dataclass(frozen=True)
class Scope:
    """A space of the factors that vary. Its methods take and give settings of all the factors."""

    space: Space
    varied: list[int]
    held: Floats
    levels: dict[int, list[int]]  # by place in `varied`: the study's code for each of the space's levels

    def widen(self, points: Floats) -> Floats:
        """Turn points of the space into settings."""
        settings = np.tile(self.held, (len(points), 1))
        settings[:, self.varied] = points
        for place, codes in self.levels.items():
            settings[:, self.varied[place]] = np.take(codes, points[:, place].astype(int))
        return settings

    def narrow(self, settings: Floats) -> Floats:
        """Turn settings into points of the space. A level that is not allowed becomes NaN."""
        points = settings[:, self.varied]
        for place, codes in self.levels.items():
            matches = points[:, [place]] == codes
            points[:, place] = np.where(matches.any(axis=1), matches.argmax(axis=1), np.nan)
        return points

    def round(self, settings: Floats) -> Floats:
        """Move settings to near ones that a person can set, and drop any that then break a constraint."""
        return self.widen(self.space.round_within(self.narrow(settings)))

    def quadratic(self) -> set[Term]:
        """List the terms of a quadratic in the factors that vary, by their places among all factors."""
        return {tuple(self.varied[place] for place in term) for term in model_terms(self.space, "quadratic")}

    def best(self, merit: Callable[[Floats], Floats], starts: Floats, rng: np.random.Generator) -> Floats:
        """Find settings of high merit, the best first, by a random search from the best of the `starts`.

        It needs no derivatives, so it takes levels, and merits that have kinks or are simulated.
        """
        points = self.narrow(starts)
        points = points[self.space.holds(points)]
        merits = np.nan_to_num(merit(self.widen(points)), nan=-np.inf)
        leaders = np.argsort(-merits, kind="stable")[:_STARTS]
        points = points[leaders]
        merits = merits[leaders]
        for stride in _STRIDES:
            trials = self._shaken(points.repeat(_TRIALS, axis=0), stride, rng)
            found = np.nan_to_num(merit(self.widen(trials)), nan=-np.inf)
            found = np.where(self.space.holds(trials), found, -np.inf).reshape(len(points), _TRIALS)
            winners = trials[found.argmax(axis=1) + _TRIALS * np.arange(len(points))]
            points = np.where((found.max(axis=1) > merits)[:, None], winners, points)
            merits = np.maximum(found.max(axis=1), merits)
        return self.widen(points[np.argsort(-merits, kind="stable")])

    def _shaken(self, points: Floats, stride: float, rng: np.random.Generator) -> Floats:
        """Move each point at random within the ranges, and keep a mixture's sum."""
        space = self.space
        moved = points + stride * (space.high - space.low) * rng.normal(size=points.shape)
        moved = moved.clip(space.low, space.high)
        for place, codes in self.levels.items():
            other_levels = rng.integers(len(codes), size=len(points))
            moved[:, place] = np.where(rng.random(len(points)) < stride, other_levels, points[:, place])
        if space.parts:  # each part takes up what the sum lacks in proportion to its room
            parts = list(space.parts)
            lack = space.total - moved[:, parts].sum(axis=1, keepdims=True)
            room = np.where(lack > 0, space.high - moved, moved - space.low)[:, parts]
            moved[:, parts] += lack * room / np.maximum(room.sum(axis=1, keepdims=True), 1e-300)
        return moved


@dataclass(frozen=True)
class Bounds:
    """What the user allows, whatever the runs so far have covered."""

    experiment: Experiment
    low: Floats
    high: Floats
    levels: dict[int, list[int]]
    constraints: Constraints
    mixture: Mixture | None

    def allow(self, settings: Floats) -> Bools:
        """Tell which settings keep the limits and the constraints."""
        allowed = ((self.low <= settings) & (settings <= self.high)).all(axis=1)
        for index, codes in self.levels.items():
            allowed &= np.isin(settings[:, index], codes)
        return np.asarray(allowed & self.constraints.hold(settings))

    @cached_property
    def covered(self) -> Scope:
        """All that is allowed within the ranges of the runs so far."""
        X = self.experiment.runs.X
        return self.scope(X.min(axis=0), X.max(axis=0), range(X.shape[1]), X[0])

    @cached_property
    def centre(self) -> Floats:
        """The middle of the first design, or an allowed setting in its place, with the first levels."""
        centre = as_written(self.experiment.first_centre).clip(self.low, self.high)
        if self.mixture or not self.constraints.hold(centre[None]).all():
            space = self.covered.space
            points = space.round_within(space.sample)
            distances = np.square((points - space.sample.mean(axis=0)) / (space.high - space.low)).sum(axis=1)
            [centre] = self.covered.widen(points[[distances.argmin()]])
        for index, codes in self.levels.items():
            centre[index] = codes[0]
        return centre

    def around(self, centre: Floats, reach: float, factors: Sequence[int], steps: int = 20) -> Scope:
        """Return the scope within `reach` of a setting, counted in the first design's half-ranges."""
        half = reach * self.experiment.first_half_ranges
        return self.scope(centre - half, centre + half, factors, centre, steps)

    def scope(
        self, low: Floats, high: Floats, factors: Sequence[int], held: Floats, steps: int = 20
    ) -> Scope:
        """Let these factors vary over what is allowed of the ranges. `steps` is how finely they are set."""
        low = as_written(low.clip(self.low, self.high))
        high = as_written(high.clip(self.low, self.high))
        held = held.copy()
        planned = {}
        for index in factors:
            name = self.experiment.names[index]
            if index in self.levels:
                held[index] = self.levels[index][0]
                if len(self.levels[index]) > 1:
                    planned[index] = PlannedFactor(name, levels=tuple(map(str, self.levels[index])))
            elif low[index] < high[index]:
                planned[index] = PlannedFactor(name, "", low[index], high[index])
            else:
                held[index] = low[index]
        if not planned:
            raise InputError("optimise.limits leave no factor that matters free to vary. Widen them.")
        varied = sorted(planned)
        at_rest = held.copy()
        at_rest[varied] = 0
        space = Space(
            tuple(planned[index] for index in varied), self._constraints(varied, at_rest), steps=steps
        )
        if self.mixture:
            parts = tuple(place for place, index in enumerate(varied) if index in self.mixture.parts)
            space = replace(
                space, parts=parts, total=self.mixture.total - at_rest[list(self.mixture.parts)].sum()
            )
        levels = {place: self.levels[index] for place, index in enumerate(varied) if index in self.levels}
        return Scope(space, varied, held, levels)

    def _constraints(self, varied: list[int], at_rest: Floats) -> Constraints | None:
        """Return the constraints on the varied factors. `at_rest` has the held values, and else 0."""
        weights = self.constraints.weights
        binding = weights[:, varied].any(axis=1)
        for row in np.flatnonzero(~binding & self.constraints.broken(at_rest[None])[0]):
            raise InputError(
                f'optimise.limits break the constraint "{self.constraints.texts[row]}". Change one.'
            )
        if not binding.any():
            return None
        limits = self.constraints.limits - weights @ at_rest
        texts = tuple(self.constraints.texts[row] for row in np.flatnonzero(binding))
        return Constraints(weights[binding][:, varied], limits[binding], texts)


def as_written(values: Floats) -> Floats:
    """Round values to the digits that a sheet gets, so that 0.1 + 0.2 is 0.3."""
    return np.reshape([float(f"{value:z.12g}") for value in values.flat], values.shape)


def find_bounds(experiment: Experiment, mixture: Mixture | None) -> Bounds:
    """Gather the limits and constraints. Amounts stay positive, and a mixture's parts within their ranges."""
    study = experiment.study
    X = experiment.runs.X
    predictors = experiment.runs.predictors
    low = np.where(X.min(axis=0) >= 0, _LEAST_SHARE * X.min(axis=0), -np.inf)
    in_per_cent = [study.factor_unit(name) == "%" or "%" in name for name in experiment.names]
    high = np.where(in_per_cent & (X.max(axis=0) <= 100), 100, np.inf)
    if mixture:
        parts = list(mixture.parts)
        low[parts] = X[:, parts].min(axis=0)
        high[parts] = X[:, parts].max(axis=0)
    levels = {}
    for name in predictors.levels:
        index = experiment.names.index(name)
        levels[index] = np.unique(X[:, index]).astype(int).tolist()
    if study.optimise:
        low, high, levels = apply_limits(predictors, study.optimise.limits, low, high, levels)
    return Bounds(experiment, low, high, levels, study.data.parsed_constraints(experiment.names), mixture)
