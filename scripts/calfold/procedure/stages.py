"""The stages of the procedure. Each is called by the Snakemake rule of the same name.

Arguments before the `*` are settings. Those after it are the outputs of earlier stages, and the rule has an
input of each name. A stage imports what it calls only when it runs, since a job pays for every import.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from calfold.split.block import Block, Roster, Split

if TYPE_CHECKING:
    from calfold.base.arrays import Floats
    from calfold.base.notes import Note
    from calfold.base.parts import Part
    from calfold.calibration.assessment import Assessment
    from calfold.calibration.result import Fit
    from calfold.config.split import FoldsConfig
    from calfold.config.study import Selection
    from calfold.methods.method import Method
    from calfold.methods.study import Study
    from calfold.procedure.runner import Output, Subject
    from calfold.results.results import Results
    from calfold.results.scorings import Provenance
    from calfold.validate.choice import Scores
    from calfold.validate.cross_validation import CrossValidation
    from calfold.validate.double import DoubleCV
    from calfold.validate.model import Model
    from calfold.validate.winner import Winner

T = TypeVar("T")


@dataclass(frozen=True)
class ModelSettings:
    """All that the study says of one model of one response, before any data are seen."""

    response: str
    method: Method
    folds: FoldsConfig
    seed: int

    def bind(self, calibration: Output[Block]) -> Model:
        """Return the model on the calibration rows that have a reference."""
        from calfold.validate.binding import bind_model

        return bind_model(calibration.load(), self.response, self.method, self.folds, self.seed)


def cross_validate(
    part: Part, model: ModelSettings, rule: str, *, calibration: Output[Block]
) -> tuple[Scores, Floats]:
    """Cross-validate a part of the model's candidates."""
    from calfold.validate import cross_validation

    return cross_validation.cross_validate(model.bind(calibration), rule, part)


def select(
    model: ModelSettings,
    selection: Selection,
    *,
    calibration: Output[Block],
    candidates: Sequence[Output[tuple[Scores, Floats]]],
) -> CrossValidation:
    """Choose among the candidates by the selection rule."""
    from calfold.validate.cross_validation import choose

    return choose(model.bind(calibration), [part.load() for part in candidates], selection)


def double_cv(
    part: Part, model: ModelSettings, selection: Selection, asked: bool, *, calibration: Output[Block]
) -> DoubleCV | Note:
    """Make the whole choice again inside each of a part of the outer folds."""
    from calfold.validate.double import double_cross_validate

    return double_cross_validate(model.bind(calibration), selection, asked, part)


def permute(
    part: Part,
    model: ModelSettings,
    selection: Selection,
    count: int,
    asked: bool,
    *,
    calibration: Output[Block],
) -> Floats | Note:
    """Make the whole choice again for each of a part of `count` shuffles of the response."""
    from calfold.validate import permutation

    return permutation.permute(model.bind(calibration), selection, count, asked, part)


def winner(
    *, choices: Sequence[Output[CrossValidation]], outer_folds: Sequence[Output[DoubleCV | Note]]
) -> Winner:
    """Find the best model of a response, by cross-validation alone."""
    from calfold.validate.winner import find_winner

    outer_folds_of = _load_by_subject(outer_folds)
    return find_winner(
        {choice.subject.model: choice.load() for choice in choices},
        {choice.subject.model: outer_folds_of[choice.subject] for choice in choices},
    )


def fit(
    model: ModelSettings,
    *,
    calibration: Output[Block],
    choice: Output[CrossValidation],
    outer_folds: Sequence[Output[DoubleCV | Note]],
) -> Fit:
    """Fit the chosen candidate on the whole calibration block. A response surface is analysed too."""
    from calfold.calibration.final import fit_model
    from calfold.designs.analyse.fit import fit_surface
    from calfold.validate.double import join_outer_folds

    bound = model.bind(calibration)
    double = join_outer_folds([part.load() for part in outer_folds])
    if bound.design is None:
        return fit_model(bound, choice.load().choice, double)
    return fit_surface(bound, choice.load().choice, double)


def predict(response: str, *, fit: Output[Fit], prediction: Output[Block]) -> Assessment | None:
    """Predict the rows of the prediction block that have a reference."""
    from calfold.calibration.result import assess_block

    return assess_block(fit.load(), prediction.load(), response)


def metrics(
    study: Study,
    provenance: Provenance,
    *,
    calibration: Output[Block],
    prediction: Output[Block],
    roster: Output[Roster],
    choices: Sequence[Output[CrossValidation]],
    outer_folds: Sequence[Output[DoubleCV | Note]],
    shuffles: Sequence[Output[Floats | Note]],
    winners: Sequence[Output[Winner]],
    fits: Sequence[Output[Fit]],
    assessments: Sequence[Output[Assessment | None]],
) -> Results:
    """Gather what was found about every model of every response into the result tables."""
    from calfold.results.gather import gather_results
    from calfold.results.outcome import Outcome

    outer_folds_of = _load_by_subject(outer_folds)
    shuffles_of = _load_by_subject(shuffles)
    fit_of = {each.subject: each.load() for each in fits}
    assessment_of = {each.subject: each.load() for each in assessments}
    outcomes: dict[str, dict[str, Outcome]] = {response: {} for response in study.data.responses}
    for choice in choices:
        subject = choice.subject
        outcomes[subject.response][subject.model] = Outcome(
            choice.load(),
            outer_folds_of[subject],
            shuffles_of[subject],
            fit_of[subject],
            assessment_of.get(subject),
        )
    split = Split(calibration.load(), prediction.load(), roster.load())
    winner_of = {each.subject.response: each.load() for each in winners}
    return gather_results(study, split, winner_of, outcomes, provenance)


def _load_by_subject(parts: Sequence[Output[T]]) -> dict[Subject, list[T]]:
    """Load the parts, and sort them by model. A model for which the stage did not run has none."""
    loaded = defaultdict(list)
    for part in parts:
        loaded[part.subject].append(part.load())
    return loaded
