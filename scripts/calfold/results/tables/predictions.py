"""predictions.csv: every fitted value and prediction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats, Ints
from calfold.calibration.assessment import Assessment
from calfold.calibration.result import Fit
from calfold.config.study import WHOLE_PROCEDURE
from calfold.methods.transforms import TRANSFORMS
from calfold.read.columns.seasons import name_seasons
from calfold.results.outcome import ResponseOutcome
from calfold.split.block import Block
from calfold.validate.cross_validation import CrossValidation
from calfold.validate.double import DoubleCV, predict_suspects
from calfold.validate.review.suspects import ReviewedBlock
from calfold.validate.winner import Procedure

# The sources that have a second one, with the rows that were set aside too.
WITH_ALL_ROWS = {"double-cv": "double-cv-all", "prediction": "prediction-all"}


def prediction_table(response: ResponseOutcome, sign: int, by: str | None) -> pd.DataFrame:
    """Return a row for each model, source, repeat and sample.

    `sign` is that of the study's convention for errors, and `by` is the column that data.by names.
    """
    parts = []
    season_of_row = _seasons_by_row(response, by)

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
            "by": [season_of_row.get(row, "") for row in block.rows.tolist()],
        }
        part = pd.DataFrame(columns | further)
        if source in WITH_ALL_ROWS.values():  # a flat scan, say, has no prediction
            part = part.dropna(subset="prediction")
        parts.append(part)

    def add_double_cv(model: str, double: DoubleCV | Procedure, chosen: CrossValidation) -> None:
        kept = response.reviewed_calibration.kept
        names = chosen.fold_names if np.array_equal(double.folds[kept], chosen.folds[0]) else ()
        folds = np.array(fold_labels(double.folds, names), dtype=object)
        add(model, "double-cv", double.predictions[kept], repeat="0", fold=folds[kept])
        if not kept.all():
            add(model, "double-cv-all", double.predictions, repeat="0", fold=folds)

    for model, outcome in response.models.items():
        chosen = outcome.chosen
        add(model, "calibration", outcome.fit.fitted_values)
        for repeat, (y_hat, folds) in enumerate(zip(chosen.predictions, chosen.folds, strict=True)):
            add(model, "cv", y_hat, repeat=str(repeat), fold=fold_labels(folds, chosen.fold_names))
        if outcome.double is not None:
            add_double_cv(model, outcome.double, chosen)
        seasons = outcome.fit.seasons
        if seasons is not None:
            names = fold_labels(seasons.folds.labels, seasons.folds.names)
            add(model, seasons.folds.source, seasons.predictions, repeat="0", fold=names)
        assessment = outcome.assessment
        if assessment is not None:
            add(model, "prediction", assessment.prediction, lower=assessment.lower, upper=assessment.upper)
            if not response.reviewed_prediction.kept.all():
                add(
                    model,
                    "prediction-all",
                    _with_suspects(response.reviewed_prediction, outcome.fit, assessment),
                )
    if response.winner.procedure is not None:
        last_model = list(response.models.values())[-1]
        add_double_cv(WHOLE_PROCEDURE, response.winner.procedure, last_model.chosen)
    return pd.concat(parts, ignore_index=True)


def _seasons_by_row(response: ResponseOutcome, by: str | None) -> dict[int, str]:
    """Return the value of data.by for each row of both blocks. A date's is its day, month or year."""
    if by is None:
        return {}
    blocks = [reviewed.whole for reviewed in response.reviewed_blocks().values()]
    rows = [row for block in blocks for row in block.rows.tolist()]
    cells = [cell for block in blocks for cell in block.column(by, "data.by")]
    return dict(zip(rows, name_seasons(by, cells), strict=True))


def _with_suspects(reviewed: ReviewedBlock, fit: Fit, assessment: Assessment) -> Floats:
    """Return the predictions of a whole block, given those of the rows that are left."""
    calibration = fit.calibration
    transform = TRANSFORMS[calibration.transform]
    suspects = reviewed.whole.take(np.flatnonzero(~reviewed.kept))
    y_hat = np.empty(len(reviewed.kept))
    y_hat[reviewed.kept] = assessment.prediction
    y_hat[~reviewed.kept] = predict_suspects(calibration.model, calibration.predictors, transform, suspects)
    return y_hat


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
    reviewed = response.reviewed_blocks()[block_of(source)]
    return reviewed.whole if source in WITH_ALL_ROWS.values() else reviewed.left


def block_of(source: str) -> str:
    """Name the block that a source's predictions are of."""
    return "prediction" if source in ("prediction", "prediction-all") else "calibration"
