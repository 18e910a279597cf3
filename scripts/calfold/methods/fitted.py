"""A candidate after its fit: from a sample's inputs to its prediction, on the fitted scale."""

from dataclasses import dataclass

from calfold.base.arrays import Floats
from calfold.methods.design import Design, term_predictors, with_indicators
from calfold.methods.table import AnyRegression
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import FittedSteps, apply_chain
from calfold.read.dataset import Predictors


@dataclass(frozen=True, kw_only=True)
class Fitted:
    design: Design | None
    steps: FittedSteps
    regression: AnyRegression | None  # None in a blend, whose design and steps serve T² and Q alone
    members: tuple["Member", ...] = ()

    def holds(self) -> list[str]:
        """What it keeps of each calibration sample, for whoever would share the model."""
        return sorted(
            {kept for each in (self, *self.members) for kept in getattr(each.regression, "holds", ())}
        )

    def preprocess(self, inputs: Floats, predictors: Predictors) -> Floats:
        X = self.design.expand(inputs) if self.design else with_indicators(inputs, predictors)
        return (
            apply_chain(self.steps, X, axis_of(term_predictors(predictors, self.design)))[0]
            if self.steps
            else X
        )

    def predict(self, inputs: Floats, predictors: Predictors, preprocessed: Floats | None = None) -> Floats:
        if self.regression is None:
            return sum(
                (each.weight * each.predict(inputs, predictors) for each in self.members), 0 * inputs[:, 0]
            )
        return self.regression.predict(
            self.preprocess(inputs, predictors) if preprocessed is None else preprocessed
        )


@dataclass(frozen=True, kw_only=True)
class Member(Fitted):
    name: str
    weight: float
