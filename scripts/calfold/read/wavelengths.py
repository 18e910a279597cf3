"""Which headers are wavelengths, and when two axes are the same."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.read.numbers import Decimal, parse_number, rough_number

_UNITS = {
    "nm": "nm|nanomet(?:er|re)s",
    "cm⁻¹": r"cm[-−._^ (]*1\)?|1/cm|/cm",
    "µm": "[μu]m|micromet(?:er|re)s",
    "m/z": "m/z",
    **{unit: unit for unit in ("ppm", "keV", "eV", "THz", "Hz", "Å", "°", "min", "ms", "s")},
}
_HEADER = re.compile(
    r"(?P<prefix>[^\W\d](?:[^\d]*?))??"
    r"(?P<number>(?:(?<![^\s_(\[])-)?\d+(?:[., '’]\d+)*(?:e[-+]?\d+)?)"
    rf"[\s._(\[]*(?P<unit>{'|'.join(_UNITS.values())})?[\s.)\]]*",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[1-9]\d?([.,])\d{3}")
_MANY = 10


@dataclass(frozen=True)
class Wavelength:
    prefix: str
    number: str
    unit: str


@dataclass(frozen=True)
class Band:
    """The columns whose headers share a prefix and a unit."""

    columns: tuple[int, ...]
    axis: tuple[float, ...]
    prefix: str
    unit: str

    @property
    def counted(self) -> bool:
        """V1, V2, …: a numbering, which real wavelengths outrank."""
        return bool(self.prefix) and not self.unit and min(self.axis) < 100


def standard_unit(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip()
    return next((unit for unit, form in _UNITS.items() if re.fullmatch(form, text, re.IGNORECASE)), "")


def standard_prefix(text: str) -> str:
    return text.strip(" ._-([=:@").casefold()


@lru_cache(maxsize=20_000)  # a header is looked at several times
def parse_wavelength(header: str) -> Wavelength | None:
    match = len(header) < 80 and _HEADER.fullmatch(unicodedata.normalize("NFKC", header))
    if not match or math.isnan(rough_number(match["number"])):
        return None
    unit = standard_unit(match["unit"]) if match["unit"] else ""
    prefix = standard_prefix(match["prefix"] or "")
    return Wavelength(prefix, match["number"], unit or (prefix == "nm") * "nm")


def find_bands(names: Sequence[str], taken: Collection[int], decimal: Decimal) -> list[Band]:
    """Every family of wavelength headers, the likeliest first. Rep1, C18 and x1, x2, x3 form none."""
    families: dict[tuple[str, str], dict[int, str]] = {}
    for column, name in enumerate(names):
        if column not in taken and (header := parse_wavelength(name)):
            families.setdefault((header.prefix, header.unit), {})[column] = header.number
    for prefix, unit in [key for key in families if key[1]]:
        bare = families.get((prefix, ""), {})
        if len(families[prefix, unit]) == 1 and any(abs(c - min(families[prefix, unit])) == 1 for c in bare):
            families[prefix, unit] |= families.pop((prefix, ""))  # the unit is given once
    bands = []
    for (prefix, unit), numbers in families.items():
        columns = sorted(numbers)
        axis = _read_axis([numbers[column] for column in columns], decimal)
        if _is_spectrum(prefix, unit, axis):
            kept = _without_strays(columns, axis)
            bands.append(Band(tuple(columns[kept]), tuple(axis[kept]), prefix, unit))
    return sorted(bands, key=lambda band: (band.counted, -len(band.columns)))


def _is_spectrum(prefix: str, unit: str, axis: Sequence[float]) -> bool:
    if len(axis) < 2 or prefix == "unnamed":
        return False
    if unit or not prefix:
        return True
    if min(axis) >= 100:
        return len(prefix) <= 3 or prefix.startswith(("wave", "abs")) or len(axis) >= _MANY
    return len(axis) >= _MANY and (min(axis) <= 1 or prefix == "x")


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


def _without_strays(columns: Sequence[int], axis: Sequence[float]) -> slice:
    """Drop an end column, such as one headed 2024, that lies far off the rest of the axis."""
    if len(axis) < 5:
        return slice(None)
    inner = axis[1:-1]
    span = max(inner) - min(inner)

    def is_stray(end: int, neighbour: int) -> bool:
        gap = abs(axis[end] - axis[neighbour])
        apart = abs(columns[end] - columns[neighbour]) > 1
        in_order = is_ordered(axis[:-1] if end == 0 else axis[1:])
        return (gap > span and apart) or (is_ordered(inner) and not in_order and (apart or gap > span / 2))

    return slice(int(is_stray(0, 1)), len(axis) - is_stray(-1, -2))


def is_ordered(values: Sequence[float] | Floats) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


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
