"""What every method declares. Nothing outside this folder asks which method it has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.notes import Note
from calfold.base.papers import Paper
from calfold.config.section import Section
from calfold.engine.rescaled import Factors
from calfold.methods.design import Design
from calfold.methods.projection import Projection, principal_projection
from calfold.preprocessing.declared import Chains, count_chains, expand_chains
from calfold.preprocessing.step import Chain
from calfold.read.dataset import Predictors

Cite = Callable[[Paper], str]  # gives the citation in brackets, the first time


@dataclass(frozen=True)
class Setting:
    label: str = ""
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Structure:
    """What a fit shows of its training rows. A method leaves out what it does not know."""

    projection: Projection
    p: float | None = None  # parameters, intercept included
    leverage: Floats | None = None
    vip: Floats | None = None
    notes: tuple[Note, ...] = ()


class Regression(Protocol):
    """A fit, as it is stored: a dataclass of numbers and arrays, with a literal `kind` as its tag."""

    def predict(self, X: Floats) -> Floats: ...


class Method(Section):
    """A method's keys in the study file, and all that it does. It must give `words`, `stored` and `fit`."""

    method: str
    transform: Literal["none", "log", "sqrt"] = "none"
    """Fit the natural logarithm or square root of the response. Errors stay in the original unit."""

    words: ClassVar[str]
    paper: ClassVar[Paper | None] = None
    stored: ClassVar[type | None]  # what `fit` gives
    order: ClassVar[str | None] = None  # the value along which the settings run from simple to complex
    least_squares: ClassVar[bool] = False  # so it has t intervals, an analysis of variance, AIC and BIC
    shares_work: ClassVar[bool] = False  # one cross-validation serves many settings and shuffles cheaply
    refits_shuffles: ClassVar[bool] = False  # so it shares work among settings only
    shuffle_cost: ClassVar[float] = 0.08  # where they share work, against one cross-validation
    _seed: int = 0

    def settings(self) -> tuple[Setting, ...]:
        return (Setting(),)

    def fit(self, X: Floats, y: Floats, setting: Setting) -> Regression:
        raise NotImplementedError

    def predict_settings(self, X: Floats, y: Floats, new: Floats, settings: Sequence[Setting]) -> Floats:
        """(len(new), settings), from a fit on X and y."""
        return np.column_stack([self.fit(X, y, setting).predict(new) for setting in settings])

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        """Predictions (n, m, settings) for the rows that `folds` hold out; NaN where there can be none.

        This plain loop is the definition. A method may give the same numbers sooner.
        """
        predictions = np.full((*Y.shape, len(settings)), np.nan)
        for held in folds:
            X_train = np.delete(X, held, axis=0)
            for response, y in enumerate(np.delete(Y, held, axis=0).T):
                predictions[held, response] = self.predict_settings(X_train, y, X[held], settings)
        return predictions

    def cross_validate_rescaled(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting], factors: Factors
    ) -> Floats:
        """The same, where each fold multiplies the rows by its `factors`. NaN leaves a fold undone."""
        return np.full((*Y.shape, len(settings)), np.nan)

    def fitted_values(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Floats:
        """(n, settings), or NaN where that would take a fit for each setting."""
        return np.full((len(y), len(settings)), np.nan)

    def project(self, X: Floats, y: Floats, setting: Setting) -> Projection:
        """The space in which T² and Q are measured."""
        return principal_projection(X, self.autoscales)

    def structure(self, X: Floats, y: Floats, setting: Setting, fitted: Any) -> Structure:
        return Structure(self.project(X, y, setting))

    def members(self, predictors: Predictors, rows: int) -> dict[str, "Method"]:
        """The methods on whose out-of-fold predictions this one builds, in place of a fit of its own.

        The first is the baseline, which gives T², Q and the permutation test.
        """
        return {}

    def weigh(self, predictions: Floats, y: Floats) -> Floats:
        """A weight for each column of the members' out-of-fold predictions."""
        raise NotImplementedError

    @property
    def autoscales(self) -> bool:
        return False

    def chains(self) -> tuple[Chain, ...]:
        return ((),)

    def count_settings(self) -> int:
        return len(self.settings())

    def count_candidates(self) -> int:
        return self.count_settings()

    def label_columns(self) -> tuple[str, ...]:
        """Columns beside the predictors whose levels the model takes too."""
        return ()

    def design(self, predictors: Predictors, inputs: Floats) -> Design | None:
        """The terms that stand in for the predictors."""
        return None

    def reduced(self, design: Design, X: Floats, y: Floats) -> tuple["Method", Design, bool]:
        """The method and terms that are left after any reduction, and whether these stand out from noise."""
        return self, design, True

    @property
    def takes_whole_plots(self) -> bool:
        return False

    def bind(self, predictors: Predictors, seed: int) -> Self:
        bound = self.model_copy()
        bound._seed = seed
        return bound

    def check_size(self, rows: int, columns: int) -> None:
        """Refuse what a fold's training rows cannot support, without fitting."""

    def check_rank(
        self, X: Floats, y: Floats, folds: Sequence[Ints], after: str, settings: Sequence[Setting]
    ) -> None:
        """The same, where it depends on the values. `after` names the preprocessing."""

    def edges(self, setting: Setting) -> list[str]:
        """How a choice sits at the edge of what was tried."""
        settings = self.settings()
        at_edge = self.order and len(settings) > 1 and setting in (settings[0], settings[-1])
        return [f"The choice, {setting.label}"] if at_edge else []

    def seconds(self, megabytes: float) -> float:
        """A rough cost of one fold of one chain. It sets time limits and parts, never a number."""
        if self.shares_work:
            return 0.0003 + 0.0005 * megabytes
        return self.count_settings() * (0.02 + 0.1 * megabytes)

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        """How many shuffles the permutation test takes, and whether the config asked for them."""
        return (199, False) if asked is None else (asked, True)

    def describe(self) -> str:
        """What it is, before its chosen setting is named."""
        return self.words

    def describe_search(self, cite: Cite, design: Design | None) -> str:
        """What was tried, for the methods text."""
        return self.words + (cite(self.paper) if self.paper else "")

    def remark(self, cite: Cite) -> str:
        """A sentence for the methods text's conventions."""
        return ""


class SpectralMethod(Method):
    scale: bool = False
    """Divide each predictor by its standard deviation in the training rows."""
    preprocessing: Chains = ((),)
    """Alternative chains of steps, compared by cross-validation. `[]` is the raw data."""

    @property
    def autoscales(self) -> bool:
        return self.scale

    def chains(self) -> tuple[Chain, ...]:
        return expand_chains(self.preprocessing)

    def count_candidates(self) -> int:
        return self.count_settings() * count_chains(self.preprocessing)
