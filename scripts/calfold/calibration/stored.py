"""A calibration as plain JSON. Loading one builds dataclasses from numbers and names, and runs no code."""

import json
import warnings
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.format import FORMAT_VERSION, check_format
from calfold.calibration.assessment import Calibration
from calfold.preprocessing.chain import FittedStep
from calfold.preprocessing.faults import naming_rows

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class StoredModel:
    about: dict[str, Any]  # response, unit, model, method, preprocessing, setting
    calibration: Calibration

    def predict(self, X: "pd.DataFrame | ArrayLike", interpolate: bool = False) -> "pd.DataFrame":
        """A DataFrame's columns are matched by header, an array's by position."""
        import pandas as pd

        from calfold.read.new_samples import samples_in_frame

        predictors = self.calibration.predictors
        frame = X if isinstance(X, pd.DataFrame) else self._labelled(X)
        found = samples_in_frame(frame, predictors, interpolate)
        for note in found.notes:
            warnings.warn(note, stacklevel=2)
        return pd.DataFrame(self.predict_columns(found.samples, found.X), index=frame.index)

    def _labelled(self, X: ArrayLike) -> "pd.DataFrame":
        import pandas as pd

        predictors, values = self.calibration.predictors, np.atleast_2d(X)
        names = self.about.get("input_order") or predictors.names
        if values.shape[1:] != (width := predictors.width or len(names),):
            raise InputError(f"X has shape {values.shape}, and the model takes rows of {width} values.")
        return pd.DataFrame(values, columns=range(width) if predictors.kind == "headerless" else names)

    def predict_columns(self, samples: tuple[str, ...], X: Floats) -> dict[str, Any]:
        with naming_rows(lambda row: f"sample {samples[row]}"):
            found = self.calibration.assess(X)
        columns = {"prediction": found.prediction, "lower": found.lower, "upper": found.upper}
        return {
            "sample": samples,
            **columns,
            "T2": found.t2,
            "Q": found.q,
            "outside": found.outside,
            "flag": found.flag,
        }


def dump_model(model: StoredModel) -> str:
    document = {"format_version": FORMAT_VERSION} | model.about | _plain(model.calibration)
    lines = (f"{json.dumps(key)}: {json.dumps(value, default=_plain)}" for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def date_model(path: Path, date: str) -> None:
    """Done to a version's copy, so that nothing in the cache depends on the day."""
    opening, _, rest = path.read_bytes().partition(b",\n")
    path.write_bytes(b",\n".join([opening, f'"date": "{date}"'.encode(), rest]))


def _plain(value: Any) -> Any:
    if isinstance(value, FittedStep):
        return value.stored()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.tolist()


def load_model(path: str | Path) -> StoredModel:
    """Open a file from a version's `models/` folder."""
    path = Path(path)
    try:
        document = json.loads(path.read_bytes())
        check_format(document["format_version"], path)
        if document.pop("format_version") == 1:
            document["regression"]["kind"] = (
                "scikit-learn" if "estimator" in document["regression"] else "linear"
            )
        parts = {
            field.name: document.pop(field.name) for field in fields(Calibration) if field.name in document
        }
        calibration = TypeAdapter(Calibration).validate_python(parts)
        # Parts that do not fit together fail here, and not in the middle of a user's predictions.
        calibration.assess(np.empty((0, len(calibration.predictors.names))))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file in a version's models folder.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is no calfold model, or is damaged. Name a file in a version's models folder."
        ) from None
    return StoredModel(document, calibration)
