"""The settings at which several models may all be used, and their predictions there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.constraints import Constraints
from calfold.base.errors import InputError
from calfold.calibration.assessment import Calibration
from calfold.designs.optimise.limits import apply_limits
from calfold.methods.cuts import find_cuts
from calfold.methods.design import Design
from calfold.methods.mixture import Mixture
from calfold.methods.surface import Surface
from calfold.methods.transforms import TRANSFORMS
from calfold.read.dataset import Predictors, level_codes

_SPARE = 1e-8  # of room, so that rounding error cannot take a setting over a bound


@dataclass(frozen=True)
class FactorModel:
    """One response's model, as a function of the study's factors. Any block is the first."""

    calibration: Calibration
    design: Design  # which gives the region
    codes: dict[int, Floats]  # by categorical factor: the model's code for each of the study's levels, or NaN
    runs: Floats  # as the model takes them

    def inputs(self, settings: Floats) -> Floats:
        """Return settings (n, factors) as the model takes them."""
        X = np.zeros((len(settings), len(self.design.factors)))
        X[:, : settings.shape[1]] = settings
        for index, codes in self.codes.items():
            X[:, index] = codes[settings[:, index].astype(int)]
        return X

    def predict(self, settings: Floats) -> Floats:
        """Predict the response at each setting, in its original unit."""
        z = self.calibration.predict(self.inputs(settings))
        return TRANSFORMS[self.calibration.transform].inverse(z)

    @property
    def bounds(self) -> list[Constraints]:
        """The straight edges of the region: the study's constraints, and the corners that the runs avoid."""
        return [each for each in (self.design.constraints, self.design.cuts) if each is not None]

    def room(self, settings: Floats) -> Floats:
        """Measure how far each setting is within each straight edge, in ranges: (settings, edges)."""
        X = self.inputs(settings)
        spans = np.array([factor.high - factor.low for factor in self.design.factors])
        rooms = [np.empty((len(X), 0))]
        for bounds in self.bounds:
            k = bounds.weights.shape[1]  # a constraint has no weight for the block
            scales = np.abs(bounds.weights) @ spans[:k]
            rooms.append((bounds.limits - X[:, :k] @ bounds.weights.T) / np.where(scales > 0, scales, 1))
        return np.hstack(rooms)

    def uses(self, index: int) -> bool:
        """Tell whether a factor is in the model. A reduction may have dropped it."""
        design = self.calibration.design
        return design is None or any(index in term for term in design.terms)


def over_settings(calibration: Calibration, runs: Floats, factors: Predictors) -> FactorModel:
    """Make a model take the study's factors. One without terms has the region of a plane through its runs."""
    own = calibration.predictors
    design = calibration.design
    if design is None:
        for name, values in zip(own.names, runs.T, strict=True):
            if not np.ptp(values):
                raise InputError(f"optimise: {name} never varies. Remove it from data.predictors.")
        design = Surface(method="surface", degree=1).design(own, runs).with_region(runs)
    design = replace(design, constraints=own.constraints)
    if design.cuts is None:  # scattered runs do not flag a new sample, but do bound a recommendation
        design = replace(design, cuts=find_cuts(runs, design.numeric, design.mixture))
    codes = {
        factors.names.index(name): level_codes(levels, own.levels[name])
        for name, levels in factors.levels.items()
    }
    return FactorModel(calibration, design, codes, runs)


