"""The whole analysis of a fitted response surface."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from calfold.base.notes import Note
from calfold.calibration.analysis import Analysis
from calfold.calibration.anova import partition_variance
from calfold.calibration.collinearity import INFLATED, near_aliasing
from calfold.calibration.in_sample import InSample
from calfold.calibration.precision import pooled_precision
from calfold.designs.analyse.adequacy import Adequacy, BoxCoxPoint, box_cox_profile, measure_adequacy
from calfold.designs.analyse.anova import misfit_notes, split_plot_anova, surface_anova
from calfold.designs.analyse.blends import beyond_linear_blending, stray_sum_notes
from calfold.designs.analyse.coefficients import surface_coefficients
from calfold.designs.analyse.effects import Alias, Effect, estimate_effects
from calfold.designs.analyse.evidence import overall_p, predicted_r2, rmse_left_out
from calfold.designs.analyse.optimum import (
    PathRow,
    StationaryRow,
    as_quadratic,
    stationary_point,
    steepest_paths,
)
from calfold.designs.analyse.outliers import outlying_runs
from calfold.designs.analyse.screening import TermProbability, active_factors, term_probabilities
from calfold.designs.analyse.split_plot import SplitPlot
from calfold.methods.design import Design
from calfold.methods.linear import Linear
from calfold.methods.projection import Projection, whitening_projection
from calfold.methods.reduction import Screening
from calfold.validate.regressor_model import RegressorModel
from calfold.validate.review.suspects import Suspect

_NEARLY_ALIASED = 100  # a variance inflation


@dataclass(frozen=True, kw_only=True)
class SurfaceAnalysis(Analysis):
    """What a response surface has beside the tables of any least-squares fit."""

    effects: Sequence[Effect]
    aliases: Sequence[Alias]
    screening: Sequence[TermProbability]  # of a reduced model
    adequacy: Adequacy
    boxcox: Sequence[BoxCoxPoint]
    optimum: Sequence[StationaryRow]
    path: Sequence[PathRow]
    is_split_plot: bool
    widening: float  # of a prediction's intervals, where the runs also chose the terms
    outlying: Sequence[Suspect]
    overall_p: float  # of all the terms together, beyond the blocks; NaN for a split plot
    predicted_r2: float  # within the blocks, of the runs that can be left out

    def tables(self) -> dict[str, Sequence[Any]]:
        return super().tables() | {
            "effects": self.effects,
            "aliases": self.aliases,
            "screening": self.screening,
            "adequacy": [self.adequacy],
            "boxcox": self.boxcox,
            "optimum": self.optimum,
            "path": self.path,
        }

    def with_nothing_active(self) -> Self:
        """Return the analysis as it stands where the runs as a whole show no effect."""
        return replace(
            self,
            effects=[replace(row, active=False) for row in self.effects],
            screening=[replace(row, active=False) for row in self.screening],
            path=[],
        )


def analyse_surface(
    model: RegressorModel,
    linear: Linear,
    in_sample: InSample,
    split_plot: SplitPlot | None,
    widening: float,
    rmsecv: float,
    screening: Screening | None,
) -> SurfaceAnalysis:
    """Test a fitted surface, estimate its effects, and find its stationary point."""
    design = model.design
    assert design is not None
    projection = in_sample.structure.projection
    partition = partition_variance(model.X, model.z)
    if split_plot is None:
        precision = pooled_precision(projection, len(model.y), in_sample.deviation)
        anova = surface_anova(design, model.inputs, partition, linear)
        boxcox = box_cox_profile(model.X, model.y)
        if math.isnan(rmsecv):
            rmsecv = rmse_left_out(model, in_sample)
    else:
        precision = split_plot.precision
        anova = split_plot_anova(design, partition, split_plot)
        boxcox = []
    plots = split_plot.plots if split_plot else None
    effects, aliases = estimate_effects(design, model.inputs, model.z, plots, screening)
    optimum = []
    path = []
    quadratic = as_quadratic(design, linear, model.transform)
    if quadratic is not None:
        optimum = stationary_point(quadratic)
        path = steepest_paths(quadratic, optimum, active_factors(design, screening, effects, anova))
    return SurfaceAnalysis(
        coefficients=surface_coefficients(design, linear, projection, precision),
        anova=anova,
        precision=precision,
        notes=(*stray_sum_notes(model), *misfit_notes(anova), *_aliasing_notes(model, design, projection)),
        effects=effects,
        aliases=aliases,
        screening=term_probabilities(design, screening) if screening else [],
        adequacy=measure_adequacy(model.z, in_sample.z_hat, len(precision.df), precision.variance),
        boxcox=boxcox,
        optimum=optimum,
        path=path,
        is_split_plot=split_plot is not None,
        widening=widening,
        outlying=outlying_runs(model, plots),
        overall_p=overall_p(model, partition) if split_plot is None else math.nan,
        predicted_r2=predicted_r2(model, rmsecv),
    )


def _aliasing_notes(model: RegressorModel, design: Design, projection: Projection) -> list[Note]:
    """Name nearly aliased terms. It is a warning where a design should have kept them apart."""
    if model.predictors.kind != "named":
        return []
    # High powers, and a mixture's products, are correlated by their nature.
    inherent = 10 if design.mixture else 1
    warn_above: float = _NEARLY_ALIASED * inherent
    if max(map(len, design.terms)) > 2:
        warn_above = math.inf
    elif all(2 * len(np.unique(column)) <= len(column) for column in model.inputs.T):  # levels come back
        warn_above = 0
    if design.mixture is None:
        return near_aliasing(projection, model.terms, INFLATED, warn_above)
    names, X = beyond_linear_blending(design, model.X)
    if len(names) < 2:
        return []
    return near_aliasing(whitening_projection(X), names, INFLATED * inherent, warn_above)
