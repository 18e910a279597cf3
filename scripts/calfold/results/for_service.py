"""Add the models for service to results that are otherwise finished, so that no number can depend on them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from calfold.calibration.refit import Refit
from calfold.results.about import describe_rows
from calfold.results.outcome import ResponseOutcome
from calfold.results.results import Results
from calfold.results.tables.records import records
from calfold.results.verdict.notes import note_rows, note_table
from calfold.service.model import StoredModel
from calfold.split.block import join_blocks


def with_models_for_service(
    results: Results, responses: Sequence[ResponseOutcome], refits: Mapping[str, Refit | None]
) -> Results:
    """Give each response that has a winner its model for service, unless the study is sealed.

    Without a prediction block there is no refit, since the winner has seen all samples.
    """
    if results.study.split.sealed:
        return results
    models = {}
    notes = []
    for response in responses:
        if response.winner.model is None:
            continue
        validated = results.models[response.name, response.winner.model]
        refit = refits.get(response.name) or Refit(validated.calibration, response.calibration.rows)
        both = join_blocks(response.calibration, response.prediction)
        fitted = both.take(np.flatnonzero(np.isin(both.rows, refit.rows)))
        info = describe_rows(validated.info, results.study, fitted, refit.calibration)
        models[response.name] = StoredModel(info, refit.calibration)
        notes += note_rows(refit.notes, response.name)
    tables = results.tables
    if notes:
        tables = replace(tables, notes=note_table([*records(tables.notes), *notes]))
    return replace(results, for_service=models, tables=tables)
