"""Reduce a surface to its most probable terms, and say how sure that choice is."""

import itertools
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.methods.design import Design, Term
from calfold.methods.model_search import Correlations, ModelSearch

FALSE_ALARMS = 0.07  # the share of responses of pure noise in which something stands out
_MOST_SIMULATIONS = 500
_DECISIVE = 0.005  # the binomial tail at which fewer will do
_RIVAL_SHARE = 0.1  # of the kept model's probability, that a rival needs
_MOST_RIVALS = 5
_ALIASED = 0.3  # the least correlation between a rival's term and one that it replaces
_CONSTANT = 1e-8  # of a column's length


@dataclass(frozen=True)
class ProbableModel:
    """Some terms, and the probability that just those are active."""

    terms: tuple[Term, ...]
    probability: float


@dataclass(frozen=True)
class Screening:
    """What the runs say of a design's terms."""

    terms: tuple[Term, ...]  # of the most probable model, with any blocks and a mixture's linear terms
    stands_out: bool  # from the noise
    probabilities: dict[Term, float]  # of being active, for each term that was in question
    rivals: tuple[ProbableModel, ...]  # see `rival_models`

    @property
    def active(self) -> tuple[Term, ...]:
        """The terms in question that were kept; none unless they stand out."""
        return tuple(term for term in self.terms if self.stands_out and term in self.probabilities)


class Reduction:
    """The choice among a design's terms. Blocks, and a mixture's linear terms, always stay.

    The search is over groups of the other terms, which come and go together. Most groups are one term.
    """

    def __init__(self, design: Design) -> None:
        self.terms = design.terms
        widths = np.array([len(span) for span in design.spans()])
        self.term_of = np.repeat(np.arange(len(self.terms)), widths)  # by column
        self.blocks = np.array([design.factors[term[0]].block for term in self.terms])
        self.forced = self.blocks | [design.is_linear_blending(term) for term in self.terms]

        keys = [_group_key(design, term) for term in self.terms]
        distinct = dict.fromkeys(itertools.compress(keys, ~self.forced))
        places = {key: place for place, key in enumerate(distinct)}
        self.group_of = np.array([places.get(key, -1) for key in keys])  # by term
        family = np.eye(len(places), dtype=bool)
        for term, group in zip(self.terms, self.group_of, strict=True):
            for part in _parts(term):
                if (key := _group_key(design, part)) in places:
                    family[group, places[key]] = True
        groups = self.group_of[self.term_of]
        self.free_columns = np.argsort(groups, kind="stable")[(groups < 0).sum() :]
        self.search = ModelSearch(family, np.bincount(groups[groups >= 0]))

        # The columns whose centre points may show a curvature that no term can fit.
        self.straight = np.zeros(len(self.term_of), dtype=bool)
        if design.mixture is None and not design.has_squares:
            numeric_main = [len(term) == 1 and not design.factors[term[0]].levels for term in self.terms]
            self.straight = np.array(numeric_main)[self.term_of]
        self._simulated: dict[bytes, list[float]] = {}  # the evidence in noise, by the runs

    def choose(self, X: Floats, y: Floats) -> Bools:
        """Tell for each term whether it is in the most probable model. That is never the mean alone."""
        if self.forced.all():
            return self.forced
        models, _ = self.search.weigh(self._correlations(X, y))
        return self._kept(models)

    def screen(self, X: Floats, y: Floats) -> Screening:
        """Choose the terms, and weigh that choice against the noise and against its rivals."""
        blends = self._blending_stands_out(X, y)
        if self.forced.all():
            return Screening(self.terms, blends, {}, ())
        runs = self._correlations(X, y)
        models, log_odds = self.search.weigh(runs)
        shares = np.exp(log_odds - np.logaddexp.reduce(log_odds))
        of_terms = np.minimum(shares @ models, 1)[self.group_of].tolist()
        stands_out = blends or self._beats_noise(X, self.search.evidence(models, log_odds))
        return Screening(
            terms=tuple(itertools.compress(self.terms, self._kept(models))),
            stands_out=stands_out,
            probabilities=dict(itertools.compress(zip(self.terms, of_terms, strict=True), ~self.forced)),
            rivals=self._rivals(runs, models, shares) if stands_out else (),
        )

    def stands_out(self, X: Floats, y: Floats) -> bool:
        """Tell whether anything beats chance, given how many models were tried."""
        return self.screen(X, y).stands_out

    def _kept(self, models: Bools) -> Bools:
        """Mark the terms of the first model that has more than blocks."""
        for model in models:
            kept = self._terms_in(model)
            if (kept & ~self.blocks).any():
                return kept
        # No term can be fitted, and the fit of the first will say why.
        return self.forced | (self.group_of == 0)

    def _terms_in(self, model: Bools) -> Bools:
        return self.forced | model[self.group_of]

    def _correlations(self, X: Floats, y: Floats) -> Correlations:
        """Correlate the free columns and the response, once all that stays in any case is taken out."""
        fixed = X[:, self.forced[self.term_of]]
        if self.straight.sum() > 1:  # curvature that no term can fit must not pass for noise
            is_centre = (np.abs(X[:, self.straight]) < 0.1).all(axis=1)
            fixed = np.column_stack([fixed, is_centre])
        Z = np.column_stack([X[:, self.free_columns], y])
        rest, df = _residuals(fixed, Z - Z[0])
        lengths = np.linalg.norm(rest, axis=0)
        varies = lengths > _CONSTANT * np.linalg.norm(Z - Z[0], axis=0)
        rest /= np.where(varies, lengths, np.inf)
        return Correlations(rest.T @ rest, df)

    def _beats_noise(self, X: Floats, evidence: float) -> bool:
        """Tell whether noise on the same runs seldom gives as much evidence, by a sequential simulation."""
        from scipy.special import bdtr, bdtrc

        if evidence > -np.log(FALSE_ALARMS):  # by Markov's inequality: in noise, a Bayes factor averages 1
            return True
        key = X.tobytes()
        self._simulated = {key: self._simulated.get(key, [])}
        simulated = self._simulated[key]
        as_high = 0
        for draws in range(1, _MOST_SIMULATIONS + 1):
            if len(simulated) < draws:
                # This works out a critical value of the design, which the study's seed must not sway.
                noise = np.random.default_rng(draws).normal(size=len(X))
                simulated.append(self.search.evidence(*self.search.weigh(self._correlations(X, noise))))
            as_high += simulated[draws - 1] >= evidence
            if min(bdtr(as_high, draws, FALSE_ALARMS), bdtrc(as_high - 1, draws, FALSE_ALARMS)) < _DECISIVE:
                break
        return as_high < FALSE_ALARMS * draws

    def _blending_stands_out(self, X: Floats, y: Floats) -> bool:
        """Tell whether a mixture's linear terms pass their F test. Its other terms have a chance as well."""
        from scipy.special import fdtrc

        before, df_before = _residuals(X[:, self.blocks[self.term_of]], y)
        after, df = _residuals(X[:, self.forced[self.term_of]], y)
        if not 0 < df < df_before:
            return False
        with np.errstate(all="ignore"):
            F = (before @ before - after @ after) / (df_before - df) / (after @ after / df)
        return bool(fdtrc(df_before - df, df, F) < FALSE_ALARMS / 2)

    def _rivals(self, runs: Correlations, models: Bools, shares: Floats) -> tuple[ProbableModel, ...]:
        """Return the first model and those nearly as probable that swap a term for its alias, if any do."""
        columns = models[:, self.search.term_of]
        places = []
        for place in np.flatnonzero(shares >= _RIVAL_SHARE * shares[0]).tolist():
            lost = np.flatnonzero(columns[0] & ~columns[place])
            gained = np.flatnonzero(columns[place] & ~columns[0])
            if (np.abs(runs.gram[np.ix_(lost, gained)]) >= _ALIASED).any():
                places.append(place)
        if not places:
            return ()
        return tuple(
            ProbableModel(tuple(itertools.compress(self.terms, self._terms_in(models[i]))), float(shares[i]))
            for i in [0, *places[:_MOST_RIVALS]]
        )