@dataclass(frozen=True)
class Region:
    """The settings that are within the user's limits, and within every response's design."""

    responses: Sequence[FactorModel]
    low: Floats
    high: Floats
    levels: dict[int, list[int]]  # those allowed, by categorical factor
    mixture: Mixture | None

    def predict(self, settings: Floats) -> Floats:
        """Predict every response: (settings, responses)."""
        return np.column_stack([response.predict(settings) for response in self.responses])

    def leverage_room(self, settings: Floats) -> Floats:
        """Measure how far each setting is within each design's reach: (settings, responses)."""
        return np.column_stack([1 - each.design.reach(each.inputs(settings)) for each in self.responses])

    def edge_room(self, settings: Floats) -> Floats:
        """Measure how far each setting is within each straight edge: (settings, edges)."""
        return np.hstack([each.room(settings) for each in self.responses]) - _SPARE

    def room(self, settings: Floats) -> Floats:
        """Return both kinds of room, which are negative beyond the region."""
        return np.hstack([self.leverage_room(settings), self.edge_room(settings)])

    def holds(self, settings: Floats, rounding: float = 1e-7) -> Bools:
        """Tell which settings lie in the region."""
        spare = rounding * np.maximum(self.high - self.low, np.abs(self.high))
        inside = ((settings >= self.low - spare) & (settings <= self.high + spare)).all(axis=1)
        if self.mixture:
            sums = settings[:, list(self.mixture.parts)].sum(axis=1)
            inside &= np.isclose(sums, self.mixture.total, rtol=rounding, atol=0)
        return np.asarray(inside & (self.room(settings) >= -rounding).all(axis=1))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw settings within the ranges, from the centre outwards, since a box is mostly corners."""
        directions = rng.uniform(-0.5, 0.5, (count, len(self.low)))
        shares = 0.5 + directions * rng.uniform(0, 2, (count, 1))
        settings = self.low + shares.clip(0, 1) * (self.high - self.low)
        for index, allowed in self.levels.items():
            settings[:, index] = rng.choice(allowed, count)
        return self._with_sum(settings)

    def near_runs(self, rng: np.random.Generator) -> Floats:
        """Move the runs into the ranges. Random settings may all miss a region that is a thin slice."""
        runs = self.responses[0].runs[:, : len(self.low)]
        settings = runs.clip(self.low, self.high)
        for index, allowed in self.levels.items():
            settings[:, index] = rng.choice(allowed, len(runs))
        return self._with_sum(settings)

    def _with_sum(self, settings: Floats) -> Floats:
        if self.mixture:  # each part takes up what the sum lacks in proportion to its room
            parts = list(self.mixture.parts)
            amounts = settings[:, parts]
            lack = self.mixture.total - amounts.sum(axis=1, keepdims=True)
            room = np.where(lack > 0, self.high[parts] - amounts, amounts - self.low[parts])
            settings[:, parts] += lack * room / np.maximum(room.sum(axis=1, keepdims=True), 1e-300)
        return settings


def find_region(
    responses: Sequence[FactorModel], factors: Predictors, limits: Mapping[str, Sequence[float | str]]
) -> Region:
    """Find the responses' common region, cut to the limits. A factor that nothing depends on is held."""
    indices = range(len(factors.names))
    designs = [response.design for response in responses]
    low = np.array([max(design.factors[index].low for design in designs) for index in indices])
    high = np.array([min(design.factors[index].high for design in designs) for index in indices])
    levels = {}
    for index in responses[0].codes:
        known_to_all = np.isfinite([response.codes[index] for response in responses]).all(axis=0)
        levels[index] = np.flatnonzero(known_to_all).tolist()
    low, high, levels = apply_limits(factors, limits, low, high, levels)

    mixture = next((design.mixture for design in designs if design.mixture), None)
    edges = [each.weights for response in responses for each in response.bounds]
    for index in indices:
        is_part = mixture is not None and index in mixture.parts
        is_bounded = any(weights[:, index].any() for weights in edges)
        used = is_part or is_bounded or any(response.uses(index) for response in responses)
        if index in levels:
            if not used:
                levels[index] = levels[index][:1]
            low[index] = min(levels[index])
            high[index] = max(levels[index])
        elif not used:
            factor = designs[0].factors[index]
            low[index] = high[index] = np.clip((factor.low + factor.high) / 2, low[index], high[index])
    return Region(responses, low, high, levels, mixture)
