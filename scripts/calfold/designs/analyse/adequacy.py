"""What reviewers ask of a response surface beside its tests: noise, signal, the scale, and near-aliasing."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import boxcox, chdtri

from calfold.base.arrays import Floats
from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.methods.projection import Projection
from calfold.metrics.inference import ALPHA
from calfold.validate.model import Model

_POWERS = np.linspace(-3, 3, 121).round(2)
_INFLATED, _NEARLY_ALIASED = 10, 100


def adequacy(z: Floats, fitted: Floats, p: int, variance: float) -> dict[str, float]:
    """Adequate precision is the range of the fitted values over their root mean variance, √(p s²/n)."""
    deviation = math.sqrt(variance)
    return {
        "residual_sd": deviation,
        "CV_percent": 100 * deviation / z.mean() if z.min() > 0 else math.nan,
        "adequate_precision": np.ptp(fitted) / (deviation * math.sqrt(p / len(z))) if deviation else math.nan,
    }


def box_cox_profile(X: Floats, y: Floats) -> list[dict[str, Any]]:
    """Box and Cox (1964): each power's log-likelihood less the best, and whether it is plausible at 95%."""
    if y.min() <= 0 or len(y) < X.shape[1] + 3:
        return []
    Q = np.linalg.qr(np.column_stack([np.ones(len(y)), X]))[0]
    y = y / np.exp(np.log(y).mean())  # which makes the Jacobian 1
    rss = np.array([np.square((z := boxcox(y, power)) - Q @ (Q.T @ z)).sum() for power in _POWERS])
    if not rss.min() > 1e-20 * len(y) * y.var():
        return []
    # With the residual's df in place of n, as Box and Draper (1987) have it: designs leave few.
    likelihood = (len(y) - Q.shape[1]) / 2 * np.log(rss.min() / rss)
    return [
        {"power": power, "log_likelihood": each, "plausible": bool(-2 * each <= chdtri(1, ALPHA))}
        for power, each in zip(_POWERS, likelihood, strict=True)
    ]


def near_aliasing(model: Model, X: Floats, names: Sequence[str], projection: Projection) -> Iterator[Note]:
    """Names each inflated term with the one that it is most confounded with, given the rest."""
    design, inverse = model.design, projection.rotations @ projection.rotations.T
    inflation = np.diag(inverse)
    # High powers, and a mixture's products, are correlated by their nature.
    inherent = 10 if design and design.mixture else 1
    if len(inflated := np.flatnonzero(inflation > _INFLATED * inherent)):
        partial = np.abs(inverse) / np.sqrt(np.outer(inflation, inflation)) - np.eye(len(inverse))
        pairs = dict.fromkeys(
            tuple(sorted((j, partial[j].argmax())))
            for j in inflated[np.argsort(-inflation[inflated].round(6), kind="stable")]
        )
        named = list_names([f"{names[i]} with {names[j]}" for i, j in pairs], 4)
        text = (
            f"These terms are nearly aliased: {named} "
            f"(variance inflation up to {inflation.max():,.0f}). Their separate effects are poorly known. "
            "Remove one of each pair, or add runs that tell them apart."
        )
        planned = design is not None and max(map(len, design.terms)) <= 2
        few_levels = all(2 * len(np.unique(column)) <= len(X) for column in model.inputs.T)
        yield Note(
            "aliasing", text, bool(planned and (few_levels or inflation.max() > _NEARLY_ALIASED * inherent))
        )
