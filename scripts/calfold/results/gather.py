"""Build every result table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.notes import Note
from calfold.calibration.assessment import LEVELS
from calfold.config.study import WHOLE_PROCEDURE
from calfold.designs.analyse.concerns import design_concerns
from calfold.designs.optimise.best_setting import WinningModel, find_best_setting
from calfold.designs.plan.models import is_planned
from calfold.methods.study import Study
from calfold.metrics.comparison import comparison_rows
from calfold.metrics.table import describe_conventions, error_sign, metric_rows, metric_rows_by
from calfold.results.about import describe_stored
from calfold.results.outcome import Outcome, ResponseOutcome
from calfold.results.results import Results, Shown
from calfold.results.scorings import Provenance, count_configurations, fingerprint
from calfold.results.tables import blend, blocks, choices
from calfold.results.tables.columns import COLUMNS, COUNTS
from calfold.results.tables.predictions import diagnostic_tables, prediction_tables
from calfold.results.tables.result_tables import ResultTables
from calfold.results.verdict import concerns
from calfold.results.verdict.worst import worst_inputs
from calfold.service.model import StoredModel
from calfold.split.block import Split
from calfold.validate.binding import model_inputs
from calfold.validate.permutation import join_shuffles, p_value
from calfold.validate.winner import Winner

_SPECTRA_SHOWN = 60


class _Tables:
    def __init__(self) -> None:
        self.parts: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def add(
        self, name: str, rows: pd.DataFrame | Iterable[Mapping[str, Any]], /, **shared: Any
    ) -> pd.DataFrame:
        frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
        frame = frame.assign(**shared).reindex(columns=COLUMNS[name])
        if len(frame):
            self.parts[name].append(frame)
        return frame

    def note(self, notes: Iterable[Note], response: str = "", model: str = "") -> None:
        self.add("notes", map(asdict, notes), response=response, model=model)

    def whole(self) -> ResultTables:
        tables = {}
        for name, columns in COLUMNS.items():
            table = pd.concat(self.parts[name] or [pd.DataFrame(columns=columns)], ignore_index=True)
            tables[name] = table.astype(dict.fromkeys(COUNTS.intersection(columns), "Int64")).infer_objects()
        return ResultTables(**tables)


def gather_results(
    study: Study,
    split: Split,
    winners: Mapping[str, Winner],
    outcomes: Mapping[str, dict[str, Outcome]],
    provenance: Provenance,
) -> Results:
    """`winners` and `outcomes` are by response."""
    responses = [ResponseOutcome(y, *split.measured(y), winners[y], outcomes[y]) for y in outcomes]
    tables, models, shown = _Tables(), {}, {}
    tables.note(split.roster.shown_notes(study.split.sealed))
    tables.add("scores", blocks.score_table(split))
    if study.split.sealed:
        tables.note([Note("sealed", "The prediction block is sealed: no model was scored on it.")])
    for response in responses:
        tables.add("samples", blocks.sample_table(response, split.roster))
        metrics = _add_response(tables, study, response, provenance.calibrated)
        _add_scoring(tables, study, response, provenance)
        for name, outcome in response.models.items():
            about = describe_stored(study, response, name, metrics, provenance.version)
            models[response.name, name] = StoredModel(about, outcome.fit.calibration)
        shown[response.name] = _shown(response)
    winning = {response.name: _winning_model(response) for response in responses} if study.optimise else {}
    best = find_best_setting(study, split.calibration.predictors, winning)
    tables.add("optimisation", map(vars, best.rows))
    tables.add("alternatives", map(vars, best.alternatives))
    tables.note(best.notes)
    version, predictors = provenance.version, split.calibration.predictors
    results = Results(study, version, provenance.libraries, predictors, tables.whole(), models, shown)
    return replace(results, worst={each.name: worst_inputs(results, each) for each in responses})


def _add_response(
    tables: _Tables, study: Study, response: ResponseOutcome, calibrated: Sequence[str]
) -> pd.DataFrame:
    """Gives its metrics."""
    unit, sign = study.data.responses[response.name].unit, error_sign(study.conventions)
    predictions = pd.concat(prediction_tables(response, sign, study.data.by), ignore_index=True)
    tables.add("predictions", predictions)
    diagnostics = tables.add("diagnostics", pd.concat(diagnostic_tables(response, sign), ignore_index=True))
    rows = []
    for (model, source), table in predictions.groupby(["model", "source"], sort=False):
        if source == "calibration":
            fit, transform = response.models[str(model)].fit, study.models[str(model)].transform
            rows += metric_rows(table, unit, study.conventions, fit.statistics, transform)
        else:
            rows += (found := metric_rows(table, unit, study.conventions))
            if source == "cv" and response.models[str(model)].fit.analysis.precision:
                rows += [row | {"metric": "R2_predicted"} for row in found if row["metric"] == "R2"]
    metrics = tables.add("metrics", rows)
    if study.data.by:
        tables.add("metrics_by", metric_rows_by(predictions, unit, study.conventions))
    tables.add("comparisons", comparison_rows(predictions, response.winner.model, unit))
    tables.add("comparisons", blend.baseline_rows(response, predictions, unit))
    stability = tables.add("stability", choices.stability_rows(response), response=response.name)
    own = {"response": response.name, "unit": unit}
    spread = tables.add("blocks", blocks.block_rows(response, study.split.sealed, calibrated), **own)
    notes = [*response.winner.notes, *concerns.range_concerns(spread)]
    notes += concerns.procedure_concerns(metrics, response.winner.model)
    if study.split.method != "none" and not len(response.prediction.rows):
        notes.append(Note("split", "No prediction sample has a reference, so there is no RMSEP.", True))
    tables.note(notes, response.name)
    for model in response.models:
        own_rows = diagnostics[diagnostics["model"] == model]
        _add_model(tables, study, response, model, metrics, own_rows, stability)
    return metrics


def _add_model(
    tables: _Tables,
    study: Study,
    response: ResponseOutcome,
    model: str,
    metrics: pd.DataFrame,
    diagnostics: pd.DataFrame,
    stability: pd.DataFrame,
) -> None:
    outcome, config = response.models[model], study.models[model]
    declared, chosen, fit = study.data.responses[response.name], outcome.chosen, outcome.fit
    own = {"response": response.name, "model": model, "unit": declared.unit, "transform": config.transform}
    add = partial(tables.add, **own)
    add("candidates", choices.candidate_rows(outcome))
    rules = add("rules", choices.rule_rows(outcome, study.selection.rule))
    for name, rows in fit.analysis.tables().items():
        add(name, map(vars, rows))
    add("learning", map(vars, fit.learning))
    add("members", [member.row() for member in chosen.choice.members])
    domain = fit.calibration.domain
    limits = {"level": LEVELS, "T2_new": domain.t2_new, "Q": domain.q, "n": domain.n}
    limits |= {"T2_calibration": domain.t2_calibration, "Q_calibration": domain.q_calibration}
    add("limits", pd.DataFrame(limits), dimensions=domain.projection.rotations.shape[1])
    p, shuffles = np.nan, 0
    if (found_rmsecv := join_shuffles(outcome.shuffles)) is not None:
        observed, rmsecv = found_rmsecv[0], found_rmsecv[1:]
        p, shuffles = p_value(observed, rmsecv), len(rmsecv)
        add("permutations", pd.DataFrame({"shuffle": range(shuffles), "RMSECV": rmsecv}), observed=observed)
    wins = model == response.winner.model
    values = metrics.set_index(["model", "source", "metric"])["value"].to_dict()
    whole = values.get((WHOLE_PROCEDURE, "double-cv", "RMSECV"), np.nan)
    same = stability.loc[(stability["model"] == model) & stability["chosen"].astype(bool), "share"]
    summary = choices.describe_candidate(chosen, chosen.choice.chain, chosen.choice.setting) | {
        "winner": wins,
        "method": config.method,
        "rule": rules.loc[rules["used"], "rule"].iloc[0],
        "RMSEC": values[model, "calibration", "RMSEC"],
        "RMSECV": values[model, "cv", "RMSECV"],
        "RMSECV_double": values.get((model, "double-cv", "RMSECV"), np.nan),
        "RMSECV_double_winner": whole if wins else np.nan,
        "RMSEP": values.get((model, "prediction", "RMSEP"), np.nan),
        "reference_error": declared.reference_error or np.nan,
        "n_calibration": len(response.calibration.rows),
        "n_prediction": len(response.prediction.rows),
        "stability": np.nan if outcome.double is None else same.sum(),
        "permutation_p": p,
        "permutations": shuffles,
        "convention": describe_conventions(study.conventions),
    }
    add("summary", [summary])
    specimens = {
        name: len(np.unique(getattr(response, name).specimens)) for name in ("calibration", "prediction")
    }
    planned = (
        bool(fit.calibration.design) and not specimens["prediction"] and is_planned(response.calibration)
    )
    if planned:  # its runs were placed to be extreme and influential, so only a residual is a concern
        flag = diagnostics["flag"]
        diagnostics = diagnostics.assign(flag=flag.where(flag.str.contains("residual"), ""))
    found = [
        *concerns.model_concerns(metrics[metrics["model"] == model]),
        *(() if blend.beats_chance(outcome, model, metrics) else concerns.permutation_concerns(p, shuffles)),
        *concerns.flag_concerns(diagnostics, domain, specimens),
    ]
    if planned:
        found = design_concerns(found, fit, values.get((model, "cv", "R2"), np.nan))
    checks = outcome.skipped + (outcome.double.notes if outcome.double else ())
    if fit.calibration.design and np.isnan(chosen.choice.score):  # one warning has given the cause
        checks = tuple(replace(note, warning=False) for note in checks)
    tables.note([*chosen.notes, *fit.notes, *checks, *found], response.name, model)


def _add_scoring(tables: _Tables, study: Study, response: ResponseOutcome, provenance: Provenance) -> None:
    block = response.prediction
    if study.split.sealed or not len(block.rows):
        return
    samples = fingerprint(block.samples, block.references[response.name].tolist())
    count = count_configurations(provenance.scorings, samples, provenance.configuration)
    row = {"version": provenance.version, "configuration": provenance.configuration, "samples": samples}
    counts = {"n": len(block.rows), "models": len(response.models), "configurations_scored": count}
    tables.add("scorings", [row | counts], response=response.name)
    if count > 1:
        text = (
            f"{count} configurations, this one included, have been scored on these prediction samples. "
            "Choosing among them by RMSEP would make it optimistic."
        )
        tables.note([Note("scorings", text, warning=True)], response.name)


def _shown(response: ResponseOutcome) -> Shown:
    block = response.calibration
    if block.predictors.kind != "named" and len(block.rows) > _SPECTRA_SHOWN:
        ranks = np.linspace(0, len(block.rows) - 1, _SPECTRA_SHOWN).round().astype(np.intp)
        block = block.take(np.sort(np.argsort(block.references[response.name], kind="stable")[ranks]))
    fits = {name: outcome.fit for name, outcome in response.models.items()}
    inputs = {name: model_inputs(block, fit.calibration.predictors) for name, fit in fits.items()}
    return Shown(block.samples, inputs, block.references[response.name])


def _winning_model(response: ResponseOutcome) -> WinningModel:
    """Return the response's winner, or its first model if none won."""
    name = response.winner.model or next(iter(response.models))
    fit = response.models[name].fit
    runs = model_inputs(response.calibration, fit.calibration.predictors)
    return WinningModel(name, fit, runs, response.calibration.references[response.name])
