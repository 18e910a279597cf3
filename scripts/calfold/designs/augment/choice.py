"""Which kind of runs an experiment needs next."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.rounding import p_statement
from calfold.base.wording import series
from calfold.designs.augment.ascent import REACH, Slope, ascent_runs
from calfold.designs.augment.confirmation import best_setting, confirmation_runs, judge_confirmation
from calfold.designs.augment.curvature import (
    axial_runs,
    completes_quadratic,
    lacking_runs,
    optimal_runs_within,
)
from calfold.designs.augment.evidence import Evidence, weigh_evidence
from calfold.designs.augment.experiment import Experiment, Kind, NextRuns
from calfold.designs.augment.fold_over import describe_doubts, fold_over_runs
from calfold.designs.augment.improvement import improvement_runs
from calfold.designs.augment.scope import Bounds, find_bounds
from calfold.designs.augment.winners import fit_winner
from calfold.designs.plan.models import is_planned
from calfold.methods.gp import Gp
from calfold.methods.surface import Surface
from calfold.metrics.inference import ALPHA

_FEW_FACTORS = 3  # of which none is dropped where the surface curves
_NEAR = 2.0  # half-ranges from a setting, within which a run or an optimum counts as near it


def choose_runs(experiment: Experiment, count: int | None = None, kind: Kind | None = None) -> NextRuns:
    """Choose `count` further runs, or as many as suit their kind. A `kind` overrides the choice of one."""
    confirmation = judge_confirmation(experiment)
    if confirmation is None:
        return _choose(experiment, count, kind, refuted=False)
    if kind is None and confirmation.as_predicted:
        advice = "The experiment is finished."
        if not confirmation.acceptable:
            advice = "More runs here will not help. Relax the goals or the limits, or vary other factors."
        runs = _no_runs(experiment, advice)
    else:
        runs = _choose(experiment, count, kind, refuted=not confirmation.as_predicted)
    return replace(_because(runs, confirmation.text), confirmed=confirmation.confirmed)


def _choose(experiment: Experiment, count: int | None, kind: Kind | None, refuted: bool) -> NextRuns:
    """Go by kriging where the runs fill a space, and by surfaces where they are a classical design."""
    study = experiment.study
    surfaces = [model for model in study.models.values() if isinstance(model, Surface)]
    has_gp = any(isinstance(model, Gp) for model in study.models.values())
    by_kriging = has_gp and not (surfaces and is_planned(experiment.first_design))
    surface = surfaces[0] if surfaces else Surface(method="surface")
    linear = Surface(method="surface", degree=1, mixture=surface.mixture)
    bounds = find_bounds(experiment, linear.design(experiment.runs.predictors, experiment.runs.X).mixture)
    if kind == Kind.IMPROVEMENT or (kind is None and by_kriging):
        return improvement_runs(experiment, bounds, count)
    if kind == Kind.CONFIRMATION:
        experiment.require_goals("A confirmation needs a best setting.")
        winners = {
            name: fit_winner(study, experiment.runs, name, study.models) for name in study.data.responses
        }
        setting = best_setting(experiment, winners)
        if setting is None:
            raise InputError("The models give no best setting to confirm yet. Leave out --type.")
        return confirmation_runs(experiment, bounds, setting, count)
    if not surfaces:
        raise InputError(
            "These runs are chosen by a model that the study lacks. Add one under models: "
            "`quadratic: {method: surface}`, or for expected improvement `gp: {method: gp}`."
        )
    stage = _Stage(experiment, weigh_evidence(experiment), bounds, count)
    return stage.next_runs(refuted) if kind is None else stage.runs_of(kind)


@dataclass(frozen=True)
class _Stage:
    """A classical experiment between two blocks: it screens, climbs, fits the top, and confirms."""

    experiment: Experiment
    evidence: Evidence
    bounds: Bounds
    count: int | None

    def next_runs(self, refuted: bool) -> NextRuns:
        """Return the runs for the first question that is still open."""
        return (
            self._for_any_effect()
            or self._for_aliases()
            or self._after_a_path()
            or self._for_curvature()
            or self._for_the_goals(refuted)
        )

    def runs_of(self, kind: Kind) -> NextRuns:
        """Return runs of the kind that the user asks for, or say why there can be none."""
        experiment = self.experiment
        if kind == Kind.FOLD_OVER:
            runs = fold_over_runs(experiment, self.evidence, self.bounds, self.count)
            if runs is None:
                raise InputError(
                    "A fold-over needs a fraction of a two-level design, whose other corners are allowed. "
                    "Use --type optimal."
                )
            return _because(runs, describe_doubts(self.evidence)) if self.evidence.doubts else runs
        if kind == Kind.AXIAL:
            runs = axial_runs(experiment, self.evidence, self.bounds, self.factors, self.count)
            if runs is None:
                raise InputError(
                    f"Axial runs need --add of at least two for each of {self._names(self.factors)}, with "
                    "room on both sides of the centre, and no mixture. Use --type optimal."
                )
            return runs
        if kind == Kind.ASCENT:
            experiment.require_goals("A path needs a direction.")
            if not self.evidence.active:
                raise InputError(
                    "No effect stands out from the noise, so there is no path. Leave out --type."
                )
            return ascent_runs(self.slope, self._start_of_path(), self.count)
        return self._optimal_throughout()

    @cached_property
    def factors(self) -> list[int]:
        """The factors that go on being varied."""
        evidence = self.evidence
        declared = evidence.declared_factors
        was_narrowed = self.experiment.purposes[-1] in (Kind.ASCENT, Kind.OPTIMAL) and evidence.surface.terms
        is_settled = evidence.is_curved and not evidence.surface.reduce
        if was_narrowed or is_settled or not evidence.active or len(declared) <= _FEW_FACTORS:
            return declared
        return evidence.active

    @cached_property
    def slope(self) -> Slope:
        return Slope(self.experiment, self.evidence, self.bounds)

    @cached_property
    def best(self) -> Floats | None:
        """The best setting among the runs, if the models can give one."""
        return best_setting(self.experiment, self.evidence.winners)

    def _for_any_effect(self) -> NextRuns | None:
        if self.evidence.shows_effect or self.evidence.active:
            return None
        finding = "No effect stands out from the noise."
        if len(self.experiment.first_design.X) * 2 <= len(self.experiment.runs.X):
            advice = (
                "More runs of this kind will hardly help. Plan a design with wider ranges, or other factors."
            )
            return _because(_no_runs(self.experiment, advice), finding)
        runs = fold_over_runs(self.experiment, self.evidence, self.bounds, self.count)
        return _because(runs or self._optimal_throughout(), finding)

    def _for_aliases(self) -> NextRuns | None:
        if not self.evidence.doubts:
            return None
        runs = fold_over_runs(self.experiment, self.evidence, self.bounds, self.count)
        return runs and _because(runs, self._what_matters(), describe_doubts(self.evidence))

    def _after_a_path(self) -> NextRuns | None:
        """Surround the best run of the last path, until there are runs enough for a quadratic."""
        experiment = self.experiment
        path = experiment.latest(Kind.ASCENT)
        if not len(path) or not experiment.goals:
            return None
        row = self.slope.best_run(path)
        centre = experiment.runs.X[row]
        scope = self.bounds.around(centre, 1, self.factors)
        if (
            experiment.purposes[-1] != Kind.ASCENT
            and lacking_runs(experiment, scope, self._near(centre)) <= 0
        ):
            return None
        finding = f"The best run on the path was at {experiment.in_words(centre, self.factors)}."
        return _because(self._optimal_around(centre, 1), finding, "The new runs surround it.")

    def _for_curvature(self) -> NextRuns | None:
        experiment = self.experiment
        evidence = self.evidence
        if evidence.is_curved:
            if not evidence.surface.reduce or evidence.design.mixture:
                return None
            scope = self.bounds.around(self.bounds.centre, 1, self.factors)
            if lacking_runs(experiment, scope, np.arange(len(experiment.runs.X))) <= 0:
                return None
            finding = "The runs so far are too few for all of the squares and interactions."
            return _because(self._optimal_throughout(), self._what_matters(), finding)
        if evidence.curvature_p >= ALPHA:
            return None
        if experiment.goals and evidence.slope_dominates and self._plane_gains():
            finding = "The centre points show curvature, but too little for the top to be near."
            return _because(self._on_a_plane(), self._what_matters(), finding)
        runs = axial_runs(experiment, evidence, self.bounds, self.factors, self.count)
        if runs is None or not completes_quadratic(experiment, self.bounds, self.factors, runs):
            runs = self._optimal_throughout()
        finding = f"The centre points show curvature ({p_statement(evidence.curvature_p)})."
        return _because(runs, self._what_matters(), finding)

    def _for_the_goals(self, refuted: bool) -> NextRuns:
        experiment = self.experiment
        evidence = self.evidence
        experiment.require_goals(self._what_matters())
        if not evidence.is_curved:
            return _because(self._on_a_plane(), self._what_matters())
        if self.best is None:
            return _because(self._optimal_throughout(), "The model cannot yet predict well enough.")
        if refuted:
            finding = "The new runs surround the best setting, to mend the model there."
            return _because(self._optimal_around(self._rounded(self.best), 0.75), finding)
        if self._can_climb():
            end = self.slope.best_within(self.best, REACH)
            step = self.slope.best_within(self.best, _NEAR)
            if self.slope.gains(self.best, step):
                finding = (
                    "The best setting so far is at the edge of the runs, and the fit improves beyond it."
                )
                if self.slope.distances(end[None], self.best)[0] < _NEAR:
                    return _because(
                        self._optimal_around(end, 1),
                        finding,
                        "The new runs surround the top that it predicts.",
                    )
                return _because(ascent_runs(self.slope, self.best, self.count), finding)
        runs = confirmation_runs(experiment, self.bounds, self.best, self.count)
        return _because(runs, "The fit has a best setting, and promises little beyond the runs so far.")

    def _on_a_plane(self) -> NextRuns:
        """Climb a surface that has no squares or, where nothing is to be gained by that, give it some."""
        if self._plane_gains():
            return ascent_runs(self.slope, self.bounds.centre, self.count)
        return _because(self._optimal_throughout(), "A best setting needs a model that can curve.")

    def _plane_gains(self) -> bool:
        centre = self.bounds.centre
        return self._can_climb() and self.slope.gains(centre, self.slope.best_within(centre, REACH))

    def _can_climb(self) -> bool:
        """Tell whether an active factor could leave its range. A mixture's parts and levels cannot."""
        parts = self.bounds.mixture.parts if self.bounds.mixture else ()
        free = set(self.evidence.active) & set(self.experiment.numeric) - set(parts)
        return any(self.bounds.low[index] < self.bounds.high[index] for index in free)

    def _start_of_path(self) -> Floats:
        return self.best if self.evidence.is_curved and self.best is not None else self.bounds.centre

    def _optimal_throughout(self) -> NextRuns:
        X = self.experiment.runs.X
        scope = self.bounds.scope(X.min(axis=0), X.max(axis=0), self.factors, self.bounds.centre)
        return optimal_runs_within(self.experiment, self.evidence, scope, np.arange(len(X)), self.count)

    def _optimal_around(self, centre: Floats, reach: float) -> NextRuns:
        scope = self.bounds.around(centre, reach, self.factors)
        return optimal_runs_within(
            self.experiment, self.evidence, scope, self._near(centre, reach), self.count
        )

    def _near(self, centre: Floats, reach: float = 1) -> Ints:
        """Return the rows whose runs lie near a setting, in each factor that is still varied."""
        experiment = self.experiment
        numeric = [index for index in self.factors if index in experiment.numeric]
        moves = (experiment.runs.X - centre) / experiment.first_half_ranges
        return np.flatnonzero((np.abs(moves[:, numeric]) <= _NEAR * reach).all(axis=1))

    def _rounded(self, setting: Floats) -> Floats:
        return confirmation_runs(self.experiment, self.bounds, setting, 1).settings[0]

    def _what_matters(self) -> str:
        active = self.evidence.active
        if not active:
            return "No factor shows a slope."
        verb = "matters" if len(active) == 1 else "matter"
        return f"{self._names(active)} {verb} for {series(self.experiment.responses, 'or')}."

    def _names(self, factors: list[int]) -> str:
        return self.evidence.name_factors(factors)


def _because(runs: NextRuns, *findings: str) -> NextRuns:
    return replace(runs, reasons=(*findings, *runs.reasons))


def _no_runs(experiment: Experiment, advice: str) -> NextRuns:
    return NextRuns(None, experiment.runs.X[:0], (advice,))
