"""Check a version's predictions.csv against its data and its model files. Nothing is fitted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.base.cells import as_text
from calfold.calibration.assessment import Calibration
from calfold.calibration.result import assess_whole_block
from calfold.metrics.table import error_sign
from calfold.results.tables.predictions import WITH_ALL_ROWS, block_of
from calfold.service.model import load_model
from calfold.split.block import Block, Split
from calfold.versions.difference import Difference, as_cells, table_difference
from calfold.versions.stored import Version, as_numbers

_KEYS = ["response", "model", "source", "row"]


def model_differences(version: Version, split: Split) -> Iterator[Difference]:
    """Compare what each model file predicts with what is stored.

    That is its fitted values in the calibration block and, unless the version is sealed, its predictions and
    their intervals in the prediction block.
    """
    predictions = version.table("predictions")
    for (response, model), file in version.model_files().items():
        calibration = load_model(version.folder / file).calibration
        own = predictions[predictions["response"] == as_text(response)]
        own = own[own["model"] == as_text(model)]
        for source, block in predicted_blocks(version, split, response).items():
            if not _takes_columns_of(calibration, block):
                yield Difference(np.inf, f"{file}, which takes other predictors than the data have")
                continue
            columns = [*_KEYS, "prediction"]
            if source == "prediction":
                columns += ["lower", "upper"]
            stored = own[own["source"] == source]
            assessed = assessment_table(calibration, block, response)
            expected = assessed.assign(model=str(as_text(model)), source=source)
            yield table_difference(file, stored[columns], expected[columns], split)


def error_differences(version: Version, split: Split) -> Iterator[Difference]:
    """Check that every source predicts each sample of its block, with the data's reference and its error."""
    sign = error_sign(version.conventions())
    responses = {as_text(name): name for name in split.calibration.references}
    groups = version.table("predictions").groupby(["response", "model", "source"], sort=False)
    for (label, _, source), stored in groups:
        if label not in responses:
            yield Difference(np.inf, f"predictions.csv, whose response {label} is not in the data")
            continue
        response = responses[label]
        block = _scored_rows(version, split, response, str(source), stored)
        repeats = stored["repeat"].nunique()
        if len(stored) != repeats * len(block.rows):
            yield Difference(np.inf, "predictions.csv, which has other rows than the data")
            continue
        y = np.tile(block.references[response], repeats)
        error = sign * (y - as_numbers(stored["prediction"]))
        stored = stored[[*_KEYS, "repeat", "reference", "error"]]
        expected = stored.assign(row=np.tile(block.rows, repeats), reference=y, error=error)
        yield table_difference("predictions.csv", stored, as_cells(expected), split)


def _scored_rows(version: Version, split: Split, response: str, source: str, stored: pd.DataFrame) -> Block:
    """Return the rows that a source must predict: those that are left, and any others that it may."""
    block = split.prediction if block_of(source) == "prediction" else split.calibration
    absent = version.set_aside(response)
    if source in WITH_ALL_ROWS.values():
        absent = np.setdiff1d(absent, as_numbers(stored["row"]))
    return _without(block.measured(response), absent)


def _without(block: Block, rows: Floats) -> Block:
    return block.take(np.flatnonzero(~np.isin(block.rows, rows)))


def predicted_blocks(version: Version, split: Split, response: str) -> dict[str, Block]:
    """Return the rows that a response's final models predicted, by source. A source may have none."""
    set_aside = version.set_aside(response)
    calibration, prediction = (_without(block, set_aside) for block in split.measured(response))
    if version.manifest["sealed"] or not len(prediction.rows):
        return {"calibration": calibration}
    return {"calibration": calibration, "prediction": prediction}


def assessment_table(calibration: Calibration, block: Block, response: str) -> pd.DataFrame:
    """Return, as text, a model's prediction, interval, distances, flag and limits for each row of a block."""
    assessment = assess_whole_block(calibration, block)
    columns = {
        "response": as_text(response),
        "row": block.rows,
        **vars(assessment),
        "T2_new": calibration.domain.t2_new[-1],
        "Q_new": calibration.domain.q[-1],
    }
    return as_cells(pd.DataFrame(columns))


def _takes_columns_of(calibration: Calibration, block: Block) -> bool:
    """Tell whether a model takes as many predictors as a block has, apart from columns of labels."""
    block = block.whole()
    predictors = calibration.predictors
    labels = predictors.levels.keys() - block.predictors.levels.keys()
    return len(predictors.names) - len(labels) == block.X.shape[1]
