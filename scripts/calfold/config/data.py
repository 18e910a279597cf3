"""The `data` section: which files to read, and what their columns are."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from calfold.base.constraints import Constraints, parse_constraints
from calfold.base.names import name_key
from calfold.config.section import Section
from calfold.config.source import Source


class Response(Section):
    """A property to predict."""

    unit: str = ""
    """The unit of its reference values, for tables and figures."""
    reference_error: float | None = Field(default=None, gt=0)
    """The standard error of the reference method. It is shown beside RMSEP and never subtracted."""


class WavelengthRange(Section):
    """The wavelengths between two bounds, both included."""

    start: float = Field(alias="from")
    """One end of the range."""
    to: float
    """The other end."""


class WavelengthChoice(Section):
    """Which of the columns headed by a wavelength to use. Both bounds are included."""

    start: float | None = Field(default=None, alias="from")
    """One end of the range. By default, the lowest wavelength."""
    to: float | None = None
    """The other end. By default, the highest."""
    prefix: str | None = None
    """The text before the number, such as `NIR`, where a row holds more than one spectrum."""
    spectrum: int | None = Field(default=None, ge=1)
    """Which of the spectra in a row, counted from the left."""


def _unit_alone(value: object) -> object:
    """Write out the shorthand `fat: "%"` as `fat: {unit: "%"}`."""
    if isinstance(value, dict | Response):
        return value
    if value is None:
        return {"unit": ""}
    return {"unit": value}


def _one_or_many(value: object) -> object:
    """Wrap a single name in a list. Leave anything else, such as a range of wavelengths, as it is."""
    return [value] if isinstance(value, str | int | float) else value


_Names = Annotated[
    tuple[str, ...], BeforeValidator(_one_or_many, json_schema_input_type=str | list[str | float])
]
_Response = Annotated[Response, BeforeValidator(_unit_alone, json_schema_input_type=Response | str | None)]


class Data(Source):
    """The predictors and reference values."""

    responses: dict[str, _Response] = Field(min_length=1)
    """Each column to predict, with its unit: `{fat: "%"}`. Each gets its own models."""
    predictors: _Names | WavelengthChoice | list[WavelengthChoice] | None = None
    """Column names, or `{from: 900, to: 1700}`, or several spectra: `[{prefix: NIR}, {prefix: MIR}]`. By
    default, the columns headed by a wavelength."""
    covariates: _Names = ()
    """Columns that predict beside the spectra, without their preprocessing: `[temperature, variety]`."""
    categorical: _Names = ()
    """Those named predictors that hold levels, such as a catalyst, and covariates whose levels are numbers.
    Text in any other named predictor is an error."""
    measured: _Names = ()
    """Predictors that were measured on their own, although they match a response to its last digit."""
    units: dict[str, str] = Field(default_factory=dict)
    """The units of named predictors, for tables and figures: `{Time: min}`."""
    constraints: _Names = ()
    """Linear bounds on a design's region, for `optimise` and `outside`: `["Oil + 2*Wax <= 60"]`."""
    group: str | None = None
    """A column whose equal values mark rows that stay on one side of every split and fold."""
    by: str | None = None
    """A column of dates, years, sites or instruments. Each value is scored, and left out in turn."""
    axis_unit: str | None = None
    """The unit of the wavelengths, such as `nm` or `cm-1`, for labels. By default, the one in the headers."""
    duplicates: Literal["together", "independent"] = "together"
    """Whether rows with the same ID or spectrum, and evident replicates, stay on one side too."""
    references: Source | None = None
    """A second file or sheet with the reference values, joined by ID."""
    exclude: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    """Samples to leave out, each with its reason: `{M044: vial cracked}`."""
    suspects: Literal["set-aside", "keep"] = "set-aside"
    """Whether samples with an evident fault are set aside. `keep` turns the review off."""
    missing: _Names = ()
    """Further marks for a missing reference, such as `["<0.05", n.d., -999]`."""

    @field_validator("predictors", mode="before")
    @classmethod
    def _names_or_spectra(cls, value: object) -> object:
        """Refuse a list that mixes spectra with names."""
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            names = [str(item) for item in value if isinstance(item, str | int | float)]
            if names:
                raise ValueError(f"this lists both spectra and names. Move {names[0]} to data.covariates.")
        return value

    @model_validator(mode="after")
    def _roles_agree(self) -> Self:
        """Check that no name is empty, and that each categorical column is a named predictor."""
        named = self.predictors if isinstance(self.predictors, tuple) else ()
        if self.predictors in ((), []):
            raise ValueError("predictors is empty. List the columns, or remove the key to use the spectra.")
        if any(not name.strip() for name in (*self.responses, *named, *self.covariates)):
            raise ValueError("A response or predictor has an empty name. Write its column's header.")
        for name in self.categorical:
            if name_key(name) not in map(name_key, (*named, *self.covariates)):
                raise ValueError(
                    f'"{name}" is under categorical, so list it under predictors too, or covariates.'
                )
        if self.constraints:
            if not named:
                raise ValueError("constraints need named factors. List them under predictors.")
            self.parsed_constraints(named)
        return self

    def parsed_constraints(self, names: Sequence[str]) -> Constraints:
        """Read `constraints`, with a weight for each of these predictors."""
        return parse_constraints(self.constraints, names, self.units, self.categorical)
