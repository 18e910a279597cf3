"""SEL, the standard error of the laboratory, from the samples that it measured more than once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from calfold.metrics.inference import deviation_estimate

_CONVENTION = (
    "of one determination, pooled over samples: √(Σd²/2n) for n pairs; discordant duplicates are left out"
)


def sel_row(response: str, unit: str, determinations: Sequence[Sequence[float]]) -> dict[str, Any]:
    """Return SEL as a row of metrics.csv, given each sample's determinations."""
    degrees = np.array([len(values) - 1 for values in determinations])
    squares = degrees @ [np.var(values, ddof=1) for values in determinations]
    sel = deviation_estimate(squares, degrees.sum())
    return {
        "response": response,
        "model": "",
        "source": "laboratory",
        "metric": "SEL",
        "value": sel.value,
        "unit": unit,
        "n": len(determinations),
        "convention": _CONVENTION,
        "n_units": len(determinations),
        "lower": sel.lower,
        "upper": sel.upper,
        "interval": sel.method,
        "p_value": np.nan,
    }
