"""The whole procedure, from the blocks to the result tables. The rules call the same functions."""

from threadpoolctl import threadpool_limits

from calfold.base.errors import InputError
from calfold.calibration.result import assess_block
from calfold.designs.analyse.fit import fit_and_analyse
from calfold.methods.study import Study
from calfold.results.gather import gather_results
from calfold.results.outcome import Outcome
from calfold.results.results import Results
from calfold.results.scorings import Provenance
from calfold.split.block import Split
from calfold.validate.binding import bind_model
from calfold.validate.cross_validation import choose, cross_validate
from calfold.validate.double import double_cross_validate
from calfold.validate.permutation import permute
from calfold.validate.winner import find_winner


def run_procedure(study: Study, split: Split, provenance: Provenance) -> Results:
    winners, outcomes = {}, {}
    with threadpool_limits(1):  # as in a job; the matrices are too small to gain from more
        for response in study.data.responses:
            outcomes[response] = models = dict[str, Outcome]()
            for name in study.models:
                try:
                    models[name] = _outcome(study, split, response, name)
                except InputError as error:
                    raise InputError(f"model {name} for {response}: {error}") from None
            winners[response] = find_winner(
                {name: each.chosen for name, each in models.items()},
                {name: each.outer_folds for name, each in models.items()},
            )
        return gather_results(study, split, winners, outcomes, provenance)


def _outcome(study: Study, split: Split, response: str, name: str) -> Outcome:
    method, selection, checks = study.models[name], study.selection, study.checks
    model = bind_model(split.calibration, response, method, study.folds, study.seed)
    chosen = choose(model, [cross_validate(model, selection.leading)], selection)
    outer_folds = (
        [double_cross_validate(model, selection, checks.double_cv is True)] if checks.double_cv else []
    )
    count, asked = method.shuffles(checks.shuffles)
    shuffles = [permute(model, selection, count, asked)] if count else []
    fit = fit_and_analyse(model, chosen, outer_folds)
    assessment = None if study.split.sealed else assess_block(fit, split.prediction, response)
    return Outcome(chosen, outer_folds, shuffles, fit, assessment)
