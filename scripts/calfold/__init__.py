"""Fit a calibration and say how well it predicts."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calfold import metrics
    from calfold.api.adapt import adapt
    from calfold.api.augment import augment
    from calfold.api.calibrate import calibrate
    from calfold.api.estimators import Calibrator, Preprocessor
    from calfold.api.explore import explore
    from calfold.api.export import export
    from calfold.api.monitor import monitor
    from calfold.api.predict import predict
    from calfold.base.errors import InputError
    from calfold.engine.api import cross_validate_pls
    from calfold.service.model import load_model

__all__ = [
    "Calibrator",
    "InputError",
    "Preprocessor",
    "adapt",
    "augment",
    "calibrate",
    "cross_validate_pls",
    "explore",
    "export",
    "load_model",
    "metrics",
    "monitor",
    "predict",
]
__version__ = "0.4.0"

_HOMES = {
    "Calibrator": "calfold.api.estimators",
    "InputError": "calfold.base.errors",
    "Preprocessor": "calfold.api.estimators",
    "adapt": "calfold.api.adapt",
    "augment": "calfold.api.augment",
    "calibrate": "calfold.api.calibrate",
    "cross_validate_pls": "calfold.engine.api",
    "explore": "calfold.api.explore",
    "export": "calfold.api.export",
    "load_model": "calfold.service.model",
    "monitor": "calfold.api.monitor",
    "predict": "calfold.api.predict",
}


def __getattr__(name: str) -> Any:
    """Import a public name on its first use, so that importing calfold stays quick."""
    if name == "metrics":
        return importlib.import_module("calfold.metrics")
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'calfold' has no attribute {name!r}")
