"""The power of a design: how likely each term's test is to find an effect, given the noise."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from calfold.base.arrays import Floats
from calfold.designs.analyse.anova import named_terms
from calfold.designs.plan.space import Space
from calfold.engine.least_squares import aliased_columns
from calfold.methods.design import Design, Term
from calfold.metrics.inference import ALPHA

WANTED = 0.8  # the power at which an effect counts as one that would be found
_MOST_PATTERNS = 500
_KNOWN_NOISE = 10**7  # degrees of freedom


@dataclass(frozen=True)
class TermPower:
    """The F test of a term.

    An effect's size is how far the term moves the response, between the runs and within the ranges: from
    a factor's low to its high, from the middle to the ends for a square, or from one level to another.
    """

    term: str
    df: int
    error_df: int  # 0 where no run is spare, and the noise is taken as known
    noncentrality: float  # of an effect as large as the noise's sd

    def power(self, size: float) -> float:
        """Return the chance of finding an effect of this many standard deviations."""
        return _power(self.df, self.error_df, self.noncentrality * size**2)

    def smallest(self) -> float:
        """Return the effect, in standard deviations, that is found with the WANTED power."""
        return float(np.sqrt(_needed(self.df, self.error_df) / self.noncentrality))


def _power(df: int, error_df: int, noncentrality: float) -> float:
    from scipy import stats

    error_df = error_df or _KNOWN_NOISE
    return float(stats.ncf.sf(stats.f.isf(ALPHA, df, error_df), df, error_df, min(noncentrality, 1e6)))


@cache
def _needed(df: int, error_df: int) -> float:
    from scipy.optimize import brentq

    return float(brentq(lambda noncentrality: _power(df, error_df, noncentrality) - WANTED, 1e-3, 1e6))


def term_powers(design: Design, runs: Floats, space: Space) -> list[TermPower]:
    """Find the power of each test in the analysis of variance of a model. Any block is the last factor."""
    X = design.expand(runs)
    X = X - X.mean(axis=0)
    covariance = np.linalg.inv(X.T @ X)
    within = runs.copy()
    within[:, : len(space.low)] = runs[:, : len(space.low)].clip(space.low, space.high)
    columns = design.expand(within)
    powers = []
    for name, tested in named_terms(design):
        terms = [
            (term, span) for term, span in zip(design.terms, design.spans(), strict=True) if span[0] in tested
        ]
        if design.factors[terms[0][0][0]].block:
            continue
        information = np.linalg.inv(covariance[np.ix_(tested, tested)])
        noncentralities = []
        for term, span in terms:
            for pattern in itertools.islice(_patterns(design, term), _MOST_PATTERNS):
                b = np.zeros(len(tested))
                b[[tested.index(column) for column in span]] = pattern
                size = np.ptp(columns[:, tested] @ b) or np.ptp(X[:, tested] @ b)
                noncentralities.append(b @ information @ b / size**2)
        powers.append(TermPower(name, len(tested), len(X) - 1 - X.shape[1], float(min(noncentralities))))
    return powers


def screening_powers(design: Design, runs: Floats, space: Space) -> Iterator[TermPower]:
    """Find the power of the main effects together, then of each other term when it is added to them alone.

    A term that is aliased with main effects or blocks is left out.
    """
    main = replace(design, terms=tuple(term for term in design.terms if len(term) == 1))
    yield from term_powers(main, runs, space)
    for term in sorted(design.terms[len(main.terms) :], key=lambda term: len(set(term))):
        wider = replace(main, terms=(*main.terms, term))
        if not aliased_columns(wider.expand(runs)):
            yield term_powers(wider, runs, space)[-1]


def mean_standard_error(design: Design, runs: Floats, space: Space) -> float:
    """Return a fitted mean's standard error in units of the noise, as a root mean square over the space.

    It is for the average of the blocks.
    """
    X = design.expand(runs)
    settings = np.zeros((len(space.sample), runs.shape[1]))
    settings[:, : len(space.factors)] = space.sample
    F = design.expand(settings)
    for term, span in zip(design.terms, design.spans(), strict=True):
        if design.factors[term[0]].block:
            levels = np.unique(X[:, span], axis=0)
            F[:, span] = levels.mean(axis=0)
    F -= X.mean(axis=0)
    X = X - X.mean(axis=0)
    return float(np.sqrt(1 / len(X) + np.trace(np.linalg.solve(X.T @ X, F.T @ F)) / len(F)))


def _patterns(design: Design, term: Term) -> Iterator[Floats]:
    """Yield a term's coefficients where two of each factor's levels differ, and others lie midway."""
    choices = []
    for index in term:
        levels = np.eye(len(design.factors[index].levels))[:, 1:]
        choices.append([a - b for a, b in itertools.combinations(levels, 2)] or [np.ones(1)])
    for vectors in itertools.product(*choices):
        yield reduce(lambda a, b: np.outer(a, b).ravel(), vectors)
