"""Widen a model's intervals for seasons that it has not seen, where its errors there are clearly larger."""

import math
from dataclasses import replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.calibration.interval import Interval, NewSeason
from calfold.calibration.result import Fit
from calfold.metrics.inference import ALPHA, conformal_half_width, mean_estimate
from calfold.read.columns.seasons import seen_values
from calfold.validate.cross_validation import CrossValidation
from calfold.validate.double import DoubleCV
from calfold.validate.model import Model, naming_samples
from calfold.validate.seasons import SeasonCV, validate_seasons

_LEAST_RATIO = 1.2  # of the two RMSEs; a fit to fewer rows alone costs less than this


@naming_samples
def add_seasons(
    model: Model, fit: Fit, chosen: CrossValidation, double: DoubleCV | None, by: str | None
) -> Fit:
    """Validate a fitted model by season, and give it the wider interval for a new one if it needs that."""
    seasons, notes = validate_seasons(model, chosen.choice, by)
    fit = replace(fit, seasons=seasons, notes=(*fit.notes, *notes))
    if seasons is None:
        return fit
    usual = chosen.predictions[0] if double is None else double.predictions
    if not is_clearly_larger(model.y - seasons.predictions, model.y - usual, model.specimens):
        return fit
    new_season = _new_season(model, seasons, fit.calibration.interval)
    return replace(fit, calibration=replace(fit.calibration, new_season=new_season))


def is_clearly_larger(errors: Floats, usual: Floats, specimens: Ints) -> bool:
    """Tell whether the RMSE is a fifth above the usual one, and the errors are larger by a paired test."""
    if not np.square(errors).mean() > _LEAST_RATIO**2 * np.square(usual).mean():
        return False
    # Sizes, not squares, whose heavy tails would leave the test little power.
    difference = mean_estimate(np.abs(errors) - np.abs(usual), specimens)
    return difference.value > 0 and difference.p_value < ALPHA


def _new_season(model: Model, seasons: SeasonCV, interval: Interval) -> NewSeason:
    """Find what must be added to a typical sample's half-width, in squares, to cover the seasons' errors."""
    errors = model.z - model.transform.forward(seasons.predictions)
    bound = conformal_half_width(errors, model.specimens) or float(np.abs(errors).max())
    added = math.sqrt(max(bound**2 - (interval.half_width or 0) ** 2, 0))
    column = seasons.folds.column
    seen = () if column is None else seen_values(column, model.block.metadata[column])
    return NewSeason(column, seen, added)
