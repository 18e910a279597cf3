"""Keep the variables that are important in a PLS model, for each response of Y (n, m)."""

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.papers import Paper
from calfold.config.section import Candidates, Count, Positive, Section
from calfold.engine import pls
from calfold.engine.path import Path
from calfold.preprocessing.step import StepRecord


class Vip(Section):
    """Variable selection by importance in projection."""

    threshold: Candidates[Positive] = (1.0,)
    """The lowest VIP that is kept."""
    components: Candidates[Count] = (5,)
    """Components of the PLS model that gives the VIP."""


def importance_in_projection(path: Path, X: Floats, y: Floats) -> Floats:
    """Return each variable's importance in projection (Chong and Jun 2005).

    VIPⱼ = √(p Σₐ SSₐ wⱼₐ² / Σₐ SSₐ), where component a explains SSₐ of y.
    """
    assert path.weights is not None
    rss = np.square(y[:, None] - path.predict(X)).sum(axis=0)
    tss = np.square(y - y.mean()).sum()
    explained = np.maximum(-np.diff(rss, prepend=tss), 0)
    return np.sqrt(X.shape[1] * np.square(path.weights) @ explained / (explained.sum() or 1.0))


def vip(X: Floats, Y: Floats, specimens: Ints, scale: bool, threshold: float, components: int) -> Bools:
    """Mark the columns (m, p) whose VIP reaches the threshold, for each response."""
    scores = np.array([importance_in_projection(pls.fit(X, y, components, scale), X, y) for y in Y.T])
    return scores >= np.minimum(threshold, scores.max(axis=1, keepdims=True))  # never an empty selection


VIP = StepRecord(
    "vip",
    "Keep the variables with a high VIP. Last in its chain.",
    "selection of the variables with VIP ≥ {threshold:g} in a {components}-component model",
    parameters=Vip,
    select=vip,
    needs_wavelengths=False,
    cost=10,
    paper=Paper(
        "chong2005",
        author="Chong, I.-G. and Jun, C.-H.",
        year="2005",
        title="Performance of some variable selection methods when multicollinearity is present",
        journal="Chemometrics and Intelligent Laboratory Systems",
        volume="78",
        pages="103--112",
        doi="10.1016/j.chemolab.2004.12.011",
    ),
)
