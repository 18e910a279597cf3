"""A stored model, as Python programs and the commands use it."""

import csv
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.calibration.stored import ModelFile, dump_model
from calfold.read.options import ReadOptions
from calfold.service.predict.predicting import predict_frame

if TYPE_CHECKING:
    import pandas as pd


class StoredModel(ModelFile):
    """A model that can predict new samples, and be saved."""

    @property
    def about(self) -> dict[str, Any]:
        """What the model file states about itself, under its keys."""
        return self.info.as_json()

    def predict(self, X: "pd.DataFrame | ArrayLike", interpolate: bool = False) -> "pd.DataFrame":
        """A DataFrame's columns are matched by header, an array's by position."""
        import pandas as pd

        frame = X if isinstance(X, pd.DataFrame) else self.labelled(X)
        return predict_frame([self], frame, ReadOptions(interpolate=interpolate))

    def labelled(self, X: ArrayLike) -> "pd.DataFrame":
        import pandas as pd

        predictors, values = self.calibration.takes, np.atleast_2d(X)
        names = self.info.input_order or predictors.names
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


def load_model(path: str | Path) -> StoredModel:
    """Open a file from a version's `models/` folder."""
    return StoredModel.read(Path(path))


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
