"""Which stages run for a study, in what order, and with what. Nothing else decides this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from calfold.methods.blend import Blend
from calfold.procedure import effort, stages
from calfold.procedure.effort import QUICK
from calfold.procedure.runner import WHOLE_STUDY, Output, Runner, SplitOutputs, Subject

if TYPE_CHECKING:
    from calfold.base.arrays import Floats
    from calfold.base.notes import Note
    from calfold.calibration.assessment import Assessment
    from calfold.calibration.refit import Refit
    from calfold.calibration.result import Fit
    from calfold.methods.study import Study
    from calfold.results.results import Results
    from calfold.results.scorings import Provenance
    from calfold.validate.cross_validation import CrossValidation
    from calfold.validate.double import DoubleCV
    from calfold.validate.review.suspects import Review
    from calfold.validate.winner import Winner


@dataclass(frozen=True)
class ReviewOutputs:
    """The reviews of one response's blocks. The prediction block has none if it is absent or sealed."""

    calibration: Output[Review]
    prediction: Output[Review] | None


@dataclass(frozen=True)
class ModelOutputs:
    """The outputs for one model of one response. A list is empty where its stage does not run."""

    choice: Output[CrossValidation]
    outer_folds: list[Output[DoubleCV | Note]]
    shuffles: list[Output[Floats | Note]]
    fit: Output[Fit]
    assessment: Output[Assessment | None] | None


def run_stages(runner: Runner, study: Study, split: SplitOutputs, provenance: Provenance) -> Output[Results]:
    """Review every response, validate and fit its models, refit its winner, and gather the results."""
    models = []
    winners = []
    reviews = []
    refits = []
    for response in study.data.responses:
        reviewed = _run_reviews(runner, study, split, response)
        rivals = [
            _run_model(runner, study, split, reviewed, Subject(response, name)) for name in study.models
        ]
        winner = runner.run(
            Subject(response),
            QUICK,
            stages.winner,
            choices=[model.choice for model in rivals],
            outer_folds=[part for model in rivals for part in model.outer_folds],
        )
        if reviewed.prediction:
            refits.append(_run_refit(runner, study, split, reviewed, rivals, winner))
        reviews.append(reviewed)
        models.extend(rivals)
        winners.append(winner)
    return runner.run(
        WHOLE_STUDY,
        QUICK,
        stages.metrics,
        study,
        provenance,
        calibration=split.calibration,
        prediction=split.prediction,
        roster=split.roster,
        reviews=[each.calibration for each in reviews],
        prediction_reviews=[each.prediction for each in reviews if each.prediction],
        choices=[model.choice for model in models],
        outer_folds=[part for model in models for part in model.outer_folds],
        shuffles=[part for model in models for part in model.shuffles],
        winners=winners,
        fits=[model.fit for model in models],
        assessments=[model.assessment for model in models if model.assessment],
        refits=refits,
    )


def _run_reviews(runner: Runner, study: Study, split: SplitOutputs, response: str) -> ReviewOutputs:
    """Review a response once, so that all its models compete on the same rows."""
    subject = Subject(response)
    outer_folds = study.folds if study.checks.double_cv else None
    work = effort.of_review(outer_folds, runner.megabytes)
    settings = stages.ReviewSettings(
        response, study.data.suspects, bool(study.optimise), outer_folds, study.seed
    )
    review = runner.run(subject, work, stages.review, settings, calibration=split.calibration)
    if study.split.method == "none" or study.split.sealed:
        return ReviewOutputs(review, None)
    of_prediction = runner.run(
        subject,
        effort.of_review(None, runner.megabytes),
        stages.review_prediction,
        response,
        calibration=split.calibration,
        review=review,
        prediction=split.prediction,
    )
    return ReviewOutputs(review, of_prediction)


def _run_refit(
    runner: Runner,
    study: Study,
    split: SplitOutputs,
    reviews: ReviewOutputs,
    rivals: list[ModelOutputs],
    winner: Output[Winner],
) -> Output[Refit | None]:
    """Fit the winner on all samples, once it has been scored. Which model that is shows only then."""
    assert reviews.prediction is not None
    methods = study.models.values()
    response = winner.subject.response
    passes = [effort.of_cross_validation(method, study.folds, runner.megabytes) for method in methods]
    return runner.run(
        winner.subject,
        max(passes, key=lambda each: each.seconds),
        stages.refit,
        *(stages.ModelSettings(response, method, study.folds, study.seed) for method in methods),
        calibration=split.calibration,
        prediction=split.prediction,
        review=reviews.calibration,
        prediction_review=reviews.prediction,
        winner=winner,
        choices=[model.choice for model in rivals],
        fits=[model.fit for model in rivals],
        assessments=[model.assessment for model in rivals if model.assessment],
    )


def _run_model(
    runner: Runner, study: Study, split: SplitOutputs, reviews: ReviewOutputs, subject: Subject
) -> ModelOutputs:
    """Choose a model's setting, check that choice, fit it, and only then open the prediction block."""
    method = study.models[subject.model]
    model = stages.ModelSettings(subject.response, method, study.folds, study.seed)
    selection = study.selection
    calibration = split.calibration
    review = reviews.calibration

    one_pass = effort.of_cross_validation(method, study.folds, runner.megabytes)
    candidates = runner.run_in_parts(
        subject,
        one_pass,
        stages.cross_validate,
        model,
        selection.leading,
        calibration=calibration,
        review=review,
    )
    choice = runner.run(
        subject,
        QUICK,
        stages.select,
        model,
        selection,
        calibration=calibration,
        review=review,
        candidates=candidates,
    )

    outer_folds = []
    if study.checks.double_cv:
        asked = study.checks.double_cv is True
        inner = []
        if len(study.models) > 1 or isinstance(method, Blend) or method.count_candidates() > 1:
            inner = runner.run_in_parts(
                subject,
                effort.of_inner_folds(study.folds, one_pass),
                stages.inner_cv,
                model,
                selection.leading,
                asked,
                calibration=calibration,
                review=review,
            )
        outer_folds = runner.run_in_parts(
            subject,
            effort.of_outer_folds(study.folds, one_pass),
            stages.double_cv,
            model,
            selection,
            asked,
            calibration=calibration,
            review=review,
            inner=inner,
        )

    shuffles = []
    count, asked = method.shuffles(study.checks.shuffles)
    if count:
        work = effort.of_permutations(method, study.folds, one_pass, count)
        shuffles = runner.run_in_parts(
            subject,
            work,
            stages.permute,
            model,
            selection,
            count,
            asked,
            calibration=calibration,
            review=review,
        )

    fit = runner.run(
        subject,
        one_pass,
        stages.fit,
        model,
        study.data.by,
        calibration=calibration,
        review=review,
        choice=choice,
        outer_folds=outer_folds,
    )

    assessment = None
    if reviews.prediction:
        assessment = runner.run(
            subject,
            QUICK,
            stages.predict,
            subject.response,
            fit=fit,
            prediction=split.prediction,
            review=reviews.prediction,
        )
    return ModelOutputs(choice, outer_folds, shuffles, fit, assessment)
