"""The words that figures, tables and text share."""

import unicodedata

from calfold.config.study import Conventions
from calfold.read.dataset import Predictors

SOURCES = {
    "calibration": "calibration fit",
    "cv": "cross-validation",
    "double-cv": "double cross-validation",
    "prediction": "prediction block",
}
# Controls, lone surrogates, line and paragraph separators; then the marks that reorder the text after them.
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_DISRUPTIVE = {*map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFFFE, 0xFFFF])}


def printable(text: str) -> str:
    """On one line, and without what would steer a terminal or break XML."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(c) in _UNPRINTABLE or c in _DISRUPTIVE else c for c in text)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def amount(value: str, unit: str) -> str:
    return f"{value}\N{NO-BREAK SPACE}{unit}" if unit else value


def labelled(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def falls(predictors: Predictors) -> bool:
    """Wavenumbers fall from left to right, as is the custom."""
    return predictors.unit in ("cm⁻¹", "cm-1", "1/cm")


def axis_label(predictors: Predictors) -> str:
    name = (
        "Variable" if predictors.kind == "headerless" else "Wavenumber" if falls(predictors) else "Wavelength"
    )
    return labelled(name, predictors.unit)


def difference(conventions: Conventions) -> str:
    return conventions.error_sign.replace("-minus-", " − ")


def fitted_scale(response: str, unit: str, transform: str) -> str:
    """What a model's coefficients and sums of squares measure."""
    if transform == "none":
        return labelled(response, unit)
    return f"{'ln' if transform == 'log' else 'the square root of'} {response}"
