"""What the lines above a text scan say: which columns hold its wavelengths and values, and in what units."""

import csv
import re
from dataclasses import dataclass
from functools import lru_cache

from calfold.read.cells.numbers import is_number
from calfold.read.formats.spectrum import SINGLE_BEAM, NoSpectrum, standard_quantity

_UNIT = re.compile(r"(?<![a-z])(nm|nanomet(?:er|re)s|cm[-−^ ]*1|cm⁻¹|1/cm|[µμu]m)(?![a-z])", re.IGNORECASE)
_AXIS = re.compile(r"wave|wvl|wellen|lambda|raman|\bnm\b", re.IGNORECASE)
_BEFORE_AXIS = re.compile(r"\s*(#|chan|pixel)", re.IGNORECASE)  # a channel's number, or a place on a map
# Where no column holds a ratio to the reference, the sample's own signal is read, the most processed first.
_SIGNALS = (r"corrected|irradiance|rad\W+target", r"sample|target|intensity")
_SVC_NAMES = ("Wavelength (nm)", "Reference", "Target", "Reflectance (%)")  # which a .sig file leaves out


@dataclass(frozen=True)
class ScanColumns:
    """The indices of a column of wavelengths and of its column of values, with what they hold."""

    axis: int
    values: int
    unit: str  # of the wavelengths
    quantity: str
    note: str = ""


def filled_cells(line: str, separator: str) -> list[str]:
    """Split a line, and leave out its empty cells."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell for cell in cells if cell.strip()]


@lru_cache  # the files of a folder mostly have the same header
def find_columns(line_before: str, last_line: str, separator: str, width: int) -> tuple[ScanColumns, ...]:
    """Find each scan among `width` columns, from the two lines above them. These may be any titles."""
    above = filled_cells(line_before, separator)
    names = _column_names(above, filled_cells(last_line, separator), width)
    if width == 2:
        return (_two_columns(names, last_line),)
    if len(names) != width:
        raise NoSpectrum(f"it has {width} columns, and no line names them")
    if width % 2 == 0 and all(map(_AXIS.search, names[::2])) and len(set(names[::2])) == 1:
        return _pairs(above, names)
    return (_one_among_several(names),)


def _column_names(above: list[str], last: list[str], width: int) -> list[str]:
    """Return the cells of the last line or, where those are only units, the names above them with theirs."""
    names = [cell.strip() for cell in last]
    if width == len(_SVC_NAMES) and "".join(names) == "data=":
        return list(_SVC_NAMES)
    opens_with_unit = bool(names) and _UNIT.fullmatch(names[0].strip("[]()"))
    if opens_with_unit and len(above) == width and _AXIS.search(above[0]):
        units = names + [""] * width  # the last columns may have none
        return [f"{name.strip()} {unit}".strip() for name, unit in zip(above, units, strict=False)]
    return names


def _two_columns(names: list[str], line: str) -> ScanColumns:
    """Describe a scan of two columns, under a line that names them or is a title."""
    unit = _unit_in(names[0] if len(names) == 2 else line)
    note = ""
    if any(map(is_number, names)):  # it may be a first reading that is damaged
        note = "The line above the scan holds a number, but was taken as a title"
    return ScanColumns(0, 1, unit, " ".join(names[1:]), note)


def _pairs(titles: list[str], names: list[str]) -> tuple[ScanColumns, ...]:
    """Describe scans that stand side by side, as a Cary exports them, but for those titled as baselines."""
    starts = range(0, len(names), 2)
    baselines = []
    if len(titles) == len(starts):
        baselines = [start for start in starts if titles[start // 2].lower().startswith("baseline")]
    if len(baselines) == len(starts):
        raise NoSpectrum("it holds only baselines")
    note = "The baselines were passed over" if baselines else ""
    return tuple(
        ScanColumns(start, start + 1, _unit_in(names[start]), names[start + 1], note)
        for start in starts
        if start not in baselines
    )


def _one_among_several(names: list[str]) -> ScanColumns:
    """Describe the scan in the only column headed by absorbance or the like, or else by the sample."""
    axis = 0
    if _BEFORE_AXIS.match(names[0]):
        axis = next((column for column, name in enumerate(names) if _AXIS.search(name)), 0)
    others = range(axis + 1, len(names))
    found = [column for column in others if standard_quantity(names[column]) not in ("", SINGLE_BEAM)]
    is_signal = not found and _AXIS.search(names[axis])
    for signal in _SIGNALS:
        if is_signal and not found:
            found = [column for column in others if re.search(signal, names[column], re.IGNORECASE)]
    if len(found) != 1:
        raise NoSpectrum(f"it has {len(names)} columns, and their names do not single out one spectrum")
    [values] = found
    quantity = SINGLE_BEAM if is_signal else names[values]
    note = f'Of {len(names)} columns, "{names[values]}" was read'
    return ScanColumns(axis, values, _unit_in(names[axis]), quantity, note)


def _unit_in(name: str) -> str:
    """Return the unit of wavelengths that a name holds, or "". Spectral Evolution's Wvl is in nm."""
    unit = _UNIT.search(name)
    if unit:
        return unit[1]
    return "nm" if name == "Wvl" else ""
