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
from calfold.validate.review.suspects import NO_REVIEW, Review, ReviewedBlock

if TYPE_CHECKING:
    from calfold.base.arrays import Bools, Floats
    from calfold.base.notes import Note
    from calfold.base.parts import Part
    from calfold.calibration.assessment import Assessment
    from calfold.calibration.refit import Refit
    from calfold.calibration.result import Fit
    from calfold.config.split import FoldsConfig
    from calfold.config.study import Selection
    from calfold.methods.method import Method
    from calfold.methods.study import Study
    from calfold.procedure.runner import Output, Subject
    from calfold.results.results import Results
    from calfold.results.scorings import Provenance
    from calfold.validate.choice import PartScores
    from calfold.validate.cross_validation import CrossValidation
    from calfold.validate.double import DoubleCV, InnerScores
    from calfold.validate.model import Model
    from calfold.validate.winner import Winner

T = TypeVar("T")


@dataclass(frozen=True)
class ReviewSettings:
    """All that the study says of one response's review."""

    response: str
    suspects: str  # as data.suspects
    optimises: bool  # then the runs are an experiment's, and the most extreme may be the best
    outer_folds: FoldsConfig | None  # of double cross-validation
    seed: int

    def review(self, calibration: Block) -> Review:
        """Review the calibration rows that have a reference."""
        from calfold.designs.plan.models import looks_designed
        from calfold.validate.review.blocks import review_calibration

        if self.suspects == "keep":
            return NO_REVIEW
        is_design = self.optimises or looks_designed(calibration)
        block = calibration.measured(self.response)
        return review_calibration(block, self.response, is_design, self.outer_folds, self.seed)


@dataclass(frozen=True)
class ModelSettings:
    """All that the study says of one model of one response, before any data are seen."""

    response: str
    method: Method
    folds: FoldsConfig
    seed: int

    def bind(self, calibration: Output[Block], review: Output[Review]) -> Model:
        """Return the model on the calibration rows that have a reference, and that the review has left."""
        reviewed = _reviewed(calibration, review)
        return self.bind_rows(reviewed.whole, reviewed.kept)

    def bind_rows(self, block: Block, kept: Bools) -> Model:
        """Return the model on some rows of a block."""
        from calfold.validate.binding import bind_model

        return bind_model(block, self.response, self.method, self.folds, self.seed, kept)


def review(settings: ReviewSettings, *, calibration: Output[Block]) -> Review:
    """Find a response's wrong references and faulty scans: in all the rows, and without each outer fold."""
    return settings.review(calibration.load())


def cross_validate(
    part: Part, model: ModelSettings, rule: str, *, calibration: Output[Block], review: Output[Review]
) -> tuple[PartScores, Floats]:
    """Cross-validate a part of the model's candidates."""
    from calfold.validate import cross_validation

    return cross_validation.cross_validate(model.bind(calibration, review), rule, part)


def select(
    model: ModelSettings,
    selection: Selection,
    *,
    calibration: Output[Block],
    review: Output[Review],
    candidates: Sequence[Output[tuple[PartScores, Floats]]],
) -> CrossValidation:
    """Choose among the candidates by the selection rule."""
    from calfold.validate.cross_validation import choose

    return choose(model.bind(calibration, review), [part.load() for part in candidates], selection)


def inner_cv(
    part: Part,
    model: ModelSettings,
    rule: str,
    asked: bool,
    *,
    calibration: Output[Block],
    review: Output[Review],
) -> InnerScores | Note:
    """Do a part of the cross-validations inside the outer folds, each after that fold's own review."""
    from calfold.procedure.effort import most_candidate_parts
    from calfold.validate.double import search_inner_folds

    reviewed = _reviewed(calibration, review)
    bound = model.bind_rows(reviewed.whole, reviewed.ever_kept())
    # Outer folds share their fits, so they are parted only if the candidates cannot be.
    if most_candidate_parts(model.method) > 1:
        return search_inner_folds(bound, rule, asked, candidates=part, reviewed=reviewed)
    return search_inner_folds(bound, rule, asked, outer_folds=part, reviewed=reviewed)


def double_cv(
    part: Part,
    model: ModelSettings,
    selection: Selection,
    asked: bool,
    *,
    calibration: Output[Block],
    review: Output[Review],
    inner: Sequence[Output[InnerScores | Note]],
) -> DoubleCV | Note:
    """Make the choice again inside each of a part of the outer folds, and predict that fold."""
    from calfold.validate.double import double_cross_validate

    reviewed = _reviewed(calibration, review)
    bound = model.bind_rows(reviewed.whole, reviewed.ever_kept())
    return double_cross_validate(bound, selection, asked, part, reviewed, [each.load() for each in inner])


