"""A calibration as plain JSON. Reading one builds dataclasses from numbers and names, and runs no code."""

import hashlib
import json
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.format import FORMAT_VERSION, check_format
from calfold.calibration.assessment import Calibration
from calfold.calibration.damage import checksum, has_a_short_array, lacks_a_key
from calfold.calibration.info import ModelInfo, read_info
from calfold.methods.fitted import FittedRegressor, Preprocessing
from calfold.preprocessing.chain import FittedStep
from calfold.read.dataset import first_block_of

# The fields of a calibration that a file holds under their own names.
_PLAIN_FIELDS = ("predictors", "transform", "domain", "interval", "transfers", "line", "new_season")
# All other keys describe the model, and bear on no prediction.
_CALIBRATION_KEYS = ("design", "steps", "regression", "members", *_PLAIN_FIELDS)


@dataclass(frozen=True)
class ModelFile:
    """All that a model file holds."""

    info: ModelInfo
    calibration: Calibration
    sha256: str = ""  # of the file that it was read from

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a model file of any released format."""
        try:
            content = path.read_bytes()
            document = json.loads(content)
            check_format(document["format_version"], path)
            described = document.keys() - {"format_version", "checksum", *_CALIBRATION_KEYS}
            info = read_info({key: value for key, value in document.items() if key in described})
            calibration = _read_calibration(document)
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Name a file in a version's models folder.") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            raise InputError(
                f"{path} is no calfold model, or is damaged or edited. "
                "Take a fresh copy from a version's models folder."
            ) from None
        return cls(info, calibration, hashlib.sha256(content).hexdigest())

    def was_fitted_on(self, X: Floats) -> Bools:
        """Tell for each row of X, whose columns are `calibration.takes`, whether it helped to fit the model.

        None did, as far as the model knows, if `info.fitted_on` is None: for a design, for few predictors,
        and in a file of format 1 or 2.
        """
        found = np.zeros(len(X), dtype=bool)
        for fingerprints in self.info.fitted_on or ():
            found |= fingerprints.match(first_block_of(X, self.calibration.takes))
        return found


def _read_calibration(document: dict[str, Any]) -> Calibration:
    """Build what predicts from a file's keys. Raise a ValueError if they are not as they were written."""
    keys = {key: value for key, value in document.items() if key in _CALIBRATION_KEYS}
    if "checksum" in document and document["checksum"] != checksum(keys):
        raise ValueError("the checksum differs")
    if document["format_version"] == 1:
        _tag_regression(keys["regression"])
    elif lacks_a_key(keys):
        raise ValueError("a key is missing")
    calibration = _adapter(Calibration).validate_python(_nest(keys))
    if has_a_short_array(calibration):
        raise ValueError("an array is short")
    # Parts that do not fit together fail here, and not in the middle of a user's predictions.
    calibration.assess(np.empty((0, len(calibration.takes.names))))
    return calibration


def dump_model(model: ModelFile) -> str:
    """Return the text of a model file, with one key to a line."""
    predicting = _lines(_flatten(model.calibration))
    written = json.loads("{" + predicting + "}")
    describing = {"format_version": FORMAT_VERSION, **model.info.as_json(), "checksum": checksum(written)}
    return "{\n" + _lines(describing) + ",\n" + predicting + "\n}\n"


def _lines(keys: dict[str, Any]) -> str:
    return ",\n".join(
        f"{json.dumps(key)}: {json.dumps(value, default=_plain)}" for key, value in keys.items()
    )


def date_model(path: Path, date: str) -> None:
    """Write the date into a version's copy of a model file. Nothing in the cache depends on the day."""
    opening, _, rest = path.read_bytes().partition(b",")
    path.write_bytes(b",".join([opening, f'\n"date": "{date}"'.encode(), rest]))


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    """Build what checks and reads a type. That takes longer than reading a small model."""
    return TypeAdapter(kind)


def _flatten(calibration: Calibration) -> dict[str, Any]:
    """Lay a calibration out under the file's keys, where a blend has `members` in place of `regression`."""

    def regressor_keys(preprocessing: Preprocessing, regression: Any) -> dict[str, Any]:
        return {**_plain(preprocessing), "regression": regression, "members": []}

    if isinstance(calibration.model, FittedRegressor):
        document = regressor_keys(calibration.preprocessing, calibration.model.regression)
    else:
        document = regressor_keys(calibration.preprocessing, None)
        for member in calibration.model.members:
            keys = regressor_keys(member.model.preprocessing, member.model.regression)
            document["members"].append({**keys, "name": member.name, "weight": member.weight})
    return document | {name: getattr(calibration, name) for name in _PLAIN_FIELDS}


def _nest(document: dict[str, Any]) -> dict[str, Any]:
    """Arrange a file's keys as the fields of a `Calibration`. It undoes `_flatten`."""
    read_preprocessing = _adapter(Preprocessing).validate_python
    own = read_preprocessing(document)
    if document["regression"] is not None:
        model = {"preprocessing": own, "regression": document["regression"]}
    else:
        members = []
        for keys in document["members"]:
            regressor = {"preprocessing": read_preprocessing(keys), "regression": keys["regression"]}
            members.append({"name": keys["name"], "weight": keys["weight"], "model": regressor})
        model = {"members": members}
    plain = {name: document[name] for name in _PLAIN_FIELDS if name in document}
    return {"model": model, "preprocessing": own, **plain}


def _tag_regression(regression: dict[str, Any]) -> None:
    """Give a regression of format 1 the `kind` that it lacks."""
    regression["kind"] = "scikit-learn" if "estimator" in regression else "linear"


def _plain(value: Any) -> Any:
    """Turn a step, a dataclass or an array into what JSON can hold."""
    if isinstance(value, FittedStep):
        return value.stored()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.tolist()
