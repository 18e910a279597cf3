"""What a model file states about itself. Nothing here bears on a prediction."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class StatedError:
    """The error that a model's validation found."""

    metric: str
    value: float
    source: str
    n: int


@dataclass(frozen=True)
class InputDigest:
    """Names the data that a model was adapted with."""

    name: str
    sha256: str


@dataclass(frozen=True)
class Adaptation:
    """How an adapted model came from its parent."""

    method: str  # of the correction that was chosen
    parent: str  # its SHA-256
    inputs: dict[str, InputDigest]  # "new", and any "standards"
    n: int
    candidates: dict[str, float]  # each correction's error on samples that were left out
    before: float
    after: float
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """The keys that docs/predicting.md lists. Format 1 has none of those with a default."""

    date: str | None = None  # a model in memory has none
    response: str
    unit: str
    model: str
    method: str
    preprocessing: str
    components: int | None
    penalty: float | None
    setting: str
    version: str | None = None
    error: StatedError | None = None
    reference_range: list[float] | None = None
    input_order: list[str] | None = None  # the predictors as the data had them, where that differs
    holds_of_samples: list[str] | None = None
    adaptation: Adaptation | None = None

    def as_json(self) -> dict[str, Any]:
        """Return the keys as a model file holds them, without those that do not apply."""
        always = ("components", "penalty", "error")
        return {key: value for key, value in asdict(self).items() if value is not None or key in always}