def permute(
    part: Part,
    model: ModelSettings,
    selection: Selection,
    count: int,
    asked: bool,
    *,
    calibration: Output[Block],
    review: Output[Review],
) -> Floats | Note:
    """Make the whole choice again for each of a part of `count` shuffles of the response."""
    from calfold.validate import permutation

    return permutation.permute(model.bind(calibration, review), selection, count, asked, part)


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
    by: str | None,
    *,
    calibration: Output[Block],
    review: Output[Review],
    choice: Output[CrossValidation],
    outer_folds: Sequence[Output[DoubleCV | Note]],
) -> Fit:
    """Fit the chosen candidate on the whole calibration block, and without each season of the column `by`."""
    from calfold.calibration.final import fit_model
    from calfold.calibration.seasons import add_seasons
    from calfold.designs.analyse.fit import fit_surface
    from calfold.validate.double import join_outer_folds

    reviewed = _reviewed(calibration, review)
    bound = model.bind_rows(reviewed.whole, reviewed.kept)
    double = join_outer_folds([part.load() for part in outer_folds])
    if double is not None:
        double = double.of_rows(reviewed.kept)
    chosen = choice.load()
    final_fit = fit_model if bound.design is None else fit_surface
    return add_seasons(bound, final_fit(bound, chosen.choice, double), chosen, double, by)


def review_prediction(
    response: str, *, calibration: Output[Block], review: Output[Review], prediction: Output[Block]
) -> Review:
    """Find the prediction block's wrong references and faulty scans. No choice follows from that."""
    from calfold.validate.review import blocks

    block = prediction.load().measured(response)
    return blocks.review_prediction(block, response, _reviewed(calibration, review))


def predict(
    response: str, *, fit: Output[Fit], prediction: Output[Block], review: Output[Review]
) -> Assessment | None:
    """Predict the rows of the prediction block that have a reference, and that its review has left."""
    from calfold.calibration.result import assess_block

    return assess_block(fit.load(), _reviewed(prediction, review).left, response)


def refit(
    *models: ModelSettings,
    calibration: Output[Block],
    prediction: Output[Block],
    review: Output[Review],
    prediction_review: Output[Review],
    winner: Output[Winner],
    choices: Sequence[Output[CrossValidation]],
    fits: Sequence[Output[Fit]],
    assessments: Sequence[Output[Assessment | None]],
) -> Refit | None:
    """Fit a response's winner on the rows of both blocks that their reviews have left. None if none won.

    The `assessments` are not read. They make this stage wait until every model has been scored.
    """
    from calfold.procedure.refitting import refit_winner

    name = winner.load().model
    if name is None:
        return None
    index = [choice.subject.model for choice in choices].index(name)
    model = models[index]
    return refit_winner(
        model.bind(calibration, review),
        choices[index].load().choice,
        fits[index].load().calibration,
        _reviewed(prediction, prediction_review).left,
        model.response,
    )


def metrics(
    study: Study,
    provenance: Provenance,
    *,
    calibration: Output[Block],
    prediction: Output[Block],
    roster: Output[Roster],
    reviews: Sequence[Output[Review]],
    prediction_reviews: Sequence[Output[Review]],
    choices: Sequence[Output[CrossValidation]],
    outer_folds: Sequence[Output[DoubleCV | Note]],
    shuffles: Sequence[Output[Floats | Note]],
    winners: Sequence[Output[Winner]],
    fits: Sequence[Output[Fit]],
    assessments: Sequence[Output[Assessment | None]],
    refits: Sequence[Output[Refit | None]],
) -> Results:
    """Gather what was found about every model of every response into the result tables."""
    from calfold.results.for_service import with_models_for_service
    from calfold.results.gather import gather_results
    from calfold.results.outcome import Outcome, ResponseOutcome
    from calfold.split.sealing import refuse_to_seal, shown_split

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
    split = shown_split(Split(calibration.load(), prediction.load(), roster.load()), study.split.sealed)
    if study.split.sealed:  # only here, so that no fit depends on whether it is
        refuse_to_seal(split.calibration)
    prediction_review_of = {each.subject.response: each.load() for each in prediction_reviews}
    responses = []
    for (name, models), review, winner in zip(outcomes.items(), reviews, winners, strict=True):
        calibration_rows, prediction_rows = split.measured(name)
        response = ResponseOutcome(
            name=name,
            reviewed_calibration=ReviewedBlock(calibration_rows, review.load()),
            reviewed_prediction=ReviewedBlock(prediction_rows, prediction_review_of.get(name, NO_REVIEW)),
            winner=winner.load(),
            models=models,
        )
        responses.append(response)
    results = gather_results(study, split, responses, provenance)
    return with_models_for_service(
        results, responses, {each.subject.response: each.load() for each in refits}
    )


def _reviewed(block: Output[Block], review: Output[Review]) -> ReviewedBlock:
    """Load a block's rows that have a reference for the review's response, with that review."""
    return ReviewedBlock(block.load().measured(review.subject.response), review.load())


def _load_by_subject(parts: Sequence[Output[T]]) -> dict[Subject, list[T]]:
    """Load the parts, and sort them by model. A model for which the stage did not run has none."""
    loaded = defaultdict(list)
    for part in parts:
        loaded[part.subject].append(part.load())
    return loaded
