"""Search a region for its most desirable settings."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.designs.optimise.desirability import Ramps
from calfold.designs.optimise.region import Region

_SAMPLES = 4096
_STARTS = 8
_APART = 0.3  # of a factor's range, between two starts
_STEP = 1e-6  # of a factor's range, for derivatives
_LEAST_CHANCE = 1e-300  # which has a logarithm

Chance = Callable[[Floats], Floats]  # that one run at each setting meets every goal


def most_desirable(
    region: Region, ramps: Ramps, rng: np.random.Generator, chance: Chance | None = None
) -> Floats:
    """Find the local optima, best first. Each climb starts from a good random setting, apart from others.

    With a `chance`, an acceptable setting's desirability is multiplied by it.
    """
    spans = np.where(region.high > region.low, region.high - region.low, 1)
    spans[list(region.levels)] = 1

    def score(settings: Floats) -> Floats:
        settings = np.atleast_2d(settings)
        scores = ramps.score(region.predict(settings))
        acceptable = scores > 0
        if chance is not None and acceptable.any():
            scores[acceptable] *= chance(settings[acceptable])
        return scores

    def are_apart(a: Floats, b: Floats) -> np.ndarray:
        return (np.abs(a - b) / spans).max(axis=-1) > _APART

    starts = _find_starts(region, rng)
    starts = starts[np.argsort(-score(starts), kind="stable")]
    best_start = starts[0]
    climbed: list[Floats] = []
    while len(starts) and len(climbed) < _STARTS:
        setting = starts[0]
        if not score(setting)[0] > 0:  # first make every response acceptable
            setting = _climb(region, ramps, setting, worst=True)
        if score(setting)[0] > 0:
            setting = _climb(region, ramps, setting, worst=False, chance=chance)
        climbed.append(setting)
        starts = starts[are_apart(starts, starts[0])]

    ends = np.array(climbed)
    ends = np.vstack([ends[region.holds(ends)], best_start])  # in case every climb left the region
    scores = score(ends)
    best, *others = np.argsort(-scores.round(9), kind="stable")
    optima = [ends[best]]
    for place in others:
        was_climbed = place < len(ends) - 1
        if was_climbed and scores[place] > 0 and all(are_apart(ends[place], other) for other in optima):
            optima.append(ends[place])
    return np.array(optima)


def _find_starts(region: Region, rng: np.random.Generator) -> Floats:
    """Return random settings in the region or, if none is, those near the runs."""
    starts = region.sample(_SAMPLES, rng)
    if not region.holds(starts).any():
        starts = region.near_runs(rng)
    starts = starts[region.holds(starts)]
    if len(starts):
        return starts
    if region.responses[0].design.constraints is None:
        raise InputError(
            "optimise.limits: no setting within these limits lies in the design's region. Widen them."
        )
    raise InputError(
        "optimise: no setting among the runs meets data.constraints and any optimise.limits. Loosen them."
    )


def _climb(region: Region, ramps: Ramps, start: Floats, worst: bool, chance: Chance | None = None) -> Floats:
    """Raise the geometric mean of the desirabilities d, times any `chance`, or else the `worst` of them.

    The variables are the k free factors, as shares of their ranges, and then each d. Each d is held below
    its lines, which leaves no kink at a target for SLSQP to trip on.
    """
    from scipy.optimize import minimize

    free = [i for i in np.flatnonzero(region.high > region.low) if i not in region.levels]
    k = len(free)
    if not k:
        return start
    low = region.low[free]
    spans = (region.high - region.low)[free]
    start_shares = (start[free] - low) / spans
    start_d = ramps.desirabilities(region.predict(start[None]))[0]
    if worst:  # one d is held below every line
        owners = np.ones((len(ramps.owner), 1))
        start_d = start_d.min(keepdims=True)
        d_bounds = [(-np.inf, 1.0)]
    else:
        owners = np.eye(len(ramps.cap))[ramps.owner]
        d_bounds = [(1e-9, cap) for cap in ramps.cap]
    steps = np.vstack([np.zeros(k), _STEP * np.eye(k), -_STEP * np.eye(k)])

    def settings(shares: Floats) -> Floats:
        found = np.tile(start, (len(shares), 1))
        found[:, free] = low + shares * spans
        return found

    def derivatives(values: Floats) -> Floats:
        return (values[1 : k + 1] - values[k + 1 :]).T / (2 * _STEP)

    @lru_cache(maxsize=1)
    def margins(*variables: float) -> tuple[Floats, Floats]:
        """Return each line less its d, and the room within the region; and their derivatives."""
        near = settings(variables[:k] + steps)
        values = np.column_stack([ramps.lines(region.predict(near)), region.room(near)])
        by_d = -np.pad(owners, ((0, values.shape[1] - len(owners)), (0, 0)))
        return values[0] + by_d @ variables[k:], np.hstack([derivatives(values), by_d])

    def loss(variables: Floats) -> tuple[float, Floats]:
        d = variables[k:]
        value = d[0] if worst else ramps.weights @ np.log(d)
        slopes = np.ones(1) if worst else ramps.weights / d
        by_x = np.zeros(k)
        if chance is not None:
            logs = np.log(np.maximum(chance(settings(variables[:k] + steps)), _LEAST_CHANCE))
            value += logs[0]
            by_x = derivatives(logs)
        return -float(value), -np.concatenate([by_x, slopes])

    constraints = [{"type": "ineq", "fun": lambda v: margins(*v)[0], "jac": lambda v: margins(*v)[1]}]
    if region.mixture and np.isin(free, region.mixture.parts).any():  # the parts keep their sum
        amounts = np.where(np.isin(free, region.mixture.parts), spans / region.mixture.total, 0)
        row = np.pad(amounts, (0, len(start_d)))
        total = amounts @ start_shares
        constraints.append({"type": "eq", "fun": lambda v: row @ v - total, "jac": lambda v: row})
    found = minimize(
        loss,
        np.concatenate([start_shares, start_d]),
        method="SLSQP",
        jac=True,
        bounds=[(0, 1)] * k + d_bounds,
        constraints=constraints,
        options={"ftol": 1e-11, "maxiter": 60},
    )
    return settings(found.x[None, :k].round(12).clip(0, 1))[0]
