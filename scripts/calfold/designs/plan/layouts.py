"""Each type of design. pydoe and SciPy make most of the classical ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.errors import InputError
from calfold.base.randomness import generator
from calfold.designs.plan.fractions import fraction
from calfold.designs.plan.layout import Layout, from_coded
from calfold.designs.plan.request import MAX_FACTORS, MAX_RUNS, Request, check_possible
from calfold.designs.plan.tailored import mixture, optimal

_MOST_TO_SEARCH = 15  # factors, for a fraction's generators
_MOST_TO_BLOCK = 256  # runs
_FEWEST_DEFINITIVE = 6  # columns of a conference matrix
_MOST_DEFINITIVE = 30  # factors


def factorial(request: Request) -> Layout:
    """Lay out every combination of the factors' levels."""
    from pydoe import fullfact

    sizes = [len(factor.levels) or request.levels or 2 for factor in request.factors]
    runs = math.prod(sizes)
    if runs > MAX_RUNS:
        raise InputError(
            f"A full factorial takes {runs:,} runs, and the limit is {MAX_RUNS:,}. Use --type fractional."
        )
    if max(sizes) == 2 and request.blocks > 1 and runs <= _MOST_TO_BLOCK:
        return _two_level(request, runs, "This factorial")
    coded = 2 * fullfact(sizes) / (np.array(sizes) - 1) - 1
    return from_coded(request, coded, centre_points=3 if max(sizes) == 2 else 0)


def fractional(request: Request) -> Layout:
    """Lay out the fraction of a two-level factorial that has least aberration."""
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
    return _two_level(request, asked, what)


def _two_level(request: Request, runs: int, what: str) -> Layout:
    signs, blocks = fraction(len(request.factors), runs, request.blocks, what)
    if request.blocks == 1:
        return from_coded(request, signs, centre_points=3)
    return from_coded(request, signs, centre_points=2, blocks=blocks)


def plackett_burman(request: Request) -> Layout:
    """Lay out a two-level screening design in a multiple of four runs."""
    from pydoe import pbdesign

    k = len(request.factors)
    possible = list(range(4 * (k // 4 + 1), MAX_FACTORS + 2, 4))
    runs = request.runs or max(possible[0], 12)
    check_possible(runs, possible, f"A Plackett–Burman design for {k} factors", "runs")
    return from_coded(request, np.array(pbdesign(runs - 1))[:, :k], centre_points=0)


def definitive_screening(request: Request) -> Layout:
    """Lay out pairs of mirrored runs at three levels (Jones and Nachtsheim 2011), each pair in one block."""
    from pydoe import definitive_screening_design

    k = len(request.factors)
    is_categorical = [bool(factor.levels) for factor in request.factors]
    categorical = sum(is_categorical)
    if not 2 <= k <= _MOST_DEFINITIVE or categorical == k:
        raise InputError(
            f"A definitive screening design takes 2 to {_MOST_DEFINITIVE} factors, with a range among them. "
            f"Use --type {'factorial' if k < 3 else 'plackett-burman'}."
        )
    # More runs come from the design for more factors, whose columns are then left out.
    designs = {}
    for columns in range(max(k + k % 2, _FEWEST_DEFINITIVE), _MOST_DEFINITIVE + 1, 2):
        design = definitive_screening_design(k - categorical, n_cat=categorical, n_fake_factors=columns - k)
        designs[len(design)] = design
        if len(design) >= (request.runs or 0) + 4 or not request.runs:
            break
    runs = request.runs or min(designs)
    check_possible(runs, list(designs), f"A definitive screening design for {k} factors", "runs")
    coded = np.empty((runs, k))
    coded[:, np.argsort(is_categorical, kind="stable")] = designs[runs]  # which has the ranges first
    coded = coded[coded.any(axis=1)]  # each block gets a centre point of its own
    first_sign = coded[np.arange(len(coded)), (coded != 0).argmax(axis=1)]
    _, pairs = np.unique(coded * first_sign[:, None], axis=0, return_inverse=True)
    check_possible(request.blocks, list(range(1, len(coded) // 4 + 1)), "This design", "blocks")
    blocks = pairs.ravel() % request.blocks if request.blocks > 1 else None
    return from_coded(request, coded, centre_points=1, blocks=blocks)


def central_composite(request: Request) -> Layout:
    """Lay out a cube of resolution V or more, and two axial runs for each factor."""
    from pydoe import star

    k = len(request.factors)
    if not 2 <= k <= 8:
        other = "factorial --levels 3" if k < 2 else "fractional, to screen them"
        raise InputError(f"A central composite design takes 2 to 8 factors, not {k}. Use --type {other}.")
    check_possible(request.blocks, [1, 2], "A central composite design", "blocks")
    cube, _ = fraction(k, 2**k if k < 5 else min(2 ** (k - 1), 64))
    axial = _axial_distance(request.alpha, len(cube)) * star(k, alpha="faced")[0]
    coded = np.vstack([cube, axial])
    if request.blocks == 1:
        return from_coded(request, coded, centre_points=5)
    return from_coded(request, coded, centre_points=3, blocks=np.repeat([0, 1], [len(cube), len(axial)]))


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


def box_behnken(request: Request) -> Layout:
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
    return from_coded(request, np.array(bbdesign(k, center=0)), centre_points=3 if k < 5 else 6)


def latin_hypercube(request: Request) -> Layout:
    """Lay out runs that fill the ranges evenly, each at its own level of every factor."""
    from scipy.stats import qmc

    k = len(request.factors)
    runs = request.runs or 10 * k
    check_possible(runs, list(range(k + 4, 1001)), f"A Latin hypercube for {k} factors", "runs")
    rng = generator(request.seed, "hypercube")
    shares = qmc.LatinHypercube(k, scramble=False, optimization="random-cd", seed=rng).random(runs)
    coded = 2 * (shares - shares.min()) / np.ptp(shares) - 1  # so that the ends of each range are run
    return from_coded(request, coded, centre_points=0)


@dataclass(frozen=True)
class DesignType:
    """A value of --type."""

    lay_out: Callable[[Request], Layout]
    options: tuple[str, ...] = ()
    most_levels: float = 0  # of a categorical factor


TYPES = {
    "factorial": DesignType(factorial, ("levels",), math.inf),
    "fractional": DesignType(fractional, ("runs",), 2),
    "plackett-burman": DesignType(plackett_burman, ("runs",), 2),
    "definitive-screening": DesignType(definitive_screening, ("runs",), 2),
    "central-composite": DesignType(central_composite, ("alpha",)),
    "box-behnken": DesignType(box_behnken),
    "mixture": DesignType(mixture, ("total", "runs", "constraint", "model"), math.inf),
    "latin-hypercube": DesignType(latin_hypercube, ("runs",)),
    "optimal": DesignType(optimal, ("total", "runs", "constraint", "model", "criterion"), math.inf),
}
