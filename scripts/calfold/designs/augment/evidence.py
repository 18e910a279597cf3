"""What the surfaces say so far: which factors matter, which aliases are in doubt, and what curves."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.wording import series
from calfold.calibration.anova import find_test
from calfold.designs.analyse.aliases import contrast, two_level_signs
from calfold.designs.analyse.anova import CURVATURE
from calfold.designs.analyse.concerns import shows_effect
from calfold.designs.augment.experiment import Experiment
from calfold.designs.augment.winners import fit_winner
from calfold.designs.optimise.best_setting import WinningModel
from calfold.methods.design import Design, Term
from calfold.methods.reduction import Screening, reduction
from calfold.methods.surface import Surface
from calfold.validate.binding import bind_model

_SLIGHT = 0.2  # of the rise; a parabola that sags less has its top over 2.5 half-ranges away


@dataclass(frozen=True)
class Evidence:
    """The state of an experiment, over the responses that matter."""

    winners: dict[str, WinningModel]  # of every response
    name: str  # of the model that leads: the winner for the first response that matters
    surface: Surface  # that model
    design: Design  # with the terms that it declares, and without the block
    shows_effect: bool
    active: list[int]  # factors
    kept: set[Term]  # for any response, whether it matters or not
    signs: Floats | None  # of the runs, if they are a two-level design
    doubts: list[tuple[Term, Term]]  # an active term, and an alias that may be the cause instead
    curvature_p: float  # of the centre points' test; 1 without one
    slope_dominates: bool  # any such curvature, for every response that matters

    @property
    def is_curved(self) -> bool:
        """Whether the declared terms let the surface bend, as far as its factors can."""
        design = self.design
        if design.mixture:
            return any(len(term) > 1 and set(term) <= set(design.mixture.parts) for term in design.terms)
        return design.has_squares or all(design.factors[index].levels for index in self.active or [0])

    @property
    def declared_factors(self) -> list[int]:
        """The factors in the declared terms, with all the parts of a mixture."""
        parts = self.design.mixture.parts if self.design.mixture else ()
        return sorted({*itertools.chain(*self.design.terms), *parts})

    def name_factors(self, factors: list[int]) -> str:
        """Write "A, B and C"."""
        return series(self.design.factors[index].name for index in factors)

    def keys_for(self, wanted: set[Term]) -> dict[str, dict[str, Any]]:
        """Return the keys that give the leading model these terms, and all that any response needs.

        The model is reduced, so it can be fitted before the new runs have all been made.
        """
        declared = set(self.design.terms)
        terms = wanted | (self.kept if self.surface.reduce else declared)
        if terms == declared:
            return {}
        in_order = sorted(terms, key=lambda term: (len(term), len(set(term)) == 1, term))
        return {self.name: {"terms": list(map(self.design.term_name, in_order)), "reduce": True}}


def weigh_evidence(experiment: Experiment) -> Evidence:
    """Fit the study's surfaces to every response, and gather what they show."""
    study = experiment.study
    surfaces = {name: model for name, model in study.models.items() if isinstance(model, Surface)}
    winners = {name: fit_winner(study, experiment.runs, name, surfaces) for name in study.data.responses}
    designs = {}
    screenings = {}
    for response, winner in winners.items():
        model = bind_model(experiment.runs, response, surfaces[winner.name], study.folds, study.seed)
        assert model.design is not None
        designs[response] = model.design
        screenings[response] = reduction(model.design).screen(model.design.expand(model.inputs), model.z)

    first = experiment.responses[0]
    block = (len(experiment.names),)
    design = designs[first]
    design = replace(design, terms=tuple(term for term in design.terms if term != block))
    kept = {name: set(each.terms) - {block} for name, each in screenings.items() if each.stands_out}
    active_terms = set().union(*(kept.get(name, set()) for name in experiment.responses))
    active = {*itertools.chain(*active_terms), *(design.mixture.parts if design.mixture else ())}
    if study.data.group:  # a reduction judges by one error, and so may drop a split plot's real effects
        active |= set(itertools.chain(*design.terms))
    signs = two_level_signs(design, experiment.runs.X)
    doubts = []
    if signs is not None:
        doubts = _aliased_main_effects(signs, active_terms)
        for name in experiment.responses:
            doubts += _rival_terms(signs, screenings[name])
    fits = [winners[name].fit for name in experiment.responses]
    tests = [find_test(fit.analysis.anova, CURVATURE) for fit in fits]
    return Evidence(
        winners=winners,
        name=winners[first].name,
        surface=surfaces[winners[first].name],
        design=design,
        shows_effect=any(map(shows_effect, fits)),
        active=sorted(active),
        kept=set().union(*kept.values()),
        signs=signs,
        doubts=list(dict.fromkeys(doubts)),
        curvature_p=float(np.fmin.reduce([test.p_value for test in tests if test], initial=1)),
        slope_dominates=all(_slope_dominates(winners[name]) for name in experiment.responses),
    )


def _slope_dominates(winner: WinningModel) -> bool:
    """Tell whether the centre points stray little from a plane, beside its rise to the best corner."""
    design = winner.fit.calibration.design
    signs = two_level_signs(design, winner.runs) if design else None
    if signs is None or signs.all():
        return True
    residuals = winner.references - winner.fit.fitted_values
    is_corner = signs.all(axis=1)
    gap = residuals[~is_corner].mean() - residuals[is_corner].mean()
    return bool(abs(gap) < _SLIGHT * np.ptp(winner.fit.fitted_values) / 2)


def _aliased_main_effects(signs: Floats, active: set[Term]) -> list[tuple[Term, Term]]:
    """Pair each active main effect with the interactions that the runs cannot tell from it at all."""
    pairs = list(itertools.combinations(range(signs.shape[1]), 2))
    mains = sorted(term for term in active if len(term) == 1)
    return [(main, pair) for main in mains for pair in pairs if _overlap(signs, main, pair) > 0.999]


def _rival_terms(signs: Floats, screening: Screening) -> list[tuple[Term, Term]]:
    """Pair each term that a rival model drops with the one that the rival has in its place."""
    found = []
    for rival in screening.rivals[1:]:
        lost = sorted(set(screening.terms) - set(rival.terms))
        gained = sorted(set(rival.terms) - set(screening.terms))
        found.append(max(itertools.product(lost, gained), key=lambda pair: _overlap(signs, *pair)))
    return found


def _overlap(signs: Floats, term: Term, other: Term) -> float:
    """Return the size of the cosine between two contrasts: 1 for full aliases."""
    products = contrast(signs, term) * contrast(signs, other)
    return float(abs(products.sum()) / max(np.count_nonzero(products), 1))
