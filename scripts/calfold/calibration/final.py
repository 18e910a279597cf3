"""The final fit of one model."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calfold.base.notes import Note
from calfold.base.wording import series
from calfold.calibration.adequacy import near_aliasing
from calfold.calibration.analysis import (
    Rows,
    cost_of_choosing,
    design_tables,
    misfit_notes,
    whole_plots,
    with_final_terms,
)
from calfold.calibration.anova import analysis_of_variance
from calfold.calibration.assessment import Calibration
from calfold.calibration.coefficients import coefficient_rows
from calfold.calibration.diagnostics import diagnose
from calfold.calibration.distances import out_of_fold_distances
from calfold.calibration.fit_interval import prediction_interval
from calfold.calibration.learning import learning_curve
from calfold.calibration.limits import find_domain
from calfold.calibration.precision import fit_split_plot, pooled_precision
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
    declared, (model, notes) = model, with_final_terms(model)
    z, n, fitted = model.transform.forward(model.y), len(model.y), refit(model, choice)
    X, precision = fitted.preprocess(model.inputs, model.predictors), None
    if (plots := whole_plots(model)) is not None and n > X.shape[1] + 1:
        mixed, precision = fit_split_plot(X, z, plots)
        fitted = replace(fitted, regression=mixed)
    regression = fitted.regression
    first, own = baseline(model, choice)
    setting = first.settings[own.setting]
    structure = (
        Structure(first.method.project(X, z, setting))
        if choice.members
        else model.method.structure(X, z, setting, regression)
    )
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
    least_squares = model.method.least_squares
    tables: dict[str, Rows] = {}
    if isinstance(regression, Linear):
        columns = apply_chain(fitted.steps, model.X[:1], model.axis)[1].columns
        if least_squares:
            precision = precision or pooled_precision(structure.projection, n, deviation)
            precision = replace(precision, widening=widening)
        tables["coefficients"] = coefficient_rows(
            model, choice, X, z, columns, regression, structure, precision
        )
        if precision is not None:
            names = np.array(model.terms)[columns].tolist()
            anova = analysis_of_variance(model, X, z, names, regression.coefficients, precision)
            tables |= {"anova": anova} | design_tables(model, regression, precision)
            notes += misfit_notes(anova)
            if model.predictors.kind == "named":
                notes += near_aliasing(model, X, names, structure.projection)
            for row in anova:
                if row["term"] == "lack of fit" and row["error"] == "pure error":
                    statistics |= {"lack_of_fit_F": row["F"], "lack_of_fit_p": row["p_value"]}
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
        tables,
        precision,
        learning_curve(model, choice),
        tuple(notes),
    )
