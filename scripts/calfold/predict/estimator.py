"""A scikit-learn regressor, kept as its setting and training data. Only a regressor's name can be given."""

import importlib
import warnings
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from calfold.arrays import Floats
from calfold.errors import InputError
from calfold.predict.domain import centre_and_scale
from calfold.read.names import suggest_name

_MODULES = (
    "svm",
    "linear_model",
    "neighbors",
    "kernel_ridge",
    "gaussian_process",
    "tree",
    "ensemble",
    "neural_network",
    "cross_decomposition",
    "dummy",
)
_SMOOTHNESS = {"rbf": np.inf, "matern": 2.5}  # of a Gaussian process's Matérn kernel


@dataclass(frozen=True)
class _Trained:
    regressor: Any
    centre: Floats | float
    scale: Floats | float
    converged: bool


@dataclass(frozen=True)
class Estimator:
    estimator: str
    parameters: dict[str, Any]
    scale: bool
    seed: int
    X: Floats
    y: Floats

    @cached_property
    def trained(self) -> _Trained:
        from sklearn.exceptions import ConvergenceWarning

        centre, scale = centre_and_scale(self.X, True) if self.scale else (0.0, 1.0)
        Z = (self.X - centre) / scale
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            regressor = self._build(Z)
            try:
                regressor.fit(Z, self.y)
            except (ValueError, TypeError) as error:
                raise self._refusal(error) from None
        return _Trained(regressor, centre, scale, not any(w.category is ConvergenceWarning for w in caught))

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
        parameters = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in self.parameters.items()
        }
        if "random_state" in known and parameters.get("random_state") is None:
            parameters["random_state"] = self.seed
        if kind.__name__ == "GaussianProcessRegressor" and isinstance(parameters.get("kernel"), str):
            parameters = (
                {"normalize_y": True} | parameters | {"kernel": _kernel(self.parameters["kernel"], Z)}
            )
        return regressor.set_params(**parameters)


def _kernel(name: str, Z: Floats) -> Any:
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
    from sklearn.base import RegressorMixin

    regressors = {}
    for module in (importlib.import_module(f"sklearn.{each}") for each in _MODULES):
        for member, kind in vars(module).items():
            if isinstance(kind, type) and issubclass(kind, RegressorMixin) and kind is not RegressorMixin:
                if name.casefold() in (member.casefold(), f"{module.__name__}.{member}".casefold()):
                    return kind
                regressors[member] = kind
    raise InputError(f'estimator: "{name}" is no scikit-learn regressor. {suggest_name(name, regressors)}')
