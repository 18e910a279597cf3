"""Gather what the stages found into a study's results: first the tables, then the notes on them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calfold.designs.augment.confirmation import confirmation_notes
from calfold.designs.optimise.best_setting import WinningModel
from calfold.methods.study import Study
from calfold.results.about import describe_stored
from calfold.results.outcome import ResponseOutcome
from calfold.results.results import Results, Shown
from calfold.results.scorings import Provenance
from calfold.results.tables.build import build_tables
from calfold.results.tables.records import records
from calfold.results.tables.result_tables import ResultTables
from calfold.results.verdict.acceptance import with_acceptance
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.notes import note_rows, note_table, response_notes, split_notes
from calfold.results.verdict.recommendation import with_best_setting
from calfold.results.verdict.status import Status
from calfold.results.verdict.verdict import with_verdicts
from calfold.results.verdict.worst import worst_inputs
from calfold.service.model import StoredModel
from calfold.split.block import Split
from calfold.validate.binding import model_inputs

_SPECTRA_SHOWN = 60


def gather_results(
    study: Study, split: Split, responses: Sequence[ResponseOutcome], provenance: Provenance
) -> Results:
    """Build the result tables and the stored models, and decide the notes and warnings."""
    predictors = split.calibration.predictors
    tables = build_tables(study, split, responses, provenance)
    results = Results(
        study=study,
        version=provenance.version,
        libraries=provenance.libraries,
        predictors=predictors,
        all_predictors=split.calibration.all_predictors or predictors,
        tables=tables,
        models=_stored_models(study, responses, tables, provenance.version),
        shown={response.name: _rows_to_draw(response) for response in responses},
    )

    notes = split_notes(study, split.roster)
    worst = {}
    for response in responses:
        findings = Findings(results, response.name)
        notes += response_notes(findings, response)
        worst[response.name] = worst_inputs(findings, response)
    notes += note_rows(confirmation_notes(study, split.calibration))
    results = replace(results, tables=replace(tables, notes=note_table(notes)), worst=worst)
    results = with_verdicts(with_acceptance(results))
    if study.optimise:
        results = with_best_setting(results, {each.name: _winning_model(each) for each in responses})
    return replace(results, models=_marked_if_not_usable(results))


def _marked_if_not_usable(results: Results) -> dict[tuple[str, str], StoredModel]:
    """Mark the models that cannot predict, since a model's file travels without its report."""
    models = dict(results.models)
    for row in records(results.tables.verdicts):
        if not Status(row["verdict"]).predicts:
            key = row["response"], row["model"]
            models[key] = replace(models[key], info=replace(models[key].info, usable=False))
    return models


def _winning_model(response: ResponseOutcome) -> WinningModel:
    """Return the response's winner, or its first model if none won."""
    name = response.winner.model or next(iter(response.models))
    fit = response.models[name].fit
    runs = model_inputs(response.calibration, fit.calibration.predictors)
    return WinningModel(name, fit, runs, response.calibration.references[response.name])


def _stored_models(
    study: Study, responses: Sequence[ResponseOutcome], tables: ResultTables, version: str
) -> dict[tuple[str, str], StoredModel]:
    """Return every fitted model as its file will hold it, by response and model."""
    stored = {}
    for response in responses:
        metrics = tables.metrics[tables.metrics["response"] == response.name]
        for model, outcome in response.models.items():
            about = describe_stored(study, response, model, metrics, version)
            stored[response.name, model] = StoredModel(about, outcome.fit.calibration)
    return stored


def _rows_to_draw(response: ResponseOutcome) -> Shown:
    """Pick the calibration rows that figures show. Spectra are spread over the ranks of the reference."""
    block = response.calibration
    if block.predictors.kind != "named" and len(block.rows) > _SPECTRA_SHOWN:
        by_reference = np.argsort(block.references[response.name], kind="stable")
        ranks = np.linspace(0, len(block.rows) - 1, _SPECTRA_SHOWN).round().astype(np.intp)
        block = block.take(np.sort(by_reference[ranks]))
    inputs = {
        model: model_inputs(block, outcome.fit.calibration.predictors)
        for model, outcome in response.models.items()
    }
    return Shown(block.samples, inputs, block.references[response.name])
