"""JCAMP-DX spectra: tables of (X++(Y..Y)) in any compression, or of (XY..XY), alone or in linked blocks."""

import re
from dataclasses import replace

import numpy as np

from calfold.base import limits
from calfold.base.names import shorten
from calfold.read.formats.spectrum import NoSpectrum, Spectrum, ratio, standard_quantity

# Each character stands for a sign and a first digit: of a value (SQZ), a difference (DIF) or a count (DUP).
_SQZ = dict(zip("@ABCDEFGHIabcdefghi", [*"0123456789", *(f"-{d}" for d in "123456789")], strict=True))
_DIF = dict(zip("%JKLMNOPQRjklmnopqr", _SQZ.values(), strict=True))
_DUP = dict(zip("STUVWXYZs", "123456789", strict=True))
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_TOKEN = re.compile(rf"[@%A-Za-s]\d*\.?\d*|{_PLAIN}|[^\s,;]")
_PLAIN_TOKEN = re.compile(rf"{_PLAIN}(?:[eE][-+]?\d+)?|[^\s,;]")
_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]")  # E alone may be an exponent
_ROLE = re.compile(r"\b(dark|reference|background|white)(?:[ _](?:spectrum|scan|current|reference))?$")
_MOST_PERCENT = 200


def read_jcamp(content: bytes) -> list[Spectrum]:
    text = re.sub(r"\$\$.*", "", content.decode("utf-8-sig", "replace").replace("\r", "\n"))
    blocks = _blocks(text)
    if not blocks:
        raise NoSpectrum("it is not a JCAMP-DX file")
    tables = [block for block in blocks if "XYDATA" in block or "XYPOINTS" in block]
    if not tables:
        raise NoSpectrum("it has no XYDATA or XYPOINTS table")
    if sum(_number(block, "NPOINTS", 0) for block in tables) > limits.MAX_SPECTRUM_BYTES // 8:
        raise ValueError("NPOINTS is too large")
    found = [(_role(block), _spectrum(block)) for block in tables]
    scans = [spectrum for role, spectrum in found if not role]
    others = {role: spectrum for role, spectrum in found if role}
    if not (scans and others):
        return [spectrum for _, spectrum in found]
    from_ocean = any(re.search("ocean|spectrasuite", b.get("ORIGIN", "") + b["TITLE"], re.I) for b in blocks)
    return [_beside(scan, others, from_ocean) for scan in scans]


def _blocks(text: str) -> list[dict[str, str]]:
    """The labelled records of each block, in the order of the file. Blocks nest."""
    blocks: list[dict[str, str]] = []
    unfinished: list[dict[str, str]] = []
    for record in re.split(r"(?m)^[ \t]*##", text)[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE":
            blocks.append({})
            unfinished.append(blocks[-1])
        if unfinished:
            unfinished[-1][label] = value.strip()
            if label == "END":
                unfinished.pop()
    for block in unfinished:
        lost = _number(block, "BLOCKS", 0) >= len(blocks)
        if lost or block.get("DATATYPE", "").upper() != "LINK":  # writers forget the outermost ##END=
            raise EOFError
    return blocks


def _role(block: dict[str, str]) -> str:
    labels = (block.get(label, "").lower() for label in ("TITLE", "SAMPLEDESCRIPTION", "DATATYPE"))
    names = (label.rpartition(":")[2].strip() for label in labels)
    return next((match[1] for name in names if (match := _ROLE.fullmatch(name))), "")


def _beside(scan: Spectrum, others: dict[str, Spectrum], from_ocean: bool) -> Spectrum:
    """Ocean Optics stores the detector's counts, under the name of the ratio that its screen shows."""
    quantity = standard_quantity(scan.quantity)
    dark, white = others.get("dark"), others.get("reference")
    counts = from_ocean or np.median(scan.values) > _MOST_PERCENT
    if dark and white and counts and quantity in ("transmittance", "reflectance", "absorbance"):
        return replace(
            scan,
            values=100 * ratio(scan.values - dark.values, white.values - dark.values),
            quantity="transmittance" if quantity == "absorbance" else quantity,
            note="Counts were turned into percent, as 100 × (sample − dark) / (reference − dark)",
        )
    return replace(scan, note=f"The {' and '.join(others)} blocks were passed over")


def _number(block: dict[str, str], label: str, default: float | None = None) -> float:
    if not block.get(label) and default is not None:
        return default
    try:
        return float(block[label].split()[0].replace(",", "."))
    except (LookupError, ValueError):
        raise ValueError(f"##{label}= gives no number") from None


def _spectrum(block: dict[str, str]) -> Spectrum:
    form, _, table = block.get("XYDATA", block.get("XYPOINTS", "")).partition("\n")
    if "++" in form:
        points = int(_number(block, "NPOINTS"))
        values = np.array(_ordinates(table, points))
        axis = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), len(values))
    else:
        if "." not in table and re.search(r"\d,\d+, ", table):  # written with decimal commas
            table = re.sub(r",(?=\d)", ".", table)
        tokens = _PLAIN_TOKEN.findall(table)
        numbers = np.array([np.nan if token == "?" else float(token) for token in tokens])
        axis, values = numbers[::2] * _number(block, "XFACTOR", 1), numbers[1::2]
        points = int(_number(block, "NPOINTS", len(axis)))
    if not len(values) == len(axis) == points:
        raise ValueError(f"it has {len(values):,} points where NPOINTS is {points:,}")
    values *= _number(block, "YFACTOR", 1)
    return Spectrum(axis, values, block.get("XUNITS", ""), block.get("YUNITS", ""))


def _ordinates(table: str, points: int) -> list[float]:
    lines = [line for line in table.split("\n") if line.strip()]
    compressed = _COMPRESSED.search(table) or len(_PLAIN_TOKEN.findall(table)) < len(lines) + points
    token = _TOKEN if compressed else _PLAIN_TOKEN
    values: list[float] = []
    repeats_last = False  # a line that ends in a difference has its last value again on the next, as a check
    for line in lines:
        found, ends_in_difference = _expand(token.findall(line)[1:], points)
        if repeats_last and found:
            closing = line is lines[-1] and found == [0]  # some writers close with a zero for the check
            if abs(found.pop(0) - values[-1]) > 1e-6 and not closing:
                raise ValueError(f'the check value fails in the line "{shorten(line.strip(), 20)}"')
        values += found
        repeats_last = ends_in_difference
        if len(values) > points:
            raise ValueError(f"it has more points than NPOINTS, {points:,}")
    return values


def _expand(tokens: list[str], points: int) -> tuple[list[float], bool]:
    values: list[float] = []
    difference = None
    for token in tokens:
        first, rest = token[0], token[1:]
        if first in _DUP and values:
            for _ in range(min(int(_DUP[first] + rest) - 1, points + 2 - len(values))):
                values.append(values[-1] + (difference or 0))
        elif first in _DIF and values:
            difference = float(_DIF[first] + rest)
            values.append(values[-1] + difference)
        else:
            difference = None
            values.append(np.nan if token == "?" else float(_SQZ.get(first, first) + rest))
    return values, difference is not None
