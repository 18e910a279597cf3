"""Score predictions that were made elsewhere, as a prediction block would be scored."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from calfold.base.arrays import Ints
from calfold.base.errors import InputError
from calfold.base.names import label_key, list_names, name_key
from calfold.base.specimens import link_specimens, number_by_first_row
from calfold.base.wording import count, series
from calfold.config.study import Conventions
from calfold.metrics.columns import METRIC_COLUMNS, PREDICTION_COLUMNS
from calfold.metrics.comparison import comparison_row
from calfold.metrics.table import error_sign, metric_rows
from calfold.read.named_columns import NamedColumns, read_columns
from calfold.read.options import ReadOptions

_MOST_MODELS = 12


@dataclass(frozen=True)
class ScoredPredictions:
    """Columns of predictions against one of references, in the form of a version's tables."""

    reference: str  # the columns' names
    models: Sequence[str]
    unit: str
    conventions: Conventions
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    comparisons: pd.DataFrame  # of each pair of models
    notes: list[str]


def score_file(
    path: Path,
    options: ReadOptions,
    *,
    reference: str,
    models: Sequence[str],
    group: str | None,
    missing: Sequence[str],
    unit: str,
    conventions: Conventions,
) -> ScoredPredictions:
    """Score a table's columns of predictions against its `reference`, in the rows that have them all."""
    if len(models) > _MOST_MODELS:
        raise InputError(f"--prediction names {len(models)} columns, and the limit is {_MOST_MODELS}.")
    columns = read_columns(path, [reference, *models], [group] if group else [], options, missing)
    _refuse_repeats(columns, [reference, *models])
    y = columns.numbers[reference]
    is_whole = np.isfinite(list(columns.numbers.values())).all(axis=0)
    rows = np.flatnonzero(is_whole)
    if not len(rows):
        each = "both" if len(models) == 1 else "all of"
        raise InputError(f"{path.name}: no row has {each} {series([reference, *models])}. Check the columns.")
    specimens = _find_specimens(path, columns, group, rows)

    samples = np.array(columns.samples, object)
    tables = {}
    for model in models:
        y_hat = columns.numbers[model]
        values = {
            "response": reference,
            "model": model,
            "source": "prediction",
            "row": rows + 1,
            "sample": samples[rows],
            "reference": y[rows],
            "prediction": y_hat[rows],
            "error": error_sign(conventions) * (y - y_hat)[rows],
            "kind": "prediction error",
            "sample_unit": specimens,
        }
        tables[model] = pd.DataFrame(values, columns=PREDICTION_COLUMNS)
    predictions = pd.concat(tables.values(), ignore_index=True)
    scores = [row for table in tables.values() for row in metric_rows(table, unit, conventions)]
    metrics = pd.DataFrame(scores, columns=METRIC_COLUMNS)
    comparisons = pd.DataFrame(
        comparison_row(tables[model], rival, columns.numbers[rival][rows], unit)
        for model, rival in itertools.combinations(models, 2)
    )

    notes = list(columns.notes)
    if left_out := samples[~is_whole].tolist():
        notes.append(
            f"{count(len(left_out), 'row')} left out for a missing value: {list_names(left_out, 20)}."
        )
    n_specimens = specimens.max() + 1
    if n_specimens < len(rows):
        notes.append(f"By ID or group, the {len(rows):,} rows are {count(n_specimens, 'sample')}.")
    return ScoredPredictions(reference, models, unit, conventions, predictions, metrics, comparisons, notes)


def _refuse_repeats(columns: NamedColumns, names: Sequence[str]) -> None:
    """Refuse a column that is named twice. The first of the names is the reference."""
    for (place, name), (_, other) in itertools.combinations(enumerate(names), 2):
        same_values = columns.numbers[name].tobytes() == columns.numbers[other].tobytes()
        if name_key(name) == name_key(other) and same_values:
            options = "--prediction twice names" if place else "--reference and --prediction both name"
            raise InputError(f'{options} "{name}". Name two columns.')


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
