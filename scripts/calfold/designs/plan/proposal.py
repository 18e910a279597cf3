"""A split, folds and models that a dataset can bear. Each is tried as a run would try it, without fitting."""

from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.designs.plan.models import design_models, is_planned
from calfold.methods.latent import TooManyComponents
from calfold.methods.study import Study, study_from_mapping
from calfold.read.dataset import Dataset
from calfold.split.block import Split
from calfold.split.blocks import split_dataset
from calfold.validate.model import Model, bind_model, model_inputs
from calfold.validate.rank import check_rank

SIMPLEST = {"split": {"method": "none"}, "folds": {"method": "loo"}, "models": {"pls": {"method": "pls"}}}
_FEWEST_TO_HOLD_OUT = 40  # specimens, so that RMSEP rests on at least ten
_FEWEST_FOR_TEN_FOLDS = 30
_FEWEST_TO_BLEND = 20  # with fewer, the weights would follow chance
_MOST_TO_REDUCE_SINGLY = 24  # double cross-validation repeats a reduction for each pair of folds
_CHAINS: list[list[Any]] = [[], ["snv"], ["snv", {"savgol": {"window": 11, "order": 2, "derivative": 1}}]]


def propose(given: dict[str, Any], dataset: Dataset, block: str | None = None) -> dict[str, Any]:
    """The `given` sections of a study file, with any of split, folds and models that they lack."""
    config: dict[str, Any] = SIMPLEST | given
    named = dataset.predictors.kind == "named"

    def count_specimens(split: Split) -> int:
        return min(len(np.unique(split.calibration.measured(y).specimens)) for y in dataset.references)

    split = split_study(_study(config), dataset)
    # Every run of a design is there for a reason, so none is held out.
    planned = is_planned(split.calibration)
    is_design = planned or (named and all(len(np.unique(column)) <= 5 for column in split.calibration.X.T))
    if "split" not in given and count_specimens(split) >= _FEWEST_TO_HOLD_OUT and not is_design:
        held_out = {"split": {"method": "random", "size": 0.25}}
        trial = split_study(_study(config | held_out), dataset)
        if _calibrates_every_level(trial):
            config, split = config | held_out, trial
    specimens = count_specimens(split)
    if "folds" not in given and specimens >= _FEWEST_FOR_TEN_FOLDS and not (is_design and specimens <= 100):
        config["folds"] = {"method": "venetian", "k": 10}
    if "models" in given:
        return config
    # A design gets the model that it was laid out for: its runs are too few to choose among several.
    for name, model in design_models(split.calibration, block) if planned else ():
        if _suits(config, split, model, share=1, spare=2):
            if model.get("reduce") and "folds" not in given and specimens > _MOST_TO_REDUCE_SINGLY:
                config["folds"] = {"method": "random", "k": 10}
            return config | {"models": {name: model}}
    models = _surfaces(config, split, block, is_design) if named else {}
    if dataset.predictors.levels and not models:
        models = {"linear": {"method": "surface", "degree": 1}}
        _try(config | {"models": models}, split)
    models, auto = models or {"pls": _pls(config, split, specimens)}, {"method": "auto"}
    blends = not is_design and specimens >= _FEWEST_TO_BLEND and _suits(config, split, auto)
    return config | {"models": ({"auto": auto} if blends else {}) | models}


def split_study(study: Study, dataset: Dataset) -> Split:
    return split_dataset(dataset, study.split, study.data.group, study.data.duplicates, study.seed)


def try_model(study: Study, split: Split, response: str, name: str) -> Model:
    """Refuse what would stop a run: too many folds, a step that cannot apply, lost rank, an unseen level."""
    try:
        model = bind_model(split.calibration, response, study.models[name], study.folds, study.seed)
        check_rank(model)
        model_inputs(split.prediction.measured(response), model.predictors)
    except InputError as error:
        error.args = (f"{shorten(response)}, model {shorten(name)}: {error}",)
        raise
    return model


def _calibrates_every_level(split: Split) -> bool:
    names, levels = split.calibration.predictors.names, split.calibration.predictors.levels
    return all(len(set(split.calibration.X[:, names.index(name)])) == len(levels[name]) for name in levels)


def _surfaces(config: dict[str, Any], split: Split, block: str | None, is_design: bool) -> dict[str, Any]:
    """Those of the linear, interaction and quadratic models that leave rows to spare."""
    predictors = split.calibration.predictors
    p = len(predictors.names)
    surface = {"method": "surface", "degree": 1} | ({"block": block} if block else {})
    models = {"linear": surface if is_design or block or predictors.levels else {"method": "ols"}}
    if is_design and 1 < p <= 8:
        models["interactions"] = surface | {"interactions": True}
    if len(predictors.levels) < p <= 8:
        models["quadratic"] = surface | {"degree": 2}
    return {name: model for name, model in models.items() if _suits(config, split, model)}


def _pls(config: dict[str, Any], split: Split, specimens: int) -> dict[str, Any]:
    predictors = split.calibration.predictors
    p, pls = len(predictors.names), {"method": "pls", "max_components": 1}
    if predictors.kind == "named":
        pls["scale"] = True
    if predictors.kind == "wavelengths":
        chains = [chain for chain in _CHAINS if p >= 30 * len(chain)]
        chains = [chain for chain in chains if _suits(config, split, pls | {"preprocessing": [chain]})]
        pls |= {"preprocessing": chains} if len(chains) > 1 else {}
    pls["max_components"] = max(1, min(20, p, specimens // 3))
    while True:
        try:
            _try(config | {"models": {"pls": pls}}, split)
        except TooManyComponents as error:
            pls["max_components"] = error.most
        else:
            return pls


def _try(config: dict[str, Any], split: Split) -> list[Model]:
    study = _study(config)
    return [try_model(study, split, y, name) for y in study.data.responses for name in study.models]


def _study(config: dict[str, Any]) -> Study:
    return study_from_mapping(config, None)


def _suits(
    config: dict[str, Any], split: Split, declared: dict[str, Any], share: float = 0.9, spare: int = 3
) -> bool:
    """The model passes the checks of a run and, if it is least squares, leaves rows to spare."""
    try:
        models = _try(config | {"models": {"trial": declared}}, split)
    except InputError:
        return False
    return all(not m.method.least_squares or share * len(m.y) >= m.X.shape[1] + spare for m in models)


def works(config: dict[str, Any], dataset: Dataset) -> bool:
    try:
        _try(config, split_study(_study(config), dataset))
    except InputError:
        return False
    return True
