"""Runs for a surface that bends: axial runs beside a cube, or optimal runs beside any others."""

from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.wording import count as counted
from calfold.config.strict_yaml import plain_value
from calfold.designs.augment.evidence import Evidence
from calfold.designs.augment.experiment import Experiment, Kind, NextRuns
from calfold.designs.augment.fold_over import CENTRE_POINTS
from calfold.designs.augment.scope import Bounds, Scope, as_written
from calfold.designs.plan.optimal import fewest_runs, optimal_runs
from calfold.designs.plan.optimal_model import model_terms

SPARE_RUNS = 4  # beyond those that the terms need
_MOST_CROSSED = 6  # factors; with more, axial runs seek the squares alone


def axial_runs(
    experiment: Experiment, evidence: Evidence, bounds: Bounds, factors: list[int], count: int | None
) -> NextRuns | None:
    """Move each factor alone to both sides of the centre. Return None if such runs are not possible."""
    numeric = [index for index in factors if index in experiment.numeric]
    k = len(numeric)
    if evidence.design.mixture or not k or (count is not None and count < 2 * k):
        return None
    centre = bounds.centre
    half = experiment.first_half_ranges
    moves = np.vstack([np.diag(half)[numeric], -np.diag(half)[numeric]])
    rotatable = round(min(2 ** (k / 4), 2), 2) if evidence.signs is not None else 1
    alpha = next(
        (alpha for alpha in (rotatable, 1) if bounds.allow(as_written(centre + alpha * moves)).all()), None
    )
    if alpha is None:
        return None

    count = count or 2 * k + CENTRE_POINTS
    star = np.tile(as_written(centre + alpha * moves), (max((count - 2) // (2 * k), 1), 1))
    runs = np.vstack([star, np.tile(centre, (count - len(star), 1))])
    scope = bounds.around(centre, 1, factors)
    terms = scope.quadratic()
    if len(factors) > _MOST_CROSSED:
        terms = {term for term in terms if len(set(term)) == 1}
    text = (
        f"Axial runs move {evidence.name_factors(numeric)} in turn to ±{alpha:g} half-ranges from the "
        "centre, which shows how each curves."
    )
    keys = _with_coding(evidence, scope, evidence.keys_for(terms))
    return NextRuns(Kind.AXIAL, experiment.shuffled(runs), (text,), keys)


def completes_quadratic(experiment: Experiment, bounds: Bounds, factors: list[int], axial: NextRuns) -> bool:
    """Tell whether the runs so far and these would estimate every term that is asked of them."""
    if len(factors) > _MOST_CROSSED:
        return True
    scope = bounds.around(bounds.centre, 1, factors)
    blocks = np.append(experiment.blocks, np.full(len(axial.settings), experiment.blocks.max() + 1))
    return _shortfall(scope, np.vstack([experiment.runs.X, axial.settings]), blocks) == 0


def lacking_runs(experiment: Experiment, scope: Scope, rows: Ints) -> int:
    """Count the runs that these rows lack, to estimate a quadratic over the scope with some to spare."""
    terms = model_terms(scope.space, "quadratic")
    for_terms = _shortfall(scope, experiment.runs.X[rows], experiment.blocks[rows])
    alone = fewest_runs(scope.space, terms) + len(set(experiment.blocks[rows])) - bool(len(rows))
    return max(for_terms, alone + 2 - len(rows))


def optimal_runs_within(
    experiment: Experiment, evidence: Evidence, scope: Scope, rows: Ints, count: int | None
) -> NextRuns:
    """Choose the runs with which these earlier rows predict best over the scope."""
    space = scope.space
    terms = model_terms(space, "quadratic")
    declared = [term for term in evidence.design.terms if set(term) <= set(scope.varied)]
    is_settled = evidence.is_curved and not evidence.surface.reduce and len(scope.varied) == len(scope.held)
    if is_settled:
        terms = tuple(declared)
    made, blocks = _usable(scope, experiment.runs.X[rows], experiment.blocks[rows])
    fewest = fewest_runs(space, terms, made, blocks)
    count = count or fewest + SPARE_RUNS
    seed = int(experiment.generator("optimal runs").integers(2**32))
    points = optimal_runs(space, terms, [max(count, fewest)], "I", seed, made, blocks)
    model = "the model" if is_settled else f"a quadratic in {evidence.name_factors(scope.varied)}"
    reasons = [f"These are the runs with which {model} will predict best (I-optimal)."]
    if count < fewest:
        reasons.append(f"It needs {counted(fewest, 'run')}, so more must follow these.")
    keys = {} if is_settled else _with_coding(evidence, scope, evidence.keys_for(scope.quadratic()))
    runs = experiment.shuffled(scope.widen(points))[:count]
    return NextRuns(Kind.OPTIMAL, runs, tuple(reasons), keys)


def _usable(scope: Scope, settings: Floats, blocks: Ints) -> tuple[Floats, Ints]:
    """Return the runs that are at allowed levels, as points of the scope's space, and their blocks."""
    points = scope.narrow(settings)
    allowed = np.isfinite(points).all(axis=1)
    return points[allowed], blocks[allowed]


def _shortfall(scope: Scope, settings: Floats, blocks: Ints) -> int:
    """Count the terms of a quadratic that these runs leave aliased."""
    terms = model_terms(scope.space, "quadratic")
    return fewest_runs(scope.space, terms, *_usable(scope, settings, blocks)) - 1  # one is the new block's


def _with_coding(
    evidence: Evidence, scope: Scope, keys: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Add to a model's new keys a coding that puts the scope's ends at ±1."""
    coding = {}
    for place, factor in enumerate(scope.space.factors):
        if not factor.levels and place not in scope.space.parts:
            ends = {"centre": (factor.low + factor.high) / 2, "step": (factor.high - factor.low) / 2}
            coding[factor.name] = {key: plain_value(f"{value:.12g}") for key, value in ends.items()}
    if not keys or not coding:
        return keys
    return {evidence.name: keys[evidence.name] | {"coding": coding}}
