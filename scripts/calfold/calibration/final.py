"""The final fit of one model."""

import math
from collections.abc import Sequence

import numpy as np

from calfold.base.notes import Note
from calfold.base.wording import series
from calfold.calibration.anova import analysis_of_variance
from calfold.calibration.assessment import Calibration
from calfold.calibration.coefficients import coefficient_rows
from calfold.calibration.diagnostics import diagnose
from calfold.calibration.distances import out_of_fold_distances
from calfold.calibration.fit_interval import prediction_interval
from calfold.calibration.learning import learning_curve
from calfold.calibration.limits import find_domain
from calfold.calibration.optimum import stationary_point
from calfold.calibration.result import Fit
from calfold.methods.linear import Linear
from calfold.methods.method import Structure
from calfold.metrics.definitions import adjusted_r2, information_criteria
from calfold.preprocessing.chain import apply_chain
from calfold.validate.double import DoubleCV, join_outer_folds
from calfold.validate.model import Model, naming_samples
from calfold.validate.refit import baseline, refit
from calfold.validate.search import Choice


@naming_samples
def fit_model(model: Model, choice: Choice, outer_folds: Sequence[DoubleCV | Note]) -> Fit:
    z, n, fitted = model.transform.forward(model.y), len(model.y), refit(model, choice)
    X, regression = fitted.preprocess(model.inputs, model.predictors), fitted.regression
    first, own = baseline(model, choice)
    setting = first.settings[own.setting]
    structure = (
        Structure(first.method.project(X, z, setting))
        if choice.members
        else model.method.structure(X, z, setting, regression)
    )
    notes, z_hat = list(structure.notes), fitted.predict(model.inputs, model.predictors, X)
    rss, tss, p = float(np.square(z - z_hat).sum()), n * float(z.var()), structure.p
    rss *= rss > 1e-24 * tss  # an exact fit leaves rounding error, whose logarithm means nothing
    statistics, deviation = {}, math.nan
    if p is not None:
        aic, bic = information_criteria(rss, n, p)
        statistics = {"p": p, "R2_adj": adjusted_r2(rss, tss, n, p), "AIC": aic, "BIC": bic}
        deviation = math.sqrt(rss / (n - p)) if n > p else math.nan

    distances = out_of_fold_distances(first, own)
    domain = find_domain(model, structure.projection, X, distances)
    interval = prediction_interval(model, join_outer_folds(outer_folds), distances, z_hat, structure)
    if interval.reason:
        notes.append(Note("interval", f"Samples get no prediction interval: {interval.reason}"))
    if held := fitted.holds():
        text = f"To predict, the stored model holds the {series(held)} of calibration samples."
        notes.append(Note("stored", f"{text} Share it only as you would those data."))
    least_squares = model.method.least_squares
    anova, optimum, coefficients = [], [], []
    if isinstance(regression, Linear):
        columns = apply_chain(fitted.steps, model.X[:1], model.axis)[1].columns
        coefficients = coefficient_rows(model, choice, X, z, columns, regression, structure, deviation)
        if least_squares:
            anova = analysis_of_variance(model, X, z, [row["term"] for row in coefficients[1:]])
        if model.design is not None:
            optimum = stationary_point(model, model.design, regression)
    for row in anova:
        if row["term"] == "lack of fit":
            statistics |= {"lack_of_fit_F": row["F"], "lack_of_fit_p": row["p_value"]}
            if row["p_value"] < 0.05:
                text = f"The lack of fit is significant (p = {row['p_value']:.2g}): terms are missing."
                notes.append(Note("lack of fit", text, warning=True))
    return Fit(
        Calibration(
            **vars(fitted),
            predictors=model.predictors,
            transform=model.method.transform,
            domain=domain,
            interval=interval,
        ),
        model.transform.inverse(z_hat),
        statistics,
        diagnose(X, z - z_hat, deviation, structure, domain, least_squares),
        coefficients,
        anova,
        optimum,
        learning_curve(model, choice),
        tuple(notes),
    )
