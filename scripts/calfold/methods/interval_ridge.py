"""Interval ridge regression."""

from typing import Annotated, Literal

from pydantic import Field

from calfold.base.arrays import Floats
from calfold.base.papers import Paper
from calfold.base.wording import series
from calfold.config.section import Candidates, Count
from calfold.engine import intervals
from calfold.engine.standardise import standardise
from calfold.methods.foldwise import FoldwiseMethod
from calfold.methods.linear import Linear
from calfold.methods.method import Cite, Setting

CUTS = (4, 8, 16, 32)
_UPDATES = 12


class IntervalRidge(FoldwiseMethod):
    """Ridge regression with one penalty for each stretch of wavelengths, set by the evidence."""

    method: Literal["interval-ridge"]
    intervals: Candidates[Annotated[Count, Field(le=200)]] = CUTS
    """Cut the spectrum into this many stretches. Several cuts act at once."""

    words = "interval ridge regression"
    paper = Paper(
        "mackay1992",
        author="MacKay, D. J. C.",
        year="1992",
        title="Bayesian interpolation",
        journal="Neural Computation",
        volume="4",
        pages="415--447",
        doi="10.1162/neco.1992.4.3.415",
    )
    stored = Linear

    def fit(self, X: Floats, y: Floats, setting: Setting) -> Linear:
        x = standardise(X, self.scale)
        Z = x.Z * x.weights if self.scale else x.Z
        found = intervals.fit(Z, y, self.intervals, _UPDATES, robust=False)
        coefficients = found.on_columns(found.coefficients)[:, 0] * x.weights
        return Linear(x.centre, coefficients, found.intercept)

    def describe_search(self, cite: Cite) -> str:
        return (
            f"{self.words}, with the predictors cut into {series(map(str, self.intervals))} intervals, "
            f"each with a penalty set by the evidence{cite(self.paper)}"
        )
