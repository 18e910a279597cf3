"""The analysis of variance of a least-squares fit, on the fitted scale."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import fdtrc

from calfold.base.arrays import Floats
from calfold.base.specimens import identical_rows, specimen_means
from calfold.calibration.precision import Precision
from calfold.designs.analyse.aliases import two_level_signs
from calfold.methods.design import Design
from calfold.validate.model import Model

WHOLE_PLOTS = "whole plots"


def analysis_of_variance(
    model: Model, X: Floats, names: Sequence[str], b: Floats, precision: Precision
) -> list[dict[str, Any]]:
    """Sums of squares are partial. Pure error comes from runs at the same settings, in the same block."""
    n, p = X.shape
    Q, R = np.linalg.qr(X - X.mean(axis=0))
    z = model.z - model.z.mean()
    effects = Q.T @ z
    residuals = z - Q @ effects
    tss, rss, root = float(z @ z), float(residuals @ residuals), np.linalg.inv(R)

    def row(
        term: str, df: int, ss: float, error: str = "", against: tuple[int, float] = (0, 0)
    ) -> dict[str, Any]:
        tested = against[0] and against[1] > 1e-24 * tss
        F = (ss / df) / (against[1] / against[0]) if tested else math.nan
        test = {"F": F, "p_value": fdtrc(df, against[0], F), "error": error}
        test["error_df"] = against[0] if error else None
        return {"term": term, "df": df, "SS": ss, "MS": ss / df if df else math.nan} | test

    factors = model.design is not None or model.predictors.kind == "named"
    terms = _terms(model.design) if model.design else [(name, [j]) for j, name in enumerate(names) if factors]
    if (strata := precision.strata) is not None:
        rows, mixed = [], precision.root[1:]
        for error, (df, square) in {WHOLE_PLOTS: strata.whole_plots, "residual": strata.residual}.items():
            for term, span in terms:
                if strata.between[span].all() == (error == WHOLE_PLOTS):
                    known = df and square > 1e-24 * tss
                    ss = square * _wald(b[span], mixed[span]) if known else _wald(b[span], root[span])
                    rows.append(row(term, len(span), ss, error, (df, df * square)))
            rows.append(row(error, df, df * square if df else 0))
        if not strata.balanced:  # a mixed model's F is Wald's, and has no sums of squares
            rows = [each | {"SS": math.nan, "MS": math.nan} for each in rows]
        return [*rows, row("total", n - 1, tss)]

    residual = n - p - 1, rss
    rows = [row("model", p, float(effects @ effects), "residual", residual)]
    rows += [row(term, len(span), _wald(b[span], root[span]), "residual", residual) for term, span in terms]
    rows.append(row("residual", *residual))
    settings = identical_rows(model.inputs)
    pure = n - settings.max() - 1, float(np.square(z - specimen_means(z, settings)[settings]).sum())
    if replicated := factors and 0 < pure[0] < residual[0]:
        rows.append(row("lack of fit", residual[0] - pure[0], max(rss - pure[1], 0), "pure error", pure))
    if model.design and (signs := two_level_signs(model.design, model.inputs)) is not None:
        centre = (signs == 0).any(axis=1) * 1.0
        centre -= centre.mean() + Q @ (Q.T @ centre)
        if centre @ centre > 1e-6:
            ss = float(centre @ residuals) ** 2 / float(centre @ centre)
            rest = "rest of residual", (residual[0] - 1, rss - ss)
            rows.append(row("curvature", 1, ss, *(("pure error", pure) if replicated else rest)))
    return [*rows, *[row("pure error", *pure)] * int(replicated), row("total", n - 1, tss)]


def _wald(b: Floats, root: Floats) -> float:
    """bᵀ (L Lᵀ)⁻¹ b"""
    return float(np.square(np.linalg.lstsq(root, b)[0]).sum())


def _terms(design: Design) -> list[tuple[str, list[int]]]:
    """A mixture's linear terms are tested together, for whether the parts differ."""
    terms: dict[str, list[int]] = {}
    for term, span in zip(design.terms, design.spans(), strict=True):
        name = "linear blending" if design.is_linear_blending(term) else design.term_name(term)
        terms.setdefault(name, []).extend(span)
    return list(terms.items())
