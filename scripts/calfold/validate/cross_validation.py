"""Cross-validate a model under the declared folds, whole or in parts, and choose its setting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.base.parts import WHOLE, Part
from calfold.base.specimens import rows_by_label
from calfold.config.study import CRITERIA, Selection
from calfold.engine.least_squares import aliased_columns
from calfold.methods.method import Setting
from calfold.preprocessing.step import describe_chain
from calfold.validate.model import Model, naming_samples
from calfold.validate.out_of_fold import Trial, out_of_fold
from calfold.validate.rank import check_rank
from calfold.validate.search import Choice, Scores, criteria, first_lowest, search
from calfold.validate.selection import PARSIMONY, select


class CannotCheck(InputError):
    """These data are too few for a check, though the study itself is in order."""

    def skip(self, topic: str, check: str, switch: str, asked: bool) -> Note:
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
    members: tuple[dict[str, Any], ...]  # of a blend: each candidate with its RMSECV and weight
    baseline: Floats | None = None  # (repeats, n): the predictions of a blend's first member alone


@naming_samples
def cross_validate(model: Model, rule: str, part: Part = WHOLE) -> tuple[Scores, Floats]:
    """The scores and the RMSEC (chains, settings) of a part's candidates. Those of other parts are NaN."""
    chains, settings = range(len(model.chains)), range(len(model.settings))
    shape = len(chains), len(settings)
    if not model.method.shares_work and len(settings) >= part.among:
        settings = part.of(len(settings))
        model = replace(model, settings=model.settings[settings.start : settings.stop])
    else:
        chains = part.of(len(chains))
    rmsec, rmsecv = np.full(shape, np.nan), np.full(shape, np.nan)
    rmsec[np.ix_(chains, settings)] = _rmsec(model, chains)
    found = search(model, [(slice(None), model.y[:, None], model.folds.assign())], rule, chains)[0]
    if np.isnan(found.rmsecv[chains]).any():
        check_rank(model)
    rmsecv[:, settings] = found.rmsecv
    predictions = np.full((*found.predictions.shape[:2], shape[1]), np.nan)
    predictions[:, :, settings] = found.predictions
    return replace(found, rmsecv=rmsecv, predictions=predictions), rmsec


def _rmsec(model: Model, chains: range) -> Floats:
    method, rmsec = model.method, np.empty((len(chains), len(model.settings)))
    for row, (_, X) in zip(rmsec, model.fit_chains([model.chains[i] for i in chains]), strict=True):
        if method.least_squares and aliased_columns(X):
            check_rank(model)
        fitted = model.transform.inverse(method.fitted_values(X, model.z, model.settings))
        row[:] = np.sqrt(np.square(model.y[:, None] - fitted).mean(axis=0))
    return rmsec


@naming_samples
def choose(
    model: Model, candidates: Sequence[tuple[Scores, Floats]], selection: Selection
) -> CrossValidation:
    """`candidates` are the parts of `cross_validate`."""
    in_order = sorted((scores for scores, _ in candidates), key=lambda each: each.chain)
    leader = in_order[first_lowest(np.array([each.score for each in in_order]))]
    rmsecv = np.fmin.reduce([each.rmsecv for each in in_order])
    figures = {"RMSECV": rmsecv, "RMSEC": np.fmin.reduce([rmsec for _, rmsec in candidates])}
    choice = select(leader, selection, model)
    by_rule = {}
    if model.method.least_squares:
        scores = {"minimum": rmsecv[:, 0]} | criteria(model, slice(None), model.y)
        figures |= {rule.upper(): scores[rule][:, None] for rule in CRITERIA}
        for rule, values in scores.items():
            chain = first_lowest(values := np.where(np.isnan(rmsecv[:, 0]), np.nan, values))
            by_rule[rule] = Choice(chain, 0, rmsecv[chain, 0], values[chain])
    else:
        for rule in ("minimum", *PARSIMONY) if model.method.order else ("minimum",):
            other = selection.model_copy(update={"rule": rule, "alpha": None})
            by_rule[rule] = choice if rule == selection.rule else select(leader, other, model)
    folds = model.folds.assign()
    predictions = leader.predictions[:, :, choice.setting]
    if np.isnan(choice.score):
        predictions = _where_possible(model, choice, folds)
    notes = [*model.folds.notes, *_notes(model, selection, choice, rmsecv, predictions)]
    notes += [Note("passed over", f"Passed over {reason}") for reason in leader.passed_over]
    members = tuple(
        {"member": name, "preprocessing": describe_chain(model.members[name].chains[each.chain])}
        | {"setting": model.members[name].settings[each.setting].label}
        | {"RMSECV": each.rmsecv, "weight": weight}
        for name, each, weight in choice.members
    )
    return CrossValidation(
        choice,
        tuple(map(describe_chain, model.chains)),
        model.settings,
        figures,
        by_rule,
        predictions,
        folds,
        model.folds.names,
        tuple(notes),
        members,
        leader.baseline,
    )


def _where_possible(model: Model, choice: Choice, folds: Ints) -> Floats:
    """The predictions of a model that led nothing: NaN in just the folds that allow no fit."""
    trials = [Trial(slice(None), model.z[:, None], rows_by_label(labels)) for labels in folds]
    found = out_of_fold(model, {0: model.chains[choice.chain]}, model.X, model.axis, model.specimens, trials)
    return model.transform.inverse(np.array([predictions[:, 0, 0] for *_, predictions in found]))


def _notes(
    model: Model, selection: Selection, choice: Choice, rmsecv: Floats, predictions: Floats
) -> list[Note]:
    notes = []
    if np.isnan(choice.score):
        lost = list(map(model.block.place, np.flatnonzero(np.isnan(predictions).any(axis=0)).tolist()))
        text = (
            "PRESS and the other cross-validated metrics are undefined, and this model cannot win: "
            f"the training rows lose rank, or all but (leverage 1), "
            f"without the fold of {list_names(lost, 3)}."
        )
        return [Note("cv", text, warning=True)]
    if lost_count := np.isnan(rmsecv).sum():
        notes.append(Note("cv", f"Candidates that some fold had too little rank to fit: {lost_count}."))
    if not model.method.order and rmsecv.size > 1 and selection.rule in PARSIMONY:
        text = "These candidates have no order of complexity, so the rule is minimum."
        notes.append(Note("selection", text))
    edges = model.method.edges(model.settings[choice.setting])
    text = "{}, sits at the edge of the range that was tried. A wider range may do better."
    return notes + [Note("edge", text.format(edge), warning=True) for edge in edges]
