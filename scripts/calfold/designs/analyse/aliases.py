"""What a two-level design can tell apart, and what it cannot."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.methods.design import Design, Term

_MOST_TERMS = 5_000  # that are looked at
_MOST_EFFECTS = 255
_PARTLY = 0.2  # the least correlation that counts as partial aliasing


@dataclass(frozen=True)
class Aliasing:
    effects: list[Term]  # which can be estimated together, the simplest of each chain of aliases
    spare: list[Term]  # partly aliased with those; what is left of them shows the noise
    aliases: list[tuple[Term, Term, float]]  # a term, its alias and their correlation; () is the mean, I
    in_blocks: list[Term]


def two_level_signs(design: Design, runs: Floats) -> Floats | None:
    """Each factor at −1 or +1, or all the numeric ones at 0 in a centre point. None for other designs."""
    factors = [factor for factor in design.factors if not factor.block]
    if design.mixture or len(factors) < 2:
        return None
    low, high = np.array([(factor.low, factor.high) for factor in factors]).T
    coded = (2 * runs[:, : len(factors)] - low - high) / (high - low)
    signs, numeric = coded.round(), [not factor.levels for factor in factors]
    centre = (signs == 0).any(axis=1)
    fits = np.abs(coded - signs).max() < 0.1 and ((signs[centre] == 0) == numeric).all()
    return signs if fits else None


def contrast(signs: Floats, term: Term) -> Floats:
    return signs[:, list(term)].prod(axis=1)


def find_aliases(signs: Floats, blocks: Floats) -> Aliasing:
    """`signs` are without centre points, and `blocks` has a column for each block."""
    k, found = signs.shape[1], Aliasing([], [], [], [])
    basis = in_blocks = blocks[:, blocks.any(axis=0)] / np.sqrt(blocks.sum(axis=0)[blocks.any(axis=0)])
    seen: dict[bytes, tuple[Term, float]] = {np.ones(len(signs), dtype=bool).tobytes(): ((), 1.0)}
    whole = True  # whether every order so far could be estimated
    for order in range(1, k + 1):
        if order > 1 and sum(math.comb(k, size) for size in range(order + 1)) > _MOST_TERMS:
            break
        fresh = []
        for term in itertools.combinations(range(k), order):
            column = contrast(signs, term)
            first, sign = seen.setdefault((column == column[0]).tobytes(), (term, column[0]))
            if first != term:
                found.aliases.extend([(first, term, sign * column[0])] * (order <= 3 or not first))
            elif np.allclose(in_blocks @ (in_blocks.T @ column), column):
                found.in_blocks.append(term)
            else:
                fresh.append(term)
        added = []
        for term in fresh:
            if basis.shape[1] < min(len(signs), in_blocks.shape[1] + max(_MOST_EFFECTS, k)):
                rest = (column := contrast(signs, term)) - basis @ (basis.T @ column)
                if (length := np.linalg.norm(rest)) > 1e-6:
                    basis = np.column_stack([basis, rest / length])
                    added.append(term)
        whole = whole and (order == 1 or added == fresh)
        (found.effects if whole else found.spare).extend(added)
        if order == 2 and not whole:
            pairs = np.column_stack([contrast(signs, term) for term in fresh])
            r = np.corrcoef(signs.T, pairs.T)[:k, k:].round(12)
            found.aliases.extend(((int(i),), fresh[j], r[i, j]) for i, j in np.argwhere(np.abs(r) >= _PARTLY))
    return found
