"""Two numbers for a whole surface: whether its terms explain anything, and whether it predicts.

Shifts between blocks count for neither, since they say nothing of the factors.
"""

import math

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.specimens import specimen_means
from calfold.calibration.anova import Partition, SumOfSquares
from calfold.calibration.in_sample import InSample
from calfold.engine.least_squares import MAX_VARIANCE_INFLATION
from calfold.validate.regressor_model import RegressorModel


def overall_p(model: RegressorModel, partition: Partition) -> float:
    """Test all the terms together, beyond the blocks."""
    ss, shifts = _within_blocks(model, model.z)
    terms = SumOfSquares("terms", partition.model.df - shifts, max(ss - partition.residual.value, 0))
    if partition.residual.df and partition.is_rounding(partition.residual.value):
        return 0.0  # an exact fit, with runs to spare
    return partition.test(terms, partition.residual).p_value


def predicted_r2(model: RegressorModel, rmsecv: float) -> float:
    """Compare the error of runs that were left out with the response's spread within the blocks."""
    ss, _ = _within_blocks(model, model.y)
    return 1 - len(model.y) * rmsecv**2 / ss if ss else math.nan


def rmse_left_out(model: RegressorModel, in_sample: InSample) -> float:
    """Return the RMSE of leaving out each run that the terms can do without; NaN if there is none.

    It stands in for cross-validation where a run alone fixes a term, as a lone centre point may.
    """
    leverage = in_sample.structure.leverage
    assert leverage is not None
    spare = leverage < 1 - 1 / MAX_VARIANCE_INFLATION
    if not spare.any():
        return math.nan
    z_hat = model.z[spare] - (model.z - in_sample.z_hat)[spare] / (1 - leverage[spare])
    return math.sqrt(np.square(model.y[spare] - model.transform.inverse(z_hat)).mean())


def _within_blocks(model: RegressorModel, values: Floats) -> tuple[float, int]:
    """Return the sum of squares about each block's mean, and the number of shifts between the blocks."""
    assert model.design is not None
    blocks = np.zeros(len(values), dtype=np.intp)
    if model.design.has_blocks:
        blocks = model.inputs[:, -1].astype(np.intp)
    deviations = values - specimen_means(values, blocks)[blocks]
    return float(np.square(deviations).sum()), int(blocks.max())
