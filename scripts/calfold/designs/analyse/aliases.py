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
    """The terms of a two-level design, sorted by what it can say of them."""

    effects: list[Term]  # which can be estimated together, the simplest of each chain of aliases
    spare: list[Term]  # partly aliased with those; what is left of them shows the noise
    aliases: list[tuple[Term, Term, float]]  # a term, its alias and their correlation; () is the mean, I
    in_blocks: list[Term]


def two_level_signs(design: Design, runs: Floats) -> Floats | None:
    """Code each factor as −1 or +1, and the numeric ones of a centre point as 0. None for other designs."""
    factors = [factor for factor in design.factors if not factor.block]
    if design.mixture or len(factors) < 2:
        return None
    low = np.array([factor.low for factor in factors])
    high = np.array([factor.high for factor in factors])
    coded = (2 * runs[:, : len(factors)] - low - high) / (high - low)
    signs = coded.round()
    if not np.abs(coded - signs).max() < 0.1:
        return None
    numeric = [not factor.levels for factor in factors]
    centre_points = signs[(signs == 0).any(axis=1)]
    return signs if ((centre_points == 0) == numeric).all() else None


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
