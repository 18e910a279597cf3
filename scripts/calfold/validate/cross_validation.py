"""Cross-validate a model under the declared folds, whole or in parts, and choose its setting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.config.study import CRITERIA, Selection
from calfold.engine.least_squares import aliased_columns
from calfold.errors import InputError
from calfold.models.catalogue import Model
from calfold.models.linear import Latent, LeastSquares
from calfold.models.regressor import Setting
from calfold.models.sklearn_grid import SklearnGrid
from calfold.notes import Note
from calfold.preprocessing.chain import fit_chains
from calfold.preprocessing.step import describe_chain
from calfold.read.names import list_names
from calfold.split.units import rows_by_label
from calfold.validate.out_of_fold import Trial, out_of_fold
from calfold.validate.rank import check_rank
from calfold.validate.search import Search, Task, criteria, first_lowest, search
from calfold.validate.selection import PARSIMONY, Choice, select


class CannotCheck(InputError):
    """These data are too few for a check, though the study itself is sound."""


@dataclass(frozen=True)
class Part:
    """One of several jobs that share a piece of work."""

    index: int = 0
    count: int = 1

    def of(self, size: int) -> range:
        return range(size * self.index // self.count, size * (self.index + 1) // self.count)


@dataclass(frozen=True)
class Candidates:
    """Every candidate's figures, each (chains, settings). Those of other parts are NaN."""

    search: Search
    rmsec: Floats


@dataclass(frozen=True)
class Chosen:
    choice: Choice
    chains: tuple[str, ...]
    settings: tuple[Setting, ...]
    figures: dict[str, Floats]  # RMSECV, RMSEC, and AIC and BIC for least squares; (chains, settings)
    by_rule: dict[str, Choice]  # what each rule that applies would pick
    predictions: Floats  # (repeats, n), out of fold
    folds: Ints  # (repeats, n)
    fold_names: tuple[str, ...]
    notes: tuple[Note, ...]


def cross_validate(model: Model, rule: str, part: Part) -> Candidates:
    """A part takes some of a scikit-learn grid, or else some of the chains."""
    chains, settings = range(len(model.chains)), range(len(model.regressor.settings))
    shape = len(chains), len(settings)
    if isinstance(model.regressor, SklearnGrid) and len(settings) >= part.count:
        settings = part.of(len(settings))
        model = replace(model, regressor=model.regressor.only(settings))
    else:
        chains = part.of(len(chains))
    rmsec, rmsecv = np.full(shape, np.nan), np.full(shape, np.nan)
    rmsec[np.ix_(chains, settings)] = _rmsec(model, chains)
    found = search(model, [Task(slice(None), model.y[:, None], model.folds.assign())], rule, chains)[0]
    rmsecv[:, settings] = found.rmsecv
    predictions = np.full((*found.predictions.shape[:2], shape[1]), np.nan)
    predictions[:, :, settings] = found.predictions
    if isinstance(model.regressor, Latent) and np.isnan(rmsecv[chains]).any():
        check_rank(model)
    return Candidates(replace(found, rmsecv=rmsecv, predictions=predictions), rmsec)


def _rmsec(model: Model, chains: range) -> Floats:
    z = model.transform.forward(model.y)
    rmsec = np.empty((len(chains), len(model.regressor.settings)))
    fits = fit_chains(
        [model.chains[i] for i in chains], model.X, model.axis, z, model.units, model.regressor.scale
    )
    for row, (_, X) in zip(rmsec, fits, strict=True):
        if isinstance(model.regressor, LeastSquares) and aliased_columns(X):
            check_rank(model)
        fitted = model.transform.inverse(model.regressor.fitted_values(X, z))
        row[:] = np.sqrt(np.square(model.y[:, None] - fitted).mean(axis=0))
    return rmsec


def choose(model: Model, parts: Sequence[Candidates], selection: Selection, seed: int) -> Chosen:
    in_order = sorted((part.search for part in parts), key=lambda each: each.chain)
    leader = in_order[first_lowest(np.array([each.score for each in in_order]))]
    rmsecv = np.fmin.reduce([part.search.rmsecv for part in parts])
    figures = {"RMSECV": rmsecv, "RMSEC": np.fmin.reduce([part.rmsec for part in parts])}
    ordered = model.regressor.ordered
    choice = select(leader, selection, ordered, seed)
    by_rule = {}
    if isinstance(model.regressor, LeastSquares):
        scores = {"minimum": rmsecv[:, 0]} | criteria(model, slice(None), model.y)
        figures |= {rule.upper(): scores[rule][:, None] for rule in CRITERIA}
        for rule, values in scores.items():
            chain = first_lowest(values := np.where(np.isnan(rmsecv[:, 0]), np.nan, values))
            by_rule[rule] = Choice(chain, 0, rmsecv[chain, 0], values[chain])
    else:
        for rule in ("minimum", *PARSIMONY) if ordered else ("minimum",):
            other = selection.model_copy(update={"rule": rule, "alpha": None})
            by_rule[rule] = choice if rule == selection.rule else select(leader, other, ordered, seed)
    folds = model.folds.assign()
    predictions = leader.predictions[:, :, choice.setting]
    if np.isnan(choice.score):
        predictions = _where_possible(model, choice, folds)
    return Chosen(
        choice,
        tuple(map(describe_chain, model.chains)),
        model.regressor.settings,
        figures,
        by_rule,
        predictions,
        folds,
        model.folds.names,
        model.folds.notes + tuple(_notes(model, selection, choice, rmsecv, predictions)),
    )


def _where_possible(model: Model, choice: Choice, folds: Ints) -> Floats:
    """The predictions of a model that led nothing: NaN in just the folds that allow no fit."""
    z = model.transform.forward(model.y)[:, None]
    trials = [Trial(slice(None), z, model.units, rows_by_label(labels)) for labels in folds]
    found = out_of_fold(model.regressor, {0: model.chains[choice.chain]}, model.X, model.axis, trials)
    return model.transform.inverse(np.array([predictions[:, 0, 0] for *_, predictions in found]))


def _notes(
    model: Model, selection: Selection, choice: Choice, rmsecv: Floats, predictions: Floats
) -> list[Note]:
    regressor, notes = model.regressor, []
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
    if not regressor.ordered and rmsecv.size > 1 and selection.rule in PARSIMONY:
        notes.append(
            Note("selection", "These candidates have no order of complexity, so the rule is minimum.")
        )
    last = len(regressor.settings) - 1
    edges = []
    if isinstance(regressor, SklearnGrid):
        for name, value in regressor.points[choice.setting].items():
            tried = {point[name] for point in regressor.points}
            if (
                len(tried) > 2
                and all(type(v) in (int, float) for v in tried)
                and value in (min(tried), max(tried))
            ):
                edges.append(f"The choice of {name}, {value:g}")
    elif last and choice.setting in ((last,) if isinstance(regressor, Latent) else (0, last)):
        edges.append(f"The choice, {regressor.settings[choice.setting].label}")
    text = "{}, sits at the edge of the range that was tried. A wider range may do better."
    return notes + [Note("edge", text.format(edge), warning=True) for edge in edges]
