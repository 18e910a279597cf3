"""A folder of JCAMP-DX, SPC or OPUS spectra as a table, with file names as IDs."""

import contextlib
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from calfold import limits
from calfold.arrays import Floats
from calfold.errors import InputError
from calfold.read.grid import Grid, Row, Run, check_limit
from calfold.read.wavelengths import same_axis, standard_unit


@dataclass(frozen=True)
class Spectrum:
    axis: Floats
    values: Floats
    unit: str  # of the axis
    quantity: str  # absorbance, transmittance, …


def _read_jcamp(path: Path) -> list[Spectrum]:
    import jcamp

    with contextlib.redirect_stdout(io.StringIO()) as complaints:  # it prints its failed checks
        content = jcamp.readfile(str(path))
    if damage := re.search(r"(Y-Check|Mismatch).*", complaints.getvalue()):
        raise ValueError(damage[0])
    return [
        Spectrum(block["x"], block["y"], str(block.get("xunits", "")), str(block.get("yunits", "")))
        for block in content.get("children", [content])
        if len(block["y"])
    ]


def _read_spc(path: Path) -> list[Spectrum]:
    import spc_io

    with path.open("rb") as file:
        content = spc_io.SPC.from_bytes_io(file)
    units = {"XWAVEN": "cm-1", "XRAMANS": "cm-1", "XNMETR": "nm", "XUMETR": "µm"}
    unit = units.get(content.xtype, "")
    return [Spectrum(scan.xarray, scan.yarray, unit, content.ytype[1:]) for scan in content]


def _read_opus(path: Path) -> list[Spectrum]:
    import brukeropus

    content = brukeropus.read_opus(str(path))
    # The result spectrum, never a single channel or an interferogram.
    results = ("a", "logr", "km", "atr", "ra", "t", "r", "e", "pas")
    blocks = [(key, getattr(content, key)) for key in results if key in content.data_keys]
    units = {"WN": "cm-1", "MI": "µm"}
    return [Spectrum(block.x, block.y, units.get(block.dxu, ""), key) for key, block in blocks[:1]]


def find_reader(path: Path) -> Callable[[Path], list[Spectrum]] | None:
    suffix = path.suffix.lower()
    if suffix[1:].isdigit():
        return _read_opus
    return {".jdx": _read_jcamp, ".dx": _read_jcamp, ".jcm": _read_jcamp, ".spc": _read_spc}.get(suffix)


def _read_file(path: Path) -> list[Spectrum]:
    check_limit(path.name, path.stat().st_size, limits.MAX_SPECTRUM_BYTES, "bytes")
    read = find_reader(path)
    assert read
    try:
        spectra = read(path)
    except ImportError:
        raise InputError(
            f'{path.name} needs the instrument readers. In a clone, run: pip install ".[instruments]"'
        ) from None
    except Exception as error:  # these libraries have no error types of their own
        raise InputError(f"{path.name} cannot be read ({error}). Export it again, or move it out.") from None
    if not spectra or any(len(s.values) < 2 or len(s.values) != len(s.axis) for s in spectra):
        raise InputError(f"{path.name} holds no spectrum. Export it again, or move it out.")
    return spectra


def open_spectra(path: Path) -> Grid:
    """Several scans in one file share its ID, as do OPUS's name.0, name.1, …"""
    entries = sorted(path.iterdir()) if path.is_dir() else [path]
    files = [file for file in entries if file.is_file() and file.name[0] != "." and find_reader(file)]
    if not files:
        raise InputError(
            f"{path.name} holds no .jdx, .dx, .jcm, .spc or OPUS (.0, .1, …) file. Name a table."
        )
    files.sort(key=lambda file: [int(p) if p.isdecimal() else p for p in re.split(r"(\d+)", file.name)])
    spectra: list[tuple[str, Spectrum]] = []
    for file in files:
        for spectrum in _read_file(file):
            spectra.append((file.stem, spectrum))
            check_limit(path.name, len(spectra) * len(spectrum.values), limits.MAX_CELLS // 2, "points")
            _check_alike(spectra[0][1], files[0], spectrum, file)
    first = spectra[0][1]
    unit = standard_unit(first.unit)

    def rows(run: Run | None) -> Iterator[Row]:
        yield Row(0, ["file", *(f"{x:.10g} {unit}" for x in first.axis)])
        for number, (sample, spectrum) in enumerate(spectra, start=1):
            yield Row(number, [sample, *np.asarray(spectrum.values, dtype=float).tolist()])

    others = sum(entry.name[0] != "." for entry in entries) - len(files)
    notes = (f"{others} entries of the folder are not spectra, and were passed over.",) * bool(others)
    return Grid(path.name, rows, header_row=0, first_column_is_id=True, row_word="spectrum", notes=notes)


def _check_alike(first: Spectrum, first_file: Path, other: Spectrum, other_file: Path) -> None:
    def describe(spectrum: Spectrum) -> str:
        ends = f"{spectrum.axis[0]:.8g} to {spectrum.axis[-1]:.8g} {spectrum.unit}".strip()
        return f"{len(spectrum.axis)} points from {ends} ({spectrum.quantity or 'no quantity stated'})"

    kinds = {(standard_unit(s.unit), s.quantity.casefold()) for s in (first, other)}
    if len(kinds) > 1 or not same_axis(first.axis, other.axis):
        raise InputError(
            f"{other_file.name} has {describe(other)}, but {first_file.name} has {describe(first)}. "
            "Export all spectra alike; none is interpolated or converted."
        )
