"""A candidate after its fit: from a sample's inputs to its prediction, on the fitted scale."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.methods.design import Design, model_terms, term_predictors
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
        regressions = (each.regression for each in (self, *self.members))
        return sorted({kept for each in regressions for kept in getattr(each, "holds", ())})

    def preprocess(self, inputs: Floats, predictors: Predictors) -> Floats:
        X = model_terms(inputs, predictors, self.design)
        if not self.steps:
            return X
        return apply_chain(self.steps, X, axis_of(term_predictors(predictors, self.design)))[0]

    def predict(self, inputs: Floats, predictors: Predictors, preprocessed: Floats | None = None) -> Floats:
        if self.regression is None:
            return np.sum([each.weight * each.predict(inputs, predictors) for each in self.members], axis=0)
        X = self.preprocess(inputs, predictors) if preprocessed is None else preprocessed
        return self.regression.predict(X)


@dataclass(frozen=True, kw_only=True)
class Member(Fitted):
    name: str
    weight: float
