"""Model reduction that keeps the hierarchy: a term stays while any term that contains it does."""

import itertools
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.methods.design import Design, Term

LEVEL = 0.05
_FEWEST_DF = 3  # of the full model's residual, for backward elimination
_SINGULAR = 1e-8
_CANNOT_ENTER = 2  # in place of a p-value


class Reduction:
    """Backward elimination; from the full model if runs are to spare, else from forward selection's.

    All the tests work on `gram`, the correlations of the design's columns and, last, the response.
    """

    def __init__(self, design: Design) -> None:
        terms = design.terms
        self.family = _families(terms)
        self.term_of = np.repeat(np.arange(len(terms)), [len(span) for span in design.spans()])  # by column
        self.orders = np.array([len(term) for term in terms])[self.term_of]
        self.blocks = np.array([design.factors[term[0]].block for term in terms])
        self.forced = self.blocks | [design.is_linear_blending(term) for term in terms]
        self.own_columns = _padded(np.eye(len(terms), dtype=bool)[:, self.term_of])
        self.family_columns = _padded(self.family[:, self.term_of])
        # The columns whose centre points may show a curvature that no term can fit.
        self.straight = np.zeros(len(self.term_of), dtype=bool)
        if design.mixture is None and not design.has_squares:
            numeric_main = [len(term) == 1 and not design.factors[term[0]].levels for term in terms]
            self.straight = np.array(numeric_main)[self.term_of]

    def choose(self, X: Floats, y: Floats) -> Bools:
        """Tell for each term whether it stays. If none passes, the strongest does."""
        gram, df = self._correlations(X, y)
        start = np.ones_like(self.forced) if _has_spare_runs(gram, df) else self._forward(gram, df)
        kept = self._backward(gram, df, start)
        if (kept & ~self.blocks).any():
            return kept
        p = self._p_to_enter(gram, df, kept, spare=1)
        strongest = np.argmin(np.where(self.blocks, np.inf, p))
        return kept | self.family[strongest]

    def stands_out(self, X: Floats, y: Floats) -> bool:
        """Tell whether anything beats chance, given how many terms were tried: some alone, or all at once."""
        gram, df = self._correlations(X, y)
        if (self._forward(gram, df) & ~self.forced).any():
            return True
        tested = np.ones_like(self.forced) if _has_spare_runs(gram, df) else self.forced
        sets = _padded(np.array([tested, self.blocks])[:, self.term_of])
        (explained, by_blocks), (size, block_size) = _quadratic_forms(gram, gram[-1], sets)
        p = _p_values(explained - by_blocks, size - block_size, gram[-1, -1] - explained, df - size)
        return bool(p < LEVEL)

    def _correlations(self, X: Floats, y: Floats) -> tuple[Floats, int]:
        """Return the correlations of the columns and the response, and their degrees of freedom."""
        Z = np.column_stack([X, y])
        Z -= Z.mean(axis=0)
        df = len(y) - 1
        # Curvature that no term can fit must not pass for noise.
        centre = (np.abs(X[:, self.straight]) < 0.1).all(axis=1)
        rest_are_corners = (np.abs(X[~centre][:, self.straight]) > 0.9).all()
        if self.straight.sum() > 1 and 0 < centre.sum() < len(y) and rest_are_corners:
            contrast = centre - centre.mean()
            Z = Z - np.outer(contrast, contrast @ Z) / (contrast @ contrast)
            df -= 1
        lengths = np.linalg.norm(Z, axis=0)
        Z /= np.where(lengths > _SINGULAR, lengths, np.inf)
        return Z.T @ Z, df

    def _forward(self, gram: Floats, df: int) -> Bools:
        """Select terms forwards. Each enters with all that it contains (Hamada and Wu 1992).

        Large effects mask one another, so this goes on past a weak step, and ends at the last clear one.
        """
        # Of full aliases, the simplest gets the credit.
        alike = np.abs(gram[:-1, :-1]) > 1 - _SINGULAR
        aliased = (alike & (self.orders < self.orders[:, None])).any(axis=1)
        barred = self.family[:, self.term_of[aliased]].any(axis=1)
        kept = self.forced
        last_clear = self.forced
        weak_steps = 0
        while True:
            p = np.where(barred, _CANNOT_ENTER, self._p_to_enter(gram, df, kept, spare=2))
            possible = p <= 1
            if not possible.any():
                return last_clear
            strongest = np.argmax(p <= p.min() * (1 + 1e-6))  # the first of any that tie
            kept = kept | self.family[strongest]
            # Bonferroni's bound over the terms, and a stricter level the longer the search has been in vain.
            if p.min() * possible.sum() < LEVEL / max(weak_steps, 1) ** 3:
                last_clear = kept
                weak_steps = 0
            else:
                weak_steps += 1

    def _p_to_enter(self, gram: Floats, df: int, kept: Bools, spare: int) -> Floats:
        """Return the p-value of adding each term, with its family, to those that are kept.

        A term cannot enter if it is there already, is aliased, or leaves fewer than `spare` df.
        """
        used = np.flatnonzero(kept[self.term_of])
        rest = gram - gram[:, used] @ np.linalg.pinv(gram[np.ix_(used, used)], hermitian=True) @ gram[used]
        columns = np.where(np.isin(self.family_columns, used), -1, self.family_columns)
        gain, size = _quadratic_forms(rest, rest[-1], columns)
        residual_df = df - len(used) - size
        possible = np.isfinite(gain) & (size > 0) & (residual_df >= spare)
        return np.where(possible, _p_values(gain, size, rest[-1, -1] - gain, residual_df), _CANNOT_ENTER)

    def _backward(self, gram: Floats, df: int, kept: Bools) -> Bools:
        """Drop the weakest term that no other contains, until all such terms are significant."""
        kept = kept.copy()
        while True:
            outermost = self.family[kept].sum(axis=0) == 1
            free = np.flatnonzero(kept & ~self.forced & outermost)
            if not len(free):
                return kept
            used = np.flatnonzero(kept[self.term_of])
            inverse = np.zeros_like(gram)
            inverse[np.ix_(used, used)] = np.linalg.pinv(gram[np.ix_(used, used)], hermitian=True)
            b = inverse @ gram[-1]
            loss, size = _quadratic_forms(inverse, b, self.own_columns[free])
            p = _p_values(loss, size, gram[-1, -1] - b @ gram[-1], df - len(used))
            if p.max() <= LEVEL:
                return kept
            weakest = free[p >= p.max() * (1 - 1e-6)][-1]  # the last of any that tie
            kept[weakest] = False


