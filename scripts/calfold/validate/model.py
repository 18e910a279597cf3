"""A declared method, bound to one response's calibration rows: what the stages ask of any model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.parts import Part
from calfold.methods.design import Design
from calfold.methods.fitted import Fitted
from calfold.methods.method import Method, Setting
from calfold.methods.transforms import TRANSFORMS, Transform
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import Chain
from calfold.read.dataset import Predictors
from calfold.split.block import Block
from calfold.split.folds import FoldScheme
from calfold.validate.choice import Choice, PartScores, Scores

P = ParamSpec("P")
T = TypeVar("T")
RowIndex = Ints | slice
EVERY = slice(None)


@dataclass(frozen=True)
class TrainingSet:
    """Rows on which the candidates are compared: all, or those that an outer fold trains on."""

    rows: RowIndex
    Y: Floats  # (n, m) in the original unit: the references, or shuffles of them
    folds: Ints  # (repeats, n)
    outer_fold: int | None = None  # the one left out, if the first repeat's labels are the other outer folds


@dataclass(frozen=True)
class Model(ABC):
    """A method with its calibration rows and folds, not yet fitted: a `RegressorModel` or a `BlendModel`.

    Its candidates are each chain with each setting.
    """

    method: Method
    settings: tuple[Setting, ...]
    chains: tuple[Chain, ...]
    design: Design | None  # the terms, if the method is a response surface
    predictors: Predictors
    block: Block  # the calibration rows that have a reference; no block of a design
    inputs: Floats  # (n, len(predictors.names))
    y: Floats
    folds: FoldScheme

    @abstractmethod
    def search_part(self, sets: Sequence[TrainingSet], rule: str, part: Part) -> Sequence[PartScores]:
        """Cross-validate a part of the candidates in each set. Each set has one response."""

    @abstractmethod
    def join(self, training: TrainingSet, parts: Sequence[PartScores]) -> Scores:
        """Join what all the parts found in one set."""

    @abstractmethod
    def fit(self, choice: Choice, rows: RowIndex = EVERY) -> Fitted:
        """Fit the chosen candidate to these rows."""

    @abstractmethod
    def rmsec(self, part: Part) -> Floats:
        """Return the RMSEC (chains, settings) of a part's candidates; NaN where it is not at hand."""

    @abstractmethod
    def check_rank(self) -> None:
        """Refuse a model that its rows have too few dimensions for, or whose steps cannot apply."""

    @abstractmethod
    def count_candidates(self) -> int:
        """Count the candidates that a search tries."""

    def predict_held_out(self, choice: Choice, train: Ints, held: Ints) -> Floats:
        """Fit the choice to some rows and predict others, on the fitted scale; NaN if there can be no fit."""
        try:
            return self.fit(choice, train).predict(self.inputs[held], self.predictors)
        except (InputError, np.linalg.LinAlgError):
            return np.full(len(held), np.nan)

    def all_rows(self) -> TrainingSet:
        """Return all the calibration rows, under the declared folds."""
        return TrainingSet(EVERY, self.y[:, None], self.folds.assign())

    @property
    def specimens(self) -> Ints:
        return self.block.specimens

    @property
    def transform(self) -> Transform:
        return TRANSFORMS[self.method.transform]

    @cached_property
    def z(self) -> Floats:
        """The references on the fitted scale."""
        return self.transform.forward(self.y)


def naming_samples(stage: Callable[Concatenate[Model, P], T]) -> Callable[Concatenate[Model, P], T]:
    """Make a stage's errors name the sample, where a step knows a faulty spectrum by its row alone."""

    @wraps(stage)
    def named(model: Model, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with naming_rows(model.block.place):
            return stage(model, *args, **kwargs)

    return named
