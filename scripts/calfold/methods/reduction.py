"""Model reduction that keeps the hierarchy: a term stays while any term that contains it does."""

import itertools
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.methods.design import Design

LEVEL = 0.05
_FEWEST_DF = 3  # of the full model's residual, for backward elimination
_SINGULAR = 1e-8


class Reduction:
    """Backward elimination; from the full model if runs are to spare, else from forward selection's."""

    def __init__(self, design: Design) -> None:
        terms, spans = design.terms, design.spans()
        places = {term: place for place, term in enumerate(terms)}
        self.family = np.eye(len(terms), dtype=bool)  # each term, and those that it contains
        for row, term in zip(self.family, terms, strict=True):
            inner = (each for size in range(1, len(term)) for each in itertools.combinations(term, size))
            row[[places[each] for each in inner if each in places]] = True
        self.term_of = np.repeat(np.arange(len(terms)), [len(span) for span in spans])
        self.blocks = np.array([design.factors[term[0]].block for term in terms])
        self.orders = np.array(list(map(len, terms)))[self.term_of]
        self.forced = self.blocks | [design.is_linear_blending(term) for term in terms]
        self.own = _padded(np.eye(len(terms), dtype=bool)[:, self.term_of])
        self.with_family = _padded(self.family[:, self.term_of])
        flat = design.mixture is None and not design.has_squares
        lines = [len(term) == 1 and not design.factors[term[0]].levels for term in terms]
        self.lines = np.array(lines)[self.term_of] & flat

    def choose(self, X: Floats, y: Floats) -> Bools:
        """Which terms stay. If none passes, the strongest does."""
        gram, df = self._correlations(X, y)
        start = np.ones_like(self.forced) if _has_spare_runs(gram, df) else self._forward(gram, df)
        if ((kept := self._backward(gram, df, start)) & ~self.blocks).any():
            return kept
        return kept | self.family[np.argmin(self._entry(gram, df, kept, 1) + 3 * self.blocks)]

    def stands_out(self, X: Floats, y: Floats) -> bool:
        """Whether anything beats chance, given how many terms were tried: some alone, or all together."""
        gram, df = self._correlations(X, y)
        if (self._forward(gram, df) & ~self.forced).any():
            return True
        tested = np.ones_like(self.forced) if _has_spare_runs(gram, df) else self.forced
        sets = _padded(np.array([tested, self.blocks])[:, self.term_of])
        (gain, base), sizes = _quadratic_forms(gram, gram[-1], sets)
        return bool(_p_values(gain - base, sizes[0] - sizes[1], gram[-1, -1] - gain, df - sizes[0]) < LEVEL)

    def _correlations(self, X: Floats, y: Floats) -> tuple[Floats, int]:
        """Of the columns and, last, the response; and the degrees of freedom that they share."""
        Z = np.column_stack([X, y])
        Z -= Z.mean(axis=0)
        df = len(y) - 1
        # Curvature that no term can fit must not pass for noise.
        centre = (np.abs(X[:, self.lines]) < 0.1).all(axis=1)
        corners = (np.abs(X[~centre][:, self.lines]) > 0.9).all()
        if self.lines.sum() > 1 and 0 < centre.sum() < len(y) and corners:
            contrast = centre - centre.mean()
            Z, df = Z - np.outer(contrast, contrast @ Z) / (contrast @ contrast), df - 1
        lengths = np.linalg.norm(Z, axis=0)
        Z /= np.where(lengths > _SINGULAR, lengths, np.inf)
        return Z.T @ Z, df

    def _forward(self, gram: Floats, df: int) -> Bools:
        """A term enters with all that it contains (Hamada and Wu 1992).

        Large effects mask one another, so this goes on past a weak step, and ends at the last clear one.
        """
        kept, best, weak = self.forced, self.forced, 0
        # Of full aliases, the simplest gets the credit.
        alike = np.abs(gram[:-1, :-1]) > 1 - _SINGULAR
        aliased = (alike & (self.orders < self.orders[:, None])).any(axis=1)
        barred = self.family[:, self.term_of[aliased]].any(axis=1)
        while (p := np.where(barred, 2, self._entry(gram, df, kept, 2))).min() <= 1:
            kept = kept | self.family[np.argmax(p <= p.min() * (1 + 1e-6))]
            # Bonferroni's bound over the terms, and a stricter level the longer the search has been in vain.
            clear = p.min() * (p <= 1).sum() < LEVEL / max(weak, 1) ** 3
            best, weak = (kept, 0) if clear else (best, weak + 1)
        return best

    def _entry(self, gram: Floats, df: int, kept: Bools, spare: int) -> Floats:
        """The p-value of adding each term; 2 where it is there already, is aliased or leaves too few df."""
        used = np.flatnonzero(kept[self.term_of])
        rest = gram - gram[:, used] @ np.linalg.pinv(gram[np.ix_(used, used)], hermitian=True) @ gram[used]
        columns = np.where(np.isin(self.with_family, used), -1, self.with_family)
        gain, size = _quadratic_forms(rest, rest[-1], columns)
        left = df - len(used) - size
        possible = np.isfinite(gain) & (size > 0) & (left >= spare)
        return np.where(possible, _p_values(gain, size, rest[-1, -1] - gain, left), 2)

    def _backward(self, gram: Floats, df: int, kept: Bools) -> Bools:
        kept = kept.copy()
        while len(free := np.flatnonzero(kept & ~self.forced & (self.family[kept].sum(axis=0) == 1))):
            used, inverse = np.flatnonzero(kept[self.term_of]), np.zeros_like(gram)
            inverse[np.ix_(used, used)] = np.linalg.pinv(gram[np.ix_(used, used)], hermitian=True)
            b = inverse @ gram[-1]
            loss, size = _quadratic_forms(inverse, b, self.own[free])
            p = _p_values(loss, size, gram[-1, -1] - b @ gram[-1], df - len(used))
            if p.max() <= LEVEL:
                break
            kept[free[p >= p.max() * (1 - 1e-6)][-1]] = False
        return kept


