"""The `models` section."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from calfold.config.section import Section
from calfold.config.steps import (
    Candidates,
    Count,
    Positive,
    StepConfig,
    check_chains,
    check_selector_is_last,
    count_chains,
)

_Chain = Annotated[tuple[StepConfig, ...], AfterValidator(check_selector_is_last), Field(max_length=20)]
_Value = bool | int | float | str | tuple[int | float, ...] | None


class _Model(Section):
    transform: Literal["none", "log", "sqrt"] = "none"
    """Fit the natural logarithm or square root of the response. Errors stay in the original unit."""

    def count_settings(self) -> int:
        return 1

    def count_candidates(self) -> int:
        return self.count_settings()


class _SpectralModel(_Model):
    scale: bool = False
    """Divide each predictor by its standard deviation in the training rows."""
    preprocessing: Annotated[tuple[_Chain, ...], BeforeValidator(check_chains)] = ((),)
    """Alternative chains of steps, compared by cross-validation. `[]` is the raw data."""

    @field_validator("preprocessing")
    @classmethod
    def _raw_when_empty(cls, chains: tuple[_Chain, ...]) -> tuple[_Chain, ...]:
        return chains or ((),)

    def count_candidates(self) -> int:
        return self.count_settings() * count_chains(self.preprocessing)


class LatentModel(_SpectralModel):
    """Partial least squares or principal component regression."""

    method: Literal["pls", "pcr"]
    max_components: Count | None = None
    """Try 1 to this many components: 10, unless `components` is given."""
    components: Count | None = None
    """Use exactly this many components."""

    @model_validator(mode="before")
    @classmethod
    def _one_of_the_counts(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        given = [key for key in ("max_components", "components") if keys.get(key) is not None]
        if len(given) == 2:
            raise ValueError("Give max_components to choose a count, or components to fix it, not both.")
        return keys if given else keys | {"max_components": 10}

    def counts(self) -> range:
        return range(self.components or 1, (self.components or self.max_components or 0) + 1)

    def count_settings(self) -> int:
        return self.max_components or 1


class OlsModel(_SpectralModel):
    """Ordinary least squares."""

    method: Literal["ols"]


class RidgeModel(_SpectralModel):
    """Ridge regression: RSS + λ‖b‖², with a free intercept."""

    method: Literal["ridge"]
    penalties: Candidates[Positive] = tuple(float(f"{m}e{e}") for e in range(-8, 5) for m in (1, 3))
    """The values of λ to try."""

    def count_settings(self) -> int:
        return len(self.penalties)


class Coding(Section):
    """A factor's coded value is (value − centre) / step."""

    centre: float | None = None
    """By default, the factor's midrange in the calibration block."""
    step: Positive | None = None
    """By default, its half-range."""


class SurfaceModel(_Model):
    """A response surface: polynomial least squares on coded factors."""

    method: Literal["surface"]
    degree: StrictInt = Field(default=2, ge=1, le=20)
    """The highest power."""
    interactions: bool | None = None
    """Include products of factors, up to the degree (pairs at degree 1). By default, from degree 2."""
    terms: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The terms, in place of `degree` and `interactions`: `[Time, Temp, Time*Temp, Time^2]`."""
    block: str | None = None
    """A column whose levels each get their own intercept."""
    coding: dict[str, Coding] = Field(default_factory=dict)
    """Each factor's `centre` and `step`."""

    @model_validator(mode="after")
    def _terms_stand_alone(self) -> Self:
        if self.terms and (self.degree != 2 or self.interactions is not None):
            raise ValueError("terms lists the whole model. Remove degree and interactions, or terms.")
        return self


class SklearnModel(_SpectralModel):
    """A scikit-learn regressor."""

    method: Literal["sklearn"]
    estimator: str
    """The regressor's class name, such as `SVR` or `RandomForestRegressor`."""
    grid: dict[str, Candidates[_Value]] = Field(default_factory=dict)
    """Each parameter's value, or list of values to try."""
    permutations: StrictInt | None = Field(default=None, ge=0, le=99_999)
    """Shuffles for this model's permutation test, in place of `checks.permutations`."""

    @model_validator(mode="before")
    @classmethod
    def _with_a_kernel(cls, keys: Any, info: ValidationInfo) -> Any:
        """scikit-learn's own has a fixed length of 1 and a mean of 0, and so predicts 0."""
        if not isinstance(keys, dict) or (info.context or {}).get("resolved"):
            return keys
        is_process = str(keys.get("estimator")).casefold().endswith("gaussianprocessregressor")
        if is_process and isinstance(grid := keys.get("grid") or {}, dict) and not grid.get("kernel"):
            return keys | {"grid": grid | {"kernel": "rbf"}}
        return keys

    def count_settings(self) -> int:
        return math.prod(map(len, self.grid.values()))


ModelConfig = Annotated[
    LatentModel | OlsModel | RidgeModel | SurfaceModel | SklearnModel, Field(discriminator="method")
]
