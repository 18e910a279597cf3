"""Each type of design, in coded units. pydoe and SciPy make them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.randomness import generator
from calfold.designs.plan.blocking import assign_blocks
from calfold.designs.plan.request import Request, check_possible

MAX_RUNS = 4096
MAX_FACTORS = 47
_MOST_TO_SEARCH = 15  # factors, for a fraction's generators
_MOST_TO_BLOCK = 256  # runs


@dataclass(frozen=True)
class CodedRuns:
    """A design's runs, before centre points, replicates and the random order."""

    coded: Floats  # a range is −1 to 1, and so are a factor's levels
    centre_points: int  # by default, in each block
    blocks: Ints | None = None  # where the design has its own


def factorial(request: Request) -> CodedRuns:
    """Lay out every combination of the factors' levels."""
    from pydoe import fullfact

    sizes = [len(factor.levels) or request.levels or 2 for factor in request.factors]
    runs = math.prod(sizes)
    if runs > MAX_RUNS:
        raise InputError(
            f"A full factorial takes {runs:,} runs, and the limit is {MAX_RUNS:,}. Use --type fractional."
        )
    coded = 2 * fullfact(sizes) / (np.array(sizes) - 1) - 1
    if max(sizes) > 2:
        return CodedRuns(coded, centre_points=0)
    return _two_level(coded, request.blocks, "This factorial")


def fractional(request: Request) -> CodedRuns:
    """Lay out a regular fraction of a two-level factorial."""
    k = len(request.factors)
    if not 3 <= k <= _MOST_TO_SEARCH:
        other = "factorial" if k < 3 else "plackett-burman"
        raise InputError(
            f"A fractional design takes 3 to {_MOST_TO_SEARCH} factors, not {k}. Use --type {other}."
        )
    possible = [2**power for power in range(k.bit_length(), min(k, 7) + 1)]
    # By default, the fewest that keep main effects clear of two-factor interactions.
    asked = request.runs or next(runs for runs in possible if runs >= 2 * k or k == 3)
    what = f"A fraction for {k} factors"
    check_possible(asked, possible, what, "runs")
    return _two_level(_fraction(k, asked), request.blocks, what)


def _fraction(k: int, runs: int) -> Floats:
    """Return the signs (runs, k) of a fraction of the highest resolution that the runs allow."""
    from pydoe import ff2n, fracfact_by_res

    if runs == 2**k:
        return np.array(ff2n(k))
    highest = k if runs == 2 ** (k - 1) else min(k, 8)
    for resolution in range(highest, 2, -1):
        if _fewest_runs(k, resolution) <= runs:  # which spares the search for what cannot be
            signs = np.array(fracfact_by_res(k, resolution))
            if len(signs) <= runs:
                break
    # That fraction may be smaller than asked for, and is then folded over to that size.
    for column in reversed(range(k)):
        mirrored = signs.copy()
        mirrored[:, column] *= -1
        folded = np.vstack([signs, mirrored])
        if len(signs) < runs and len(np.unique(folded, axis=0)) == len(folded):
            signs = folded
    return signs


def _fewest_runs(k: int, resolution: int) -> int:
    """Return Rao's lower bound on the runs of a two-level design with this resolution."""
    half = (resolution - 1) // 2
    runs = sum(math.comb(k, order) for order in range(half + 1))
    if resolution % 2 == 0:
        runs += math.comb(k - 1, half)
    return runs


def _two_level(signs: Floats, blocks: int, what: str) -> CodedRuns:
    if blocks == 1 or len(signs) > _MOST_TO_BLOCK:
        return CodedRuns(signs, centre_points=3)
    return CodedRuns(signs, centre_points=2, blocks=assign_blocks(signs, blocks, what))


