"""The designs that are fitted to a region and a model: optimal ones, and mixtures."""

from dataclasses import replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.cells import is_plain_number
from calfold.base.constraints import parse_with_sums
from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.designs.plan.layout import Layout
from calfold.designs.plan.optimal import fewest_runs, optimal_runs
from calfold.designs.plan.optimal_model import model_terms
from calfold.designs.plan.request import PlannedFactor, Request, check_size
from calfold.designs.plan.space import Space

_SPARE = 7  # runs beyond the model's terms, by default
_MOST_SPARE = 10  # blends beyond the terms, in a classical mixture design
_MOST_CLASSICAL = 8  # parts
_CLASSICAL_STEPS = 1000  # across a part's range


def optimal(request: Request) -> Layout:
    """Lay out the runs that suit a model best."""
    return _search(request, _space(request, is_mixture=request.total is not None))


def mixture(request: Request) -> Layout:
    """Lay out a mixture's classical blends. Where those are too many, or cannot do, search for others."""
    space = _space(request, is_mixture=True)
    k = len(space.factors)
    is_plain = len(space.parts) == k <= _MOST_CLASSICAL and not space.constraints and request.blocks == 1
    if is_plain and not request.runs and not request.model:
        blends = _classical_blends(space)
        if len(blends) <= k * (k + 1) // 2 + _MOST_SPARE:
            fine = replace(space, steps=_CLASSICAL_STEPS)
            return Layout(fine, fine.round(blends), centre_points=3)
    layout = _search(request, space)
    has_centre = not request.runs and len(space.parts) == k and request.blocks == 1
    return replace(layout, centre_points=3) if has_centre else layout


def _classical_blends(space: Space) -> Floats:
    """List the vertices, the middles of the edges, and the blends halfway from vertex to centroid."""
    from pydoe import extreme_vertices_design

    low = space.low / space.total
    high = space.high / space.total
    vertices = np.array(extreme_vertices_design(low, high))
    # Two vertices have an edge between them if they share k − 2 bounds.
    at_bound = np.hstack([np.isclose(vertices, low), np.isclose(vertices, high)]).astype(int)
    a, b = np.nonzero(np.triu(at_bound @ at_bound.T >= len(low) - 2, 1))
    blends = np.vstack([vertices, (vertices[a] + vertices[b]) / 2, (vertices + vertices.mean(axis=0)) / 2])
    return space.total * blends


def _search(request: Request, space: Space) -> Layout:
    """Find the optimal runs, in blocks of nearly equal size."""
    criterion = (request.criterion or "I").upper()
    if criterion not in ("I", "D"):
        raise InputError(
            f'--criterion is "{shorten(criterion)}". Give I, to predict, or D, to estimate terms.'
        )
    model = request.model or "quadratic"
    terms = model_terms(space, model)
    fewest = fewest_runs(space, terms) + request.blocks - 1
    runs = request.runs or fewest + _SPARE
    if runs < fewest:
        raise InputError(
            f"The model has {fewest} coefficients, and {runs} runs cannot estimate them. "
            f"Give --runs {fewest + _SPARE}, which also shows the noise, or a smaller --model."
        )
    check_size(runs)
    blocks = np.sort(np.arange(runs) % request.blocks)
    # The seed sets only the order of the runs, as in the other designs.
    settings = optimal_runs(space, terms, np.bincount(blocks).tolist(), criterion)
    return Layout(space, settings, 0, blocks if request.blocks > 1 else None, model)


def _space(request: Request, is_mixture: bool) -> Space:
    """Read the constraints. One such as "A + B + C = 100" names a mixture's parts: else all ranges are."""
    factors = tuple(map(_with_numbers, request.factors))
    names = [factor.name for factor in factors]
    units = {factor.name: factor.unit for factor in factors}
    categorical = [factor.name for factor in factors if factor.levels]
    constraints, sums = parse_with_sums(request.constraints, names, units, categorical)
    space = Space(factors, constraints if constraints.texts else None)
    ranges = [index for index, factor in enumerate(factors) if not factor.levels and not factor.values]
    if sums.texts:
        parts = np.flatnonzero(sums.weights[0]).tolist()
        if len(sums.texts) > 1 or np.ptp(sums.weights[0, parts]) or not set(parts) <= set(ranges):
            raise InputError(
                f'The constraint "{shorten(sums.texts[-1])}": there can be one equality, the plain sum of a '
                'mixture\'s ranges, as in "A + B + C = 100". Write any other with <= or >=.'
            )
        total = float(sums.limits[0] / sums.weights[0, parts[0]])
        if request.total not in (None, total):
            raise InputError(f"--total is {request.total:g}, but the constraint says {total:g}. Remove it.")
    elif is_mixture:
        parts = ranges
        total = request.total or (1 if space.high[parts].max(initial=0) <= 1 else 100)
    else:
        return space
    _check_parts(space.low[parts], space.high[parts], total)
    return replace(space, parts=tuple(parts), total=total)


def _check_parts(low: Floats, high: Floats, total: float) -> None:
    if len(low) < 2:
        raise InputError("A mixture needs two or more parts. Give each a range, such as --factor Oil=10:60.")
    least = low.sum()
    most = high.sum()
    if low.min() < 0 or not least < total * (1 - 1e-6) or not total * (1 + 1e-6) < most:
        raise InputError(
            f"No blends of these parts add up to {total:g}: their ranges give {least:g} to {most:g}, "
            f"and none may be negative. Change them, or try --total {(least + most) / 2:g}. "
            'If only some factors are parts, name them: --constraint "A + B + C = 100".'
        )


def _with_numbers(factor: PlannedFactor) -> PlannedFactor:
    """Take levels that are all numbers as the values to which a numeric factor can be set."""
    if not factor.levels or not all(map(is_plain_number, factor.levels)):
        return factor
    values = tuple(sorted(map(float, factor.levels)))
    return PlannedFactor(factor.name, factor.unit, values[0], values[-1], values=values)
