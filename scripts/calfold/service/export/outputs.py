"""What an exported model takes and gives: traced for the file, or from `predict` to check the file by."""

from dataclasses import dataclass, fields
from functools import reduce
from operator import or_

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.tracing import columns_of, namespace
from calfold.calibration.stored import ModelFile
from calfold.methods.design import model_terms, term_predictors
from calfold.methods.fitted import regressors_of
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.faults import noting_faults
from calfold.preprocessing.snv import are_flat
from calfold.read.dataset import Predictors, first_block_of
from calfold.service.predict.assess import assess_rows

# What plain NumPy code raises when it meets a traced array.
_UNTRACEABLE = (TypeError, ValueError, AttributeError, IndexError, NotImplementedError)


@dataclass(frozen=True)
class Outputs:
    """Each row's results. A row that fails has NaN for each number, and is outside."""

    prediction: Floats
    lower: Floats
    upper: Floats
    outside: Bools


OUTPUT_NAMES = [field.name for field in fields(Outputs)]


def input_names(model: ModelFile) -> list[str]:
    """Name the columns that an exported model takes, in the order that the calibration data had them."""
    return list(model.info.input_order or model.calibration.takes.names)


def input_columns(model: ModelFile) -> Ints:
    """Return the place of each of the `input_names` among the model's own predictors."""
    if not model.info.input_order:
        return np.arange(len(model.calibration.takes.names))
    places = {name: place for place, name in enumerate(model.calibration.takes.names)}
    return np.array([places[name] for name in model.info.input_order])


def predict_outputs(model: ModelFile, x: Floats) -> Outputs:
    """Return what `predict` gives for the rows of x."""
    X = _in_own_order(model, x)
    unreadable = np.flatnonzero(_unreadable(X, model.calibration.takes)).tolist()
    found = assess_rows(model.calibration, X, dict.fromkeys(unreadable, ""))
    return Outputs(found.prediction, found.lower, found.upper, found.outside)


def trace_outputs(model: ModelFile, x: Floats) -> Outputs:
    """Run the model's own predicting code on a traced x. Refuse, by name, a part that cannot be traced."""
    xp = namespace(x)
    calibration = model.calibration
    X = _in_own_order(model, x)
    with noting_faults() as faults:
        try:
            found = calibration.measure(X)
        except _UNTRACEABLE:
            _refuse_untraceable_part(model, X)
            raise
    outside = reduce(or_, found.flags.values())
    failed = reduce(or_, faults, _unreadable(X, calibration.takes) | ~xp.isfinite(found.prediction))
    scans = first_block_of(X, calibration.takes)
    if calibration.predictors.spectra and scans.shape[1] > 2:
        failed = failed | (outside & are_flat(scans))
    return Outputs(
        prediction=xp.where(failed, np.nan, found.prediction),
        lower=xp.where(failed, np.nan, found.lower),
        upper=xp.where(failed, np.nan, found.upper),
        outside=outside | failed,
    )


def _in_own_order(model: ModelFile, x: Floats) -> Floats:
    if not model.info.input_order:
        return x
    return columns_of(x, np.argsort(input_columns(model)))


def _unreadable(X: Floats, predictors: Predictors) -> Bools:
    """Tell which rows have a value that is not finite, or a code that is no level's."""
    xp = namespace(X)
    readable = xp.all(xp.isfinite(X), axis=1)
    for name, levels in predictors.levels.items():
        codes = columns_of(X, [predictors.names.index(name)])
        readable = readable & xp.any(codes == np.arange(len(levels)), axis=1)
    return ~readable


def _refuse_untraceable_part(model: ModelFile, X: Floats) -> None:
    """Trace each step and regression alone, and name the first that fails."""
    calibration = model.calibration
    inputs = calibration.transferred(X)
    for regressor in regressors_of(calibration.model):
        design = regressor.preprocessing.design
        Z = model_terms(inputs, calibration.predictors, design)
        axis = axis_of(term_predictors(calibration.predictors, design))
        for fitted in regressor.preprocessing.steps:
            try:
                Z, axis = fitted.apply(Z, axis)
            except _UNTRACEABLE:
                raise NotExportable(f"The step {fitted.step.name} cannot be exported.") from None
        try:
            regressor.regression.predict(Z)
        except _UNTRACEABLE:
            raise NotExportable(f"The method {model.info.method} cannot be exported.") from None


class NotExportable(InputError):
    """A model that this kind of file cannot hold, though another model of its study might do."""
