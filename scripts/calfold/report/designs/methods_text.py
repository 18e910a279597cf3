"""What the methods text says of one response surface. templates/design.txt has the rest."""

from calfold.methods.method import Method
from calfold.methods.surface import Surface
from calfold.results.verdict.findings import Findings


def describe_surface_fit(findings: Findings, name: str, method: Method) -> str:
    """Say how the model with this name was fitted, and with which terms. Empty if it is no surface."""
    design = findings.results.models[findings.response, name].calibration.design
    return method.describe_fit(design) if design and isinstance(method, Surface) else ""


def has_blocks(findings: Findings, name: str) -> bool:
    """Tell whether the model with this name is a surface whose runs are in blocks."""
    design = findings.results.models[findings.response, name].calibration.design
    return design is not None and design.has_blocks
