"""What a model file states about itself. Nothing here bears on a prediction."""

from typing import Any

import pandas as pd

from calfold.methods.study import Study
from calfold.metrics.table import RMSE_NAMES
from calfold.results.choices import describe_candidate
from calfold.results.outcome import ResponseOutcome

_FEWEST_SPECIMENS = 20  # of a prediction block whose RMSEP is steady enough to set control limits


def describe_stored(
    study: Study, response: ResponseOutcome, model: str, metrics: pd.DataFrame, version: str
) -> dict[str, Any]:
    """`metrics` are those of this response."""
    outcome, y = response.models[model], response.calibration.references[response.name]
    about: dict[str, Any] = {"response": response.name, "unit": study.data.responses[response.name].unit}
    about |= {"model": model, "method": study.models[model].method}
    about |= describe_candidate(outcome.chosen, outcome.chosen.choice.chain, outcome.chosen.choice.setting)
    about |= {"version": version, "error": _error(metrics, model)}
    about["reference_range"] = [float(y.min()), float(y.max())]
    order, held = response.calibration.input_order, outcome.fit.calibration.holds()
    return about | ({"input_order": order} if order else {}) | ({"holds_of_samples": held} if held else {})


def _error(metrics: pd.DataFrame, model: str) -> dict[str, Any] | None:
    rows = metrics[(metrics["model"] == model) & metrics["metric"].isin(RMSE_NAMES.values())]
    found = {row["source"]: row for row in rows.dropna(subset="value").to_dict("records")}
    sources = ["prediction", "double-cv", "cv"]
    if "prediction" in found and found["prediction"]["n_units"] < _FEWEST_SPECIMENS:
        sources.append(sources.pop(0))
    for row in filter(None, map(found.get, sources)):
        return {"metric": row["metric"], "value": float(row["value"]), "source": row["source"], "n": row["n"]}
    return None
