"""Build every result table but the notes and the best setting, which are the verdict's."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from calfold.methods.study import Study
from calfold.metrics.comparison import comparison_rows
from calfold.metrics.table import error_sign, metric_rows_by
from calfold.results.outcome import ResponseOutcome
from calfold.results.scorings import Provenance
from calfold.results.tables.blend import baseline_rows
from calfold.results.tables.blocks import block_rows, sample_table, score_table, scoring_row
from calfold.results.tables.builder import TableBuilder
from calfold.results.tables.choices import candidate_rows, permutation_table, rule_rows, stability_rows
from calfold.results.tables.diagnostics import diagnostic_table, limit_table
from calfold.results.tables.laboratory import laboratory_rows
from calfold.results.tables.metrics import response_metric_rows
from calfold.results.tables.predictions import WITH_ALL_ROWS, prediction_table
from calfold.results.tables.result_tables import ResultTables
from calfold.results.tables.summary import summary_row
from calfold.results.tables.suspects import suspect_rows
from calfold.split.block import Split


def build_tables(
    study: Study,
    split: Split,
    responses: Sequence[ResponseOutcome],
    provenance: Provenance,
) -> ResultTables:
    """Turn what the stages found into the result tables. Those of the verdict are left empty."""
    builder = TableBuilder()
    builder.add("scores", score_table(split))
    for response in responses:
        builder.add("samples", sample_table(study, response, split.roster))
        builder.add("suspects", suspect_rows(response), response=response.name)
        _add_response(builder, study, response, provenance)
    for name, declared in study.data.responses.items():
        builder.add("metrics", laboratory_rows(split, name, declared.unit))
    return builder.tables()


def _add_response(
    builder: TableBuilder, study: Study, response: ResponseOutcome, provenance: Provenance
) -> None:
    """Add one response's predictions, all that follows from them, and the rows of each of its models."""
    unit = study.data.responses[response.name].unit
    sign = error_sign(study.conventions)
    predictions = prediction_table(response, sign, study.data.by)
    builder.add("predictions", predictions)
    builder.add("diagnostics", diagnostic_table(response, sign))
    metrics = builder.add("metrics", response_metric_rows(study, response, predictions))
    if study.data.by:
        builder.add("metrics_by", metric_rows_by(predictions, unit, study.conventions))
    of_rows_left = predictions[~predictions["source"].isin(WITH_ALL_ROWS.values())]
    builder.add("comparisons", comparison_rows(of_rows_left, response.winner.model, unit))
    builder.add("comparisons", baseline_rows(response, predictions, unit))
    stability = builder.add("stability", stability_rows(response), response=response.name)
    blocks = block_rows(response, study.split.sealed, provenance.calibrated)
    builder.add("blocks", blocks, response=response.name, unit=unit)
    if len(response.prediction.rows) and not study.split.sealed:
        builder.add("scorings", [scoring_row(response, provenance)])
    for model in response.models:
        _add_model(builder, study, response, model, metrics, stability)


def _add_model(
    builder: TableBuilder,
    study: Study,
    response: ResponseOutcome,
    model: str,
    metrics: pd.DataFrame,
    stability: pd.DataFrame,
) -> None:
    """Add one model's rows. `metrics` and `stability` are those of its response."""
    outcome = response.models[model]
    add = partial(
        builder.add,
        response=response.name,
        model=model,
        unit=study.data.responses[response.name].unit,
        transform=study.models[model].transform,
    )
    add("candidates", candidate_rows(outcome))
    add("rules", rule_rows(outcome, study.selection.rule))
    for name, rows in outcome.fit.analysis.tables().items():
        add(name, map(vars, rows))
    add("learning", map(vars, outcome.fit.learning))
    add("contributions", map(vars, outcome.fit.contributions))
    add("members", [member.row() for member in outcome.chosen.choice.members])
    add("limits", limit_table(outcome.fit.calibration.domain))
    permutations = add("permutations", permutation_table(outcome))
    add("summary", [summary_row(study, response, model, metrics, stability, permutations)])
