"""The model for service: a validated model, fitted again on both blocks with every choice fixed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from calfold.base.arrays import Ints
from calfold.base.notes import Note
from calfold.calibration.assessment import Calibration
from calfold.calibration.distances import out_of_fold_distances
from calfold.calibration.in_sample import examine_fit
from calfold.calibration.limits import find_domain
from calfold.config.split import ColumnFolds, KFolds
from calfold.methods.fitted import Fitted, regressors_of
from calfold.preprocessing.chain import FittedChain, FittedStep, apply_chain, selects
from calfold.preprocessing.step import Chain
from calfold.read.columns.seasons import seen_values
from calfold.split.block import Block
from calfold.split.folds import FoldScheme, fold_scheme
from calfold.validate.binding import model_inputs
from calfold.validate.blend_model import BlendModel, baseline
from calfold.validate.choice import Choice
from calfold.validate.model import EVERY, Model, RowIndex, naming_samples
from calfold.validate.regressor_model import RegressorModel

_MOST_FOLDS = 10  # where the declared ones do not reach the prediction block


@dataclass(frozen=True)
class Refit:
    """A response's winner, fitted on all samples."""

    calibration: Calibration
    rows: Ints  # that it was fitted on: their places in the input, from 1
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class _KeepingSelection(RegressorModel):
    """A regressor whose selectors choose nothing anew, and keep the variables that were validated."""

    selected: Mapping[Chain, FittedStep]  # each chain's last step, where that is a selector

    def fit_chains(self, chains: Sequence[Chain], rows: RowIndex = EVERY) -> Iterator[FittedChain]:
        for chain in chains:
            if chain not in self.selected:
                yield from super().fit_chains([chain], rows)
                continue
            [(steps, _)] = super().fit_chains([chain[:-1]], rows)
            steps = (*steps, self.selected[chain])
            yield steps, apply_chain(steps, self.X[rows], self.axis)[0]


def on_rows(model: Model, block: Block, response: str, validated: Fitted) -> Model:
    """Move a model to other rows. Its candidates stay, and so do the variables that `validated` selected."""
    moved: dict[str, Any] = {
        "block": block,
        "inputs": model_inputs(block, model.predictors),
        "y": block.references[response],
        "folds": _folds(model.folds, block),
    }
    selected = _selectors(validated)

    def move(regressor: RegressorModel) -> RegressorModel:
        own = {field.name: getattr(regressor, field.name) for field in fields(RegressorModel)}
        return _KeepingSelection(**(own | moved), selected=selected)

    if isinstance(model, RegressorModel):
        return move(model)
    assert isinstance(model, BlendModel)
    return replace(model, **moved, members={name: move(member) for name, member in model.members.items()})


def _folds(declared: FoldScheme, block: Block) -> FoldScheme:
    """Apply the declared folds to other rows. They serve only to set the limits of T² and Q."""
    config = declared.config
    if isinstance(config, ColumnFolds) and "" in block.column(config.column, "folds.column"):
        config = KFolds(method="venetian", k=min(_MOST_FOLDS, int(block.specimens.max()) + 1))
    return fold_scheme(block, config, declared.seed)


def _selectors(fitted: Fitted) -> dict[Chain, FittedStep]:
    """Find the fitted selector of each chain that ends in one."""
    selectors = {}
    for regressor in regressors_of(fitted):
        steps = regressor.preprocessing.steps
        chain = tuple(each.step for each in steps)
        if selects(chain):
            selectors[chain] = steps[-1]
    return selectors


@naming_samples
def refit_model(model: Model, choice: Choice, validated: Calibration) -> Calibration:
    """Fit the chosen candidate to the model's rows, and set the limits that go with that fit."""
    in_sample = examine_fit(model, choice, model.fit(choice))
    distances = out_of_fold_distances(*baseline(model, choice))
    domain = find_domain(model, in_sample.structure.projection, in_sample.X, distances)
    return replace(validated, model=in_sample.fitted, preprocessing=in_sample.preprocessing, domain=domain)


def with_range_and_seasons(calibration: Calibration, model: Model) -> Calibration:
    """Count the range and the seasons of the model's rows as calibrated.

    The interval's width stays the validated one, since no sample is left to show that it may be narrower.
    """
    interval = calibration.interval
    if interval.calibrated is not None:
        interval = replace(interval, calibrated=(float(np.min(model.z)), float(np.max(model.z))))
    new_season = calibration.new_season
    if new_season is not None and new_season.column is not None:
        cells = model.block.metadata[new_season.column]
        new_season = replace(new_season, seen=seen_values(new_season.column, cells))
    return replace(calibration, interval=interval, new_season=new_season)
