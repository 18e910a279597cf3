"""`calfold.predict`: apply a stored model to new samples."""

from typing import TYPE_CHECKING, Any

from calfold.api.messages import naming_arguments, read_options
from calfold.service.inputs import as_path_or_frame
from calfold.service.model import ModelOrPath, is_version, open_models
from calfold.service.predict.table import predict_frame, predicting
from calfold.service.predict.wide import widen

if TYPE_CHECKING:
    import pandas as pd


@naming_arguments
def predict(model: ModelOrPath, data: Any, *, wide: bool = False, **options: Any) -> "pd.DataFrame":
    """Return the table of `calfold predict` for a path, DataFrame or array. `options` are the command's."""
    models = open_models(model)
    data = as_path_or_frame(data, models[0])
    if not wide:
        return predict_frame(models, data, read_options(options), name_responses=is_version(model))
    with predicting(models, data, read_options(options)) as stream:
        stream.warn()
        return widen(stream, models).frame()
