"""SEL, the standard error of the laboratory, from the samples that it measured more than once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtri

from calfold.metrics.inference import ALPHA

_CONVENTION = (
    "of one determination, pooled over samples: √(Σd²/2n) for n pairs; discordant duplicates are left out"
)


def sel_row(response: str, unit: str, determinations: Sequence[Sequence[float]]) -> dict[str, Any]:
    """Return SEL as a row of metrics.csv, given each sample's determinations."""
    degrees = np.array([len(values) - 1 for values in determinations])
    df = degrees.sum()
    squares = degrees @ [np.var(values, ddof=1) for values in determinations]
    lower, upper = np.sqrt(squares / chdtri(df, [ALPHA / 2, 1 - ALPHA / 2]))
    return {
        "response": response,
        "model": "",
        "source": "laboratory",
        "metric": "SEL",
        "value": np.sqrt(squares / df),
        "unit": unit,
        "n": len(determinations),
        "convention": _CONVENTION,
        "n_units": len(determinations),
        "lower": lower,
        "upper": upper,
        "interval": "χ²",
        "p_value": np.nan,
    }
