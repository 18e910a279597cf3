"""Name the rows whose covariate is far from all usual values, as after a slip or with a code for a gap."""

import numpy as np

from calfold.base.rounding import number
from calfold.split.block import Block
from calfold.validate.review.suspects import Suspect

_USUAL = (0.1, 0.9)  # the quantiles between which values are usual
_FAR = 6  # times the usual range, beyond its end


def far_covariates(block: Block, known: Block | None = None) -> list[Suspect]:
    """Judge each numeric covariate by the `known` rows, or by the block's own. No row is set aside."""
    if block.beside is None or not len(block.rows):
        return []
    own = block.whole()
    usual = own if known is None else known.whole()
    found: dict[int, Suspect] = {}
    for name in own.predictors.covariates:
        column = own.predictors.names.index(name)
        low, high = np.quantile(usual.X[:, column], _USUAL, method="nearest")
        if name in own.predictors.levels or low == high:
            continue
        values = own.X[:, column]
        far = np.maximum(values - high, low - values) > _FAR * (high - low)
        for row, value in zip(own.rows[far].tolist(), values[far].tolist(), strict=True):
            text = f"its {name}, {number(value)}, is far beyond the usual {number(low)} to {number(high)}"
            found.setdefault(row, Suspect(row, "unusual predictors", text, set_aside=False))
    return list(found.values())
