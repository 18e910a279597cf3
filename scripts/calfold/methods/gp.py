"""Gaussian process regression: kernel ridge on spectra, and kriging on named predictors."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from calfold.base.arrays import Floats, Ints
from calfold.base.papers import Paper
from calfold.base.wording import series
from calfold.config.section import Candidates, Positive
from calfold.engine import intervals, kernels, kriging
from calfold.engine.layout import other_rows
from calfold.engine.scores import pls_rotations
from calfold.engine.standardise import rough_centre, standardise
from calfold.methods.foldwise import FoldwiseMethod
from calfold.methods.interval_ridge import CUTS, IntervalRidge
from calfold.methods.method import Cite, Setting
from calfold.read.dataset import Predictors

KernelName = Literal["rbf", "matern32", "matern52"]

FEWEST_IN_A_SPECTRUM = 16
MOST_LENGTH_SCALES = 100
_NAMES = {"rbf": "RBF", "matern32": "Matérn 3/2", "matern52": "Matérn 5/2"}
# Spectra are near linear in what they predict, so the length scales are long.
_KERNELS = (("rbf", 2.0), ("rbf", 5.0), ("matern32", 8.0))
_PENALTIES = {
    "euclidean": tuple(float(f"{m}e{e}") for e in range(-6, 1) for m in (1, 3)),
    "intervals": (1e-4, 1e-3, 1e-2, 1e-1),
}
_MOST_POINTS = {"euclidean": 2000, "ard": 2000, "intervals": 600}  # the last has few dimensions to span
_SCORES = 15
_UPDATES = 8


@dataclass(frozen=True)
class KernelSum:
    """A fitted Gaussian process: a weighted sum of kernels, one at each point."""

    centre: Floats  # (p,)
    rotations: Floats  # (p, A), or (p,) to scale each predictor; they give lengths in length scales
    kernel: KernelName
    points: Floats  # (m, A)
    coefficients: Floats  # (m,)
    intercept: float
    noise: float | None  # over the signal's variance; None where rows were weighted, or points are landmarks
    kind: Literal["kernel"] = "kernel"

    @property
    def holds(self) -> tuple[str, ...]:
        # The coefficients solve a system whose right-hand side is the references, so they give these back.
        return ("scores" if self.rotations.ndim == 2 else "predictors", "references")

    def predict(self, X: Floats) -> Floats:
        return self.intercept + kernels.combine(self.kernel, self._place(X), self.points, self.coefficients)

    def mean_sd(self, X: Floats) -> Floats:
        """Return each prediction's posterior standard deviation, without the noise; NaN if unknown."""
        if self.noise is None:
            return np.full(len(X), np.nan)
        return kernels.posterior_sd(self.kernel, self._place(X), self.points, self.coefficients, self.noise)

    def _place(self, X: Floats) -> Floats:
        """Put rows into the space of the points."""
        Z = X - self.centre
        return Z @ self.rotations if self.rotations.ndim == 2 else Z * self.rotations


