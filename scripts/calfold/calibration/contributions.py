"""What each spectrum and covariate adds: the model's error when it is chosen and fitted without that one."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.parts import WHOLE
from calfold.metrics.comparison import squared_error_difference
from calfold.read.dataset import Predictors
from calfold.validate.blend_model import BlendModel
from calfold.validate.choice import first_lowest
from calfold.validate.model import Model


@dataclass(frozen=True)
class Contribution:
    """A row of contributions.csv. Both errors are those of the best candidate, in the same folds."""

    block: str
    columns: int
    RMSECV: float
    RMSECV_without: float
    p_value: float  # of a paired test of the squared errors


def contributions(model: Model) -> list[Contribution]:
    """Cross-validate the model without each block of its predictors in turn."""
    blocks = model.predictors.blocks
    errors = _lowest_errors(model) if blocks else None
    if errors is None:
        return []
    rows = []
    for block, columns in zip(blocks, model.predictors.block_columns(), strict=True):
        without = _lowest_errors(_holding_constant(model, columns))
        if without is not None:
            test = squared_error_difference(without, errors, model.specimens)
            rows.append(
                Contribution(_name(block), len(block.names), _rms(errors), _rms(without), test.p_value)
            )
    return rows


def _holding_constant(model: Model, columns: slice) -> Model:
    """Give every row the first one's values in these columns, so that they tell nothing."""
    inputs = model.inputs.copy()
    inputs[:, columns] = inputs[0, columns]
    if isinstance(model, BlendModel):
        members = {name: replace(member, inputs=inputs) for name, member in model.members.items()}
        return replace(model, inputs=inputs, members=members)
    return replace(model, inputs=inputs)


def _lowest_errors(model: Model) -> Floats | None:
    """Return each row's RMS error under the candidate of lowest RMSECV, or None if none can be fitted."""
    training = model.all_rows()
    with suppress(InputError):
        scores = model.join(training, model.search_part([training], "minimum", WHOLE))
        if np.isfinite(scores.score):
            predictions = scores.predictions[:, :, first_lowest(scores.rmsecv[scores.chain])]
            return np.sqrt(np.square(model.y - predictions).mean(axis=0))
    return None


def _name(block: Predictors) -> str:
    return block.names[0] if len(block.names) == 1 else block.extent


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.square(errors).mean()))
