"""The path of ascent: the most desirable setting at each distance from a start (Box and Wilson 1951)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.designs.augment.evidence import Evidence
from calfold.designs.augment.experiment import Experiment, Kind, NextRuns
from calfold.designs.augment.scope import Bounds
from calfold.designs.optimise.desirability import Ramps, find_ramps
from calfold.designs.optimise.region import FactorModel, over_settings

DEFAULT_RUNS = 5
REACH = 5.0  # of the path, in half-ranges of the first design
_STEPS = 200  # across the ranges that it may cover
_CANDIDATES = 512


@dataclass(frozen=True)
class Slope:
    """The goals' fitted surfaces, continued beyond the runs."""

    experiment: Experiment
    evidence: Evidence
    bounds: Bounds

    @cached_property
    def ramps(self) -> Ramps:
        goals = self.experiment.goals
        return find_ramps(list(goals.values()), [self.evidence.winners[name].references for name in goals])

    @cached_property
    def models(self) -> list[FactorModel]:
        winners = [self.evidence.winners[name] for name in self.experiment.goals]
        return [
            over_settings(each.fit.calibration, each.runs, self.experiment.runs.predictors)
            for each in winners
        ]

    def predict(self, settings: Floats) -> Floats:
        """Predict each goal's response: (settings, goals)."""
        return np.column_stack([model.predict(settings) for model in self.models])

    def distances(self, settings: Floats, start: Floats) -> Floats:
        """Measure how far settings lie from a start, in half-ranges. Levels count for nothing."""
        moves = (settings - start) / self.experiment.first_half_ranges
        return np.linalg.norm(moves[:, self.experiment.numeric], axis=1)

    def best_within(self, start: Floats, radius: float) -> Floats:
        """Find the most desirable setting within a distance of the start, and of equals the nearest."""
        scope = self.bounds.around(start, REACH, self.evidence.active, _STEPS)
        near = self.bounds.around(start, radius, self.evidence.active)
        numeric = self.experiment.numeric

        def drawn_in(settings: Floats) -> Floats:
            shares = radius / np.maximum(self.distances(settings, start), radius)
            drawn = settings.copy()
            drawn[:, numeric] = (start + shares[:, None] * (settings - start))[:, numeric]
            return drawn

        def merit(settings: Floats) -> Floats:
            drawn = drawn_in(settings)
            return self.ramps.score(self.predict(drawn)) - 1e-4 * self.distances(drawn, start)

        starts = np.vstack([near.widen(near.space.sample[:_CANDIDATES]), start])
        found = drawn_in(near.best(merit, starts, self.experiment.generator("ascent")))
        return np.vstack([scope.round(found), start])[0]

    def gains(self, start: Floats, end: Floats) -> bool:
        """Tell whether the end is more desirable than the start, and differs by more than a run's noise."""
        Y = self.predict(np.array([start, end]))
        before, after = self.ramps.score(Y)
        noise = []
        for name in self.experiment.goals:
            winner = self.evidence.winners[name]
            residuals = winner.references - winner.fit.fitted_values
            noise.append(np.sqrt(residuals @ residuals / max(len(residuals) - winner.fit.statistics["p"], 1)))
        return bool(after > before and (np.abs(Y[1] - Y[0]) > noise).any())

    def best_run(self, rows: Ints) -> int:
        """Return the most desirable of these rows. A result that is missing is taken from the fit."""
        runs = self.experiment.runs
        Y = np.column_stack([runs.references[name][rows] for name in self.experiment.goals])
        Y = np.where(np.isnan(Y), self.predict(runs.X[rows]), Y)
        return int(rows[self.ramps.score(Y).argmax()])


def ascent_runs(slope: Slope, start: Floats, count: int | None) -> NextRuns:
    """Take even steps along the path, as far as its reach, the limits or the goals let it go."""
    experiment = slope.experiment
    evidence = slope.evidence
    count = count or DEFAULT_RUNS
    end = slope.best_within(start, min(count + 1, REACH))
    length = max(float(slope.distances(end[None], start)[0]), 0.1)
    runs = np.array([slope.best_within(start, length * step / count) for step in range(1, count + 1)])
    reasons = [
        "These runs follow the path on which the fit improves fastest. Make them in order: once two in a "
        "row are worse, you may write NA for the rest."
    ]
    X = experiment.runs.X
    if ((runs < X.min(axis=0)) | (runs > X.max(axis=0))).any():
        reasons.append(
            "They go beyond the ranges so far. Write NA for any that is unsafe or impossible, "
            "and give the bounds under optimise.limits."
        )
    # The path may pass over the top, which only squares can fit.
    terms = slope.bounds.around(start, 1, evidence.active).quadratic()
    return NextRuns(Kind.ASCENT, runs, tuple(reasons), evidence.keys_for(terms))
