"""Find out whether the part of a model file that predicts is as it was written.

A checksum settles that. Files of formats 1 and 2 have none, so their keys and shapes are examined.
"""

import hashlib
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np

from calfold.calibration.assessment import LEVELS, Calibration
from calfold.methods.fitted import regressors_of

# These keys have defaults, mostly for the sake of format 1, which would hide their loss from a later file.
_SINCE_FORMAT_2 = {
    (): {"transfers", "line"},
    ("predictors",): {"axis", "levels", "detector_starts"},
    ("design",): {"mixture", "region"},
    ("domain",): {"prediction", "artefacts", "signal"},
    ("domain", "artefacts"): {"spike_limit", "shift_limit"},
    ("interval",): {"spread"},
}


def checksum(keys: dict[str, Any]) -> str:
    """Digest some keys of a JSON document. Their order and layout do not count, nor 1 in place of 1.0."""
    return hashlib.sha256(b",".join(_as_bytes(keys))).hexdigest()


def _as_bytes(value: Any) -> Iterator[bytes]:
    """Yield the parts of a JSON value, with each number in double precision."""
    if isinstance(value, int | float):
        value = [value]
    if isinstance(value, dict):
        value = sorted(value.items())
    if not isinstance(value, list | tuple):
        yield ascii(value).encode()
        return
    yield b"[%d" % len(value)
    if set(map(type, value)) <= {int, float, bool}:
        yield (np.array(value, dtype="<f8") + 0.0).tobytes()  # adding zero turns -0.0 into 0.0
    else:
        for each in value:
            yield from _as_bytes(each)


def lacks_a_key(document: dict[str, Any]) -> bool:
    """Tell whether a file of format 2 or later has lost a key that one of format 1 may be without."""
    for path, keys in _SINCE_FORMAT_2.items():
        part = reduce(getitem, path, document)
        if part is not None and not keys <= part.keys():
            return True
    return False


def has_a_short_array(calibration: Calibration) -> bool:
    """Tell whether an array is short in a way that raises no error, as where NumPy would broadcast it."""
    domain = calibration.domain
    if {len(domain.t2_new), len(domain.q)} != {len(LEVELS)}:
        return True
    return any(len(set(map(len, arrays))) > 1 for arrays in _equally_long(calibration))


def _equally_long(calibration: Calibration) -> Iterator[list[Any]]:
    """Yield the sets of arrays that must have one length."""
    names = calibration.predictors.names
    yield [names, calibration.predictors.axis or names]
    projection = calibration.domain.projection
    loadings = projection.rotations if projection.loadings is None else projection.loadings
    yield [projection.centre, projection.scale, projection.rotations, loadings]
    if artefacts := calibration.domain.artefacts:
        wavelengths = calibration.predictors.first_block.names
        yield [wavelengths, artefacts.mean, artefacts.shift_weights]
        yield [wavelengths[2:], artefacts.roughness]
    if spread := calibration.interval.spread:
        yield [spread.low, spread.high, spread.centre, spread.slopes]
    for regressor in regressors_of(calibration.model):
        arrays = vars(regressor.regression)
        if "centre" in arrays:
            yield [arrays["centre"], arrays.get("rotations", arrays.get("coefficients"))]
        yield [arrays[name] for name in ("points", "coefficients") if name in arrays]
        yield [arrays[name] for name in ("scores", "references", "X", "y") if name in arrays]
