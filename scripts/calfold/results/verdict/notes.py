"""notes.csv: what the stages remarked, and what the tables give cause to say, in the order of reading."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from calfold.base.notes import Note
from calfold.designs.analyse.concerns import design_concerns
from calfold.designs.plan.models import is_planned
from calfold.methods.study import Study
from calfold.results.outcome import Outcome, ResponseOutcome
from calfold.results.tables.builder import TableBuilder
from calfold.results.tables.records import Record
from calfold.results.verdict import concerns
from calfold.results.verdict.findings import Findings
from calfold.split.block import Roster


def note_rows(notes: Iterable[Note], response: str = "", model: str = "") -> list[Record]:
    """Turn notes into rows that say what they are about: a model, a response, or else the whole study."""
    return [{"response": response, "model": model, **asdict(note)} for note in notes]


def note_table(rows: Iterable[Record]) -> pd.DataFrame:
    """Make the table of notes from its rows."""
    builder = TableBuilder()
    builder.add("notes", rows)
    return builder.table("notes")


def split_notes(study: Study, roster: Roster) -> list[Record]:
    """Return the notes on reading and splitting the data, which bear on every response."""
    notes = list(roster.shown_notes(study.split.sealed))
    if study.split.sealed:
        notes.append(Note("sealed", "The prediction block is sealed: no model was scored on it."))
    return note_rows(notes)


def response_notes(findings: Findings, response: ResponseOutcome) -> list[Record]:
    """Decide the notes on one response, and on each of its models."""
    notes = [
        *response.winner.notes,
        *concerns.range_concerns(findings.rows("blocks")),
        *concerns.procedure_concerns(findings.rows("metrics"), response.winner.model),
    ]
    if findings.results.study.split.method != "none" and not len(response.prediction.rows):
        notes.append(Note("split", "No prediction sample has a reference, so there is no RMSEP.", True))
    rows = note_rows(notes, response.name)
    for model, outcome in response.models.items():
        notes = [
            *outcome.chosen.notes,
            *outcome.fit.notes,
            *_check_notes(outcome),
            *_judge_model(findings, response, model),
        ]
        rows += note_rows(notes, response.name, model)
    rows += note_rows(concerns.scoring_concerns(findings.rows("scorings")), response.name)
    return rows


def _check_notes(outcome: Outcome) -> list[Note]:
    """Return what double cross-validation and the permutation test remarked, or why they did not run."""
    notes = list(outcome.skipped)
    if outcome.double:
        notes += outcome.double.notes
    if outcome.fit.calibration.design and np.isnan(outcome.chosen.choice.score):
        return [replace(note, warning=False) for note in notes]  # one warning has given the cause
    return notes


def _judge_model(findings: Findings, response: ResponseOutcome, model: str) -> list[Note]:
    """Read a model's metrics, permutation test and diagnostics for causes of concern."""
    outcome = response.models[model]
    fit = outcome.fit
    metrics = findings.rows("metrics", model=model)
    diagnostics = findings.rows("diagnostics", model=model)
    specimens = {
        "calibration": len(np.unique(response.calibration.specimens)),
        "prediction": len(np.unique(response.prediction.specimens)),
    }
    is_surface = fit.calibration.design is not None
    planned = is_surface and not specimens["prediction"] and is_planned(response.calibration)
    if planned:  # its runs were placed to be extreme and influential, so only a residual is a concern
        flag = diagnostics["flag"]
        diagnostics = diagnostics.assign(flag=flag.where(flag.str.contains("residual"), ""))

    notes = list(concerns.model_concerns(metrics))
    if not _is_blend_that_beats_chance(outcome, metrics):
        summary = findings.summary[model]
        notes += concerns.permutation_concerns(summary["permutation_p"], summary["permutations"])
    notes += concerns.flag_concerns(diagnostics, fit.calibration.domain, specimens)
    if not planned:
        return notes
    r2 = findings.rows("metrics", model=model, source="cv", metric="R2")["value"]
    return design_concerns(notes, fit, r2.iloc[0] if len(r2) else np.nan)


def _is_blend_that_beats_chance(outcome: Outcome, metrics: pd.DataFrame) -> bool:
    """Say whether a model is a blend whose R² is clearly above zero in double cross-validation.

    That overrules its permutation test, which is that of its linear member and misses a relation with no
    trend.
    """
    if not outcome.chosen.choice.members:
        return False
    r2 = metrics[(metrics["metric"] == "R2") & (metrics["source"] == "double-cv")]
    return bool((r2["lower"] > 0).any())
