"""One spectrum, whatever instrument wrote it."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from calfold.base.arrays import Floats

SINGLE_BEAM = "single beam"
_QUANTITIES = {  # each quantity, and a pattern for the ways that files word it
    "absorbance": r"absor[bp]|\babs\b|log\W*1/[rt]",
    "transmittance": r"transm|% ?t\b|\bt ?%",
    "reflectance": r"r[eé]fle[ckx]|% ?r\b|\br ?%|tgt\W+ref",
    "Kubelka-Munk": r"kubelka|\bk-?m\b",
    SINGLE_BEAM: r"single.?(beam|channel)|interferogram|counts|energy|intensity|radiance|rad\. \(",
}


class NoSpectrum(Exception):
    """The file is sound, but is something else. The text says what."""


@dataclass(frozen=True)
class Spectrum:
    """The values at each point of an axis, with what the file says about them."""

    axis: Floats
    values: Floats
    unit: str = ""  # of the axis
    quantity: str = ""  # as the file words it
    note: str = ""  # how the values were arrived at
    fault: str = ""  # matters only if the file proves to be one of the scans


@lru_cache
def standard_quantity(text: str) -> str:
    """Return the quantity that a label names, such as transmittance for %T, or "" if it names none."""
    for quantity, wordings in _QUANTITIES.items():
        if re.search(wordings, text, re.IGNORECASE):
            return quantity
    return ""


def read_array(content: bytes, dtype: str, count: int, offset: int) -> Floats:
    """Read `count` binary numbers from `offset` on, as floats. Raise an EOFError if they are cut off."""
    if offset + count * np.dtype(dtype).itemsize > len(content):
        raise EOFError
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return np.frombuffer(content, dtype, count, offset).astype(np.float64)


def ratio(sample: Floats, white: Floats) -> Floats:
    """Divide a sample by its white reference. Unlit pixels give zero, as in the instruments' own programs."""
    return np.divide(sample, white, out=np.zeros_like(sample), where=white != 0)
