"""Search several families of models on several chains, and blend the best of each."""

import math
from typing import Any, Literal, Self

from calfold.base.arrays import Floats
from calfold.base.papers import Paper
from calfold.engine.stacking import stack
from calfold.methods.design import Design, term_predictors
from calfold.methods.gp import MOST_LENGTH_SCALES, Gp, is_spectrum
from calfold.methods.interval_ridge import IntervalRidge
from calfold.methods.local import Local
from calfold.methods.method import Cite, Method
from calfold.methods.pls import Pls
from calfold.methods.ridge import Ridge
from calfold.methods.surface import Surface
from calfold.preprocessing.axis import Axis, axis_of
from calfold.read.dataset import Predictors

_MANY_ROWS = 2000  # past it, averaging over chains gains less and costs more
_MOST_UNNAMED_FACTORS = 50  # columns without a header may be a table as well as a spectrum
_ROWS_FOR_LOCAL = 50


class Auto(Method):
    """A blend of linear, kernel and local models, weighted by their out-of-fold predictions."""

    method: Literal["auto"]

    words = "a blend of linear and nonlinear models"
    paper = Paper(
        "breiman1996",
        author="Breiman, L.",
        year="1996",
        title="Stacked regressions",
        journal="Machine Learning",
        volume="24",
        pages="49--64",
        doi="10.1007/BF00117832",
    )
    stored = None
    shares_work = True
    shuffle_cost = 0.02  # only PLS is shuffled
    _spectral: bool = True
    _tabular: bool = False

    def bind(self, predictors: Predictors, seed: int) -> Self:
        bound = super().bind(predictors, seed)
        bound._spectral = is_spectrum(predictors)
        few = predictors.kind == "headerless" and len(predictors.names) <= _MOST_UNNAMED_FACTORS
        bound._tabular = few or not bound._spectral
        return bound

    def members(self, predictors: Predictors, rows: int) -> dict[str, Method]:
        columns = len(term_predictors(predictors, None).names)
        pls = Pls(method="pls", max_components=max(1, min(25, columns, rows // 2)), scale=not self._spectral)
        members: dict[str, Method] = {"pls": pls}
        if self._spectral:
            members |= _for_spectra(pls, axis_of(predictors), rows)
        return members | (_for_a_table(predictors, columns, rows) if self._tabular else {})

    def weigh(self, predictions: Floats, y: Floats) -> Floats:
        return stack(y[:, None] - predictions)

    def seconds(self, megabytes: float) -> float:
        return 0.01 + 0.015 * megabytes

    def describe_search(self, cite: Cite, design: Design | None) -> str:
        assert Pls.paper and Ridge.paper and IntervalRidge.paper and Local.paper
        families = [f"PLS regression{cite(Pls.paper)}"]
        if self._spectral:
            families += [
                f"ridge regression with a penalty for each interval{cite(IntervalRidge.paper)}",
                f"Gaussian processes{cite(Gp.paper)} on the PLS scores of intervals so weighted, "
                "with less weight for outlying references",
                f"locally weighted PLS{cite(Local.paper)} where the samples sufficed",
            ]
        if self._tabular:
            families += [
                f"ridge regression{cite(Ridge.paper)}, with one penalty and with several",
                f"Gaussian processes{cite(Gp.paper)}",
                "those polynomials up to the third degree that the samples supported",
            ]
        chains = ", each after several chains of SNV and Savitzky–Golay derivatives" * self._spectral
        return (
            f"a blend of these families{chains}: {'; '.join(families)}. Each member took its setting with "
            "the lowest RMSECV. Non-negative weights that sum to one were fitted to their "
            f"out-of-fold predictions{cite(self.paper)}, with Huber's loss and a ridge penalty, and the "
            "blend's RMSECV used weights fitted without each sample's fold"
        )

    def remark(self, cite: Cite) -> str:
        return "For a blend, T², Q and any permutation test used its PLS member alone."


def _for_spectra(pls: Pls, axis: Axis, rows: int) -> dict[str, Method]:
    points, shortest = len(axis.positions), min(len(axis.positions[each]) for each in axis.unbroken())
    widest = max(5, shortest - 1 | 1)  # a filter does not run across a gap
    narrow, wide = (min(max(least, points // share | 1), widest) for least, share in ((5, 64), (11, 28)))
    first, smooth, second = (
        {"savgol": {"window": window, "derivative": derivative}}
        for window, derivative in ((narrow, 1), (wide, 1), (wide, 2))
    )
    chains: Any = [["snv", first], [], [second, "snv"], [first], ["snv"], [second]]
    chains = chains[:3] if rows > _MANY_ROWS else chains
    more: list[list[Any]] = [["detrend"], ["snv", smooth]] * (rows <= _MANY_ROWS)
    members: dict[str, Method] = {
        "pls": Pls(method="pls", max_components=pls.most, preprocessing=chains + more),
        "interval-ridge": IntervalRidge(
            method="interval-ridge", intervals=(12,), preprocessing=chains[: len(chains) * 2 // 3]
        ),
        "gp": Gp(method="gp", metric="intervals", preprocessing=chains),
    }
    if rows >= _ROWS_FOR_LOCAL:
        members["local"] = Local(method="local", preprocessing=chains[:3:2])
    return members


def _for_a_table(predictors: Predictors, columns: int, rows: int) -> dict[str, Method]:
    members: dict[str, Method] = {
        "ridge": Ridge(method="ridge", scale=True),
        "ridge by predictor": IntervalRidge(method="interval-ridge", intervals=(1, 100), scale=True),
    }
    if columns <= MOST_LENGTH_SCALES:
        members["kriging"] = Gp(method="gp", metric="ard")
    else:
        members["gp"] = Gp(method="gp", metric="intervals", scale=True)
    polynomials = {
        "interactions": (Surface(method="surface", degree=1, interactions=True), math.comb(columns + 1, 2)),
        "quadratic": (Surface(method="surface", degree=2), math.comb(columns + 2, 2)),
        "cubic": (Surface(method="surface", degree=3), math.comb(columns + 3, 3)),
    }
    if len(predictors.names) == 1:
        del polynomials["interactions"]
    return members | {
        name: each for name, (each, terms) in polynomials.items() if terms <= min(rows / 1.5, 500)
    }
