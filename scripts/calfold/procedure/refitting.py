"""Choose the rows of the model for service, and fit it."""

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.calibration.assessment import Calibration
from calfold.calibration.refit import Refit, on_rows, refit_model, with_range_and_seasons
from calfold.designs.analyse.refit import refit_surface
from calfold.methods.transforms import TRANSFORMS
from calfold.split.block import Block, join_blocks
from calfold.validate.choice import Choice
from calfold.validate.model import Model

_TOPIC = "service"


def refit_winner(
    model: Model, choice: Choice, validated: Calibration, held_out: Block, response: str
) -> Refit:
    """Fit a validated model again, on its own rows and those `held_out`. If that fails, keep it as it is."""
    with np.errstate(all="ignore"):
        has_value = np.isfinite(TRANSFORMS[validated.transform].forward(held_out.references[response]))
    notes = []
    if not has_value.all():
        names = list_names([held_out.samples[row] for row in np.flatnonzero(~has_value)])
        text = f"The model for service leaves out references that have no {validated.transform}: {names}."
        notes.append(Note(_TOPIC, text))
    if not has_value.any():
        return Refit(validated, model.block.rows, tuple(notes))

    block = join_blocks(model.block, held_out.take(np.flatnonzero(has_value)))
    refit = refit_model if model.design is None else refit_surface
    try:
        on_all = on_rows(model, block, response, validated.model)
        calibration = with_range_and_seasons(refit(on_all, choice, validated), on_all)
    except (InputError, np.linalg.LinAlgError) as error:
        text = f"The model for service is the validated one, since a fit on all samples failed: {error}"
        return Refit(validated, model.block.rows, (Note(_TOPIC, text),))
    return Refit(calibration, block.rows, tuple(notes))
