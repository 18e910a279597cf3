"""What a two-level design can tell apart, and what it cannot."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.methods.design import Design, Term

_MOST_TERMS = 5_000  # that are looked at
_MOST_EFFECTS = 255
_TOLERANCE = 0.1  # of a coded setting
_FEWEST_WITH_A_BOTCH = 8  # runs
_RUNS_TO_A_BOTCH = 20
_PARTLY = 0.2  # the least correlation that counts as partial aliasing


@dataclass(frozen=True)
class Aliasing:
    """The terms of a two-level design, sorted by what it can say of them."""

    effects: list[Term]  # which can be estimated together, the simplest of each chain of aliases
    spare: list[Term]  # partly aliased with those; what is left of them shows the noise
    aliases: list[tuple[Term, Term, float]]  # a term, its alias and their correlation; () is the mean, I
    in_blocks: list[Term]


def two_level_settings(design: Design, runs: Floats) -> Floats | None:
    """Code each factor as −1 or +1, and the numeric ones of a centre point as 0. None for other designs.

    A few runs may each have one botched setting, which keeps its own coded value, such as 0.7.
    """
    factors = [factor for factor in design.factors if not factor.block]
    if design.mixture or len(factors) < 2 or any(len(factor.levels) > 2 for factor in factors):
        return None
    X = runs[:, : len(factors)]
    numeric = np.array([not factor.levels for factor in factors])
    extremes = np.array([(factor.low, factor.high) for factor in factors])
    usual_levels = np.array([_usual_levels(x) for x in X.T])
    most_botched = math.ceil(len(X) / _RUNS_TO_A_BOTCH) if len(X) >= _FEWEST_WITH_A_BOTCH else 0
    for levels, allowed in ((extremes, 0), (usual_levels, most_botched)):
        low, high = levels.T
        coded = (2 * X - low - high) / (high - low)
        planned = _nearest_planned(coded, numeric)
        botched = np.abs(coded - planned) >= _TOLERANCE
        if botched.sum() <= allowed and botched.sum(axis=1).max() <= 1:
            return np.where(botched, coded, planned)
    return None


def two_level_signs(design: Design, runs: Floats) -> Floats | None:
    """Return `two_level_settings` as they were planned, with none botched."""
    settings = two_level_settings(design, runs)
    if settings is None:
        return None
    numeric = np.array([not factor.levels for factor in design.factors if not factor.block])
    return _nearest_planned(settings, numeric)


def _usual_levels(x: Floats) -> tuple[float, float]:
    """Return the medians of a factor's low and of its high settings."""
    low = x[x < x.mean() - x.std() / 4]
    high = x[x > x.mean() + x.std() / 4]
    if not (len(low) and len(high)):
        return x.min(), x.max()
    return float(np.median(low)), float(np.median(high))


def _nearest_planned(coded: Floats, numeric: Bools) -> Floats:
    """Move each run to a corner or to the centre, whichever changes fewer of its settings."""
    # A setting midway was meant for the level that has too few runs.
    corners = np.where(np.abs(coded) < _TOLERANCE, -coded.sum(axis=0), coded)
    corners = np.where(corners < 0, -1.0, 1.0)
    centres = np.where(numeric, 0, corners)
    off_corner = (np.abs(coded - corners) >= _TOLERANCE).sum(axis=1, keepdims=True)
    off_centre = (np.abs(coded - centres) >= _TOLERANCE).sum(axis=1, keepdims=True)
    return np.where(off_centre < off_corner, centres, corners)


def contrast(signs: Floats, term: Term) -> Floats:
    """Return the product of the signs of a term's factors, in each run."""
    return signs[:, list(term)].prod(axis=1)


def find_aliases(signs: Floats, blocks: Floats) -> Aliasing:
    """Go through the terms from the main effects up, and sort each by what it is aliased with.

    `signs` are without centre points, and `blocks` has an indicator column for each block.
    """
    n, k = signs.shape
    found = Aliasing([], [], [], [])
    blocks = blocks[:, blocks.any(axis=0)]
    block_basis = blocks / np.sqrt(blocks.sum(axis=0))
    basis = block_basis  # orthonormal, of the blocks and the terms so far
    most_columns = min(n, block_basis.shape[1] + max(_MOST_EFFECTS, k))
    # By the pattern of a contrast, whatever its sign: the first term that has it, and its sign in run 1.
    seen: dict[bytes, tuple[Term, float]] = {np.ones(n, dtype=bool).tobytes(): ((), 1.0)}
    all_estimable = True  # whether every order so far could be estimated
    for order in range(1, k + 1):
        if order > 1 and sum(math.comb(k, size) for size in range(order + 1)) > _MOST_TERMS:
            break
        distinct = []
        for term in itertools.combinations(range(k), order):
            column = contrast(signs, term)
            first, sign = seen.setdefault((column == column[0]).tobytes(), (term, column[0]))
            if first != term:
                if order <= 3 or first == ():
                    found.aliases.append((first, term, sign * column[0]))
            elif np.allclose(block_basis @ (block_basis.T @ column), column):
                found.in_blocks.append(term)
            else:
                distinct.append(term)
        basis, independent = _extend_basis(basis, signs, distinct, most_columns)
        if order > 1 and independent != distinct:
            all_estimable = False
        if all_estimable:
            found.effects.extend(independent)
        else:
            found.spare.extend(independent)
            if order == 2:
                found.aliases.extend(_partial_aliases(signs, distinct))
    return found


def _extend_basis(basis: Floats, signs: Floats, terms: list[Term], most: int) -> tuple[Floats, list[Term]]:
    """Add to an orthonormal basis each contrast that it does not span, and list the terms that were added."""
    added = []
    for term in terms:
        if basis.shape[1] >= most:
            break
        column = contrast(signs, term)
        rest = column - basis @ (basis.T @ column)
        length = np.linalg.norm(rest)
        if length > 1e-6:
            basis = np.column_stack([basis, rest / length])
            added.append(term)
    return basis, added


def _partial_aliases(signs: Floats, pairs: list[Term]) -> list[tuple[Term, Term, float]]:
    """List the main effects and two-factor interactions that are correlated."""
    k = signs.shape[1]
    columns = np.column_stack([contrast(signs, term) for term in pairs])
    r = np.corrcoef(signs.T, columns.T)[:k, k:].round(12)
    return [((int(i),), pairs[j], r[i, j]) for i, j in np.argwhere(np.abs(r) >= _PARTLY)]
