"""A model after its fit: from a sample's inputs to its prediction, on the fitted scale."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.methods.design import Design, model_terms, term_predictors
from calfold.methods.table import AnyRegression
from calfold.preprocessing.axis import Axis, axis_of
from calfold.preprocessing.chain import FittedSteps, apply_chain
from calfold.read.dataset import Predictors


@dataclass(frozen=True)
class Preprocessing:
    """What turns a sample's inputs into the columns that a regression takes."""

    design: Design | None  # the terms of a response surface
    steps: FittedSteps

    def apply(self, inputs: Floats, predictors: Predictors) -> Floats:
        """Expand the inputs into terms, and pass these through the steps."""
        X = model_terms(inputs, predictors, self.design)
        if not self.steps:
            return X
        axis = axis_of(term_predictors(predictors, self.design))
        return apply_chain(self.steps, X, axis)[0]

    def axis(self, predictors: Predictors) -> Axis:
        """Return the axis of the columns that `apply` gives."""
        axis = axis_of(term_predictors(predictors, self.design))
        return apply_chain(self.steps, np.empty((0, len(axis.columns))), axis)[1]


@dataclass(frozen=True)
class FittedRegressor:
    """A regression with its preprocessing."""

    preprocessing: Preprocessing
    regression: AnyRegression

    def predict(self, inputs: Floats, predictors: Predictors) -> Floats:
        return self.regression.predict(self.preprocessing.apply(inputs, predictors))

    def holds(self) -> list[str]:
        """List what the model keeps of each calibration sample, for whoever would share it."""
        return sorted(getattr(self.regression, "holds", ()))


@dataclass(frozen=True)
class Member:
    """One part of a fitted blend."""

    name: str
    weight: float
    model: FittedRegressor


@dataclass(frozen=True)
class FittedBlend:
    """A weighted sum of fitted regressors."""

    members: tuple[Member, ...]

    def predict(self, inputs: Floats, predictors: Predictors) -> Floats:
        parts = [member.weight * member.model.predict(inputs, predictors) for member in self.members]
        return sum(parts[1:], start=parts[0])

    def holds(self) -> list[str]:
        """List what any member keeps of each calibration sample."""
        return sorted({kept for member in self.members for kept in member.model.holds()})


Fitted = FittedRegressor | FittedBlend


def regressors_of(fitted: Fitted) -> list[FittedRegressor]:
    """List a blend's members, or the one regressor."""
    return [fitted] if isinstance(fitted, FittedRegressor) else [member.model for member in fitted.members]
