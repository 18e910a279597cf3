"""Score predictions that were made elsewhere, as a prediction block would be scored."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from calfold.base.errors import InputError
from calfold.base.names import label_key, list_names, name_key
from calfold.base.specimens import link_specimens, number_by_first_row
from calfold.base.wording import count
from calfold.config.study import Conventions
from calfold.metrics.table import error_sign, metric_rows
from calfold.read.named_columns import NamedColumns
from calfold.report import formats
from calfold.report.tables import metric_table
from calfold.results.tables.columns import COLUMNS
from calfold.results.tables.records import records
from calfold.results.verdict import concerns


@dataclass(frozen=True)
class Scored:
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    notes: list[str]


def score_columns(
    file: str,
    columns: NamedColumns,
    reference: str,
    prediction: str,
    group: str | None,
    unit: str,
    conventions: Conventions,
) -> Scored:
    y, y_hat = columns.numbers[reference], columns.numbers[prediction]
    samples = np.array(columns.samples, object)
    whole = np.isfinite(y) & np.isfinite(y_hat)
    if not len(kept := np.flatnonzero(whole)):
        raise InputError(f"{file}: no row has both {reference} and {prediction}. Check the two columns.")
    ids = (name_key(sample) if columns.has_id[row] else row for row, sample in enumerate(samples))
    links = [number_by_first_row(ids)]
    if group is not None:
        if blank := [samples[row] for row in kept if not columns.text[group][row]]:
            raise InputError(
                f"{file}, column {group}: the group is empty for {list_names(blank)}. Fill it in."
            )
        links.append(number_by_first_row(map(label_key, columns.text[group])))
    specimens = link_specimens(links, kept)
    values = {"row": kept + 1, "sample": samples[kept], "reference": y[kept], "prediction": y_hat[kept]}
    values |= {"error": error_sign(conventions) * (y - y_hat)[kept], "sample_unit": specimens}
    labels = {"response": reference, "model": prediction, "source": "prediction", "kind": "prediction error"}
    predictions = pd.DataFrame(values | labels, columns=COLUMNS["predictions"])
    notes = list(columns.notes)
    if left := samples[~whole].tolist():
        notes.append(f"{count(len(left), 'row')} left out for a missing value: {list_names(left, 20)}.")
    if specimens.max() + 1 < len(kept):
        notes.append(f"By ID or group, the {len(kept):,} rows are {count(specimens.max() + 1, 'sample')}.")
    metrics = pd.DataFrame(metric_rows(predictions, unit, conventions), columns=COLUMNS["metrics"])
    return Scored(predictions, metrics, notes)


def describe_score(scored: Scored, conventions: Conventions) -> Iterator[str]:
    rows = records(scored.metrics)
    caption = f"{rows[0]['model']} scored against {rows[0]['response']}"
    table = metric_table(caption, {"Value": {row["metric"]: row for row in rows}}, conventions)
    yield from formats.wrapped(table.caption)
    yield from ("", *formats.aligned(table), "")
    for note in (*table.notes, *scored.notes):
        yield from formats.wrapped(note)
    for concern in concerns.model_concerns(scored.metrics):
        text = concern.text.replace(concerns.SOURCES["prediction"], "these predictions")
        yield from formats.wrapped(text, "! ")
