"""A stored model, as Python programs and the commands use it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from calfold.base.atomic import write_file
from calfold.base.errors import InputError
from calfold.base.names import find_name, list_names
from calfold.calibration.stored import ModelFile, dump_model
from calfold.methods.supplied import NOT_STORED
from calfold.read.options import ReadOptions
from calfold.service.predict.table import predict_frame
from calfold.service.version_files import files_for_service, refuse_if_changed

if TYPE_CHECKING:
    import pandas as pd


class StoredModel(ModelFile):
    """A model that can predict new samples, and be saved."""

    @property
    def about(self) -> dict[str, Any]:
        """Return what the model file states about itself, under its keys. `info` holds the same, typed."""
        return self.info.as_json()

    @property
    def can_be_stored(self) -> bool:
        """Tell whether a file can hold the model. None holds an object that was given in Python."""
        return self.info.method != "python"

    def predict(self, X: "pd.DataFrame | ArrayLike", interpolate: bool = False) -> "pd.DataFrame":
        """Predict new samples. A DataFrame's columns are matched by header, and an array's by position."""
        import pandas as pd

        frame = X if isinstance(X, pd.DataFrame) else self.with_headers(X)
        return predict_frame([self], frame, ReadOptions(interpolate=interpolate))

    def with_headers(self, X: ArrayLike) -> "pd.DataFrame":
        """Give an array's columns the headers of the calibration data, in the order that it had them."""
        import pandas as pd

        predictors = self.calibration.takes
        names = self.info.input_order or predictors.names
        width = predictors.width or len(names)
        values = np.atleast_2d(X)
        if values.shape[1:] == (width - 1,) and (block := self.calibration.block):
            return pd.DataFrame(values, columns=[name for name in names if name != block])
        # A headerless calibration may have had other columns beside its spectrum.
        if values.shape[1:] not in ((width,), (len(names),)):
            raise InputError(f"X has shape {values.shape}, and the model takes rows of {width} values.")
        return pd.DataFrame(values, columns=None if predictors.kind == "headerless" else names)

    def save(self, path: str | Path) -> None:
        """Write a new model file, whole or not at all. None is ever overwritten."""
        if not self.can_be_stored:
            raise InputError(f"{self.info.model} {NOT_STORED}. Fit it again where you need it.")
        if Path(path).exists():
            raise InputError(f"{path} is in use, and no model is overwritten. Name a new file.")
        write_file(Path(path), dump_model(self).encode())


ModelOrPath = StoredModel | str | Path  # the path is a model file's, or a version's folder


def load_model(path: str | Path, response: str | None = None) -> StoredModel:
    """Open a model file, or the model for service in a version's folder. Of several, name the `response`."""
    return open_model(path, response)


def is_version(model: ModelOrPath) -> bool:
    """Tell whether a model is given as a version's folder, which may hold one for each of many responses."""
    return not isinstance(model, StoredModel) and Path(model).is_dir()


def open_models(model: ModelOrPath) -> list[StoredModel]:
    """Return the one model that is given, or each response's model for service in a version's folder."""
    if isinstance(model, StoredModel):
        return [model]
    files = files_for_service(Path(model)) if is_version(model) else [Path(model)]
    for file in files:
        refuse_if_changed(file)
    return [StoredModel.read(file) for file in files]


def open_model(model: ModelOrPath, response: str | None) -> StoredModel:
    """Return the model for one response, which need not be named if there is no other."""
    models = open_models(model)
    by_response = {each.info.response: each for each in models}
    if response is not None:
        return by_response[find_name(response, by_response, "--response")]
    if len(by_response) > 1:
        raise InputError(f"{model} has models for {list_names(list(by_response))}. Name one with --response.")
    return models[0]