@lru_cache(maxsize=4)
def reduction(design: Design) -> Reduction:
    return Reduction(design)


def _has_spare_runs(gram: Floats, df: int) -> bool:
    return bool(df - (len(gram) - 1) >= _FEWEST_DF and np.linalg.eigvalsh(gram[:-1, :-1])[0] > _SINGULAR)


def _padded(masks: Bools) -> Ints:
    """The indices in each row, then −1."""
    order = np.argsort(~masks, axis=1, kind="stable")[:, : masks.sum(axis=1).max(initial=1)]
    return np.where(np.take_along_axis(masks, order, axis=1), order, -1)


def _quadratic_forms(A: Floats, b: Floats, sets: Ints) -> tuple[Floats, Ints]:
    """bₛᵀ Aₛₛ⁻¹ bₛ for each set s of columns, NaN where Aₛₛ is singular; and the size of s."""
    real = sets >= 0
    inner = A[sets[:, :, None], sets[:, None]]
    values, vectors = np.linalg.eigh(np.where(real[:, :, None] & real[:, None], inner, np.eye(sets.shape[1])))
    squares = np.square(np.einsum("sij,si->sj", vectors, b[sets] * real))
    return (squares / np.where(values > _SINGULAR, values, np.nan)).sum(axis=1), real.sum(axis=1)


def _p_values(ss: Floats, df: Ints, rss: Floats, residual_df: Ints | int) -> Floats:
    from scipy.special import fdtrc

    df, residual_df = np.maximum(df, 1), np.maximum(residual_df, 1)
    return np.nan_to_num(fdtrc(df, residual_df, ss / df / (np.maximum(rss, 1e-12) / residual_df)), nan=1)
