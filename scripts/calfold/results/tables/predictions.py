"""predictions.csv: every fitted value and prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats, Ints
from calfold.config.study import WHOLE_PROCEDURE
from calfold.results.outcome import ResponseOutcome
from calfold.split.block import Block
from calfold.validate.cross_validation import CrossValidation
from calfold.validate.double import DoubleCV
from calfold.validate.winner import Procedure


def prediction_table(response: ResponseOutcome, sign: int, by: str | None) -> pd.DataFrame:
    """Return a row for each model, source, repeat and sample.

    `sign` is that of the study's convention for errors, and `by` is the column that data.by names.
    """
    parts = []

    def add(model: str, source: str, y_hat: Floats, **further: Any) -> None:
        block = _predicted_block(response, source)
        y = block.references[response.name]
        columns = {
            **identify_rows(response, model, source),
            "repeat": "",
            "fold": "",
            "reference": y,
            "prediction": y_hat,
            "error": sign * (y - y_hat),
            "kind": "residual" if source == "calibration" else "prediction error",
            "sample_unit": block.specimens,
            "lower": np.nan,
            "upper": np.nan,
            "by": block.column(by, "data.by") if by else "",
        }
        parts.append(pd.DataFrame(columns | further))

    def add_double_cv(model: str, double: DoubleCV | Procedure, chosen: CrossValidation) -> None:
        names = chosen.fold_names if np.array_equal(double.folds, chosen.folds[0]) else ()
        add(model, "double-cv", double.predictions, repeat="0", fold=fold_labels(double.folds, names))

    for model, outcome in response.models.items():
        chosen = outcome.chosen
        add(model, "calibration", outcome.fit.fitted_values)
        for repeat, (y_hat, folds) in enumerate(zip(chosen.predictions, chosen.folds, strict=True)):
            add(model, "cv", y_hat, repeat=str(repeat), fold=fold_labels(folds, chosen.fold_names))
        if outcome.double is not None:
            add_double_cv(model, outcome.double, chosen)
        assessment = outcome.assessment
        if assessment is not None:
            add(model, "prediction", assessment.prediction, lower=assessment.lower, upper=assessment.upper)
    if response.winner.procedure is not None:
        last_model = list(response.models.values())[-1]
        add_double_cv(WHOLE_PROCEDURE, response.winner.procedure, last_model.chosen)
    return pd.concat(parts, ignore_index=True)


def fold_labels(folds: Ints, names: Sequence[str]) -> list[str]:
    """Return each row's fold as text: its name if the folds have names, or else its number."""
    return [names[fold] if names else str(fold) for fold in folds.tolist()]


def identify_rows(response: ResponseOutcome, model: str, source: str) -> dict[str, Any]:
    """Return the columns that open a table with a row for each sample of a source."""
    block = _predicted_block(response, source)
    return {
        "response": response.name,
        "model": model,
        "source": source,
        "row": block.rows,
        "sample": block.samples,
    }


def _predicted_block(response: ResponseOutcome, source: str) -> Block:
    """Return the block whose samples a source predicts."""
    return response.prediction if source == "prediction" else response.calibration
