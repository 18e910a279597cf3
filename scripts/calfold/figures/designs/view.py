"""A cut through a fitted surface: some factors vary, and the others are held at one setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.wording import labelled, series
from calfold.designs.optimise.region import FactorModel, over_settings
from calfold.methods.design import Design
from calfold.methods.fitted import FittedRegressor
from calfold.methods.transforms import TRANSFORMS
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.recommendation import unpredictable_goals


@dataclass(frozen=True)
class View:
    """A response's winner, and the setting through which its surface is cut. Factors go by their index."""

    findings: Findings
    model: FactorModel
    runs: Floats  # (n, factors)
    setting: Floats  # NaN for a categorical factor that is averaged over
    point: str  # what the setting is, if it is worth a mark

    @property
    def design(self) -> Design:
        """Return the design, which gives the factors and their region."""
        return self.model.design

    @property
    def parts(self) -> list[int]:
        """List the factors that are the parts of a mixture."""
        return list(self.design.mixture.parts) if self.design.mixture else []

    @property
    def amounts(self) -> list[int]:
        """List the numeric factors that the model uses, other than the parts of a mixture."""
        numeric = [index for index, factor in enumerate(self.design.factors) if not factor.levels]
        return [index for index in numeric if index not in self.parts and self.model.uses(index)]

    def names(self, factors: Sequence[int]) -> list[str]:
        """Return the names of these factors."""
        return [self.design.factors[index].name for index in factors]

    def label(self, index: int) -> str:
        """Return a factor's name with its unit."""
        name = self.design.factors[index].name
        return labelled(name, self.findings.results.study.factor_unit(name))

    def at(self, varied: Mapping[int, Floats]) -> Floats:
        """Return settings (m, factors) in which each varied factor takes its m values, and the rest stay."""
        values = np.column_stack(list(varied.values()))
        settings = np.tile(self.setting, (len(values), 1))
        settings[:, list(varied)] = values
        return settings

    def predict(self, settings: Floats) -> Floats:
        """Predict the response at each setting, averaged over the levels of any factor that is NaN."""
        averaged = np.flatnonzero(np.isnan(settings[0]))
        if not len(averaged):
            return self.model.predict(settings)
        calibration = self.model.calibration
        design = calibration.design
        assert design is not None and isinstance(calibration.model, FittedRegressor)
        Z = design.expand(self.model.inputs(np.nan_to_num(settings)))
        # A categorical factor's columns sum to zero over its levels, so zero is their average.
        is_averaged = [any(index in averaged for index, _ in column) for column in design.columns()]
        z = calibration.model.regression.predict(np.where(is_averaged, 0, Z))
        return TRANSFORMS[calibration.transform].inverse(z)

    def held(self, varied: Sequence[int]) -> str:
        """Say where the other factors are held, as the end of a sentence: ", with Time at 85"."""
        words = []
        for index, factor in enumerate(self.design.factors):
            if factor.block:
                words.append(f"{factor.name} at {factor.levels[0]}")
            elif index not in varied and self.model.uses(index):
                words.append(self._describe_setting(index))
        return f", with {series(words)}" if words else ""

    def _describe_setting(self, index: int) -> str:
        factor = self.design.factors[index]
        value = self.setting[index]
        if not factor.levels:
            return f"{factor.name} at {value:.4g}"
        if np.isnan(value):
            return f"{factor.name} averaged"
        levels = self.findings.results.predictors.levels[factor.name]
        return f"{factor.name} at {levels[int(value)]}"

    def heading(self) -> list[str]:
        """Return the heading of a figure of this surface."""
        return [self.findings.heading(self.findings.model, "calibration")]


def view_of(findings: Findings) -> View:
    """Cut through the best setting, or else a stationary point within the design, or else the centre."""
    factors = findings.results.predictors
    runs = findings.inputs
    model = over_settings(findings.calibration, runs, factors)

    best = findings.results.tables.optimisation.query("kind == 'factor'")
    if len(best) and not unpredictable_goals(findings.results):
        values = [
            factors.levels[name].index(value) if name in factors.levels else value
            for name, value in zip(factors.names, best["value"], strict=True)
        ]
        return View(findings, model, runs, np.array(values, float), "best setting")

    setting = _centre(model.design, runs)[: len(factors.names)]  # without the block
    stationary = findings.rows("optimum", model=findings.model)
    if len(stationary) and stationary["inside"].all():
        indices = [factors.names.index(name) for name in stationary["factor"]]
        setting[indices] = stationary["natural"]
        return View(findings, model, runs, setting, stationary["nature"].iloc[0])
    return View(findings, model, runs, setting, "")


def _centre(design: Design, runs: Floats) -> Floats:
    """Return the middle of each numeric factor, the mean of each part of a mixture, and NaN for the rest."""
    centre = np.array([np.nan if each.levels else (each.low + each.high) / 2 for each in design.factors])
    if design.mixture:
        parts = list(design.mixture.parts)
        centre[parts] = design.mixture.rescale(runs)[:, parts].mean(axis=0)
    return centre
