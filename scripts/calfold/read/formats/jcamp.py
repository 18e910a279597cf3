"""JCAMP-DX spectra: tables of (X++(Y..Y)) in any compression, or of (XY..XY), alone or in linked blocks."""

import re
from dataclasses import replace

import numpy as np

from calfold.base import limits
from calfold.read.formats.jcamp_numbers import read_ordinates, read_pairs
from calfold.read.formats.spectrum import NoSpectrum, Spectrum, ratio, standard_quantity

_Records = dict[str, str]  # of one block: the text after each ##LABEL=

_ROLE = re.compile(r"\b(dark|reference|background|white)(?:[ _](?:spectrum|scan|current|reference))?$")
_MOST_PERCENT = 200  # larger values are counts


def read_jcamp(text: str) -> list[Spectrum]:
    """Read the spectra of a JCAMP-DX file. Dark and reference blocks beside them count as no spectra."""
    blocks = _blocks(re.sub(r"\$\$.*", "", text.replace("\r", "\n")))  # $$ opens a comment
    if not blocks:
        raise NoSpectrum("it is not a JCAMP-DX file")
    tables = [block for block in blocks if "XYDATA" in block or "XYPOINTS" in block]
    if not tables:
        raise NoSpectrum("it has no XYDATA or XYPOINTS table")
    if sum(_number(block, "NPOINTS", 0) for block in tables) > limits.MAX_SPECTRUM_BYTES // 8:
        raise ValueError("NPOINTS is too large")

    spectra = [_spectrum(block) for block in tables]
    scans = []
    by_role = {}
    for block, spectrum in zip(tables, spectra, strict=True):
        role = _role(block)
        if role:
            by_role[role] = spectrum
        else:
            scans.append(spectrum)
    if not scans or not by_role:
        return spectra
    from_ocean = any(map(_is_from_ocean_optics, blocks))
    return [_with_references(scan, by_role, from_ocean) for scan in scans]


def _blocks(text: str) -> list[_Records]:
    """Return the labelled records of each block, in the order of the file. Blocks nest."""
    blocks: list[_Records] = []
    unfinished: list[_Records] = []
    for record in re.split(r"(?m)^[ \t]*##", text)[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE":  # which opens a block
            blocks.append({})
            unfinished.append(blocks[-1])
        if unfinished:
            unfinished[-1][label] = value.strip()
            if label == "END":
                unfinished.pop()
    # Writers forget the ##END= of the outermost block, which only links the others. Any other is a cut.
    for block in unfinished:
        lacks_blocks = _number(block, "BLOCKS", 0) >= len(blocks)
        is_link = block.get("DATATYPE", "").upper() == "LINK"
        if lacks_blocks or not is_link:
            raise EOFError
    return blocks


def _role(block: _Records) -> str:
    """Return "dark", "reference", "background" or "white" for a block so named, and "" for a sample's."""
    for label in ("TITLE", "SAMPLEDESCRIPTION", "DATATYPE"):
        _, _, name = block.get(label, "").lower().rpartition(":")
        match = _ROLE.fullmatch(name.strip())
        if match:
            return match[1]
    return ""


def _is_from_ocean_optics(block: _Records) -> bool:
    return bool(re.search("ocean|spectrasuite", block.get("ORIGIN", "") + block["TITLE"], re.IGNORECASE))


def _with_references(scan: Spectrum, by_role: dict[str, Spectrum], from_ocean: bool) -> Spectrum:
    """Turn a scan's counts into percent with the dark and reference blocks, or note that they went unused.

    Ocean Optics stores the detector's counts, under the name of the ratio that its screen shows.
    """
    quantity = standard_quantity(scan.quantity)
    dark = by_role.get("dark")
    white = by_role.get("reference")
    holds_counts = from_ocean or np.median(scan.values) > _MOST_PERCENT
    if dark and white and holds_counts and quantity in ("transmittance", "reflectance", "absorbance"):
        return replace(
            scan,
            values=100 * ratio(scan.values - dark.values, white.values - dark.values),
            quantity="transmittance" if quantity == "absorbance" else quantity,
            note="Counts were turned into percent, as 100 × (sample − dark) / (reference − dark)",
        )
    return replace(scan, note=f"The {' and '.join(by_role)} blocks were passed over")


def _number(block: _Records, label: str, default: float | None = None) -> float:
    """Return the number in a record. Without a `default`, the record must be there."""
    if not block.get(label) and default is not None:
        return default
    try:
        return float(block[label].split()[0].replace(",", "."))
    except (LookupError, ValueError):
        raise ValueError(f"##{label}= gives no number") from None


def _spectrum(block: _Records) -> Spectrum:
    """Read the spectrum in a block's table, whose first line names its form."""
    record = block["XYDATA"] if "XYDATA" in block else block["XYPOINTS"]
    form, _, table = record.partition("\n")
    if "++" in form:
        points = int(_number(block, "NPOINTS"))
        values = read_ordinates(table, points)
        axis = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), len(values))
    else:
        axis, values = read_pairs(table)
        axis = axis * _number(block, "XFACTOR", 1)
        points = int(_number(block, "NPOINTS", len(axis)))
    if not len(values) == len(axis) == points:
        raise ValueError(f"it has {len(values):,} points where NPOINTS is {points:,}")
    values *= _number(block, "YFACTOR", 1)
    return Spectrum(axis, values, block.get("XUNITS", ""), block.get("YUNITS", ""))
