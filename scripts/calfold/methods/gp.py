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
from calfold.methods.design import Design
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
_SCORES, _UPDATES = 15, 8


@dataclass(frozen=True)
class KernelSum:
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
        return ("scores" if self.rotations.ndim == 2 else "predictors",)

    def predict(self, X: Floats) -> Floats:
        return self.intercept + kernels.combine(self.kernel, self._place(X), self.points, self.coefficients)

    def mean_sd(self, X: Floats) -> Floats:
        """The posterior standard deviation of each prediction, without the noise; NaN where it is unknown."""
        if self.noise is None:
            return np.full(len(X), np.nan)
        return kernels.posterior_sd(self.kernel, self._place(X), self.points, self.coefficients, self.noise)

    def _place(self, X: Floats) -> Floats:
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
        fitted = len(predictors.names) <= MOST_LENGTH_SCALES and not (self.length_scales or self.penalties)
        scale = self.scale or "scale" not in self.model_fields_set
        return self.model_copy(update={"metric": "ard" if fitted else "euclidean", "scale": scale})

    @property
    def autoscales(self) -> bool:
        return self.scale or self.metric == "ard"

    def settings(self) -> tuple[Setting, ...]:
        if self.metric == "ard":
            names = dict.fromkeys(self.kernels or ("rbf", "matern52"))
            return tuple(Setting(f"{_NAMES[name]} kernel", {"kernel": name}) for name in names)
        grid = itertools.product(self._kernels(), self._penalties())
        values = ({"kernel": name, "length_scale": length, "penalty": each} for (name, length), each in grid)
        label = "{} kernel, length scale {length_scale:g}, penalty {penalty:g}"
        return tuple(Setting(label.format(_NAMES[str(v["kernel"])], **v), v) for v in values)

    def count_settings(self) -> int:
        return len(self.settings()) if self.metric == "ard" else len(self._kernels()) * len(self._penalties())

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
        """For each kernel: a column of coefficients and an intercept for each of its penalties."""
        x, weights, metric = standardise(X, self.autoscales), None, self.metric or "euclidean"
        T, rotations = x.Z * x.weights if self.autoscales else x.Z, x.weights
        most = _MOST_POINTS[metric]
        if metric == "intervals":
            T, rotations, weights = _interval_scores(T, y)
            rotations *= x.weights[:, None]
        for kernel, length, penalties in _by_kernel(settings):
            if metric == "ard":
                lengths, noise = kriging.length_scales(kernel, T, y)
                penalties = np.array([noise])
            else:
                lengths = np.array(length * (_typical_distance(T) if metric == "euclidean" else 1))
            points, B, intercepts = kernels.fit(kernel, T / lengths, y, penalties, most, weights)
            plain = weights is None and len(points) == len(y)
            ratio = float(penalties[0]) if plain else None
            yield KernelSum(x.centre, rotations / lengths, kernel, points, B, 0.0, ratio), intercepts

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        if self.metric != "euclidean" or self.scale or len(X) > _MOST_POINTS["euclidean"]:
            return super().cross_validate(X, Y, folds, settings)
        # Folds that agree on the typical distance share one decomposition of each kernel.
        Z, alike = X - rough_centre(X), dict[float, list[Ints]]()
        for held in folds:
            alike.setdefault(_typical_distance(Z[other_rows(held, len(Z))]), []).append(held)
        squares, predictions = kernels.squared_distances(Z, Z), np.full((*Y.shape, len(settings)), np.nan)
        for typical, own in alike.items():
            found = [
                kernels.cross_validate(kernels.KERNELS[name](squares / (length * typical) ** 2), Y, own, grid)
                for name, length, grid in _by_kernel(settings)
            ]
            rows = np.concatenate(own)
            predictions[rows] = np.concatenate(found, axis=2)[rows]
        return predictions

    def describe_search(self, cite: Cite, design: Design | None) -> str:
        names = series(dict.fromkeys(_NAMES[each.values["kernel"]] for each in self.settings()), "or")
        text = f"{super().describe_search(cite, design)} with a constant mean and the {names} kernel"
        if self.metric == "ard":
            return f"{text}, whose noise and length scale for each predictor were set by the evidence"
        if self.metric == "intervals":
            text += (
                f" on up to {_SCORES} PLS scores, after intervals of the predictors had been weighted by the "
                f"evidence{cite(IntervalRidge.paper)} and outlying references had been given less weight"
            )
        return f"{text}; length scale and noise were chosen by cross-validation"


def is_spectrum(predictors: Predictors) -> bool:
    return predictors.axis is not None and len(predictors.names) >= FEWEST_IN_A_SPECTRUM


def _by_kernel(settings: Sequence[Setting]) -> Iterator[tuple[KernelName, float, Floats]]:
    """Each kernel and length scale with its penalties, as noise over signal variance."""
    values = (setting.values for setting in settings)
    for (kernel, length), own in itertools.groupby(values, lambda v: (v["kernel"], v.get("length_scale", 1))):
        yield kernel, length, np.array([each.get("penalty", 0) for each in own]) / length**2


def _typical_distance(Z: Floats) -> float:
    """Between two rows. It is robust, and rounded to a power of two, so that folds mostly agree on it."""
    centred = Z - Z.mean(axis=0)
    squares = np.vecdot(centred, centred)
    return float(2 ** np.round(np.log2(2 * (np.median(squares) or squares.mean() or 0.5)) / 2))


def _interval_scores(Z: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Scores (n, A) whose mean squared distance is 1, their rotations (p, A), and the rows' weights."""
    found = intervals.fit(Z, y, CUTS, _UPDATES, robust=True)
    rotations = pls_rotations(found.scores, y, min(_SCORES, len(y) // 3))
    if (spread := (found.scores @ rotations).std(axis=0)).all():
        # Halfway to equal variances: later scores then count, and their noise does not take over.
        rotations /= np.sqrt(2 * spread * spread.sum())
    return found.scores @ rotations, found.on_columns(rotations), found.weights