def plackett_burman(request: Request) -> CodedRuns:
    """Lay out a two-level screening design in a multiple of four runs."""
    from pydoe import pbdesign

    k = len(request.factors)
    possible = list(range(4 * (k // 4 + 1), MAX_FACTORS + 2, 4))
    runs = request.runs or max(possible[0], 12)
    check_possible(runs, possible, f"A Plackett–Burman design for {k} factors", "runs")
    return CodedRuns(np.array(pbdesign(runs - 1))[:, :k], centre_points=0)


def central_composite(request: Request) -> CodedRuns:
    """Lay out a cube of resolution V or more, and two axial runs for each factor."""
    from pydoe import star

    k = len(request.factors)
    if not 2 <= k <= 8:
        other = "factorial --levels 3" if k < 2 else "fractional, to screen them"
        raise InputError(f"A central composite design takes 2 to 8 factors, not {k}. Use --type {other}.")
    check_possible(request.blocks, [1, 2], "A central composite design", "blocks")
    cube = _fraction(k, 2**k if k < 5 else min(2 ** (k - 1), 64))
    axial = _axial_distance(request.alpha, len(cube)) * star(k, alpha="faced")[0]
    coded = np.vstack([cube, axial])
    if request.blocks == 1:
        return CodedRuns(coded, centre_points=5)
    return CodedRuns(coded, centre_points=3, blocks=np.repeat([0, 1], [len(cube), len(axial)]))


def _axial_distance(given: str | None, cube_runs: int) -> float:
    """Read --alpha: how far the axial runs lie from the centre, where the cube is at ±1."""
    if not given or given == "rotatable":
        return float(cube_runs**0.25)
    if given == "face":
        return 1.0
    try:
        alpha = float(given)
    except ValueError:
        alpha = math.nan
    if not 1 <= alpha <= 5:
        raise InputError(f'--alpha is "{given}". Give rotatable, face, or a number from 1 to 5.')
    return alpha


def box_behnken(request: Request) -> CodedRuns:
    """Lay out a three-level design for a quadratic, with no run at a corner."""
    from pydoe import bbdesign

    k = len(request.factors)
    if not 3 <= k <= 7:
        if k < 2:
            other = "factorial --levels 3"
        elif k <= 8:
            other = "central-composite"
        else:
            other = "fractional"
        raise InputError(f"A Box–Behnken design takes 3 to 7 factors, not {k}. Use --type {other}.")
    return CodedRuns(np.array(bbdesign(k, center=0)), centre_points=3 if k < 5 else 6)


def mixture(request: Request) -> CodedRuns:
    """Lay out the vertices, the middles of the edges, and the blends halfway from vertex to centroid."""
    from pydoe import extreme_vertices_design

    k = len(request.factors)
    if not 2 <= k <= 8:
        raise InputError(f"A mixture design takes 2 to 8 parts, not {k}. Add a part, or hold some fixed.")
    total = request.mixture_total
    low = np.array([factor.low for factor in request.factors]) / total
    high = np.array([factor.high for factor in request.factors]) / total
    if low.min() < 0 or not low.sum() + 1e-9 < 1 < high.sum() - 1e-9:
        least = low.sum() * total
        most = high.sum() * total
        raise InputError(
            f"No blends of these parts add up to {total:g}: their ranges give {least:g} to {most:g}, "
            f"and none may be negative. Change them, or try --total {(least + most) / 2:g}."
        )
    vertices = np.array(extreme_vertices_design(low, high))
    # Two vertices have an edge between them if they share k − 2 bounds.
    at_bound = np.hstack([np.isclose(vertices, low), np.isclose(vertices, high)]).astype(int)
    a, b = np.nonzero(np.triu(at_bound @ at_bound.T >= k - 2, 1))
    blends = np.vstack([vertices, (vertices[a] + vertices[b]) / 2, (vertices + vertices.mean(axis=0)) / 2])
    return CodedRuns(2 * (blends - low) / (high - low) - 1, centre_points=3)


def latin_hypercube(request: Request) -> CodedRuns:
    """Lay out runs that fill the ranges evenly, each at its own level of every factor."""
    from scipy.stats import qmc

    k = len(request.factors)
    runs = request.runs or 10 * k
    check_possible(runs, list(range(k + 4, 1001)), f"A Latin hypercube for {k} factors", "runs")
    rng = generator(request.seed, "hypercube")
    shares = qmc.LatinHypercube(k, scramble=False, optimization="random-cd", seed=rng).random(runs)
    coded = 2 * (shares - shares.min()) / np.ptp(shares) - 1  # so that the ends of each range are run
    return CodedRuns(coded, centre_points=0)


@dataclass(frozen=True)
class DesignType:
    """A value of --type."""

    lay_out: Callable[[Request], CodedRuns]
    options: tuple[str, ...] = ()
    most_levels: float = 0  # of a categorical factor


TYPES = {
    "factorial": DesignType(factorial, ("levels",), math.inf),
    "fractional": DesignType(fractional, ("runs",), 2),
    "plackett-burman": DesignType(plackett_burman, ("runs",), 2),
    "central-composite": DesignType(central_composite, ("alpha",)),
    "box-behnken": DesignType(box_behnken),
    "mixture": DesignType(mixture, ("total",)),
    "latin-hypercube": DesignType(latin_hypercube, ("runs",)),
}
