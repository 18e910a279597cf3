"""What a model file states about itself. Nothing here bears on a prediction."""

from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import ConfigDict, TypeAdapter, with_config

from calfold.calibration.fingerprints import Fingerprints

_WRITTEN_IF_NULL = ("components", "penalty", "error")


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
    after_interval: tuple[float, float] | None = None  # 95%; a file of format 2 has none


@with_config(ConfigDict(coerce_numbers_to_str=True))
@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """The keys that docs/predicting.md lists. A file of format 1, or one edited by hand, may lack some."""

    response: str
    unit: str
    model: str | None = None
    method: str | None = None
    preprocessing: str | None = None
    components: int | None = None
    penalty: float | None = None
    setting: str | None = None
    version: str | None = None
    error: StatedError | None = None
    new_season_error: StatedError | None = None  # where it is clearly larger
    usable: bool | None = None  # False if the study's verdict condemned it
    n_fitted: int | None = None  # rows
    n_samples: int | None = None  # among those rows, where replicates count once
    reference_range: list[float] | None = None
    input_order: list[str] | None = None  # the predictors as the data had them, where that differs
    holds_of_samples: list[str] | None = None
    recoverable: str | None = None  # what the file gives away of those samples, in words
    fitted_on: list[Fingerprints] | None = None  # a design has none, since a repeat is a new run
    date: str | None = None  # a model in memory has none
    adaptation: Adaptation | None = None
    as_read: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)  # empty without a file

    def as_json(self) -> dict[str, Any]:
        """Return the keys as a model file holds them, without those that do not apply.

        Of a file that was read, all that has not changed since stays as it was, with what a user added.
        """
        keys = asdict(self)
        del keys["as_read"]
        if not self.as_read:
            return {key: value for key, value in keys.items() if value is not None or key in _WRITTEN_IF_NULL}

        before = asdict(read_info(self.as_read))
        written = deepcopy(self.as_read)
        for key, value in keys.items():
            if value == before[key]:
                continue
            if value is None:
                del written[key]
            else:
                written[key] = value
        return written


def read_info(keys: dict[str, Any]) -> ModelInfo:
    """Check the keys with which a model file describes itself. A unit of null is no unit."""
    return TypeAdapter(ModelInfo).validate_python(keys | {"unit": keys["unit"] or "", "as_read": keys})
