"""The analysis of variance of a least-squares fit, on the fitted scale."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import fdtrc

from calfold.base.arrays import Floats
from calfold.base.units import identical_rows, unit_means
from calfold.methods.design import Design
from calfold.validate.model import Model


def analysis_of_variance(model: Model, X: Floats, z: Floats, names: Sequence[str]) -> list[dict[str, Any]]:
    """Sums of squares are sequential. Pure error comes from runs at the same settings, in the same block."""
    n, p = X.shape
    Q = np.linalg.qr(X - X.mean(axis=0))[0]
    z = z - z.mean()
    effects = Q.T @ z
    tss, rss = float(z @ z), float(np.square(z - Q @ effects).sum())

    def row(term: str, df: int, ss: float, against: tuple[int, float] = (0, 0)) -> dict[str, Any]:
        tested = against[0] and against[1] > 1e-24 * tss
        F = (ss / df) / (against[1] / against[0]) if tested else math.nan
        mean_square = ss / df if df else math.nan
        return {
            "term": term,
            "df": df,
            "SS": ss,
            "MS": mean_square,
            "F": F,
            "p_value": fdtrc(df, against[0], F),
        }

    residual = n - p - 1, rss
    rows = [row("model", p, float(effects @ effects), residual)]
    factors = model.design is not None or model.predictors.kind == "named"
    start = 0
    for term, df in (
        (_terms(model.design) if model.design else [(name, 1) for name in names]) if factors else ()
    ):
        rows.append(row(term, df, float(np.square(effects[start : start + df]).sum()), residual))
        start += df
    rows.append(row("residual", *residual))
    settings = identical_rows(model.inputs)
    pure = n - settings.max() - 1, float(np.square(z - unit_means(z, settings)[settings]).sum())
    if factors and 0 < pure[0] < residual[0]:
        rows += [
            row("lack of fit", residual[0] - pure[0], max(rss - pure[1], 0), pure),
            row("pure error", *pure),
        ]
    return [*rows, row("total", n - 1, tss)]


def _terms(design: Design) -> list[tuple[str, int]]:
    return [
        (design.name(tuple((index, 0) for index in term)), len(Design(design.factors, (term,)).columns()))
        for term in design.terms
    ]
