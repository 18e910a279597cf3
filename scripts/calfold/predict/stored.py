"""A calibration as plain JSON. Loading one builds dataclasses from numbers and names, and runs no code."""

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.arrays import Floats
from calfold.errors import InputError
from calfold.predict.artefacts import Artefacts
from calfold.predict.calibration import Calibration
from calfold.predict.design import Design, Factor
from calfold.predict.domain import Domain, Projection
from calfold.predict.estimator import Estimator
from calfold.predict.interval import Interval, Spread
from calfold.predict.regression import Linear
from calfold.preprocessing.chain import FittedStep
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import Step
from calfold.read.dataset import Predictors
from calfold.read.stored import as_tuples
from calfold.versions.format import FORMAT_VERSION, check_format

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class StoredModel:
    about: dict[str, Any]  # response, unit, model, method, preprocessing, setting
    calibration: Calibration

    def predict(self, frame: "pd.DataFrame", interpolate: bool = False) -> "pd.DataFrame":
        """A row for each of the frame's, under its index. Columns are matched by wavelength or name."""
        import pandas as pd

        from calfold.read.new_samples import samples_in_frame

        found = samples_in_frame(frame, self.calibration.predictors, interpolate)
        for note in found.notes:
            warnings.warn(note, stacklevel=2)
        return pd.DataFrame(self.predict_columns(found.samples, found.X), index=frame.index)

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


def _plain(value: Any) -> Any:
    if isinstance(value, FittedStep):
        learnt = {"reference": value.reference, "columns": value.columns}
        return {"name": value.step.name, "parameters": dict(value.step.parameters)} | learnt
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.tolist()


def load_model(path: str | Path) -> StoredModel:
    """Open a file from a version's `models/` folder."""
    path = Path(path)
    try:
        document = json.loads(path.read_bytes())
        check_format(document["format_version"], path)
        parts = {field.name: document.pop(field.name) for field in fields(Calibration)}
        calibration = _calibration(**parts)
        _check_parts(calibration)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file in a version's models folder.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is no calfold model, or is damaged. Name a file in a version's models folder."
        ) from None
    del document["format_version"]
    return StoredModel(document, calibration)


def _check_parts(calibration: Calibration) -> None:
    """Parts that do not fit together fail here, and not in the middle of a user's predictions."""
    calibration.assess(np.empty((0, len(calibration.predictors.names))))


def _arrays(part: Mapping[str, Any], *names: str, dtype: type = float) -> dict[str, Any]:
    return {**part, **{name: np.array(part[name], dtype=dtype) for name in names if part[name] is not None}}


def _calibration(
    predictors: Any, design: Any, steps: Any, regression: Any, transform: str, domain: Any, interval: Any
) -> Calibration:
    steps = [_arrays(_arrays(step, "reference"), "columns", dtype=np.intp) for step in steps]
    projection = Projection(**_arrays(domain.pop("projection"), "centre", "scale", "rotations", "loadings"))
    artefacts, spread = domain.pop("artefacts", None), interval.pop("spread", None)
    return Calibration(
        Predictors(**as_tuples(predictors)),
        design
        and Design(
            tuple(Factor(**each) for each in as_tuples(design["factors"])), as_tuples(design["terms"])
        ),
        tuple(
            FittedStep(
                Step(step["name"], tuple(as_tuples(step["parameters"]).items())),
                step["reference"],
                step["columns"],
            )
            for step in steps
        ),
        Estimator(**_arrays(regression, "X", "y"))
        if "estimator" in regression
        else Linear(**_arrays(regression, "centre", "coefficients")),
        transform,
        Domain(
            projection,
            **as_tuples(domain),
            artefacts=artefacts and Artefacts(**_arrays(artefacts, "mean", "roughness", "shift_weights")),
        ),
        Interval(**interval, spread=spread and Spread(**as_tuples(spread))),
    )
