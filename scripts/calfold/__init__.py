"""Fit a calibration and say how well it predicts."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calfold import metrics
    from calfold.engine.api import cross_validate_pls
    from calfold.predict.stored import load_model

__all__ = ["cross_validate_pls", "load_model", "metrics"]
__version__ = "0.1.0"

_HOMES = {"cross_validate_pls": "calfold.engine.api", "load_model": "calfold.predict.stored"}


def __getattr__(name: str) -> Any:
    # On first use, since Snakemake imports this package at every start and needs no NumPy.
    if name == "metrics":
        return importlib.import_module("calfold.metrics")
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'calfold' has no attribute {name!r}")
