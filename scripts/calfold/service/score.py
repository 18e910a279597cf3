"""Score predictions that were made elsewhere, as a prediction block would be scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from calfold.base.arrays import Ints
from calfold.base.errors import InputError
from calfold.base.names import label_key, list_names, name_key
from calfold.base.specimens import link_specimens, number_by_first_row
from calfold.base.wording import count
from calfold.config.study import Conventions
from calfold.metrics.columns import METRIC_COLUMNS, PREDICTION_COLUMNS
from calfold.metrics.table import error_sign, metric_rows
from calfold.read.named_columns import NamedColumns, read_columns
from calfold.read.options import ReadOptions


@dataclass(frozen=True)
class ScoredPredictions:
    """One column of predictions against one of references, in the form of a version's tables."""

    reference: str  # the columns' names
    prediction: str
    unit: str
    conventions: Conventions
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    notes: list[str]


def score_file(
    path: Path,
    options: ReadOptions,
    *,
    reference: str,
    prediction: str,
    group: str | None,
    missing: Sequence[str],
    unit: str,
    conventions: Conventions,
) -> ScoredPredictions:
    """Score a table's column `prediction` against its column `reference`, in the rows that have both."""
    columns = read_columns(path, [reference, prediction], [group] if group else [], options, missing)
    y = columns.numbers[reference]
    y_hat = columns.numbers[prediction]
    if name_key(reference) == name_key(prediction) and y.tobytes() == y_hat.tobytes():
        raise InputError(f'--reference and --prediction both name "{reference}". Name two columns.')
    has_both = np.isfinite(y) & np.isfinite(y_hat)
    rows = np.flatnonzero(has_both)
    if not len(rows):
        raise InputError(f"{path.name}: no row has both {reference} and {prediction}. Check the two columns.")
    specimens = _find_specimens(path, columns, group, rows)

    samples = np.array(columns.samples, object)
    values = {
        "response": reference,
        "model": prediction,
        "source": "prediction",
        "row": rows + 1,
        "sample": samples[rows],
        "reference": y[rows],
        "prediction": y_hat[rows],
        "error": error_sign(conventions) * (y - y_hat)[rows],
        "kind": "prediction error",
        "sample_unit": specimens,
    }
    predictions = pd.DataFrame(values, columns=PREDICTION_COLUMNS)
    metrics = pd.DataFrame(metric_rows(predictions, unit, conventions), columns=METRIC_COLUMNS)

    notes = list(columns.notes)
    if left_out := samples[~has_both].tolist():
        notes.append(
            f"{count(len(left_out), 'row')} left out for a missing value: {list_names(left_out, 20)}."
        )
    n_specimens = specimens.max() + 1
    if n_specimens < len(rows):
        notes.append(f"By ID or group, the {len(rows):,} rows are {count(n_specimens, 'sample')}.")
    return ScoredPredictions(reference, prediction, unit, conventions, predictions, metrics, notes)


def _find_specimens(path: Path, columns: NamedColumns, group: str | None, rows: Ints) -> Ints:
    """Give each of `rows` a number, which rows linked by an ID or by their `group` share."""
    ids = [name_key(sample) if columns.has_id[row] else row for row, sample in enumerate(columns.samples)]
    links = [number_by_first_row(ids)]
    if group:
        labels = columns.text[group]
        if blank := [columns.samples[row] for row in rows if not labels[row]]:
            raise InputError(
                f"{path.name}, column {group}: the group is empty for {list_names(blank)}. Fill it in."
            )
        links.append(number_by_first_row(map(label_key, labels)))
    return link_specimens(links, rows)
