"""What a model file states about its own accuracy. Nothing here bears on a prediction."""

from typing import Any

import pandas as pd

from calfold.base.arrays import Floats
from calfold.metrics.table import RMSE_NAMES

_FEWEST_UNITS = 20  # of a prediction block whose RMSEP is steady enough to set control limits


def validation(metrics: pd.DataFrame, model: str, references: Floats) -> dict[str, Any]:
    """`metrics` are those of one response, and `references` its calibration block's."""
    rows = metrics[(metrics["model"] == model) & metrics["metric"].isin(RMSE_NAMES.values())]
    found = {row["source"]: row for row in rows.dropna(subset="value").to_dict("records")}
    sources = ["prediction", "double-cv", "cv"]
    if "prediction" in found and found["prediction"]["n_units"] < _FEWEST_UNITS:
        sources.append(sources.pop(0))
    errors = (
        {"metric": row["metric"], "value": float(row["value"]), "source": source, "n": int(row["n"])}
        for source in sources
        if (row := found.get(source))
    )
    return {
        "error": next(errors, None),
        "reference_range": [float(references.min()), float(references.max())],
    }
