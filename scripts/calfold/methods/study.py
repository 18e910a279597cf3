"""The whole study file, with its models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from calfold.base import limits
from calfold.config.loading import as_plain_values, read_document, validate_document
from calfold.config.strict_yaml import Document
from calfold.config.study import CRITERIA, WHOLE_PROCEDURE, Sections
from calfold.methods.surface import Surface
from calfold.methods.table import AnyMethod


class Study(Sections):
    """One study. Paths are relative to its file."""

    models: dict[Annotated[str, Field(min_length=1)], AnyMethod] = Field(min_length=1)
    """The models to compare, under names of your choice."""

    def kept_columns(self) -> list[str]:
        """List every column of labels that the study uses."""
        blocks = [model.block for model in self.models.values() if isinstance(model, Surface)]
        return list(filter(None, [self.data.group, self.data.by, *self.label_columns(), *blocks]))

    @field_validator("models")
    @classmethod
    def _models_are_usable(cls, models: dict[str, AnyMethod]) -> dict[str, AnyMethod]:
        for name, model in models.items():
            if name == WHOLE_PROCEDURE:
                raise ValueError(f'The results use "{name}" for the choice among models. Rename this model.')
            count = model.count_candidates()
            if count > limits.MAX_CANDIDATES:
                raise ValueError(
                    f"{name} has {count:,} candidates, and the limit is {limits.MAX_CANDIDATES:,}. "
                    "Shorten its lists of settings or chains."
                )
        return models

    @model_validator(mode="after")
    def _rule_suits_the_models(self) -> Self:
        rule = self.selection.rule
        if self.selection.alpha is not None and rule not in ("f-test", "randomization"):
            raise ValueError(f"selection.rule is {rule}, which makes no test. Remove alpha.")
        if rule in CRITERIA:
            others = [name for name, model in self.models.items() if not model.least_squares]
            if others:
                raise ValueError(
                    f"selection.rule {rule} compares ols and unreduced surface models, "
                    f"and {others[0]} is neither. Use one-sigma, or remove that model."
                )
            if len({model.transform for model in self.models.values()}) > 1:
                raise ValueError(
                    f"selection.rule {rule} cannot compare models of differently transformed responses. "
                    "Use minimum, or give them the same transform."
                )
        return self


def load_study(path: Path) -> Study:
    """Read and check a study file."""
    return validate_document(read_document(path), path.absolute().parent, Study)


def study_from_mapping(mapping: Mapping[str, Any], folder: Path | None) -> Study:
    """Check a study that is given as a dictionary. Without a folder, its data need not exist."""
    document = Document("config", as_plain_values(mapping))
    return validate_document(document, folder.absolute() if folder else None, Study)
