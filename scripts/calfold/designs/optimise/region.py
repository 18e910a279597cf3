"""The settings at which several models may all be used, and their predictions there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import find_name, label_key
from calfold.calibration.assessment import Calibration
from calfold.methods.design import Design
from calfold.methods.mixture import Mixture
from calfold.methods.surface import Surface
from calfold.methods.transforms import TRANSFORMS
from calfold.read.dataset import Predictors, level_codes


@dataclass(frozen=True)
class Response:
    """A model over settings, which hold the study's factors. Any block is the first."""

    calibration: Calibration
    design: Design  # which gives the region
    codes: dict[int, Floats]  # by categorical factor: the model's code for each of the study's levels, or NaN

    def inputs(self, settings: Floats) -> Floats:
        X = np.zeros((len(settings), len(self.design.factors)))
        X[:, : settings.shape[1]] = settings
        for index, codes in self.codes.items():
            X[:, index] = codes[settings[:, index].astype(int)]
        return X

    def predict(self, settings: Floats) -> Floats:
        model = self.calibration
        return TRANSFORMS[model.transform].inverse(model.predict(self.inputs(settings)))

    def uses(self, index: int) -> bool:
        design = self.calibration.design
        return design is None or any(index in term for term in design.terms)


def over_settings(calibration: Calibration, runs: Floats, factors: Predictors) -> Response:
    """A model without terms of its own has the region of a plane through its runs."""
    design, own = calibration.design, calibration.predictors
    if design is None:
        varies = [index for index, column in enumerate(runs.T) if np.ptp(column)]
        if len(varies) < runs.shape[1]:
            constant = next(name for index, name in enumerate(own.names) if index not in varies)
            raise InputError(f"optimise: {constant} never varies. Remove it from data.predictors.")
        design = Surface(method="surface", degree=1).design(own, runs).with_region(runs)
    names = factors.names
    codes = {names.index(name): level_codes(each, own.levels[name]) for name, each in factors.levels.items()}
    return Response(calibration, design, codes)


@dataclass(frozen=True)
class Region:
    responses: Sequence[Response]
    low: Floats
    high: Floats
    levels: dict[int, list[int]]  # those allowed, by categorical factor
    mixture: Mixture | None

    def reach(self, settings: Floats) -> Floats:
        """(settings, responses), which is at most 1 within the region."""
        return np.column_stack([each.design.reach(each.inputs(settings)) for each in self.responses])

    def holds(self, settings: Floats, rounding: float = 1e-7) -> Bools:
        spare = rounding * np.maximum(self.high - self.low, np.abs(self.high))
        inside = ((settings >= self.low - spare) & (settings <= self.high + spare)).all(axis=1)
        if mixture := self.mixture:
            inside &= np.isclose(settings[:, list(mixture.parts)].sum(axis=1), mixture.total, rounding, 0)
        return np.asarray(inside & (self.reach(settings) <= 1 + rounding).all(axis=1))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Within the ranges, and from the centre outwards, since a box of many factors is mostly corners."""
        shares = 0.5 + rng.uniform(-0.5, 0.5, (count, len(self.low))) * rng.uniform(0, 2, (count, 1))
        settings = self.low + shares.clip(0, 1) * (self.high - self.low)
        for index, allowed in self.levels.items():
            settings[:, index] = rng.choice(allowed, count)
        if mixture := self.mixture:
            parts = list(mixture.parts)
            amounts = settings[:, parts]
            lack = mixture.total - amounts.sum(axis=1, keepdims=True)
            room = np.where(lack > 0, self.high[parts] - amounts, amounts - self.low[parts])
            settings[:, parts] += lack * room / np.maximum(room.sum(axis=1, keepdims=True), 1e-300)
        return settings


def find_region(
    responses: Sequence[Response], factors: Predictors, limits: Mapping[str, Sequence[float | str]]
) -> Region:
    """The responses' common region, cut to the limits. A factor that no model uses is held."""
    count = len(factors.names)
    ranges = np.array([[(each.low, each.high) for each in one.design.factors[:count]] for one in responses])
    low, high = ranges[:, :, 0].max(axis=0), ranges[:, :, 1].min(axis=0)
    levels = {
        index: np.flatnonzero(np.isfinite(sum(each.codes[index] for each in responses))).tolist()
        for index in responses[0].codes
    }
    for name, limit in limits.items():
        index = factors.names.index(name := find_name(name, factors.names, "optimise.limits"))
        if index in levels:
            known = {label_key(factors.levels[name][code]): code for code in levels[index]}
            wanted = (label_key(each if isinstance(each, str) else f"{each:.15g}") for each in limit)
            levels[index] = [known[find_name(each, known, f"optimise.limits.{name}")] for each in wanted]
            continue
        ends = [each for each in limit if not isinstance(each, str)]
        if len(ends) < len(limit) or len(ends) > 2 or ends != sorted(ends):
            raise InputError(f"optimise.limits.{name}: give one number, or [low, high].")
        if ends[0] > high[index] or ends[-1] < low[index]:
            raise InputError(
                f"optimise.limits.{name}: the runs go from {low[index]:g} to {high[index]:g}, "
                "and these limits leave none of that. Widen them, or add runs."
            )
        low[index], high[index] = max(low[index], ends[0]), min(high[index], ends[-1])
    mixture = next((each.design.mixture for each in responses if each.design.mixture), None)
    for index in range(count):
        used = any(each.uses(index) for each in responses) or (mixture and index in mixture.parts)
        if index in levels:
            levels[index] = levels[index][: None if used else 1]
            low[index], high[index] = min(levels[index]), max(levels[index])
        elif not used:
            factor = responses[0].design.factors[index]
            low[index] = high[index] = np.clip((factor.low + factor.high) / 2, low[index], high[index])
    return Region(responses, low, high, levels, mixture)
