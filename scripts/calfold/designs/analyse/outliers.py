"""Find a run that its design's other runs contradict. It is named, and never set aside."""

import numpy as np
from scipy.special import stdtr

from calfold.base.rounding import number
from calfold.calibration.result import Fit
from calfold.metrics.inference import ALPHA
from calfold.split.block import Block
from calfold.validate.review.suspects import Suspect


def outlying_runs(fit: Fit, runs: Block) -> list[Suspect]:
    """Test each run's deleted residual, under Bonferroni's bound."""
    t = fit.diagnostics.deleted_studentized_residual
    df = len(t) - fit.statistics["p"] - 1
    p = 2 * stdtr(df, -np.abs(t)) * len(t)
    return [
        Suspect(int(runs.rows[run]), "outlying run", f"its deleted residual is {number(t[run], 1)}", False)
        for run in np.flatnonzero(p < ALPHA)
    ]
