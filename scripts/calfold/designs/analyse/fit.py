"""The final fit of a response surface: its reduction, any whole plots, and its analysis."""

from dataclasses import replace

from calfold.calibration.final import complete_fit
from calfold.calibration.in_sample import examine_fit
from calfold.calibration.result import Fit
from calfold.designs.analyse.analysis import analyse_surface
from calfold.designs.analyse.concerns import NO_EFFECT, design_concerns
from calfold.designs.analyse.screening import reduce_model, screening_notes
from calfold.designs.analyse.split_plot import find_whole_plots, fit_split_plot
from calfold.methods.linear import Linear
from calfold.methods.surface import Surface
from calfold.validate.choice import Choice
from calfold.validate.double import DoubleCV
from calfold.validate.model import Model
from calfold.validate.regressor_model import RegressorModel


def fit_surface(model: Model, choice: Choice, double: DoubleCV | None) -> Fit:
    """Fit a response surface to all its runs, and analyse it."""
    assert isinstance(model, RegressorModel) and isinstance(model.method, Surface)
    assert model.design is not None
    is_reduced = model.method.reduce
    model = replace(model, design=model.design.with_region(model.inputs))
    screening = None
    notes = []
    widening = 1.0
    if is_reduced:
        model, screening = reduce_model(model)
        notes = screening_notes(model, screening)
        widening = _cost_of_choosing(model, choice.rmsecv)

    fitted = model.fit(choice)
    split_plot = None
    plots = find_whole_plots(model)
    if plots is not None and len(model.y) > model.X.shape[1] + 1:
        split_plot = fit_split_plot(model.X, model.z, plots)
        fitted = replace(fitted, regression=split_plot.regression)
    assert isinstance(fitted.regression, Linear)

    in_sample = examine_fit(model, choice, fitted)
    analysis = analyse_surface(
        model, fitted.regression, in_sample, split_plot, widening, choice.rmsecv, screening
    )
    fit = complete_fit(model, choice, double, in_sample, analysis)
    interval = fit.calibration.interval
    if interval.method == "t" and interval.half_width:  # a conformal one has seen the choice of terms
        interval = replace(interval, half_width=widening * interval.half_width)
    fit = replace(fit, calibration=replace(fit.calibration, interval=interval), notes=(*notes, *fit.notes))
    if any(note.topic == NO_EFFECT for note in design_concerns(fit)):
        return replace(fit, analysis=analysis.with_nothing_active())
    return fit


def _cost_of_choosing(model: RegressorModel, rmsecv: float) -> float:
    """Divide the RMSECV with the terms chosen in each fold by that with the final terms. It is at least 1."""
    [scores] = model.search([model.all_rows()], "minimum")
    if rmsecv > scores.score > 1e-9 * model.y.std():
        return rmsecv / scores.score
    return 1.0
