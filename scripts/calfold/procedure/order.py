"""Which stages run for a study, in what order, and with what. Nothing else decides this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from calfold.procedure import effort, stages
from calfold.procedure.effort import QUICK
from calfold.procedure.runner import WHOLE_STUDY, Output, Runner, SplitOutputs, Subject

if TYPE_CHECKING:
    from calfold.base.arrays import Floats
    from calfold.base.notes import Note
    from calfold.calibration.assessment import Assessment
    from calfold.calibration.result import Fit
    from calfold.methods.study import Study
    from calfold.results.results import Results
    from calfold.results.scorings import Provenance
    from calfold.validate.cross_validation import CrossValidation
    from calfold.validate.double import DoubleCV


@dataclass(frozen=True)
class ModelOutputs:
    """The outputs for one model of one response. A list is empty where its stage does not run."""

    choice: Output[CrossValidation]
    outer_folds: list[Output[DoubleCV | Note]]
    shuffles: list[Output[Floats | Note]]
    fit: Output[Fit]
    assessment: Output[Assessment | None] | None


def run_stages(runner: Runner, study: Study, split: SplitOutputs, provenance: Provenance) -> Output[Results]:
    """Validate and fit every model of every response, and gather the results."""
    models = []
    winners = []
    for response in study.data.responses:
        rivals = [_run_model(runner, study, split, Subject(response, name)) for name in study.models]
        winner = runner.run(
            Subject(response),
            QUICK,
            stages.winner,
            choices=[model.choice for model in rivals],
            outer_folds=[part for model in rivals for part in model.outer_folds],
        )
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
        choices=[model.choice for model in models],
        outer_folds=[part for model in models for part in model.outer_folds],
        shuffles=[part for model in models for part in model.shuffles],
        winners=winners,
        fits=[model.fit for model in models],
        assessments=[model.assessment for model in models if model.assessment],
    )


def _run_model(runner: Runner, study: Study, split: SplitOutputs, subject: Subject) -> ModelOutputs:
    """Choose a model's setting, check that choice, fit it, and only then open the prediction block."""
    method = study.models[subject.model]
    model = stages.ModelSettings(subject.response, method, study.folds, study.seed)
    selection = study.selection
    calibration = split.calibration

    one_pass = effort.of_cross_validation(method, study.folds, runner.megabytes)
    candidates = runner.run_in_parts(
        subject, one_pass, stages.cross_validate, model, selection.leading, calibration=calibration
    )
    choice = runner.run(
        subject, QUICK, stages.select, model, selection, calibration=calibration, candidates=candidates
    )

    outer_folds = []
    if study.checks.double_cv:
        asked = study.checks.double_cv is True
        work = effort.of_double_cv(study.folds, one_pass)
        outer_folds = runner.run_in_parts(
            subject, work, stages.double_cv, model, selection, asked, calibration=calibration
        )

    shuffles = []
    count, asked = method.shuffles(study.checks.shuffles)
    if count:
        work = effort.of_permutations(method, study.folds, one_pass, count)
        shuffles = runner.run_in_parts(
            subject, work, stages.permute, model, selection, count, asked, calibration=calibration
        )

    fit = runner.run(
        subject, one_pass, stages.fit, model, calibration=calibration, choice=choice, outer_folds=outer_folds
    )

    assessment = None
    if study.split.method != "none" and not study.split.sealed:
        assessment = runner.run(
            subject, QUICK, stages.predict, subject.response, fit=fit, prediction=split.prediction
        )
    return ModelOutputs(choice, outer_folds, shuffles, fit, assessment)
