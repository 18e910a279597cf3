"""Which headers are wavelengths, and when two axes are the same."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.read.cells.numbers import POINT, Decimal, parse_number, rough_number
from calfold.read.cells.spacing import are_years, cover_one_range, find_restarts, find_strays, is_ordered

_UNITS = {
    "nm": "nm|nanomet(?:er|re)s",
    "cm⁻¹": r"cm[-−._^ (]*1\)?|1/cm|/cm",
    "µm": "[μu]m|micromet(?:er|re)s",
    "m/z": "m/z",
    **{unit: unit for unit in ("ppm", "keV", "eV", "THz", "Hz", "Å", "°", "min", "ms", "s")},
}
_HEADER = re.compile(
    r"(?P<prefix>[^\W\d](?:\D*?|\D*\d{1,2}[_ :]\D*?))??"
    r"(?P<number>(?:(?<![^\s_(\[])-)?\d+(?:[., '’]\d+)*(?:e[-+]?\d+)?)"
    rf"[\s._(\[]*(?P<unit>{'|'.join(_UNITS.values())})?[\s.)\]]*"
    r"(?P<suffix>(?<![^\W\d_])[^\W\d_]\D*\d?|[-_(\[/:][^\W\d_]\D*\d?)?",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[1-9]\d?([.,])\d{3}")
_MANY = 10


@dataclass(frozen=True)
class Wavelength:
    prefix: str
    number: str
    unit: str
    suffix: str


@dataclass(frozen=True)
class Band:
    """One spectrum: the columns whose headers differ only in their number."""

    columns: tuple[int, ...]
    axis: tuple[float, ...]
    prefix: str = ""
    unit: str = ""
    suffix: str = ""
    strays: dict[int, float] = field(default_factory=dict)  # by column: headed alike, but off the axis
    restarts: tuple[int, ...] = ()  # the table's column at which each overlapping detector starts

    def wavelengths(self, part: slice = slice(None)) -> dict[int, float]:
        """By column."""
        return dict(zip(self.columns[part], self.axis[part], strict=True))

    def only(self, wavelengths: dict[int, float]) -> Self:
        columns = tuple(sorted(wavelengths))
        return replace(self, columns=columns, axis=tuple(wavelengths[column] for column in columns))

    def detectors(self) -> list[slice]:
        edges = sorted({0, *np.searchsorted(self.columns, self.restarts).tolist(), len(self.columns)})
        return [slice(*ends) for ends in pairwise(edges)]

    def span(self, names: Sequence[str]) -> str:
        return f"{names[self.columns[0]]} to {names[self.columns[-1]]}"

    @property
    def counted(self) -> bool:
        """V1, V2, …: a numbering, which real wavelengths outrank."""
        return bool(self.prefix) and not self.unit and min(self.axis) < 100


def standard_unit(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip()
    return next((unit for unit, form in _UNITS.items() if re.fullmatch(form, text, re.IGNORECASE)), "")


def unit_among(label: str) -> str:
    """The first word that is a unit, as in "Wavelength (nm)"."""
    return next(filter(None, map(standard_unit, re.split(r"[\s_,()\[\]]+", label))), "")


def standard_prefix(text: str) -> str:
    return text.strip(" ._-()[]/=:@").casefold()


@lru_cache(maxsize=20_000)  # a header is looked at several times
def parse_wavelength(header: str) -> Wavelength | None:
    match = len(header) < 80 and _HEADER.fullmatch(unicodedata.normalize("NFKC", header))
    if not match or math.isnan(rough_number(match["number"])):
        return None
    unit = standard_unit(match["unit"]) if match["unit"] else ""
    prefix = standard_prefix(match["prefix"] or "")
    suffix = standard_prefix(match["suffix"] or "")
    return Wavelength(prefix, match["number"], unit or (prefix == "nm") * "nm", suffix)


def find_bands(names: Sequence[str], taken: Collection[int] = (), decimal: Decimal = POINT) -> list[Band]:
    """Every family of wavelength headers, the likeliest first. Rep1, C18 and x1, x2, x3 form none."""
    families: dict[tuple[str, str, str], dict[int, str]] = {}
    for column, name in enumerate(names):
        if column not in taken and (header := parse_wavelength(name)):
            families.setdefault((header.prefix, header.unit, header.suffix), {})[column] = header.number
    for prefix, unit, suffix in [key for key in families if key[1]]:
        own, bare = families[prefix, unit, suffix], families.get((prefix, "", suffix), {})
        if len(own) == 1 and any(abs(column - min(own)) == 1 for column in bare):
            own |= families.pop((prefix, "", suffix))  # the unit is given once
    bands = []
    for label, numbers in families.items():
        columns = tuple(sorted(numbers))
        family = Band(columns, tuple(_read_axis([numbers[column] for column in columns], decimal)), *label)
        if _is_spectrum(family):
            bands += _separate(family)
    # Two or three bare numbers are as likely a laboratory's columns, so a numbered spectrum outranks them.
    return sorted(bands, key=lambda b: (len(b.axis) < 4 and not b.prefix + b.unit, b.counted, -len(b.axis)))


def _is_spectrum(family: Band) -> bool:
    prefix, axis = family.prefix, family.axis
    if len(axis) < 2 or prefix == "unnamed" or (len(axis) < _MANY and are_years(axis) and not family.unit):
        return False
    if family.suffix or any(map(str.isdigit, prefix)):
        return len(axis) >= 5 and (bool(family.unit) or min(axis) >= 100)
    if family.unit or not prefix:
        return True
    if min(axis) >= 100:
        return len(prefix) <= 3 or prefix.startswith(("wave", "abs")) or len(axis) >= _MANY
    return len(axis) >= _MANY and (min(axis) <= 1 or prefix == "x")


def _separate(family: Band) -> list[Band]:
    """The family without its strays. Where it covers one range twice, it is two spectra."""
    columns, axis = np.array(family.columns), np.array(family.axis)
    off = find_strays(axis)
    strays = dict(zip(columns[off].tolist(), axis[off].tolist(), strict=True))
    columns, axis = columns[~off], axis[~off]
    restarts = find_restarts(axis)
    starts = [0]
    for start, stop in pairwise([*restarts, len(axis)]):
        later, first = axis[start:stop], axis[starts[-1] : starts[-1] + stop - start]
        if cover_one_range(first[: start - starts[-1]], later):
            starts.append(start)
    family = replace(family, strays=strays, restarts=tuple(columns[restarts].tolist()))
    return [
        replace(family, columns=tuple(columns[a:b].tolist()), axis=tuple(axis[a:b].tolist()))
        for a, b in pairwise([*starts, len(axis)])
    ]


def _read_axis(numbers: Sequence[str], decimal: Decimal) -> list[float]:
    """1,100 is 1100 after 998, or where the table's own decimal mark is the point."""
    as_decimals = [rough_number(number) for number in numbers]
    marks = [match[1] for number in numbers if (match := _THOUSANDS.fullmatch(number))]
    if not marks:
        return as_decimals
    other = Decimal("," if marks[0] == "." else ".", declared=True)
    as_thousands = [parse_number(number, other) for number in numbers]
    if any(map(math.isnan, as_thousands)):
        return as_decimals
    if is_ordered(as_thousands) != is_ordered(as_decimals):
        return as_thousands if is_ordered(as_thousands) else as_decimals
    return as_decimals if marks[0] == decimal.mark else as_thousands


def _tolerance(axis: Floats) -> float:
    """Headers are rounded in many ways; a hundredth of a step moves no spectrum."""
    return 0.01 * float(np.diff(np.sort(axis)).min()) if len(axis) > 1 else 1e-6 * abs(float(axis[0]))


def same_axis(first: Floats, second: Floats) -> bool:
    return len(first) == len(second) and bool(np.abs(first - second).max() <= _tolerance(first))


def match_axis(wanted: Sequence[float], found: Sequence[float]) -> Ints:
    """For each wanted wavelength, its index in `found`, or −1."""
    target, order = np.array(wanted), np.argsort(found)
    ranked = np.array(found)[order]
    nearest = np.searchsorted((ranked[1:] + ranked[:-1]) / 2, target)
    tolerance = min(_tolerance(target), _tolerance(ranked))
    return np.where(np.abs(ranked[nearest] - target) <= tolerance, order[nearest], -1)


def describe_axis(axis: Sequence[float], unit: str) -> str:
    return f"{len(axis):,} wavelengths from {axis[0]:.8g} to {axis[-1]:.8g} {unit}".strip()
