"""Weigh the models that a set of terms allows by their posterior probability (Box and Meyer 1993).

A model is a mask over the terms. It has heredity: with each term, it holds all that the term contains.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints

# The prior. `python -m benchmarks screening` measures what any change to it does.
_ACTIVE_SHARE = 1 / 3  # of the factors
_MOST_ACTIVE = 5  # factors that are expected to act, however many are screened
_AGAINST_HIGHER = 2.5  # of the higher terms that heredity allows, a share Beta(1, this) is active
_GAMMAS = (2, 4, 8, 32, 256)  # the sd of a main effect's coefficient, over that of the noise
_HIGHER_SHARES = (0.25, 1)  # the sd of a higher term's coefficient, over that of a main effect's
# `evidence` expects more factors to act, so that many effects do not pass for noise together.
_CROWDED_SHARE = 0.6
_MOST_IN_A_CROWD = 7

_WIDTH = 48  # models that each step of the search keeps
_PATIENCE = 10  # steps that find no better model
_MAIN_COST = 2.5  # about what a column takes from the log odds; it only steers the search
_HIGHER_COST = 5
_SPARE_DF = 2  # that a model must leave for the noise
_SINGULAR = 1e-8
_JITTER = 1e-12  # lets a model with aliased columns be factorised, and so be recognised


@dataclass(frozen=True)
class Correlations:
    """All that the search needs of the runs."""

    gram: Floats  # (columns + 1, columns + 1), with the response last
    df: int

    @property
    def most_columns(self) -> int:
        """How many columns a model may have."""
        return max(self.df - _SPARE_DF, 1)


@dataclass(frozen=True)
class _Fits:
    """Some models, fitted by least squares to a response whose sum of squares is 1."""

    models: Bools  # (models, terms)
    columns: Ints  # (models, width), padded with −1
    inverse_root: Floats  # (models, width, width): L⁻¹, where LLᵀ is the columns' correlations
    scores: Floats  # (models, width): the response on each column, made orthogonal to those before it


class ModelSearch:
    """A beam search among the models of some terms, which must be listed from the lowest order up."""

    def __init__(self, family: Bools, widths: Ints) -> None:
        """`family` marks in each term's row itself and those that it contains. `widths` count columns."""
        self.family = family
        self.widths = widths
        self.term_of = np.repeat(np.arange(len(widths)), widths)  # by column
        self.members = _padded(family)
        self.parents = _padded(family & ~np.eye(len(family), dtype=bool))
        self.is_main = family.sum(axis=1) == 1
        self.step_costs = np.where(self.is_main, _MAIN_COST, _HIGHER_COST) * widths
        k = max(self.is_main.sum(), 1)
        self.share = min(_ACTIVE_SHARE, _MOST_ACTIVE / k)
        self.crowded_share = min(_CROWDED_SHARE, _MOST_IN_A_CROWD / k)

    def weigh(self, runs: Correlations) -> tuple[Bools, Floats]:
        """Return the models that were visited, the most probable first, and their log odds on the empty one.

        The empty model is among them.
        """
        fits = self._fit(runs, np.zeros((1, len(self.widths)), dtype=bool))
        seen = {fits.models[0].tobytes()}
        models = [fits.models]
        odds = [np.zeros(1)]
        best = -np.inf
        steps_in_vain = 0
        while steps_in_vain < _PATIENCE:
            larger = list(itertools.islice(_unseen(self._larger(runs, fits), seen), _WIDTH))
            if not larger:
                break
            fits = self._fit(runs, np.array(larger))
            models.append(fits.models)
            odds.append(self._log_odds(runs, fits))
            highest = odds[-1].max(initial=-np.inf)
            steps_in_vain = 0 if highest > best else steps_in_vain + 1
            best = max(best, highest)

        # A term that helped on the way may be needless by now, and each factor must get its chance.
        while True:
            leader = np.concatenate(models)[np.concatenate(odds).round(6).argmax()]
            near = list(_unseen(self._neighbours(leader), seen))
            if not near:
                break
            fits = self._fit(runs, np.array(near))
            models.append(fits.models)
            odds.append(self._log_odds(runs, fits))
        return _ranked(np.concatenate(models), np.concatenate(odds))

    def evidence(self, models: Bools, log_odds: Floats) -> float:
        """Turn what `weigh` returns into the log of the Bayes factor of some factor acting against none."""
        from scipy.special import logit

        k = self.is_main.sum()
        f = models[:, self.is_main].sum(axis=1)
        crowded = log_odds + f * (logit(self.crowded_share) - logit(self.share))
        prior_odds = (1 - self.crowded_share) ** -k - 1
        return float(np.logaddexp.reduce(crowded[f > 0]) - np.log(prior_odds))

    def _fit(self, runs: Correlations, models: Bools) -> _Fits:
        """Fit those of the models that have full rank and leave enough for the noise."""
        models = models[models @ self.widths <= runs.most_columns]
        columns = _padded(models[:, self.term_of])
        real = columns >= 0
        identity = np.eye(columns.shape[1])
        inner = runs.gram[columns[:, :, None], columns[:, None]]
        inner = np.where(real[:, :, None] & real[:, None], inner, identity)
        root = np.linalg.cholesky(inner + _JITTER * identity)
        full_rank = (np.diagonal(root, axis1=1, axis2=2) ** 2 > _SINGULAR).all(axis=1)
        columns = columns[full_rank]
        inverse_root = np.linalg.inv(root[full_rank]) * real[full_rank, None]
        scores = (inverse_root @ runs.gram[-1, columns, None])[:, :, 0]
        return _Fits(models[full_rank], columns, inverse_root, scores)

    def _larger(self, runs: Correlations, fits: _Fits) -> Iterator[Bools]:
        """Yield the models that add one term and its family to a fitted one, the most promising first."""
        overlap = fits.inverse_root @ runs.gram[fits.columns, :-1]  # (models, width, columns)
        own = runs.gram.diagonal()[:-1] - np.einsum("mwc,mwc->mc", overlap, overlap)
        shared = runs.gram[-1, :-1] - (fits.scores[:, None] @ overlap)[:, 0]
        gains = shared**2 / np.where(own > _SINGULAR, own, np.nan)
        gains = np.add.reduceat(gains, self.widths.cumsum() - self.widths, axis=1)
        rss = 1 - np.square(fits.scores).sum(axis=1, keepdims=True)
        lacking = ~fits.models[:, self.members] & (self.members >= 0)  # (models, terms, family)
        costs = np.einsum("mtf,tf->mt", lacking, self.step_costs[self.members])
        costs += (fits.models @ self.step_costs)[:, None]
        promise = -runs.df / 2 * np.log(np.maximum(rss - gains, _JITTER)) - costs
        places = np.flatnonzero(np.isfinite(promise))
        places = places[np.argsort(-promise.ravel()[places].round(6), kind="stable")[: 8 * _WIDTH]]
        parent, term = np.divmod(places, len(self.widths))
        larger = fits.models[parent] | self.family[term]
        yield from larger[larger @ self.widths <= runs.most_columns]

    def _neighbours(self, model: Bools) -> Bools:
        """Return the models that lack one term and all that contain it, or add one that heredity allows."""
        smaller = model & ~self.family.T[model]
        larger = model | self.family[self._eligible(model[None])[0] & ~model]
        return np.concatenate([smaller, larger])

    def _eligible(self, models: Bools) -> Bools:
        """Mark the terms that heredity allows in each model."""
        return np.asarray((models[:, self.parents] | (self.parents < 0)).all(axis=2))

    def _log_odds(self, runs: Correlations, fits: _Fits) -> Floats:
        """Return the log of each model's posterior odds on the empty one."""
        return self._log_prior(fits.models) + self._log_bayes_factor(runs, fits)

    def _log_prior(self, models: Bools) -> Floats:
        """Return the log of each model's prior odds on the empty one."""
        from scipy.special import betaln, logit

        k = self.is_main.sum()
        f = models[:, self.is_main].sum(axis=1)
        higher = models.sum(axis=1) - f
        eligible = self._eligible(models).sum(axis=1) - k
        of_higher = betaln(1 + higher, _AGAINST_HIGHER + eligible - higher) - betaln(1, _AGAINST_HIGHER)
        return f * logit(self.share) + of_higher

    def _log_bayes_factor(self, runs: Correlations, fits: _Fits) -> Floats:
        """Return the log of each model's likelihood over that of the empty one, averaged over the priors.

        (1 + g₁)^(−p₁/2) (1 + g₂)^(−p₂/2) (RSS + SS₁/(1 + g₁) + SS₂/(1 + g₂))^(−df/2), with g = nγ², for p₁
        columns of main effects and p₂ of higher terms. That is Box and Meyer's for an orthogonal design.
        """
        real = fits.columns >= 0
        main = self.is_main[self.term_of[fits.columns]]
        kinds = np.stack([real & main, real & ~main], axis=1)  # (models, 2, width)
        ss = (kinds * np.square(fits.scores)[:, None]).sum(axis=2)
        rss = np.maximum(1 - ss.sum(axis=1, keepdims=True), 0)
        gammas = np.array([(gamma, gamma * share) for gamma in _GAMMAS for share in _HIGHER_SHARES])
        shrinkage = 1 / (1 + (runs.df + 1) * gammas.T**2)  # (2, priors)
        logs = kinds.sum(axis=2) @ np.log(shrinkage) / 2 - runs.df / 2 * np.log(rss + ss @ shrinkage)
        return np.logaddexp.reduce(logs, axis=1) - np.log(len(gammas))


def _unseen(models: Iterable[Bools], seen: set[bytes]) -> Iterator[Bools]:
    """Yield the models that are not in `seen`, and enter them there."""
    for model in models:
        key = model.tobytes()
        if key not in seen:
            seen.add(key)
            yield model


def _ranked(models: Bools, log_odds: Floats) -> tuple[Bools, Floats]:
    """Sort models from the most probable down. Of those that tie, the one that was found first leads."""
    order = np.argsort(-log_odds.round(6), kind="stable")
    return models[order], log_odds[order]


def _padded(masks: Bools) -> Ints:
    """Return the indices that each row marks, padded with −1 to one width."""
    width = masks.sum(axis=1).max(initial=1)
    order = np.argsort(~masks, axis=1, kind="stable")[:, :width]
    return np.where(np.take_along_axis(masks, order, axis=1), order, -1)
