"""Search several families of models on several chains, and blend the best of each."""

import math
from typing import Any, Literal, Self

from calfold.base.arrays import Floats
from calfold.base.papers import Paper
from calfold.engine.stacking import stack
from calfold.methods.blend import Blend
from calfold.methods.design import term_predictors
from calfold.methods.gp import MOST_LENGTH_SCALES, Gp, is_spectrum
from calfold.methods.interval_ridge import IntervalRidge
from calfold.methods.local import Local
from calfold.methods.method import Cite
from calfold.methods.pls import Pls
from calfold.methods.regressor import Regressor
from calfold.methods.ridge import Ridge
from calfold.methods.surface import Surface
from calfold.preprocessing.axis import Axis, axis_of
from calfold.read.dataset import Predictors

_MANY_ROWS = 2000  # past it, averaging over chains gains less and costs more
MOST_UNNAMED_FACTORS = 50  # columns without a header may be a table as well as a spectrum
_ROWS_FOR_LOCAL = 50


class Auto(Blend):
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
    shares_work = True
    shuffle_cost = 0.005  # only PLS is shuffled, on two chains
    _spectral: bool = True
    _tabular: bool = False

    def bind(self, predictors: Predictors, seed: int) -> Self:
        few_unnamed = predictors.kind == "headerless" and len(predictors.names) <= MOST_UNNAMED_FACTORS
        bound = self.model_copy()
        bound._spectral = is_spectrum(predictors)
        bound._tabular = few_unnamed or not bound._spectral
        return bound

    def members(self, predictors: Predictors, rows: int) -> dict[str, Regressor]:
        columns = len(term_predictors(predictors, None).names)
        components = max(1, min(25, columns, rows // 2))
        if self._spectral:
            members = _for_spectra(list(map(axis_of, predictors.spectra)), components, rows)
        else:
            members = {"pls": Pls(method="pls", max_components=components, scale=True)}
        if self._tabular:
            members |= _for_a_table(predictors, columns, rows)
        return members

    def weigh(self, predictions: Floats, y: Floats) -> Floats:
        return stack(y[:, None] - predictions)

    def seconds(self, megabytes: float) -> float:
        return 0.01 + 0.015 * megabytes

    def describe_search(self, cite: Cite) -> str:
        assert Pls.paper and Ridge.paper and IntervalRidge.paper and Local.paper
        families = [f"PLS regression{cite(Pls.paper)}"]
        chains = ""
        if self._spectral:
            chains = ", on the spectra as measured and after SNV, detrending or Savitzky–Golay derivatives"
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
        return (
            f"a blend of these families{chains}: {'; '.join(families)}. Each member took its setting with "
            "the lowest RMSECV. Non-negative weights that sum to one were fitted to their "
            f"out-of-fold predictions{cite(self.paper)}, with Huber's loss and a ridge penalty, and the "
            "blend's RMSECV used weights fitted without each sample's fold"
        )

    def remark(self, cite: Cite) -> str:
        return "For a blend, T² and Q were those of its PLS member. Any shuffles used PLS on two chains."


def _for_spectra(axes: list[Axis], components: int, rows: int) -> dict[str, Regressor]:
    """Choose the members for one or more spectra, each with its chains."""
    narrow = min(_odd_window(axis, share=64, least=5) for axis in axes)
    wide = min(_odd_window(axis, share=28, least=11) for axis in axes)
    first = {"savgol": {"window": narrow, "derivative": 1}}
    smooth_first = {"savgol": {"window": wide, "derivative": 1}}
    second = {"savgol": {"window": wide, "derivative": 2}}
    chains: Any = [["snv", first], [], [second, "snv"]]
    ridge_chains = chains[:2]
    local_chains: Any = [chains[0], chains[2]]
    pls_chains = chains
    if rows <= _MANY_ROWS:
        chains = [*chains, [first], ["snv"], [second]]
        ridge_chains = chains[:4]
        pls_chains = [*chains, ["detrend"], ["snv", smooth_first]]
    members: dict[str, Regressor] = {
        "pls": Pls(method="pls", max_components=components, preprocessing=pls_chains),
        "interval-ridge": IntervalRidge(method="interval-ridge", intervals=(12,), preprocessing=ridge_chains),
        "gp": Gp(method="gp", metric="intervals", preprocessing=chains),
    }
    if rows >= _ROWS_FOR_LOCAL:
        members["local"] = Local(method="local", preprocessing=local_chains)
    return members


def _odd_window(axis: Axis, share: int, least: int) -> int:
    """Return an odd filter window of about 1/share of the points, and of `least` points if they fit."""
    window = len(axis.positions) // share
    if window % 2 == 0:
        window += 1
    # A filter does not run across a gap, so it must fit into the shortest unbroken stretch.
    widest = min(len(axis.positions[stretch]) for stretch in axis.unbroken())
    if widest % 2 == 0:
        widest -= 1
    return min(max(window, least), max(widest, 5))


def _for_a_table(predictors: Predictors, columns: int, rows: int) -> dict[str, Regressor]:
    """Choose the members, beside PLS, for a table of named predictors."""
    members: dict[str, Regressor] = {
        "ridge": Ridge(method="ridge", scale=True),
        "ridge by predictor": IntervalRidge(method="interval-ridge", intervals=(1, 100), scale=True),
    }
    if columns <= MOST_LENGTH_SCALES:
        members["kriging"] = Gp(method="gp", metric="ard")
    else:
        members["gp"] = Gp(method="gp", metric="intervals", scale=True)
    most_terms = min(rows / 1.5, 500)
    if len(predictors.names) > 1 and math.comb(columns + 1, 2) <= most_terms:
        members["interactions"] = Surface(method="surface", degree=1, interactions=True)
    if math.comb(columns + 2, 2) <= most_terms:
        members["quadratic"] = Surface(method="surface", degree=2)
    if math.comb(columns + 3, 3) <= most_terms:
        members["cubic"] = Surface(method="surface", degree=3)
    return members
