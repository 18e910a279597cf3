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
from calfold.read.cells.spacing import are_years, cover_one_range, find_restarts, is_ordered
from calfold.read.cells.strays import find_strays

_UNITS = {  # each unit, and a pattern for its spellings
    "nm": "nm|nanomet(?:er|re)s",
    "cm⁻¹": r"cm[-−._^ (]*1\)?|1/cm|/cm",
    "µm": "[μu]m|micromet(?:er|re)s",
    "m/z": "m/z",
    **{unit: unit for unit in ("ppm", "keV", "eV", "THz", "Hz", "Å", "°", "min", "ms", "s")},
}
# A number with an optional prefix, unit and suffix, as in X900, NIR_1100.5nm or 4000 cm-1 (abs).
_HEADER = re.compile(
    r"(?P<prefix>[^\W\d](?:\D*?|\D*\d{1,2}[_ :]\D*?))??"
    r"(?P<number>(?:(?<![^\s_(\[])[-–−])?\d+(?:[., '’]\d+)*(?:e[-+]?\d+)?)"
    rf"[\s._(\[]*(?P<unit>{'|'.join(_UNITS.values())})?[\s.)\]]*"
    r"(?P<suffix>(?<![^\W\d_])[^\W\d_]\D*\d?|[-_(\[/:][^\W\d_]\D*\d?)?",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[1-9]\d?([.,])\d{3}")  # 1,100 or 1.100
_LONGEST_HEADER = 79
_MANY = 10  # headers that are numbered alike, and so are unlikely to be a laboratory's columns


@dataclass(frozen=True)
class Wavelength:
    """The parts of a header such as NIR_1100nm. The number stays text until its decimal mark is known."""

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
        """Map each column, or each in `part` of the band, to its wavelength."""
        return dict(zip(self.columns[part], self.axis[part], strict=True))

    def only(self, wavelengths: dict[int, float]) -> Self:
        """Return the band with just these columns, each at the wavelength given."""
        columns = tuple(sorted(wavelengths))
        return replace(self, columns=columns, axis=tuple(wavelengths[column] for column in columns))

    def detectors(self) -> list[slice]:
        """Return the part of the band that each detector covers."""
        starts = np.searchsorted(self.columns, self.restarts).tolist()
        edges = sorted({0, *starts, len(self.columns)})
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def span(self, names: Sequence[str]) -> str:
        """Name the first and last column for a message, given all the table's `names`."""
        return f"{names[self.columns[0]]} to {names[self.columns[-1]]}"

    @property
    def counted(self) -> bool:
        """Tell whether the headers are a mere numbering, such as V1, V2, …, which wavelengths outrank."""
        return bool(self.prefix) and not self.unit and min(self.axis) < 100


def standard_unit(text: str) -> str:
    """Return the usual spelling of an axis's unit, such as cm⁻¹ for 1/CM, or "" if the text is none."""
    text = unicodedata.normalize("NFKC", text).strip()
    for unit, spellings in _UNITS.items():
        if re.fullmatch(spellings, text, re.IGNORECASE):
            return unit
    return ""


def unit_among(label: str) -> str:
    """Return the first word of a label that is a unit, as in "Wavelength (nm)", or else ""."""
    for word in re.split(r"[\s_,()\[\]]+", label):
        unit = standard_unit(word)
        if unit:
            return unit
    return ""


def standard_prefix(text: str) -> str:
    """Return the text before or after a header's number as it is compared: NIR_ is nir."""
    return text.strip(" ._-()[]/=:@").casefold()


@lru_cache(maxsize=20_000)  # a header is looked at several times
def parse_wavelength(header: str) -> Wavelength | None:
    """Split a header into its parts, or return None if it cannot be a wavelength."""
    if len(header) > _LONGEST_HEADER:
        return None
    match = _HEADER.fullmatch(unicodedata.normalize("NFKC", header))
    if not match or math.isnan(rough_number(match["number"])):
        return None
    unit = standard_unit(match["unit"]) if match["unit"] else ""
    prefix = standard_prefix(match["prefix"] or "")
    suffix = standard_prefix(match["suffix"] or "")
    if prefix == "nm" and not unit:
        unit = "nm"
    return Wavelength(prefix, match["number"], unit, suffix)


def find_bands(names: Sequence[str], taken: Collection[int] = (), decimal: Decimal = POINT) -> list[Band]:
    """Find the spectra among a table's headers, the likeliest first. Rep1, C18 and x1, x2, x3 form none.

    The columns in `taken` have another role, and are left out.
    """
    bands = []
    for (prefix, unit, suffix), numbers in _find_families(names, taken).items():
        columns = tuple(sorted(numbers))
        axis = _read_axis([numbers[column] for column in columns], decimal)
        family = Band(columns, tuple(axis), prefix, unit, suffix)
        if _is_spectrum(family):
            bands += _separate(family)
    return sorted(bands, key=_rank)


def _find_families(
    names: Sequence[str], taken: Collection[int]
) -> dict[tuple[str, str, str], dict[int, str]]:
    """Group the numbers in the headers by prefix, unit and suffix. A family maps a column to its number."""
    families: dict[tuple[str, str, str], dict[int, str]] = {}
    for column, name in enumerate(names):
        header = None if column in taken else parse_wavelength(name)
        if header:
            family = families.setdefault((header.prefix, header.unit, header.suffix), {})
            family[column] = header.number

    # In "900 nm, 902, 904" the unit is given once, for its neighbours too.
    for prefix, unit, suffix in list(families):
        if unit and len(families[prefix, unit, suffix]) == 1:
            [column] = families[prefix, unit, suffix]
            without_unit = families.get((prefix, "", suffix), {})
            if column - 1 in without_unit or column + 1 in without_unit:
                families[prefix, unit, suffix] |= families.pop((prefix, "", suffix))
    return families


def _rank(band: Band) -> tuple[bool, bool, int]:
    """Return a key that sorts the likeliest spectrum first."""
    # Two or three bare numbers are as likely a laboratory's columns, so a numbered spectrum outranks them.
    few_bare_numbers = len(band.axis) < 4 and not band.prefix and not band.unit
    return few_bare_numbers, band.counted, -len(band.axis)


def _is_spectrum(family: Band) -> bool:
    """Tell whether headers that differ only in their number are wavelengths, and not Rep1, Rep2 or years."""
    prefix = family.prefix
    axis = family.axis
    many = len(axis) >= _MANY
    if len(axis) < 2 or prefix == "unnamed":  # pandas writes "Unnamed: 3" for a column without a header
        return False
    if not many and not family.unit and are_years(axis):
        return False
    if family.suffix or any(map(str.isdigit, prefix)):
        return len(axis) >= 5 and (bool(family.unit) or min(axis) >= 100)
    if family.unit or not prefix:
        return True
    if min(axis) >= 100:
        return many or len(prefix) <= 3 or prefix.startswith(("wave", "abs"))
    return many and (min(axis) <= 1 or prefix == "x")


def _separate(family: Band) -> list[Band]:
    """Take the strays out of a family, and split it into two spectra where it covers one range twice."""
    columns = np.array(family.columns)
    axis = np.array(family.axis)
    is_stray = find_strays(axis)
    strays = dict(zip(columns[is_stray].tolist(), axis[is_stray].tolist(), strict=True))
    columns = columns[~is_stray]
    axis = axis[~is_stray]

    restarts = find_restarts(axis)
    family = replace(family, strays=strays, restarts=tuple(columns[restarts].tolist()))
    bands = []
    for start, stop in pairwise([*_spectrum_starts(axis, restarts), len(axis)]):
        own_columns = tuple(columns[start:stop].tolist())
        own_axis = tuple(axis[start:stop].tolist())
        bands.append(replace(family, columns=own_columns, axis=own_axis))
    return bands


def _spectrum_starts(axis: Floats, restarts: list[int]) -> list[int]:
    """Return 0, and each restart at which a new spectrum begins and not just another detector."""
    starts = [0]
    for start, stop in pairwise([*restarts, len(axis)]):
        stretch = axis[start:stop]
        spectrum_so_far = axis[starts[-1] : start]
        if cover_one_range(spectrum_so_far[: len(stretch)], stretch):
            starts.append(start)
    return starts


def _read_axis(numbers: Sequence[str], decimal: Decimal) -> list[float]:
    """Read the numbers in a family's headers, settling whether a mark groups thousands.

    1,100 is 1100 after 998, or where the table's own decimal mark is the point.
    """
    as_decimals = [rough_number(number) for number in numbers]
    doubtful = [match for match in map(_THOUSANDS.fullmatch, numbers) if match]
    if not doubtful:
        return as_decimals
    mark = doubtful[0][1]
    other = Decimal("," if mark == "." else ".", declared=True)
    as_thousands = [parse_number(number, other) for number in numbers]
    if any(map(math.isnan, as_thousands)):
        return as_decimals
    if is_ordered(as_thousands) != is_ordered(as_decimals):
        return as_thousands if is_ordered(as_thousands) else as_decimals
    return as_decimals if mark == decimal.mark else as_thousands


def _tolerance(axis: Floats) -> float:
    """Return how far two wavelengths may differ and still be the same.

    Headers are rounded in many ways, and a hundredth of a step moves no spectrum.
    """
    if len(axis) > 1:
        smallest_step = float(np.diff(np.sort(axis)).min())
        return 0.01 * smallest_step
    return 1e-6 * abs(float(axis[0]))


def same_axis(first: Floats, second: Floats) -> bool:
    """Tell whether two axes hold the same wavelengths in the same order, but for rounding."""
    return len(first) == len(second) and bool(np.abs(first - second).max() <= _tolerance(first))


def match_axis(wanted: Sequence[float], found: Sequence[float]) -> Ints:
    """Return, for each wanted wavelength, its index in `found`, or −1."""
    target = np.array(wanted)
    order = np.argsort(found)
    ranked = np.array(found)[order]
    midpoints = (ranked[1:] + ranked[:-1]) / 2
    nearest = np.searchsorted(midpoints, target)
    tolerance = min(_tolerance(target), _tolerance(ranked))
    return np.where(np.abs(ranked[nearest] - target) <= tolerance, order[nearest], -1)


def describe_axis(axis: Sequence[float], unit: str) -> str:
    """Describe an axis for a message: "100 wavelengths from 850 to 1048 nm"."""
    return f"{len(axis):,} wavelengths from {axis[0]:.8g} to {axis[-1]:.8g} {unit}".strip()
