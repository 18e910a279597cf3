"""predictions.csv and diagnostics.csv: a row for each sample."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats, Ints
from calfold.config.study import WHOLE_PROCEDURE
from calfold.results.outcome import ResponseOutcome
from calfold.split.block import Block
from calfold.validate.double import DoubleCV
from calfold.validate.winner import Procedure


def fold_labels(folds: Ints, names: Sequence[str]) -> list[str]:
    return [names[fold] if names else str(fold) for fold in folds.tolist()]


def prediction_tables(response: ResponseOutcome, sign: int, by: str | None) -> Iterator[pd.DataFrame]:
    def table(model: str, source: str, y_hat: Floats, **further: Any) -> pd.DataFrame:
        block = response.prediction if source == "prediction" else response.calibration
        y = block.references[response.name]
        columns = {"repeat": "", "fold": "", "reference": y, "prediction": y_hat, "error": sign * (y - y_hat)}
        kind = "residual" if source == "calibration" else "prediction error"
        rest = {"kind": kind, "sample_unit": block.specimens, "lower": np.nan, "upper": np.nan}
        further["by"] = block.column(by, "data.by") if by else ""
        return pd.DataFrame(_identity(response, model, source, block) | columns | rest | further)

    def outer(model: str, found: DoubleCV | Procedure) -> pd.DataFrame:
        names = chosen.fold_names if np.array_equal(found.folds, chosen.folds[0]) else ()
        return table(model, "double-cv", found.predictions, repeat="0", fold=fold_labels(found.folds, names))

    for model, outcome in response.models.items():
        chosen, double = outcome.chosen, outcome.double
        yield table(model, "calibration", outcome.fit.fitted)
        for repeat, (y_hat, folds) in enumerate(zip(chosen.predictions, chosen.folds, strict=True)):
            yield table(model, "cv", y_hat, repeat=str(repeat), fold=fold_labels(folds, chosen.fold_names))
        if double is not None:
            yield outer(model, double)
        if (found := outcome.assessment) is not None:
            yield table(model, "prediction", found.prediction, lower=found.lower, upper=found.upper)
    if (whole := response.winner.procedure) is not None:
        yield outer(WHOLE_PROCEDURE, whole)


def diagnostic_tables(response: ResponseOutcome, sign: int) -> Iterator[pd.DataFrame]:
    for model, outcome in response.models.items():
        columns = {
            name: sign * values if "residual" in name else values
            for name, values in vars(outcome.fit.diagnostics).items()
        }
        yield pd.DataFrame(_identity(response, model, "calibration", response.calibration) | columns)
        if (found := outcome.assessment) is not None:
            columns = {"T2": found.t2, "Q": found.q, "flag": found.flag}
            yield pd.DataFrame(_identity(response, model, "prediction", response.prediction) | columns)


def _identity(response: ResponseOutcome, model: str, source: str, block: Block) -> dict[str, Any]:
    rows = {"row": block.rows, "sample": block.samples}
    return {"response": response.name, "model": model, "source": source} | rows
