"""The analysis of variance of a response surface: its terms, its curvature, and a split plot's strata."""

import math
from collections.abc import Sequence
from dataclasses import replace

from calfold.base.arrays import Floats
from calfold.base.notes import Note
from calfold.calibration.anova import (
    RESIDUAL,
    REST_OF_RESIDUAL,
    AnovaRow,
    NamedTerms,
    Partition,
    SumOfSquares,
    analysis_of_variance,
    find_test,
    lack_of_fit_notes,
    wald,
)
from calfold.designs.analyse.aliases import two_level_signs
from calfold.designs.analyse.blends import crossed_with_parts
from calfold.designs.analyse.split_plot import SplitPlot
from calfold.methods.design import Design
from calfold.methods.linear import Linear
from calfold.metrics.inference import ALPHA

WHOLE_PLOTS = "whole plots"
CURVATURE = "curvature"
LINEAR_BLENDING = "linear blending"


def surface_anova(design: Design, runs: Floats, partition: Partition, linear: Linear) -> list[AnovaRow]:
    """Test a surface with one error. Pure error comes from runs at the same settings, in the same block."""
    pure_error = partition.pure_error(runs)
    curvature = _test_curvature(design, runs, partition, pure_error)
    return analysis_of_variance(partition, linear, named_terms(design), pure_error, curvature)


def split_plot_anova(design: Design, partition: Partition, fit: SplitPlot) -> list[AnovaRow]:
    """Test each term against the error of its own stratum."""
    b = fit.regression.coefficients
    root = fit.precision.root[1:]
    terms = named_terms(design)
    rows = []
    for name, stratum in ((WHOLE_PLOTS, fit.whole_plots), (RESIDUAL, fit.residual)):
        error = SumOfSquares(name, stratum.df, stratum.df * stratum.mean_square if stratum.df else 0)
        is_known = stratum.df and not partition.is_rounding(stratum.mean_square)
        for term, columns in terms:
            if fit.between[columns].all() != (name == WHOLE_PLOTS):
                continue
            if is_known:
                ss = stratum.mean_square * wald(b[columns], root[columns])
            else:
                ss = wald(b[columns], partition.R_inverse[columns])
            rows.append(partition.test(SumOfSquares(term, len(columns), ss), error))
        rows.append(error.row())
    if not fit.balanced:  # a mixed model's F is Wald's, and has no sums of squares
        rows = [replace(row, SS=math.nan, MS=math.nan) for row in rows]
    return [*rows, partition.total.row()]


def misfit_notes(anova: Sequence[AnovaRow]) -> list[Note]:
    """Warn of curvature or, failing that, of any other lack of fit."""
    test = find_test(anova, CURVATURE)
    if test is None or not test.p_value < ALPHA:
        return lack_of_fit_notes(anova)
    text = f"The centre points show curvature (p = {test.p_value:.2g}), which this model cannot fit."
    return [Note("curvature", text, warning=True)]


def _test_curvature(
    design: Design, runs: Floats, partition: Partition, pure_error: SumOfSquares | None
) -> list[AnovaRow]:
    """Test a two-level design's centre points against its corners, unless the model fits that contrast."""
    signs = two_level_signs(design, runs)
    if signs is None:
        return []
    contrast = (signs == 0).any(axis=1).astype(float)
    contrast -= contrast.mean() + partition.Q @ (partition.Q.T @ contrast)
    if not contrast @ contrast > 1e-6:
        return []
    ss = float(contrast @ partition.residuals) ** 2 / float(contrast @ contrast)
    rest = SumOfSquares(REST_OF_RESIDUAL, partition.residual.df - 1, partition.residual.value - ss)
    return [partition.test(SumOfSquares(CURVATURE, 1, ss), pure_error or rest)]


def term_tests(anova: Sequence[AnovaRow], design: Design) -> list[AnovaRow]:
    """Pick the tests of the factors' terms: not those of the model, the block or the residual's parts."""
    names = {name for name, _ in named_terms(design)}
    if design.has_blocks:
        names.remove(design.factors[-1].name)
    return [row for row in anova if row.term in names and row.error in (RESIDUAL, WHOLE_PLOTS)]


def named_terms(design: Design) -> NamedTerms:
    """List the terms to test, so that no test depends on which part of a mixture comes first.

    The linear terms are tested together, for whether the parts differ. A process term is tested together
    with its products with the parts, for whether it acts in any blend; and those alone, for whether its
    effect differs between blends.
    """
    spans = dict(zip(design.terms, design.spans(), strict=True))
    crossed = crossed_with_parts(design)
    process_of = {product: process for process, products in crossed.items() for product in products}
    terms: dict[str, list[int]] = {}
    for term, span in spans.items():
        if design.is_linear_blending(term):
            names = [LINEAR_BLENDING]
        elif term in process_of:
            process = design.term_name(process_of[term])
            names = [process, f"{LINEAR_BLENDING}*{process}"]
        else:
            names = [design.term_name(term)]
        for name in names:
            terms.setdefault(name, []).extend(span)
    return list(terms.items())
