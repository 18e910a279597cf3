"""notes.csv: what the stages remarked, and what the tables give cause to say, in the order of reading."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from calfold.base.notes import Note
from calfold.designs.analyse.concerns import design_concerns
from calfold.methods.study import Study
from calfold.results.outcome import Outcome, ResponseOutcome
from calfold.results.tables.builder import TableBuilder
from calfold.results.tables.records import Record
from calfold.results.verdict.chance import chance_concerns, procedure_concerns, season_concerns
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.history import history_concerns
from calfold.results.verdict.prediction_block import block_concerns, range_concerns
from calfold.results.verdict.verdict import DAMNING
from calfold.split.block import Roster

_ANSWERED_BY_DESIGNS = ("reduction", "winner", "cv", "double-cv")  # topics


def note_rows(notes: Iterable[Note], response: str = "", model: str = "") -> list[Record]:
    """Turn notes into rows that say what they are about: a model, a response, or else the whole study."""
    return [asdict(note) | {"response": note.response or response, "model": model} for note in notes]


def note_table(rows: Iterable[Record]) -> pd.DataFrame:
    """Make the table of notes from its rows."""
    builder = TableBuilder()
    builder.add("notes", rows)
    return builder.table("notes")


def split_notes(study: Study, roster: Roster) -> list[Record]:
    """Return the notes on reading and splitting the data. Most bear on every response."""
    notes = list(roster.shown_notes(study.split.sealed))
    if study.split.sealed:
        notes.append(Note("sealed", "The prediction block is sealed: no model was scored on it."))
    return note_rows(notes)


def response_notes(findings: Findings, response: ResponseOutcome) -> list[Record]:
    """Decide the notes on one response, and on each of its models."""
    notes = [*response.winner.notes, *range_concerns(findings), *history_concerns(findings)]
    if findings.is_experiment(findings.model):
        notes = _as_for_a_design(notes)
    else:
        notes += [*procedure_concerns(findings), *season_concerns(findings)]
    if findings.results.study.split.method != "none" and not len(response.prediction.rows):
        notes.append(Note("split", "No prediction sample has a reference, so there is no RMSEP.", True))
    rows = note_rows(notes, response.name)
    for model, outcome in response.models.items():
        notes = [*outcome.chosen.notes, *outcome.fit.notes, *_check_notes(outcome)]
        if findings.is_experiment(model):
            notes = _as_for_a_design(notes)
        notes += _judge_model(findings, response, model)
        rows += note_rows(notes, response.name, model)
    return rows


def _check_notes(outcome: Outcome) -> list[Note]:
    """Return what double cross-validation and the permutation test remarked, or why they did not run."""
    notes = list(outcome.skipped)
    if outcome.double:
        notes += outcome.double.notes
    # One warning says why a model cannot be cross-validated. Without shuffles, its errors still judge it.
    warned = () if np.isnan(outcome.chosen.choice.score) else ("double-cv",)
    return [replace(note, warning=note.warning and note.topic in warned) for note in notes]


def _as_for_a_design(notes: Iterable[Note]) -> list[Note]:
    """Make remarks of the warnings whose questions `design_concerns` answers."""
    return [replace(note, warning=False) if note.topic in _ANSWERED_BY_DESIGNS else note for note in notes]


def _judge_model(findings: Findings, response: ResponseOutcome, model: str) -> list[Note]:
    """Judge a design by its own tests, any other model by its held-out errors, and both by their test."""
    outcome = response.models[model]
    if findings.is_experiment(model):
        notes = design_concerns(outcome.fit)
    else:
        notes = list(chance_concerns(findings, model, shuffles_count=not outcome.chosen.choice.members))
    if any(note.topic in DAMNING for note in notes):  # of a useless model, no more need be said
        return notes
    return [*notes, *block_concerns(findings, model)]
