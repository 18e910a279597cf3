"""The final fit of one model."""

import math

import numpy as np

from calfold.fit.anova import analysis_of_variance
from calfold.fit.coefficients import coefficient_rows
from calfold.fit.diagnostics import diagnose
from calfold.fit.distances import out_of_fold_distances
from calfold.fit.interval import prediction_interval
from calfold.fit.limits import find_domain
from calfold.fit.optimum import stationary_point
from calfold.fit.result import Fit
from calfold.metrics.definitions import adjusted_r2, information_criteria
from calfold.models.catalogue import Model
from calfold.models.linear import LeastSquares
from calfold.notes import Note
from calfold.predict.calibration import Calibration
from calfold.predict.regression import Linear
from calfold.preprocessing.chain import apply_chain, fit_chains
from calfold.validate.double import DoubleCV
from calfold.validate.selection import Choice


def fit_model(model: Model, choice: Choice, double: DoubleCV | None) -> Fit:
    regressor, z, n = model.regressor, model.transform.forward(model.y), len(model.y)
    steps, X = next(
        fit_chains([model.chains[choice.chain]], model.X, model.axis, z, model.units, regressor.scale)
    )
    regression = regressor.fit(X, z, choice.setting)
    structure = regressor.describe(X, z, choice.setting)
    notes = list(regressor.notes)
    z_hat = regression.predict(X)
    rss, tss, p = float(np.square(z - z_hat).sum()), n * float(z.var()), structure.p
    rss *= rss > 1e-24 * tss  # an exact fit leaves rounding error, whose logarithm means nothing
    statistics, deviation = {}, math.nan
    if p is not None:
        aic, bic = information_criteria(rss, n, p)
        statistics = {"p": p, "R2_adj": adjusted_r2(rss, tss, n, p), "AIC": aic, "BIC": bic}
        deviation = math.sqrt(rss / (n - p)) if n > p else math.nan

    distances = out_of_fold_distances(model, choice)
    domain = find_domain(model, structure.projection, X, distances)
    interval = prediction_interval(model, double, distances, z_hat, structure)
    if interval.reason:
        notes.append(Note("interval", f"Samples get no prediction interval: {interval.reason}"))
    least_squares = isinstance(regressor, LeastSquares)
    anova, optimum, coefficients = [], [], []
    if isinstance(regression, Linear):
        columns = apply_chain(steps, model.X[:1], model.axis)[1].columns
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
            model.predictors, model.design, steps, regression, model.config.transform, domain, interval
        ),
        model.transform.inverse(z_hat),
        statistics,
        diagnose(X, z - z_hat, deviation, structure, domain, least_squares),
        coefficients,
        anova,
        optimum,
        tuple(notes),
    )
