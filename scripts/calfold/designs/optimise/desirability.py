"""The most desirable setting (Derringer and Suich 1980)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.config.optimise import Goal
from calfold.designs.optimise.region import Region

_SAMPLES, _STARTS = 4096, 8
_APART = 0.3  # of a factor's range, between two starts
_STEP = 1e-6  # of a factor's range, for derivatives


@dataclass(frozen=True)
class Ramps:
    """Straight lines from 0 to 1. A response's desirability is the least of its own, within 0 and its cap."""

    owner: list[int]  # each line's response
    zero: Floats
    one: Floats
    cap: Floats  # by response; infinite where more is always better
    weights: Floats  # by response; their sum is 1

    def lines(self, Y: Floats) -> Floats:
        return (Y[:, self.owner] - self.zero) / (self.one - self.zero)

    def desirabilities(self, Y: Floats) -> Floats:
        """Negative beyond the acceptable, to show the way back."""
        firsts = np.unique(self.owner, return_index=True)[1]
        return np.minimum(np.minimum.reduceat(self.lines(Y), firsts, axis=1), self.cap)

    def score(self, Y: Floats) -> Floats:
        """The geometric mean or, where any response is unacceptable, the worst of them."""
        d = self.desirabilities(Y)
        return np.where(d.min(axis=1) > 0, (np.maximum(d, 0) ** self.weights).prod(axis=1), d.min(axis=1))


def with_bounds(goal: Goal, values: Floats) -> Goal:
    """A missing bound is the extreme of the values or, if that would be out of order, their range away."""
    given = [value for value in (goal.low, goal.target, goal.high) if value is not None]
    low, high, span = float(values.min()), float(values.max()), float(np.ptp(values))
    if given:
        low = low if low < given[0] else given[0] - span
        high = high if high > given[-1] else given[-1] + span
    missing = {key: value for key, value in {"low": low, "high": high}.items() if getattr(goal, key) is None}
    return goal.model_copy(update=missing)


def find_ramps(goals: Sequence[Goal], references: Sequence[Floats]) -> Ramps:
    lines, caps = [], []
    for place, (goal, y) in enumerate(zip(goals, references, strict=True)):
        full = with_bounds(goal, y)
        ends = {
            "maximum": [(full.low, full.high)],
            "minimum": [(full.high, full.low)],
            "target": [(full.low, full.target), (full.high, full.target)],
        }
        lines += [(place, *each) for each in ends[goal.goal]]
        is_open = {"maximum": goal.high, "minimum": goal.low, "target": goal.target}[goal.goal] is None
        caps.append(np.inf if is_open else 1.0)
    owner, zero, one = zip(*lines, strict=True)
    weights = np.array([goal.importance for goal in goals])
    return Ramps(list(owner), np.array(zero), np.array(one), np.array(caps), weights / weights.sum())


def predict_all(region: Region, settings: Floats) -> Floats:
    return np.column_stack([response.predict(settings) for response in region.responses])


def most_desirable(region: Region, ramps: Ramps, rng: np.random.Generator) -> Floats:
    """The local optima, best first. Each climb starts from a good random setting, apart from the others."""
    settings = region.sample(_SAMPLES, rng)
    if not len(settings := settings[region.holds(settings)]):
        raise InputError(
            "optimise.limits: no setting within these limits lies in the design's region. Widen them."
        )
    settings = settings[np.argsort(-ramps.score(predict_all(region, settings)), kind="stable")]
    spans = np.where(region.high > region.low, region.high - region.low, 1)
    spans[list(region.levels)] = 1
    found, fallback = [], settings[:1]
    for _ in range(_STARTS):
        start, acceptable = settings[0], ramps.score(predict_all(region, settings[:1]))[0] > 0
        if not acceptable:
            start = _climb(region, ramps, start, worst=True)
        if ramps.score(predict_all(region, start[None]))[0] > 0:
            start = _climb(region, ramps, start, worst=False)
        found.append(start)
        if not len(settings := settings[(np.abs(settings - settings[0]) / spans).max(axis=1) > _APART]):
            break
    ends = np.vstack([np.array(found)[region.holds(np.array(found))], fallback])
    scores = ramps.score(predict_all(region, ends))
    optima: list[Floats] = []
    for place in np.argsort(-scores.round(9), kind="stable"):
        apart = all((np.abs(ends[place] - other) / spans).max() > _APART for other in optima)
        if not optima or (apart and scores[place] > 0 and place < len(ends) - 1):
            optima.append(ends[place])
    return np.array(optima)


def _climb(region: Region, ramps: Ramps, start: Floats, worst: bool) -> Floats:
    """Raise the geometric mean of the desirabilities d, or else the worst of them.

    Each d is a variable held below its lines, which leaves no kink at a target for SLSQP to trip on.
    """
    from scipy.optimize import minimize

    free = [i for i in np.flatnonzero(region.high > region.low) if i not in region.levels]
    if not (k := len(free)):
        return start
    low, spans = region.low[free], (region.high - region.low)[free]
    owners = np.ones((len(ramps.owner), 1)) if worst else np.eye(len(ramps.cap))[ramps.owner]
    steps = np.vstack([np.zeros(k), _STEP * np.eye(k), -_STEP * np.eye(k)])

    def settings(shares: Floats) -> Floats:
        found = np.tile(start, (len(shares), 1))
        found[:, free] = low + shares * spans
        return found

    @lru_cache(maxsize=1)
    def margins(*variables: float) -> tuple[Floats, Floats]:
        """What must not be negative, and its derivatives."""
        near = settings(variables[:k] + steps)
        values = np.column_stack([ramps.lines(predict_all(region, near)), 1 - region.reach(near)])
        by_d = -np.pad(owners, ((0, len(region.responses)), (0, 0)))
        by_x = (values[1 : k + 1] - values[k + 1 :]).T / (2 * _STEP)
        return values[0] + by_d @ variables[k:], np.hstack([by_x, by_d])

    def loss(v: Floats) -> tuple[float, Floats]:
        value = v[k] if worst else ramps.weights @ np.log(v[k:])
        slopes = np.ones(1) if worst else ramps.weights / v[k:]
        return -float(value), np.concatenate([np.zeros(k), -slopes])

    constraints = [{"type": "ineq", "fun": lambda v: margins(*v)[0], "jac": lambda v: margins(*v)[1]}]
    if (mixture := region.mixture) and (shares := np.isin(free, mixture.parts) * spans / mixture.total).any():
        row, fixed = np.pad(shares, (0, owners.shape[1])), shares @ ((start[free] - low) / spans)
        constraints.append({"type": "eq", "fun": lambda v: row @ v - fixed, "jac": lambda v: row})
    d = ramps.desirabilities(predict_all(region, start[None]))[0]
    bounds = [(0, 1)] * k + ([(-np.inf, 1)] if worst else [(1e-9, cap) for cap in ramps.cap])
    first = np.concatenate([(start[free] - low) / spans, [d.min()] if worst else d])
    found = minimize(
        loss,
        first,
        method="SLSQP",
        jac=True,
        bounds=bounds,
        constraints=constraints,
        options={"ftol": 1e-11, "maxiter": 60},
    )
    return settings(found.x[None, :k].round(12).clip(0, 1))[0]
