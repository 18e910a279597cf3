"""The final fit of one model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from calfold.base.notes import Note
from calfold.base.wording import series
from calfold.calibration.assessment import Calibration
from calfold.calibration.diagnostics import diagnose
from calfold.calibration.distances import out_of_fold_distances
from calfold.calibration.fit_interval import prediction_interval
from calfold.calibration.learning import learning_curve
from calfold.calibration.limits import find_domain
from calfold.calibration.precision import fit_split_plot, pooled_precision
from calfold.calibration.result import Fit
from calfold.designs.analyse.analysis import analyse, cost_of_choosing, whole_plots, with_final_terms
from calfold.methods.method import Structure
from calfold.metrics.definitions import adjusted_r2, information_criteria
from calfold.validate.cross_validation import CrossValidation
from calfold.validate.double import DoubleCV, join_outer_folds
from calfold.validate.model import Model, naming_samples
from calfold.validate.refit import baseline, refit


@naming_samples
def fit_model(model: Model, chosen: CrossValidation, outer_folds: Sequence[DoubleCV | Note]) -> Fit:
    declared, choice, (model, notes) = model, chosen.choice, with_final_terms(model)
    z, n, fitted = model.z, len(model.y), refit(model, choice)
    X, precision = fitted.preprocess(model.inputs, model.predictors), None
    if (plots := whole_plots(model)) is not None and n > X.shape[1] + 1:
        mixed, precision = fit_split_plot(X, z, plots)
        fitted = replace(fitted, regression=mixed)
    first, own = baseline(model, choice)
    setting = first.settings[own.setting]
    if choice.members:
        structure = Structure(first.method.project(X, z, setting))
    else:
        structure = model.method.structure(X, z, setting, fitted.regression)
    notes += structure.notes
    z_hat = fitted.predict(model.inputs, model.predictors, X)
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
    widening = 1.0 if model.method is declared.method else cost_of_choosing(model, choice.rmsecv)
    if interval.method == "t" and interval.half_width:
        interval = replace(interval, half_width=widening * interval.half_width)
    if interval.reason:
        notes.append(Note("interval", f"Samples get no prediction interval: {interval.reason}"))
    if held := fitted.holds():
        text = f"To predict, the stored model holds the {series(held)} of calibration samples."
        notes.append(Note("stored", f"{text} Share it only as you would those data."))
    if model.method.least_squares:
        precision = precision or pooled_precision(structure.projection, n, deviation)
        precision = replace(precision, widening=widening)
    tables, remarks = analyse(model, choice, fitted, X, structure, precision)
    for row in tables.get("anova", ()):
        if row["term"] == "lack of fit" and row["error"] == "pure error":
            statistics |= {"lack_of_fit_F": row["F"], "lack_of_fit_p": row["p_value"]}
    takes: dict[str, Any] = {"predictors": model.predictors, "transform": model.method.transform}
    return Fit(
        Calibration(**vars(fitted) | takes, domain=domain, interval=interval),
        model.transform.inverse(z_hat),
        statistics,
        diagnose(X, z - z_hat, deviation, structure, domain, model.method.least_squares),
        tables,
        precision,
        learning_curve(model, choice),
        (*notes, *remarks),
    )
