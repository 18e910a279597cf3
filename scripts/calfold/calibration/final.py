"""The final fit of one model, on all the calibration rows."""

from dataclasses import replace

from calfold.base.notes import Note
from calfold.base.wording import series
from calfold.calibration.analysis import Analysis, analyse_linear
from calfold.calibration.assessment import Calibration
from calfold.calibration.contributions import contributions
from calfold.calibration.diagnostics import diagnose
from calfold.calibration.distances import out_of_fold_distances
from calfold.calibration.fit_interval import prediction_interval
from calfold.calibration.in_sample import InSample, examine_fit
from calfold.calibration.learning import learning_curve
from calfold.calibration.limits import find_domain
from calfold.calibration.result import Fit
from calfold.validate.blend_model import baseline
from calfold.validate.choice import Choice
from calfold.validate.double import DoubleCV
from calfold.validate.model import Model, naming_samples


@naming_samples
def fit_model(model: Model, choice: Choice, double: DoubleCV | None) -> Fit:
    """Fit the chosen candidate, with its limits, interval, diagnostics and any coefficients."""
    in_sample = examine_fit(model, choice, model.fit(choice))
    fit = complete_fit(model, choice, double, in_sample, analyse_linear(model, choice, in_sample))
    return replace(fit, learning=learning_curve(model, choice), contributions=contributions(model))


def complete_fit(
    model: Model, choice: Choice, double: DoubleCV | None, in_sample: InSample, analysis: Analysis
) -> Fit:
    """Add to a fitted model what it needs to judge new samples: its limits and its prediction interval."""
    distances = out_of_fold_distances(*baseline(model, choice))
    domain = find_domain(model, in_sample.structure.projection, in_sample.X, distances)
    interval = prediction_interval(model, double, distances, in_sample)
    calibration = Calibration(
        model=in_sample.fitted,
        preprocessing=in_sample.preprocessing,
        predictors=model.predictors,
        transform=model.method.transform,
        domain=domain,
        interval=interval,
    )
    notes = list(in_sample.structure.notes)
    if interval.reason:
        notes.append(Note("interval", f"Samples get no prediction interval: {interval.reason}"))
    held = in_sample.fitted.holds()
    if held:
        text = f"To predict, the stored model holds the {series(held)} of calibration samples."
        notes.append(Note("stored", f"{text} Share it only as you would those data."))
    return Fit(
        calibration=calibration,
        fitted_values=model.transform.inverse(in_sample.z_hat),
        statistics=in_sample.statistics | analysis.statistics(),
        diagnostics=diagnose(model, in_sample, domain),
        analysis=analysis,
        notes=(*notes, *analysis.notes),
    )
