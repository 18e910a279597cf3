"""A model that is linear from end to end, as one intercept and a coefficient for each raw predictor."""

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import in_tiles
from calfold.calibration.assessment import Calibration
from calfold.methods.fitted import regressors_of
from calfold.methods.linear import Linear
from calfold.preprocessing.table import STEPS

_ROWS_AT_ONCE = 500


def why_not_linear(calibration: Calibration) -> str:
    """Name what keeps a linear regression from being linear in the raw predictors. It is empty if nothing."""
    if calibration.takes.levels:
        return "it has a categorical predictor"
    for regressor in regressors_of(calibration.model):
        design = regressor.preprocessing.design
        if design is not None and (design.mixture or any(len(term) > 1 for term in design.terms)):
            return "it is a mixture, or has powers or products"
        for fitted in regressor.preprocessing.steps:
            record = STEPS[fitted.step.name]
            if record.apply and not record.linear:
                return f"the step {record.name} is not linear"
    return ""


def raw_equation(calibration: Calibration, usual: Floats) -> Linear:
    """Find the equation, on the fitted scale, from how the model answers a change in each predictor.

    The changes are as large as the `usual` rows' values, which keeps rounding errors small.
    """

    def predict(X: Floats) -> Floats:
        return calibration.predict(calibration.transferred(X))

    centre = usual[0]
    at_centre = float(predict(centre[None])[0])
    steps = np.abs(usual).max(axis=0)
    steps[steps == 0] = 1
    columns = np.arange(len(centre))

    def slopes(changed: Floats) -> Floats:
        changes = (changed[:, None] == columns) * steps
        return (predict(centre + changes) - at_centre) / changes.sum(axis=1)

    return Linear(centre, in_tiles(slopes, columns.astype(float), _ROWS_AT_ONCE), at_centre)
