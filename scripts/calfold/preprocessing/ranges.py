"""Keep or drop ranges of wavelengths."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from calfold.base.errors import InputError
from calfold.base.wording import series
from calfold.config.data import WavelengthRange
from calfold.config.section import listed
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.step import State, StepRecord


def _as_ranges(value: Any) -> Any:
    """Turn each way to write ranges in the config into a list of `{from, to}`."""
    ranges = listed(value)
    if len(ranges) == 2 and all(isinstance(end, int | float) for end in ranges):
        ranges = [ranges]
    return [_with_named_ends(span) for span in ranges]


def _with_named_ends(span: Any) -> Any:
    if isinstance(span, list | tuple) and len(span) == 2:
        return {"from": span[0], "to": span[1]}
    return span


Ranges = Annotated[tuple[WavelengthRange, ...], BeforeValidator(_as_ranges), Field(min_length=1)]


def columns_in(axis: Axis, ranges: Sequence[Sequence[float]], keep: bool) -> State:
    """Find the columns that are left when these ranges are kept or, unless `keep`, dropped.

    Covariates stay, and so does a whole spectrum in which no range lies.
    """
    spectra = [columns for columns, _ in axis.spectra()]
    positions = axis.positions[: spectra[-1].stop]
    inside = np.zeros(len(positions), dtype=bool)
    for low, high in ranges:
        within = (low <= positions) & (positions <= high)
        if not within.any():
            raise InputError(
                f"preprocessing: no wavelength lies between {low:g} and {high:g}. "
                f"Choose a range within {positions.min():g} to {positions.max():g}."
            )
        inside |= within
    left = np.ones(len(axis.columns), dtype=bool)
    for columns in spectra:
        if inside[columns].any():
            left[columns] = inside[columns] == keep
        if not left[columns].any():
            raise InputError("preprocessing: drop leaves no wavelengths. Narrow its ranges.")
    return {"columns": np.flatnonzero(left)}


def _words(verb: str, unit: str, ranges: Sequence[Sequence[float]]) -> str:
    """Describe the step for the methods text."""
    spans = series(f"{low:g}–{high:g}" for low, high in ranges)
    return f"{verb} {spans} {unit}".rstrip()


KEEP = StepRecord(
    "keep",
    "Keep these wavelengths: `[900, 1000]`, `{from: 900, to: 1000}`, or a list of such ranges.",
    partial(_words, "restriction to"),
    parameters=Ranges,
    across_blocks=True,
    linear=True,
    state=partial(columns_in, keep=True),
)
DROP = StepRecord(
    "drop",
    "Drop these wavelengths, written as for `keep`.",
    partial(_words, "removal of"),
    parameters=Ranges,
    across_blocks=True,
    linear=True,
    state=partial(columns_in, keep=False),
)
