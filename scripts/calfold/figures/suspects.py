"""Mark and name the review's suspects, so that a figure names the same samples as the text does."""

import pandas as pd
from matplotlib.axes import Axes

from calfold.figures.plot import mark_samples
from calfold.figures.sample_names import name_samples

_MOST_NAMED = 10
_INSET = 0.015  # of the axes: how far inside their edge a mark stands that lies beyond it
_PLACE = ["reference", "prediction"]


def name_suspects(axes: Axes, rows: pd.DataFrame, suspects: pd.DataFrame, x: str, y: str) -> None:
    """Name those of a plot's rows that are suspects."""
    named = rows[rows["row"].isin(suspects["row"])].dropna(subset=[x, y])
    name_samples(axes, named.head(_MOST_NAMED), x, y)


def mark_suspects(axes: Axes, rows: pd.DataFrame, suspects: pd.DataFrame, limits: tuple[float, float]) -> str:
    """Add the samples that were set aside to a plot of prediction against reference, and name all suspects.

    The limits are those of the other `rows`. Return what the caption should add.
    """
    set_aside = suspects[suspects["set_aside"].astype(bool)].dropna(subset=_PLACE)
    low, high = limits
    inset = _INSET * (high - low)
    marks = set_aside[_PLACE].astype(float).clip(low + inset, high - inset)
    is_beyond = ~set_aside["reference"].between(low, high)
    endings = set_aside["reference"].map(" ({:g})".format).where(is_beyond, "")
    marks = marks.assign(sample=set_aside["sample"], ending=endings)
    if len(marks):
        mark_samples(axes, marks, "reference", "prediction", "set aside", "", 1)
        name_samples(axes, marks.head(_MOST_NAMED), "reference", "prediction")
    name_suspects(axes, rows, suspects, "reference", "prediction")
    if marks.empty:
        return ""
    return (
        " Crosses are samples that were set aside, as the review predicted them. They count in no number "
        "here, and one beyond the axes stands at their edge."
    )
