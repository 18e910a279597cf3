"""Preprocessing steps in words, each with the paper that defines it."""

from collections.abc import Callable, Iterable

from calfold.preprocessing.step import Step
from calfold.report.wording import series

# The words, which may use the step's parameters, and a key of templates/papers.toml.
STEPS = {
    "snv": ("standard normal variate (SNV)", "barnes1989"),
    "msc": ("multiplicative scatter correction (MSC)", "geladi1985"),
    "emsc": ("extended multiplicative signal correction of order {order}", "martens1991"),
    "savgol": ("{result} over {window} points with a polynomial of order {order}", "savitzky1964"),
    "detrend": ("detrending of order {order}", "barnes1989"),
    "baseline": (
        "asymmetric least-squares baseline correction with λ = {smoothness:g} and asymmetry {asymmetry:g}",
        "eilers2005",
    ),
    "normalize": ("normalisation to unit {norm}", ""),
    "absorbance": ("conversion to absorbance", ""),
    "keep": ("restriction to {spans}", ""),
    "drop": ("removal of {spans}", ""),
    "vip": (
        "selection of the variables with VIP ≥ {threshold:g} in a {components}-component model",
        "chong2005",
    ),
    "ipls": ("interval PLS, keeping {keep} of {intervals} intervals", "norgaard2000"),
}
_DERIVATIVES = (
    "Savitzky–Golay smoothing",
    "a Savitzky–Golay first derivative",
    "a Savitzky–Golay second derivative",
)


def describe_steps(steps: Iterable[Step], unit: str, cite: Callable[[str], str] = lambda key: "") -> str:
    """`unit` is that of the wavelengths. Empty for the raw data."""

    def describe(step: Step) -> str:
        (words, paper), values = STEPS[step.name], dict(step.parameters)
        if (order := values.get("derivative")) is not None:
            values["result"] = _DERIVATIVES[order] if order < 3 else f"Savitzky–Golay derivative {order}"
        if "ranges" in values:
            values["spans"] = (
                f"{series(f'{low:g}–{high:g}' for low, high in values['ranges'])} {unit}".rstrip()
            )
        return (words.format(**values) + (cite(paper) if paper else "")).replace(") (", "; ")

    return ", then ".join(map(describe, steps))
