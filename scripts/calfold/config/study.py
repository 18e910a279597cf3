"""The sections of a study file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, StrictInt, field_validator, model_validator

from calfold.base.names import find_name, name_key
from calfold.config.accept import Accept, Stated
from calfold.config.data import Data
from calfold.config.optimise import Optimise
from calfold.config.section import Section
from calfold.config.split import FileSplit, FoldsConfig, ResponseSplit, SplitConfig

Rule = Literal["minimum", "one-sigma", "f-test", "randomization", "aic", "bic"]
CRITERIA = ("aic", "bic")
WHOLE_PROCEDURE = "winner"  # the `model` of the rows that double-cross-validate the choice among models


class Selection(Section):
    """How each model's setting is chosen."""

    rule: Rule = "one-sigma"
    """The selection rule. `aic` and `bic` are for `ols` and `surface`, and choose the winner too."""
    alpha: float | None = Field(default=None, gt=0, lt=0.5)
    """The level of the rule's test. By default, 0.25 for `f-test` and 0.01 for `randomization`."""

    @property
    def leading(self) -> str:
        """Return the rule that picks the chain of preprocessing.

        The rules of parsimony choose only within the chain that has the lowest RMSECV.
        """
        return self.rule if self.rule in CRITERIA else "minimum"


class Checks(Section):
    """How far the numbers can be trusted. Where a check cannot run, `auto` skips it; a value is an error."""

    double_cv: StrictBool | Literal["auto"] = "auto"
    """Repeat the whole choice inside each fold. `auto` is true."""
    permutations: Annotated[StrictInt, Field(ge=0, le=99_999)] | Literal["auto"] = "auto"
    """Shuffles for the permutation test; 0 for none. `auto` is 199, and none for scikit-learn models."""

    @field_validator("permutations", mode="before")
    @classmethod
    def _false_is_zero(cls, value: object) -> object:
        return 0 if value is False else value

    @property
    def shuffles(self) -> int | None:
        """Return the number of permutations that was asked for, or None for `auto`."""
        return None if self.permutations == "auto" else self.permutations


class Conventions(Section):
    """Where the field has two habits."""

    error_sign: Literal["reference-minus-prediction", "prediction-minus-reference"] = (
        "reference-minus-prediction"
    )
    """The sign of every error, bias and residual."""
    sep_denominator: Literal["n", "n-1"] = "n"
    """The denominator of SEPc. With `n`, RMSE² = bias² + SEPc²."""


class Sections(Section):
    """The top level of a study file, with its models still unchecked."""

    name: str = Field(min_length=1, max_length=200)
    """Results go to `results/<name>/`."""
    data: Data
    """What to read."""
    split: SplitConfig
    """How the prediction block is set aside."""
    folds: FoldsConfig
    """How the calibration block is cross-validated."""
    models: Mapping[str, Any]  # methods/study.py says what a model is
    selection: Selection = Selection()
    """How each model's setting is chosen."""
    optimise: Optimise | None = None
    """The goals for which to find the best setting of the factors."""
    accept: Accept | None = None
    """Your own [limits](service.md#limits) for each response, as in `{fat: {RMSEP: 0.6, bias: 0.1}}`."""
    checks: Checks = Checks()
    """Double cross-validation and the permutation test."""
    conventions: Conventions = Conventions()
    """The sign of errors and the denominator of SEPc."""
    seed: StrictInt = Field(default=0, ge=0, lt=2**32)
    """The source of all randomness."""

    def prediction_source(self) -> tuple[Path | None, str | None]:
        """Return the file and sheet of a prediction block that is read apart, or None for both."""
        if not isinstance(self.split, FileSplit):
            return None, None
        return self.split.path or self.data.path, self.split.sheet

    def factor_unit(self, name: str) -> str:
        """Return the unit that `data.units` gives a factor, or "" if it gives none."""
        for factor, unit in self.data.units.items():
            if name_key(factor) == name_key(name):
                return unit
        return ""

    def stated_limits(self, response: str) -> Stated:
        """Return a response's part of `accept`, which is empty if it has no limits."""
        for name, stated in (self.accept or {}).items():
            if find_name(name, self.data.responses, "accept") == response:
                return stated
        return {}

    def label_columns(self) -> list[str]:
        """List the columns that mark blocks or folds, and so can never be predictors."""
        return [section.column for section in (self.split, self.folds) if hasattr(section, "column")]

    @model_validator(mode="after")
    def _split_and_folds_have_what_they_need(self) -> Self:
        if self.folds.method == "group" and self.data.group is None:
            raise ValueError("folds.method is group. Name the column under data.group, or use loo.")
        if self.split.method == "none" and self.split.sealed:
            raise ValueError("split.method is none, so there is no prediction block to seal. Remove sealed.")
        if isinstance(self.split, FileSplit) and self.split.path is None and self.split.sheet is None:
            raise ValueError("split.method is file. Give the prediction block's path, its sheet, or both.")
        if isinstance(self.split, ResponseSplit) and self.split.response is not None:
            find_name(self.split.response, self.data.responses, "split.response")
        return self

    @model_validator(mode="after")
    def _accept_names_each_response_once(self) -> Self:
        responses = [find_name(name, self.data.responses, "accept") for name in self.accept or {}]
        for response in responses:
            if responses.count(response) > 1:
                raise ValueError(f"accept names {response} twice. Put its limits together.")
        return self

    @model_validator(mode="after")
    def _goals_and_limits_name_columns(self) -> Self:
        if self.optimise is not None:
            for name in self.optimise.goals:
                find_name(name, self.data.responses, "optimise.goals")
            if isinstance(self.data.predictors, tuple):
                for name in self.optimise.limits:
                    find_name(name, self.data.predictors, "optimise.limits")
        return self