@lru_cache(maxsize=4)
def reduction(design: Design) -> Reduction:
    """Return the reduction of a design, which every fold can share."""
    return Reduction(design)


def _families(terms: Sequence[Term]) -> Bools:
    """Mark in each term's row the term itself and those that it contains: (terms, terms)."""
    places = {term: place for place, term in enumerate(terms)}
    family = np.eye(len(terms), dtype=bool)
    for place, term in enumerate(terms):
        for size in range(1, len(term)):
            contained = [places[part] for part in itertools.combinations(term, size) if part in places]
            family[place, contained] = True
    return family


def _has_spare_runs(gram: Floats, df: int) -> bool:
    """Tell whether the full model has full rank, and enough residual df to test its terms."""
    residual_df = df - (len(gram) - 1)
    return bool(residual_df >= _FEWEST_DF and np.linalg.eigvalsh(gram[:-1, :-1])[0] > _SINGULAR)


def _padded(masks: Bools) -> Ints:
    """Return the indices that each row marks, padded with −1 to one width."""
    width = masks.sum(axis=1).max(initial=1)
    order = np.argsort(~masks, axis=1, kind="stable")[:, :width]
    return np.where(np.take_along_axis(masks, order, axis=1), order, -1)


def _quadratic_forms(A: Floats, b: Floats, sets: Ints) -> tuple[Floats, Ints]:
    """Return bₛᵀ Aₛₛ⁻¹ bₛ for each padded set s of columns, NaN where Aₛₛ is singular; and the size of s."""
    real = sets >= 0
    inner = A[sets[:, :, None], sets[:, None]]
    inner = np.where(real[:, :, None] & real[:, None], inner, np.eye(sets.shape[1]))
    values, vectors = np.linalg.eigh(inner)
    squares = np.square(np.einsum("sij,si->sj", vectors, np.where(real, b[sets], 0)))
    return (squares / np.where(values > _SINGULAR, values, np.nan)).sum(axis=1), real.sum(axis=1)


def _p_values(ss: Floats, df: Ints, rss: Floats, residual_df: Ints | int) -> Floats:
    """Return the p-value of an F test of each sum of squares against its residual; 1 if undefined."""
    from scipy.special import fdtrc

    df = np.maximum(df, 1)
    residual_df = np.maximum(residual_df, 1)
    F = ss / df / (np.maximum(rss, 1e-12) / residual_df)
    return np.nan_to_num(fdtrc(df, residual_df, F), nan=1)
