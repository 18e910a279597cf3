"""Try a study on a dataset as a run would, but without fitting: for `check`, and for what `init` proposes."""

from typing import Any

from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.methods.study import Study, study_from_mapping
from calfold.read.dataset import Dataset
from calfold.split.block import Split
from calfold.split.blocks import split_dataset
from calfold.split.sealing import refuse_to_seal
from calfold.validate.binding import bind_model, model_inputs
from calfold.validate.model import Model
from calfold.validate.regressor_model import is_least_squares
from calfold.validate.review.blocks import without_constant_scans

Config = dict[str, Any]  # a study file, or some of its sections, as it is written


def split_study(study: Study, dataset: Dataset) -> Split:
    """Split a dataset into the study's calibration and prediction blocks."""
    split = split_dataset(dataset, study.split, study.data.group, study.data.duplicates, study.seed)
    if study.split.sealed:
        refuse_to_seal(split.calibration)
    return split


def try_model(study: Study, split: Split, response: str, name: str) -> Model:
    """Refuse what would stop a run: too many folds, a step that cannot apply, lost rank, an unseen level."""
    calibration = split.calibration.measured(response)
    kept = None if study.data.suspects == "keep" else without_constant_scans(calibration, response)
    try:
        model = bind_model(calibration, response, study.models[name], study.folds, study.seed, kept)
        model.check_rank()
        model_inputs(split.prediction.measured(response), model.predictors)
    except InputError as error:
        error.args = (f"{shorten(response)}, model {shorten(name)}: {error}",)
        raise
    return model


def try_models(config: Config, split: Split) -> list[Model]:
    """Try each of a config's models on each response."""
    study = study_from_mapping(config, None)
    responses = study.data.responses
    return [try_model(study, split, response, name) for response in responses for name in study.models]


def suits(config: Config, split: Split, declared: Config, share: float = 0.9, spare: int = 3) -> bool:
    """Tell whether a model would run. Least squares also needs share × rows ≥ terms + spare."""
    try:
        models = try_models(config | {"models": {"trial": declared}}, split)
    except InputError:
        return False
    return all(share * len(model.y) >= model.X.shape[1] + spare for model in filter(is_least_squares, models))


def works(config: Config, dataset: Dataset) -> bool:
    """Tell whether a whole config would run on a dataset."""
    try:
        try_models(config, split_study(study_from_mapping(config, None), dataset))
    except InputError:
        return False
    return True
