"""Regular two-level fractions of minimum aberration, and their blocks.

A design in 2^m runs has m basic factors. A *contrast* is a product of those, held as an integer with a bit
for each, so that the product of two contrasts is their XOR. Every factor, and every block effect, is one.
"""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.designs.plan.request import check_possible

_KEPT = 40  # of the best partial designs, at each step of a search


@dataclass(frozen=True, eq=False)
class _Fraction:
    factors: tuple[int, ...]  # the contrast of each
    aliases: Ints  # (contrasts, orders): how many effects of each order equal each contrast

    @property
    def word_lengths(self) -> tuple[int, ...]:
        """The number of words of each length in the defining relation."""
        return tuple(self.aliases[0].tolist())

    def with_factor(self, contrast: int) -> "_Fraction":
        aliases = self.aliases.copy()
        aliases[:, 1:] += self.aliases[np.arange(len(aliases)) ^ contrast, :-1]
        return _Fraction((*self.factors, contrast), aliases)


@dataclass(frozen=True)
class _Blocking:
    fraction: _Fraction
    group: tuple[int, ...]  # the contrasts between blocks, after 0; its generators stand at 1, 2, 4, ...
    confounded: tuple[int, ...]  # the number of effects of each order

    @property
    def aberration(self) -> tuple[int, ...]:
        """Words of 3 and 4 letters, interactions of 2 in blocks, words of 5 and 6, interactions of 3, ...

        This is the order W₁ of Cheng and Wu (2002, Technometrics 44, 269–277).
        """
        words = self.fraction.word_lengths
        counts: list[int] = []
        for order in range(2, len(words)):
            counts += [*words[2 * order - 1 : 2 * order + 1], self.confounded[order]]
        return tuple(counts)


def fraction(k: int, runs: int, blocks: int = 1, what: str = "This design") -> tuple[Floats, Ints]:
    """Return the signs (runs, k) of the fraction with least aberration, and each run's block.

    Aberration is that of Fries and Hunter (1980): the fewest short words in the defining relation.
    """
    m = runs.bit_length() - 1
    fractions = _best_fractions(k, m, blocks)
    by_size = [_best_blockings(each, blocks) for each in fractions]
    possible = [2**power for power in range(max(map(len, by_size)))]
    check_possible(blocks, possible, f"{what}, in {runs} runs,", "blocks")
    best = min(
        (found[-1] for found in by_size if len(found[-1].group) == blocks), key=lambda each: each.aberration
    )
    places = np.array(possible[:-1], dtype=np.intp)
    generators = tuple(best.group[place] for place in places)
    return _signs(best.fraction.factors, m), (_signs(generators, m) > 0) @ places


def _signs(contrasts: tuple[int, ...], m: int) -> Floats:
    """Return the column of each contrast: (2^m, contrasts)."""
    bits = 1 << np.arange(m)
    is_low = (np.arange(2**m)[:, None] & bits) == 0
    is_in = (bits[:, None] & np.array(contrasts, dtype=np.intp)) > 0
    return np.asarray((-1.0) ** (is_low.astype(int) @ is_in))


def _best_fractions(k: int, m: int, blocks: int) -> list[_Fraction]:
    """Add one factor at a time to the basic ones, and keep the best fractions with distinct word lengths.

    Small blocks may need a fraction whose words are all even, so those are also searched on their own.
    """
    aliases = np.zeros((2**m, k + 1), dtype=np.intp)
    aliases[0, 0] = 1
    basic = _Fraction((), aliases)
    for bit in range(m):
        basic = basic.with_factor(1 << bit)
    choices = [list(range(1, 2**m))]
    if blocks > 1:
        choices.append([contrast for contrast in choices[0] if contrast.bit_count() % 2])
    found = []
    for contrasts in choices:
        kept = [basic]
        for _ in range(k - m):
            grown: dict[tuple[int, ...], _Fraction] = {}
            for each in kept:
                lengths = np.tile(each.aliases[0], (len(contrasts), 1))
                lengths[:, 1:] += each.aliases[contrasts, :-1]
                for contrast, key in zip(contrasts, map(tuple, lengths.tolist()), strict=True):
                    if key not in grown and contrast not in each.factors:
                        grown[key] = each.with_factor(contrast)
            kept = [grown[key] for key in sorted(grown)[:_KEPT]]
        found += kept
    return found


def _best_blockings(fraction: _Fraction, blocks: int) -> list[_Blocking]:
    """List the best way into 1, 2, 4, ... blocks, up to those asked for or until a main effect is lost."""
    kept = [_Blocking(fraction, (0,), (0,) * fraction.aliases.shape[1])]
    best = kept[:1]
    contrasts = np.arange(len(fraction.aliases))
    while len(kept[0].group) < blocks:
        grown: dict[tuple[int, ...], _Blocking] = {}
        for each in kept:
            cosets = contrasts[:, None] ^ np.array(each.group)
            confounded = fraction.aliases[cosets].sum(axis=1) + each.confounded
            is_first_of_coset = cosets.min(axis=1) == contrasts
            for contrast in np.flatnonzero(is_first_of_coset & ~confounded[:, :2].any(axis=1)):
                key = tuple(confounded[contrast].tolist())
                if key not in grown:
                    grown[key] = _Blocking(fraction, (*each.group, *cosets[contrast].tolist()), key)
        if not grown:
            break
        kept = [grown[key] for key in sorted(grown)[:_KEPT]]
        best.append(kept[0])
    return best