@lru_cache(maxsize=4)
def reduction(design: Design) -> Reduction:
    """Return the reduction of a design, which every fold can share."""
    return Reduction(design)


def rival_models(design: Design, runs: Floats, z: Floats) -> list[ProbableModel]:
    """List the most probable model, then others nearly as probable that have aliases in place of its terms.

    The list is empty if no alias is in doubt, or if no term stands out.
    """
    return list(reduction(design).screen(design.expand(runs), z).rivals)


def _group_key(design: Design, term: Term) -> Term:
    """Name a term's group. A process factor's products with each single part of a mixture are one group.

    Each alone would mean something else if another part came first.
    """
    parts = design.mixture.parts if design.mixture else ()
    others = tuple(index for index in term if index not in parts)
    if others and len(others) == len(term) - 1:
        return (-1, *others)
    return term


def _parts(term: Term) -> list[Term]:
    """List the terms of lower order that a term contains."""
    return [part for size in range(1, len(term)) for part in itertools.combinations(term, size)]


def _residuals(X: Floats, Y: Floats) -> tuple[Floats, int]:
    """Return what a mean and the columns of X leave of Y, and its degrees of freedom."""
    U, singular_values, _ = np.linalg.svd(np.column_stack([np.ones(len(X)), X]), full_matrices=False)
    U = U[:, singular_values > _CONSTANT * singular_values[0]]
    return Y - U @ (U.T @ Y), len(X) - U.shape[1]
