"""A scikit-learn regressor, kept as its setting and training data. Only a regressor's name can be given."""

import itertools
import math
import warnings
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, StrictInt, ValidationInfo, model_validator

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import suggest_name
from calfold.base.notes import Note
from calfold.base.papers import Paper
from calfold.base.wording import series
from calfold.config.section import Candidates
from calfold.methods.method import Cite, Setting
from calfold.methods.projection import centre_and_scale
from calfold.methods.regressor import SpectralMethod, Structure
from calfold.preprocessing.step import describe_parameter
from calfold.read.dataset import Predictors
from calfold.read.stored import as_tuples

_Value = bool | int | float | str | tuple[int | float, ...] | None
_SMOOTHNESS = {"rbf": np.inf, "matern": 2.5}  # of a Gaussian process's Matérn kernel


@dataclass(frozen=True)
class _Trained:
    regressor: Any
    centre: Floats | float
    scale: Floats | float
    converged: bool


@dataclass(frozen=True)
class Estimator:
    """A regressor's name, setting and training data. It is fitted on first use."""

    estimator: str
    parameters: dict[str, Any]
    scale: bool
    seed: int
    X: Floats
    y: Floats
    kind: Literal["scikit-learn"] = "scikit-learn"

    holds: ClassVar = ("predictors", "references")

    @cached_property
    def trained(self) -> _Trained:
        from sklearn.exceptions import ConvergenceWarning

        centre: Floats | float = 0.0
        scale: Floats | float = 1.0
        if self.scale:
            centre, scale = centre_and_scale(self.X, True)
        Z = (self.X - centre) / scale
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            regressor = self._build(Z)
            try:
                regressor.fit(Z, self.y)
            except (ValueError, TypeError) as error:
                raise self._refusal(error) from None
        converged = not any(warning.category is ConvergenceWarning for warning in caught)
        return _Trained(regressor, centre, scale, converged)

    def predict(self, X: Floats) -> Floats:
        if not len(X):
            return np.empty(0)
        trained = self.trained
        try:
            return np.ravel(trained.regressor.predict((X - trained.centre) / trained.scale)).astype(float)
        except ValueError as error:
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> InputError:
        return InputError(f"{self.estimator} refuses its grid: {str(error).splitlines()[0]} Change the grid.")

    def _build(self, Z: Floats) -> Any:
        """Make the scikit-learn object, with its parameters set."""
        kind = find_regressor(self.estimator)
        try:
            regressor = kind()
        except TypeError:
            raise InputError(
                f"estimator: {self.estimator} wraps other estimators. Name a plain regressor."
            ) from None
        known = regressor.get_params()
        for name in self.parameters:
            if name not in known:
                raise InputError(
                    f'grid: {self.estimator} has no parameter "{name}". {suggest_name(name, known)}'
                )
        if "n_jobs" in self.parameters:
            raise InputError("grid: the workflow shares out the cores. Remove n_jobs, and raise --cores.")
        parameters = as_tuples(self.parameters)
        if "random_state" in known and parameters.get("random_state") is None:
            parameters["random_state"] = self.seed
        if kind.__name__ == "GaussianProcessRegressor" and isinstance(parameters.get("kernel"), str):
            parameters["kernel"] = _kernel(parameters["kernel"], Z)
            parameters.setdefault("normalize_y", True)
        return regressor.set_params(**parameters)


