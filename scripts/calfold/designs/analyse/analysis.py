"""The tables of a linear fit: its coefficients and, for least squares and designs, their analysis."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.notes import Note
from calfold.calibration.coefficients import coefficient_rows
from calfold.calibration.precision import Precision
from calfold.designs.analyse.adequacy import adequacy, box_cox_profile, near_aliasing
from calfold.designs.analyse.anova import analysis_of_variance
from calfold.designs.analyse.effects import effect_rows
from calfold.designs.analyse.optimum import as_quadratic, stationary_point, steepest_paths
from calfold.methods.fitted import Fitted
from calfold.methods.linear import Linear
from calfold.methods.method import Structure
from calfold.metrics.inference import ALPHA
from calfold.preprocessing.chain import apply_chain
from calfold.validate.model import Model
from calfold.validate.search import Choice, search

Rows = list[dict[str, Any]]


def with_final_terms(model: Model) -> tuple[Model, list[Note]]:
    """A surface with the terms that any reduction keeps on all the rows, and with its region."""
    if model.design is None or model.members:
        return model, []
    method, design, clear = model.method.reduced(model.design.with_region(model.inputs), model.X, model.z)
    notes = []
    if not clear:
        text = (
            "The reduction found no term that stands out from the noise, given how many it tried. The model "
            "holds the strongest, which may be chance. Add runs before you act on it."
        )
        notes.append(Note("reduction", text, warning=True))
    if method is not model.method and whole_plots(model) is not None:
        text = (
            "The reduction judges all terms by one error, so it may drop real ones from a split plot. "
            "List the terms in its place."
        )
        notes.append(Note("split plot", text, warning=True))
    return replace(model, method=method, design=design), notes


def cost_of_choosing(model: Model, rmsecv: float) -> float:
    """The RMSECV with the terms chosen in each fold, over that with the final terms; at least 1."""
    fixed = search(model, [(slice(None), model.y[:, None], model.folds.assign())], "minimum")[0].score
    return rmsecv / fixed if rmsecv > fixed > 1e-9 * model.y.std() else 1.0


def whole_plots(model: Model) -> Ints | None:
    """A surface's groups, unless they are single runs or its blocks."""
    groups, design = model.block.groups, model.design
    if design is None or groups is None or not model.method.takes_whole_plots:
        return None
    if not 0 < groups.max() < len(groups) - 1:
        return None
    last = design.factors[-1]
    are_blocks = last.block and len(set(zip(groups, model.inputs[:, -1], strict=True))) == len(last.levels)
    return None if are_blocks else groups


def analyse(
    model: Model, choice: Choice, fitted: Fitted, X: Floats, structure: Structure, precision: Precision | None
) -> tuple[dict[str, Rows], list[Note]]:
    """X is preprocessed. Only least squares has a `precision`."""
    if not isinstance(linear := fitted.regression, Linear):
        return {}, []
    columns = apply_chain(fitted.steps, model.X[:1], model.axis)[1].columns
    tables = {"coefficients": coefficient_rows(model, choice, X, columns, linear, structure, precision)}
    if precision is None:
        return tables, []
    names = np.array(model.terms)[columns].tolist()
    tables["anova"] = analysis_of_variance(model, X, names, linear.coefficients, precision)
    notes = list(_misfit_notes(tables["anova"]))
    if model.predictors.kind == "named":
        notes += near_aliasing(model, X, names, structure.projection)
    return tables | _design_tables(model, linear, precision), notes


def _design_tables(model: Model, linear: Linear, precision: Precision) -> dict[str, Rows]:
    if (design := model.design) is None:
        return {}
    z, strata = model.z, precision.strata
    effects, aliases = effect_rows(design, model.inputs, z, strata.plots if strata else None)
    fit = adequacy(z, linear.predict(model.X), len(precision.df), precision.variance)
    tables = {"effects": effects, "aliases": aliases, "adequacy": [fit | {"n": len(z)}]}
    tables["boxcox"] = [] if strata else box_cox_profile(model.X, model.y)
    if (surface := as_quadratic(design, linear, model.transform)) is not None:
        tables["optimum"] = stationary_point(surface)
        tables["path"] = steepest_paths(surface, tables["optimum"])
    return tables


def _misfit_notes(anova: Rows) -> Iterator[Note]:
    tests = {r["term"]: r["p_value"] for r in anova if r["error"] in ("pure error", "rest of residual")}
    if (p := tests.get("curvature", np.nan)) < ALPHA:
        text = (
            f"The centre points show curvature (p = {p:.2g}), which this model cannot fit. "
            "Add axial runs, and fit a quadratic."
        )
        yield Note("curvature", text, warning=True)
    elif (p := tests.get("lack of fit", np.nan)) < ALPHA:
        yield Note("lack of fit", f"The lack of fit is significant (p = {p:.2g}): terms are missing.", True)
