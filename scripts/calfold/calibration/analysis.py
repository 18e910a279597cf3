"""The tables of a linear fit: its coefficients and, for least squares and designs, their analysis."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from calfold.base.arrays import Ints
from calfold.base.notes import Note
from calfold.calibration.adequacy import adequacy, box_cox_profile
from calfold.calibration.effects import effect_rows
from calfold.calibration.optimum import as_quadratic, stationary_point, steepest_paths
from calfold.calibration.precision import Precision
from calfold.methods.design import term_predictors
from calfold.methods.linear import Linear
from calfold.methods.surface import reduced, takes_whole_plots
from calfold.metrics.inference import ALPHA
from calfold.preprocessing.axis import axis_of
from calfold.validate.model import Model
from calfold.validate.search import search

Rows = list[dict[str, Any]]


def with_final_terms(model: Model) -> tuple[Model, list[Note]]:
    """A surface with the terms that any reduction keeps on all the rows, and with its region."""
    if model.design is None or model.members:
        return model, []
    design, z = model.design.with_region(model.inputs), model.transform.forward(model.y)
    method, design, clear = reduced(model.method, design, model.X, z)
    axis, notes = axis_of(term_predictors(model.predictors, design)), []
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
    return replace(model, method=method, design=design, X=design.expand(model.inputs), axis=axis), notes


def cost_of_choosing(model: Model, rmsecv: float) -> float:
    """The RMSECV with the terms chosen in each fold, over that with the final terms; at least 1."""
    fixed = search(model, [(slice(None), model.y[:, None], model.folds.assign())], "minimum")[0].score
    return rmsecv / fixed if rmsecv > fixed > 1e-9 * model.y.std() else 1.0


def whole_plots(model: Model) -> Ints | None:
    """A surface's groups, unless they are single runs or its blocks."""
    groups, design = model.block.groups, model.design
    if design is None or groups is None or not takes_whole_plots(model.method):
        return None
    if not 0 < groups.max() < len(groups) - 1:
        return None
    if design.factors[-1].block and len(set(zip(groups, model.inputs[:, -1], strict=True))) == len(
        design.factors[-1].levels
    ):
        return None
    return groups


def design_tables(model: Model, linear: Linear, precision: Precision) -> dict[str, Rows]:
    if (design := model.design) is None:
        return {}
    z, strata = model.transform.forward(model.y), precision.strata
    effects, aliases = effect_rows(design, model.inputs, z, strata.plots if strata else None)
    tables = {
        "effects": effects,
        "aliases": aliases,
        "adequacy": [
            adequacy(z, linear.predict(model.X), len(precision.df), precision.variance) | {"n": len(z)}
        ],
        "boxcox": [] if strata else box_cox_profile(model.X, model.y),
    }
    if (surface := as_quadratic(design, linear, model.transform)) is not None:
        tables["optimum"] = stationary_point(surface)
        tables["path"] = steepest_paths(surface, tables["optimum"])
    return tables


def misfit_notes(anova: Rows) -> Iterator[Note]:
    tests = {
        row["term"]: row["p_value"] for row in anova if row["error"] in ("pure error", "rest of residual")
    }
    if (p := tests.get("curvature", np.nan)) < ALPHA:
        text = (
            f"The centre points show curvature (p = {p:.2g}), which this model cannot fit. "
            "Add axial runs, and fit a quadratic."
        )
        yield Note("curvature", text, warning=True)
    elif (p := tests.get("lack of fit", np.nan)) < ALPHA:
        yield Note("lack of fit", f"The lack of fit is significant (p = {p:.2g}): terms are missing.", True)