class ScikitLearn(SpectralMethod):
    """A scikit-learn regressor."""

    method: Literal["sklearn"]
    estimator: str
    """The regressor's class name, such as `SVR` or `RandomForestRegressor`."""
    grid: dict[str, Candidates[_Value]] = Field(default_factory=dict)
    """Each parameter's value, or list of values to try."""
    permutations: StrictInt | None = Field(default=None, ge=0, le=99_999)
    """Shuffles for this model's permutation test, in place of `checks.permutations`."""
    _seed: int = 0

    words = "a scikit-learn regressor"
    stored = Estimator
    paper: ClassVar[Paper] = Paper(
        "pedregosa2011",
        author="Pedregosa, F. and Varoquaux, G. and others",
        year="2011",
        title="Scikit-learn: machine learning in Python",
        journal="Journal of Machine Learning Research",
        volume="12",
        pages="2825--2830",
    )

    @model_validator(mode="before")
    @classmethod
    def _with_a_kernel(cls, keys: Any, info: ValidationInfo) -> Any:
        """Give a Gaussian process a kernel. scikit-learn's own has a fixed length of 1, and predicts 0."""
        if not isinstance(keys, dict) or (info.context or {}).get("resolved"):
            return keys
        is_process = str(keys.get("estimator")).casefold().endswith("gaussianprocessregressor")
        grid = keys.get("grid") or {}
        if is_process and isinstance(grid, dict) and not grid.get("kernel"):
            return keys | {"grid": grid | {"kernel": "rbf"}}
        return keys

    def bind(self, predictors: Predictors, seed: int) -> Self:
        bound = self.model_copy()
        bound._seed = seed
        return bound

    def count_settings(self) -> int:
        return math.prod(map(len, self.grid.values()))

    def settings(self) -> tuple[Setting, ...]:
        settings = []
        for values in itertools.product(*self.grid.values()):
            point = dict(zip(self.grid, values, strict=True))
            label = ", ".join(describe_parameter(name, value) for name, value in point.items())
            settings.append(Setting(label, {"grid": point}))
        return tuple(settings)

    def fit(self, X: Floats, y: Floats, setting: Setting) -> Estimator:
        return Estimator(self.estimator, setting.values["grid"], self.scale, self._seed, X, y)

    def structure(self, X: Floats, y: Floats, setting: Setting, fitted: Estimator) -> Structure:
        text = f"{self.estimator} did not converge. Raise max_iter in its grid, or set scale: true."
        notes = () if fitted.trained.converged else (Note("fit", text, warning=True),)
        return Structure(self.project(X, y, setting), notes=notes)

    def edges(self, setting: Setting) -> list[str]:
        edges = []
        for name, value in setting.values["grid"].items():
            tried: set[Any] = set(self.grid[name])
            numeric = all(type(each) in (int, float) for each in tried)
            if numeric and len(tried) > 2 and value in (min(tried), max(tried)):
                edges.append(f"The choice of {name}, {value:g}")
        return edges

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        if self.permutations is not None:
            asked = self.permutations
        return asked or 0, asked is not None

    def describe(self) -> str:
        return f"scikit-learn's {self.estimator}"

    def describe_search(self, cite: Cite) -> str:
        grid = " and ".join(f"{key} = {series(map(str, values), 'or')}" for key, values in self.grid.items())
        text = f"the {self.estimator} of scikit-learn{cite(self.paper)}"
        return f"{text}, with {grid}" if grid else text


def _kernel(name: str, Z: Floats) -> Any:
    """Make a Gaussian process's kernel, with noise, for the predictors Z."""
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    if name not in _SMOOTHNESS:
        raise InputError(
            f'grid: "{name}" is no kernel for a Gaussian process. {suggest_name(name, _SMOOTHNESS)}'
        )
    length = float(np.sqrt(Z.var(axis=0).sum())) or 1.0  # the optimiser starts at the data's own scale
    shape = Matern(length, (1e-3 * length, 1e4 * length), nu=_SMOOTHNESS[name])
    return ConstantKernel(1.0, (1e-3, 1e8)) * shape + WhiteKernel(0.1, (1e-8, 10))


@cache
def find_regressor(name: str) -> Any:
    """Find a scikit-learn regressor's class by its name, in any letter case."""
    from sklearn.utils import all_estimators

    regressors = dict(all_estimators("regressor"))
    for member, kind in regressors.items():
        module = kind.__module__.split(".")[1]
        if name.casefold() in (member.casefold(), f"sklearn.{module}.{member}".casefold()):
            return kind
    raise InputError(f'estimator: "{name}" is no scikit-learn regressor. {suggest_name(name, regressors)}')
