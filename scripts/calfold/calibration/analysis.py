"""The tables of a linear fit: its coefficients and, for least squares, its analysis of variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from calfold.base.notes import Note
from calfold.calibration.anova import (
    LACK_OF_FIT,
    AnovaRow,
    analysis_of_variance,
    find_test,
    lack_of_fit_notes,
    partition_variance,
)
from calfold.calibration.coefficients import Coefficient, jackknife_precision, predictor_coefficients
from calfold.calibration.collinearity import near_aliasing
from calfold.calibration.in_sample import InSample
from calfold.calibration.precision import Precision, pooled_precision
from calfold.methods.fitted import FittedRegressor
from calfold.methods.linear import Linear
from calfold.validate.choice import Choice
from calfold.validate.model import Model
from calfold.validate.regressor_model import RegressorModel


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """What can be said of a model's terms. It is empty for a model that is not linear."""

    coefficients: Sequence[Coefficient] = ()
    anova: Sequence[AnovaRow] = ()
    precision: Precision | None = None  # of least squares
    notes: tuple[Note, ...] = ()

    def tables(self) -> dict[str, Sequence[Any]]:
        """Return the rows of each result table, by the table's name."""
        return {"coefficients": self.coefficients, "anova": self.anova}

    def statistics(self) -> dict[str, float]:
        """Return the test of lack of fit as metrics, if it was made."""
        test = find_test(self.anova, LACK_OF_FIT)
        if test is None:
            return {}
        return {"lack_of_fit_F": test.F, "lack_of_fit_p": test.p_value}


def analyse_linear(model: Model, choice: Choice, in_sample: InSample) -> Analysis:
    """Analyse a model whose terms are its predictors."""
    fitted = in_sample.fitted
    if not isinstance(fitted, FittedRegressor) or not isinstance(fitted.regression, Linear):
        return Analysis()
    assert isinstance(model, RegressorModel)
    linear = fitted.regression
    structure = in_sample.structure
    columns = model.kept_columns(fitted.preprocessing.steps)
    if not model.method.least_squares:
        jackknife = jackknife_precision(model, choice, in_sample.X)
        return Analysis(coefficients=predictor_coefficients(model, columns, linear, structure, jackknife))

    precision = pooled_precision(structure.projection, len(model.y), in_sample.deviation)
    coefficients = predictor_coefficients(model, columns, linear, structure, precision)
    partition = partition_variance(in_sample.X, model.z)
    if model.predictors.spectra:  # single wavelengths are not tested
        anova = analysis_of_variance(partition, linear, terms=[], pure_error=None)
        return Analysis(coefficients=coefficients, anova=anova, precision=precision)
    names = [model.terms[column] for column in columns]
    terms = [(name, [place]) for place, name in enumerate(names)]
    anova = analysis_of_variance(partition, linear, terms, partition.pure_error(model.inputs))
    notes = (*lack_of_fit_notes(anova), *near_aliasing(structure.projection, names))
    return Analysis(coefficients=coefficients, anova=anova, precision=precision, notes=notes)