class Gp(FoldwiseMethod):
    """A Gaussian process's mean: kernel ridge regression, or kriging."""

    method: Literal["gp"]
    metric: Literal["euclidean", "intervals", "ard"] | None = None
    """How samples' distance is measured: between whole spectra; between PLS scores, with each stretch of
    wavelengths weighted by its evidence; or with a length scale for each predictor, fitted with the noise.
    By default `ard` for up to 100 named predictors, and else `euclidean`."""
    kernels: Candidates[KernelName] | None = None
    """The kernels to try. By default, RBF and a Matérn."""
    length_scales: Candidates[Annotated[Positive, Field(ge=0.001, le=100)]] | None = None
    """Those to try, in typical distances between two samples. By default, some from 2 to 8."""
    penalties: Candidates[Annotated[Positive, Field(ge=1e-8)]] | None = None
    """Those to try: noise over signal variance, times the squared length scale. By default, a wide range."""

    words = "Gaussian process regression"
    paper: ClassVar[Paper] = Paper(
        "rasmussen2006",
        author="Rasmussen, C. E. and Williams, C. K. I.",
        year="2006",
        title="Gaussian Processes for Machine Learning",
        publisher="MIT Press",
    )
    stored = KernelSum

    @model_validator(mode="after")
    def _ard_fits_its_own(self) -> Self:
        if self.metric == "ard" and (self.length_scales or self.penalties):
            raise ValueError("metric: ard fits its length scales and noise. Remove those keys, or metric.")
        return self

    def bind(self, predictors: Predictors, seed: int) -> Self:
        if self.metric is not None:
            return self
        if is_spectrum(predictors):
            return self.model_copy(update={"metric": "euclidean"})
        has_grid = self.length_scales or self.penalties
        metric = "euclidean" if has_grid or len(predictors.names) > MOST_LENGTH_SCALES else "ard"
        scale = self.scale or "scale" not in self.model_fields_set
        return self.model_copy(update={"metric": metric, "scale": scale})

    @property
    def autoscales(self) -> bool:
        return self.scale or self.metric == "ard"

    def settings(self) -> tuple[Setting, ...]:
        if self.metric == "ard":
            names = dict.fromkeys(self.kernels or ("rbf", "matern52"))
            return tuple(Setting(f"{_NAMES[name]} kernel", {"kernel": name}) for name in names)
        settings = []
        for (name, length), penalty in itertools.product(self._kernels(), self._penalties()):
            label = f"{_NAMES[name]} kernel, length scale {length:g}, penalty {penalty:g}"
            settings.append(Setting(label, {"kernel": name, "length_scale": length, "penalty": penalty}))
        return tuple(settings)

    def count_settings(self) -> int:
        if self.metric == "ard":
            return len(self.settings())
        return len(self._kernels()) * len(self._penalties())

    def _kernels(self) -> Sequence[tuple[str, float]]:
        if not (self.kernels or self.length_scales):
            return _KERNELS
        pairs = itertools.product(self.kernels or ("rbf", "matern32"), self.length_scales or (2.0, 5.0))
        return list(dict.fromkeys(pairs))

    def _penalties(self) -> list[float]:
        return sorted(set(self.penalties or _PENALTIES[self.metric or "euclidean"]), reverse=True)

    def fit(self, X: Floats, y: Floats, setting: Setting) -> KernelSum:
        fitted, intercepts = next(self._fits(X, y, [setting]))
        return replace(fitted, coefficients=fitted.coefficients[:, 0], intercept=float(intercepts[0]))

    def predict_settings(self, X: Floats, y: Floats, new: Floats, settings: Sequence[Setting]) -> Floats:
        return np.hstack([each.predict(new) + intercepts for each, intercepts in self._fits(X, y, settings)])

    def _fits(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Iterator[tuple[KernelSum, Floats]]:
        """Fit each kernel, with a column of coefficients and an intercept for each of its penalties."""
        metric = self.metric or "euclidean"
        x = standardise(X, self.autoscales)
        T = x.Z * x.weights if self.autoscales else x.Z
        rotations = x.weights
        row_weights = None
        if metric == "intervals":
            T, rotations, row_weights = _interval_scores(T, y)
            rotations *= x.weights[:, None]
        most = _MOST_POINTS[metric]
        for kernel, length, penalties in _by_kernel(settings):
            if metric == "ard":
                lengths, noise = kriging.length_scales(kernel, T, y)
                penalties = np.array([noise])
            elif metric == "euclidean":
                lengths = np.array(length * _typical_distance(T))
            else:
                lengths = np.array(length)
            points, B, intercepts = kernels.fit(kernel, T / lengths, y, penalties, most, row_weights)
            is_exact = row_weights is None and len(points) == len(y)
            noise_ratio = float(penalties[0]) if is_exact else None
            yield KernelSum(x.centre, rotations / lengths, kernel, points, B, 0.0, noise_ratio), intercepts

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        if self.metric != "euclidean" or self.scale or len(X) > _MOST_POINTS["euclidean"]:
            return super().cross_validate(X, Y, folds, settings)
        # Folds that agree on the typical distance share one decomposition of each kernel.
        Z = X - rough_centre(X)
        folds_by_distance: dict[float, list[Ints]] = {}
        for held in folds:
            typical = _typical_distance(Z[other_rows(held, len(Z))])
            folds_by_distance.setdefault(typical, []).append(held)
        squares = kernels.squared_distances(Z, Z)
        predictions = np.full((*Y.shape, len(settings)), np.nan)
        for typical, alike in folds_by_distance.items():
            by_kernel = []
            for name, length, penalties in _by_kernel(settings):
                K = kernels.KERNELS[name](squares / (length * typical) ** 2)
                by_kernel.append(kernels.cross_validate(K, Y, alike, penalties))
            rows = np.concatenate(alike)
            predictions[rows] = np.concatenate(by_kernel, axis=2)[rows]
        return predictions

    def describe_search(self, cite: Cite) -> str:
        names = series(dict.fromkeys(_NAMES[each.values["kernel"]] for each in self.settings()), "or")
        text = f"{super().describe_search(cite)} with a constant mean and the {names} kernel"
        if self.metric == "ard":
            return f"{text}, whose noise and length scale for each predictor were set by the evidence"
        if self.metric == "intervals":
            text += (
                f" on up to {_SCORES} PLS scores, after intervals of the predictors had been weighted by the "
                f"evidence{cite(IntervalRidge.paper)} and outlying references had been given less weight"
            )
        return f"{text}; length scale and noise were chosen by cross-validation"


def is_spectrum(predictors: Predictors) -> bool:
    """Tell whether the predictors, or a block of them, lie along an axis and are enough for a spectrum."""
    return any(len(spectrum.names) >= FEWEST_IN_A_SPECTRUM for spectrum in predictors.spectra)


def _by_kernel(settings: Sequence[Setting]) -> Iterator[tuple[KernelName, float, Floats]]:
    """Yield each kernel and length scale with its penalties, as noise over signal variance."""

    def kernel_and_length(setting: Setting) -> tuple[KernelName, float]:
        return setting.values["kernel"], setting.values.get("length_scale", 1)

    for (kernel, length), alike in itertools.groupby(settings, kernel_and_length):
        penalties = np.array([setting.values.get("penalty", 0) for setting in alike])
        yield kernel, length, penalties / length**2


def _typical_distance(Z: Floats) -> float:
    """Estimate the distance between two rows, rounded to a power of two so that folds mostly agree on it."""
    centred = Z - Z.mean(axis=0)
    squares = np.vecdot(centred, centred)
    typical_square = 2 * (np.median(squares) or squares.mean() or 0.5)
    return float(2 ** np.round(np.log2(typical_square) / 2))


def _interval_scores(Z: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Return PLS scores (n, A) of weighted intervals, their rotations (p, A), and the rows' weights.

    The mean squared distance between the scores of two rows is 1.
    """
    found = intervals.fit(Z, y, CUTS, _UPDATES, robust=True)
    rotations = pls_rotations(found.scores, y, min(_SCORES, len(y) // 3))
    spread = (found.scores @ rotations).std(axis=0)
    if spread.all():
        # Halfway to equal variances: later scores then count, and their noise does not take over.
        rotations /= np.sqrt(2 * spread * spread.sum())
    return found.scores @ rotations, found.on_columns(rotations), found.weights
