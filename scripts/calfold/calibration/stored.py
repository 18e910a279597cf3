"""A calibration as plain JSON. Loading one builds dataclasses from numbers and names, and runs no code."""

import csv
import hashlib
import json
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.base.format import FORMAT_VERSION, check_format
from calfold.calibration.assessment import Calibration
from calfold.preprocessing.chain import FittedStep

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class StoredModel:
    about: dict[str, Any]  # docs/predicting.md lists the keys
    calibration: Calibration
    sha256: str = ""  # of the file that it was loaded from

    def predict(self, X: "pd.DataFrame | ArrayLike", interpolate: bool = False) -> "pd.DataFrame":
        """A DataFrame's columns are matched by header, an array's by position."""
        import pandas as pd

        from calfold.read.options import ReadOptions
        from calfold.service.predict.predicting import predict_frame

        frame = X if isinstance(X, pd.DataFrame) else self.labelled(X)
        return predict_frame([self], frame, ReadOptions(interpolate=interpolate))

    def labelled(self, X: ArrayLike) -> "pd.DataFrame":
        import pandas as pd

        predictors, values = self.calibration.takes, np.atleast_2d(X)
        names = self.about.get("input_order") or predictors.names
        if values.shape[1:] != (width := predictors.width or len(names),):
            raise InputError(f"X has shape {values.shape}, and the model takes rows of {width} values.")
        return pd.DataFrame(values, columns=range(width) if predictors.kind == "headerless" else names)

    def save(self, path: str | Path) -> None:
        """Write a new model file. None is ever overwritten."""
        text = dump_model(self)
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with Path(path).open("x", encoding="utf-8", newline="") as file:
                file.write(text)
        except FileExistsError:
            raise InputError(f"{path} is in use, and no model is overwritten. Name a new file.") from None


def dump_model(model: StoredModel) -> str:
    document = {"format_version": FORMAT_VERSION} | model.about | _plain(model.calibration)
    lines = (f"{json.dumps(key)}: {json.dumps(value, default=_plain)}" for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def date_model(path: Path, date: str) -> None:
    """Done to a version's copy, so that nothing in the cache depends on the day."""
    opening, _, rest = path.read_bytes().partition(b",")
    path.write_bytes(b",".join([opening, f'\n"date": "{date}"'.encode(), rest]))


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
        document = json.loads(content := path.read_bytes())
        check_format(document["format_version"], path)
        if document.pop("format_version") == 1:
            regression = document["regression"]
            regression["kind"] = "scikit-learn" if "estimator" in regression else "linear"
        parts = {each.name: document.pop(each.name) for each in fields(Calibration) if each.name in document}
        calibration = TypeAdapter(Calibration).validate_python(parts)
        # Parts that do not fit together fail here, and not in the middle of a user's predictions.
        calibration.assess(np.empty((0, len(calibration.takes.names))))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file in a version's models folder.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is no calfold model, or is damaged. Name a file in a version's models folder."
        ) from None
    return StoredModel(document, calibration, hashlib.sha256(content).hexdigest())


def load_models(path: Path) -> list[StoredModel]:
    """A model file, or each response's winner in a version's folder."""
    if not path.is_dir():
        return [load_model(path)]
    folder = path.resolve()  # a run may move `latest` meanwhile
    try:
        slug = json.loads((folder / "manifest.json").read_bytes())["slugs"]
        responses, models = ({as_text(k): v for k, v in slug[key].items()} for key in ("responses", "models"))
        with (folder / "summary.csv").open(encoding="utf-8", newline="") as file:
            winners = [row for row in csv.DictReader(file) if row["winner"] == "True"]
        files = [f"models/{responses[row['response']]}/{models[row['model']]}.json" for row in winners]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        files = []
    if not files:
        raise InputError(f"{path} is no version. Name a model file, or a folder such as results/NAME/latest.")
    return [load_model(folder / file) for file in files]
