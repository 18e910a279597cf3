"""Cross-validate a model under the declared folds, whole or in parts, and choose its setting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.base.parts import WHOLE, Part
from calfold.base.specimens import rows_by_label
from calfold.config.study import CRITERIA, Selection
from calfold.methods.method import Setting
from calfold.methods.regressor import Regressor
from calfold.preprocessing.step import describe_chain
from calfold.validate.choice import Choice, PartScores, Scores, first_lowest
from calfold.validate.model import EVERY, Model, naming_samples
from calfold.validate.out_of_fold import Trial
from calfold.validate.regressor_model import RegressorModel, is_least_squares
from calfold.validate.selection import PARSIMONY, select


class CannotCheck(InputError):
    """These data are too few for a check, though the study itself is in order."""

    def skip(self, topic: str, check: str, switch: str, asked: bool) -> Note:
        """Return a warning that the check was skipped, or raise an error if the config `asked` for it."""
        if asked:
            raise InputError(f"{check} cannot run: {self} Set {switch} under checks.")
        return Note(topic, f"{check} was skipped: {self}", warning=True)


@dataclass(frozen=True)
class CrossValidation:
    """A model's candidates, and its choice among them."""

    choice: Choice
    chains: tuple[str, ...]
    settings: tuple[Setting, ...]
    figures: dict[str, Floats]  # RMSECV, RMSEC, and AIC and BIC for least squares; (chains, settings)
    by_rule: dict[str, Choice]  # what each rule that applies would pick
    predictions: Floats  # (repeats, n), out of fold
    folds: Ints  # (repeats, n)
    fold_names: tuple[str, ...]
    notes: tuple[Note, ...]
    baseline: Floats | None  # (repeats, n): the predictions of a blend's baseline alone


@naming_samples
def cross_validate(model: Model, rule: str, part: Part = WHOLE) -> tuple[PartScores, Floats]:
    """Return the scores and the RMSEC (chains, settings) of a part's candidates. Other parts' are NaN."""
    rmsec = model.rmsec(part)
    [scores] = model.search_part([model.all_rows()], rule, part)
    return scores, rmsec


@naming_samples
def choose(
    model: Model, candidates: Sequence[tuple[PartScores, Floats]], selection: Selection
) -> CrossValidation:
    """Join the parts that `cross_validate` gave, and choose a candidate by the selection rule."""
    leader = model.join(model.all_rows(), [scores for scores, _ in candidates])
    rmsecv = leader.rmsecv
    if np.isnan(rmsecv).any():
        model.check_rank()
    choice = select(leader, selection, model)
    figures = {"RMSECV": rmsecv, "RMSEC": np.fmin.reduce([rmsec for _, rmsec in candidates])}
    if is_least_squares(model):
        criteria = model.criteria(EVERY, model.y)
        figures |= {rule.upper(): criteria[rule][:, None] for rule in CRITERIA}
        by_rule = _choices_by_criteria(rmsecv[:, 0], criteria)
    else:
        by_rule = _choices_by_parsimony(model, leader, selection, choice)

    notes = list(model.folds.notes)
    if np.isnan(choice.score):
        predictions = _predict_where_possible(model, choice)
        notes.append(_lost_rank_note(model, predictions))
    else:
        predictions = leader.predictions[:, :, choice.setting]
        notes += _selection_notes(model, selection, choice, rmsecv)
    notes += [Note("passed over", f"Passed over {reason}") for reason in leader.passed_over]
    return CrossValidation(
        choice=choice,
        chains=tuple(map(describe_chain, model.chains)),
        settings=model.settings,
        figures=figures,
        by_rule=by_rule,
        predictions=predictions,
        folds=model.folds.assign(),
        fold_names=model.folds.names,
        notes=tuple(notes),
        baseline=leader.baseline,
    )


def _choices_by_criteria(rmsecv: Floats, criteria: dict[str, Floats]) -> dict[str, Choice]:
    """Find the chain of least squares that each of RMSECV, AIC and BIC would pick."""
    by_rule = {}
    for rule, scores in ({"minimum": rmsecv} | criteria).items():
        scores = np.where(np.isnan(rmsecv), np.nan, scores)
        chain = first_lowest(scores)
        by_rule[rule] = Choice(chain, 0, rmsecv[chain], scores[chain])
    return by_rule


def _choices_by_parsimony(
    model: Model, leader: Scores, selection: Selection, choice: Choice
) -> dict[str, Choice]:
    """Find the setting that each rule would pick. Only ordered settings have more than one rule."""
    rules = ["minimum", *PARSIMONY] if model.method.order else ["minimum"]
    by_rule: dict[str, Choice] = {}
    for rule in rules:
        if rule == selection.rule:
            by_rule[rule] = choice
        else:
            by_rule[rule] = select(leader, selection.model_copy(update={"rule": rule, "alpha": None}), model)
    return by_rule


def _predict_where_possible(model: Model, choice: Choice) -> Floats:
    """Cross-validate a candidate that some folds cannot fit, with NaN in just those."""
    assert isinstance(model, RegressorModel)  # a blend passes such candidates over
    trials = [Trial(EVERY, model.z[:, None], rows_by_label(labels)) for labels in model.folds.assign()]
    repeats = [predictions[:, 0, 0] for _, _, predictions in model.out_of_fold([choice.chain], trials)]
    return model.transform.inverse(np.array(repeats))


def _lost_rank_note(model: Model, predictions: Floats) -> Note:
    rows = np.flatnonzero(np.isnan(predictions).any(axis=0))
    lost = [model.block.place(row) for row in rows.tolist()]
    text = (
        "PRESS and the other cross-validated metrics are undefined, and this model cannot win: "
        "the training rows lose rank, or all but (leverage 1), "
        f"without the fold of {list_names(lost, 3)}."
    )
    return Note("cv", text, warning=True)


def _selection_notes(model: Model, selection: Selection, choice: Choice, rmsecv: Floats) -> list[Note]:
    notes = []
    unfitted = np.isnan(rmsecv).sum()
    if unfitted:
        notes.append(Note("cv", f"Candidates that some fold had too little rank to fit: {unfitted}."))
    if not model.method.order and rmsecv.size > 1 and selection.rule in PARSIMONY:
        text = "These candidates have no order of complexity, so the rule is minimum."
        notes.append(Note("selection", text))
    if isinstance(model.method, Regressor):
        for edge in model.method.edges(model.settings[choice.setting]):
            text = f"{edge}, sits at the edge of the range that was tried. A wider range may do better."
            notes.append(Note("edge", text))
    return notes
