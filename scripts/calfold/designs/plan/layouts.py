"""Each type of design, in coded units. pydoe and SciPy make them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.randomness import generator
from calfold.base.wording import series

MAX_RUNS = 4096
MAX_FACTORS = 47
_MOST_TO_SEARCH = 15  # factors, for a fraction's generators
_TRIES = 100  # at the contrasts for blocks


@dataclass(frozen=True)
class PlannedFactor:
    name: str
    unit: str = ""
    low: float = 0
    high: float = 1
    levels: tuple[str, ...] = ()  # of a categorical factor


@dataclass(frozen=True)
class Request:
    factors: tuple[PlannedFactor, ...]
    runs: int | None = None  # without centre points and replicates
    levels: int | None = None
    alpha: str | None = None
    total: float | None = None
    blocks: int = 1
    seed: int = 0


@dataclass(frozen=True)
class Layout:
    coded: Floats  # a range is −1 to 1, and so are a factor's levels
    centre_points: int  # by default, in each block
    blocks: Ints | None = None  # where the design has its own


def _check_possible(asked: int, possible: list[int], what: str, option: str) -> None:
    if asked not in possible:
        best = min(possible, key=lambda each: (abs(each - asked), -each))
        words = list(map(str, possible))
        options = series(words, "or") if len(words) < 9 else f"{words[0]}, {words[1]} … {words[-1]}"
        raise InputError(
            f"{what} cannot have {asked} {option}, only {options}. The nearest is --{option} {best}."
        )


def factorial(request: Request) -> Layout:
    from pydoe import fullfact

    sizes = [len(factor.levels) or request.levels or 2 for factor in request.factors]
    if (runs := math.prod(sizes)) > MAX_RUNS:
        raise InputError(
            f"A full factorial takes {runs:,} runs, and the limit is {MAX_RUNS:,}. Use --type fractional."
        )
    return _two_level(request, 2 * fullfact(sizes) / (np.array(sizes) - 1) - 1, "This factorial")


def _fraction(k: int, runs: int) -> Floats:
    """Of the highest resolution that the runs allow."""
    from pydoe import ff2n, fracfact_by_res

    if runs == 2**k:
        return np.array(ff2n(k))
    # A fraction of lower resolution may be smaller than asked for, and is then folded over to that size.
    for resolution in range(min(k, 8) if runs < 2 ** (k - 1) else k, 2, -1):
        half = (resolution - 1) // 2  # Rao's bound spares the search for what cannot be
        least = sum(math.comb(k, i) for i in range(half + 1)) + math.comb(k - 1, half) * (resolution % 2 == 0)
        if least <= runs and len(signs := np.array(fracfact_by_res(k, resolution))) <= runs:
            break
    for column in range(k - 1, -1, -1):
        folded = np.vstack([signs, signs * np.where(np.arange(k) == column, -1, 1)])
        if len(signs) < runs and len(np.unique(folded, axis=0)) == len(folded):
            signs = folded
    return signs


def fractional(request: Request) -> Layout:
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
    _check_possible(asked, possible, what, "runs")
    return _two_level(request, _fraction(k, asked), what)


def plackett_burman(request: Request) -> Layout:
    from pydoe import pbdesign

    k = len(request.factors)
    possible = list(range(4 * (k // 4 + 1), MAX_FACTORS + 2, 4))
    runs = request.runs or max(possible[0], 12)
    _check_possible(runs, possible, f"A Plackett–Burman design for {k} factors", "runs")
    return Layout(np.array(pbdesign(runs - 1))[:, :k], 0)


def _two_level(request: Request, coded: Floats, what: str) -> Layout:
    """Blocks take the contrasts that are furthest from the main effects, through all their aliases."""
    if not (np.abs(coded) == 1).all():
        return Layout(coded, 0)
    if request.blocks == 1 or len(coded) > 256:
        return Layout(coded, 3)
    orders, newest = {0: 0}, [0]  # each contrast as bits, with the order of its simplest alias
    bits = [int("".join("01"[int(x != column[0])] for x in column), 2) for column in coded.T]
    while newest := list(dict.fromkeys(a ^ b for a in newest for b in bits if a ^ b not in orders)):
        orders |= dict.fromkeys(newest, max(orders.values()) + 1)
    rng, words, groups = generator(0, "blocks"), list(orders)[1:], [[0]]
    for least in range(2, max(orders.values()) + 1):
        for _ in range(_TRIES):
            group = [0]  # closed under products; its generators stand at 1, 2, 4, …
            for word in (words[place] for place in rng.permutation(len(words))):
                if len(group) < request.blocks and all(orders[word ^ other] >= least for other in group):
                    group += [word ^ other for other in group]
            groups.append(group)
    best = max(groups, key=lambda group: (len(group), sorted(map(orders.__getitem__, group))))
    possible = [2**power for power in range(len(best).bit_length())]
    _check_possible(request.blocks, possible, f"{what}, in {len(coded)} runs,", "blocks")
    signs = np.array([list(f"{best[place]:0{len(coded)}b}") for place in possible[:-1]], dtype=np.intp)
    return Layout(coded, 2, possible[:-1] @ signs)


def central_composite(request: Request) -> Layout:
    from pydoe import star

    k = len(request.factors)
    if not 2 <= k <= 8:
        other = "factorial --levels 3" if k < 2 else "fractional, to screen them"
        raise InputError(f"A central composite design takes 2 to 8 factors, not {k}. Use --type {other}.")
    _check_possible(request.blocks, [1, 2], "A central composite design", "blocks")
    cube = _fraction(k, min(2 ** (k - (k >= 5)), 64))  # of resolution V or more
    named = {"rotatable": len(cube) ** 0.25, "face": 1.0}
    try:
        alpha = named.get(request.alpha or "rotatable") or float(request.alpha or "")
    except ValueError:
        alpha = math.nan
    if not 1 <= alpha <= 5:
        raise InputError(f'--alpha is "{request.alpha}". Give rotatable, face, or a number from 1 to 5.')
    coded = np.vstack([cube, alpha * star(k, alpha="faced")[0]])
    if request.blocks == 1:
        return Layout(coded, 5)
    return Layout(coded, 3, (np.arange(len(coded)) >= len(cube)).astype(np.intp))


def box_behnken(request: Request) -> Layout:
    from pydoe import bbdesign

    if not 3 <= (k := len(request.factors)) <= 7:
        other = "central-composite" if 2 <= k <= 8 else "factorial --levels 3" if k < 2 else "fractional"
        raise InputError(f"A Box–Behnken design takes 3 to 7 factors, not {k}. Use --type {other}.")
    return Layout(np.array(bbdesign(k, center=0)), 3 if k < 5 else 6)


def mixture_total(request: Request) -> float:
    return request.total or (1 if max(factor.high for factor in request.factors) <= 1 else 100)


def mixture(request: Request) -> Layout:
    """The vertices, the middles of the edges and the blends halfway from each vertex to the centroid."""
    from pydoe import extreme_vertices_design

    if not 2 <= (k := len(request.factors)) <= 8:
        raise InputError(f"A mixture design takes 2 to 8 parts, not {k}. Add a part, or hold some fixed.")
    total = mixture_total(request)
    low, high = np.array([(factor.low, factor.high) for factor in request.factors]).T / total
    if low.min() < 0 or not low.sum() + 1e-9 < 1 < high.sum() - 1e-9:
        least, most = low.sum() * total, high.sum() * total
        raise InputError(
            f"No blends of these parts add up to {total:g}: their ranges give {least:g} to {most:g}, "
            f"and none may be negative. Change them, or try --total {(least + most) / 2:g}."
        )
    vertices = np.array(extreme_vertices_design(low, high))
    bound = np.hstack([np.isclose(vertices, low), np.isclose(vertices, high)]) * 1
    a, b = np.nonzero(np.triu(bound @ bound.T >= k - 2, 1))
    blends = np.vstack([vertices, (vertices[a] + vertices[b]) / 2, (vertices + vertices.mean(axis=0)) / 2])
    return Layout(2 * (blends - low) / (high - low) - 1, 3)


def latin_hypercube(request: Request) -> Layout:
    from scipy.stats import qmc

    k = len(request.factors)
    runs = request.runs or 10 * k
    _check_possible(runs, list(range(k + 4, 1001)), f"A Latin hypercube for {k} factors", "runs")
    rng = generator(request.seed, "hypercube")
    shares = qmc.LatinHypercube(k, scramble=False, optimization="random-cd", seed=rng).random(runs)
    return Layout(2 * (shares - shares.min()) / np.ptp(shares) - 1, 0)  # the ends of each range are run


@dataclass(frozen=True)
class Type:
    lay_out: Callable[[Request], Layout]
    options: tuple[str, ...] = ()
    most_levels: float = 0  # of a categorical factor


TYPES = {
    "factorial": Type(factorial, ("levels",), math.inf),
    "fractional": Type(fractional, ("runs",), 2),
    "plackett-burman": Type(plackett_burman, ("runs",), 2),
    "central-composite": Type(central_composite, ("alpha",)),
    "box-behnken": Type(box_behnken),
    "mixture": Type(mixture, ("total",)),
    "latin-hypercube": Type(latin_hypercube, ("runs",)),
}
