"""The split, folds and models that a calibration's data can bear. A designed experiment has its own."""

from typing import Any

import numpy as np

from calfold.methods.latent import TooManyComponents
from calfold.methods.study import study_from_mapping
from calfold.read.dataset import Dataset
from calfold.split.block import Block, Split
from calfold.validate.dry_run import Config, split_study, suits, try_models

SIMPLEST = {"split": {"method": "none"}, "folds": {"method": "loo"}, "models": {"pls": {"method": "pls"}}}
_FEWEST_TO_HOLD_OUT = 40  # specimens, so that RMSEP rests on at least ten
_FEWEST_FOR_TEN_FOLDS = 30
_FEWEST_TO_BLEND = 20  # with fewer, the weights would follow chance
_MOST_FOR_PRODUCTS = 8  # predictors; with more, no products are proposed
_CHAINS: list[list[Any]] = [[], ["snv"], ["snv", {"savgol": {"window": 11, "order": 2, "derivative": 1}}]]


def count_specimens(block: Block) -> int:
    """Count the specimens that have a reference, for the response with the fewest."""
    return min(len(np.unique(block.measured(response).specimens)) for response in block.references)


def hold_out(config: Config, dataset: Dataset, split: Split) -> tuple[Config, Split]:
    """Hold out a quarter, if the specimens are enough and every level would still calibrate."""
    if count_specimens(split.calibration) < _FEWEST_TO_HOLD_OUT:
        return config, split
    held_out = config | {"split": {"method": "random", "size": 0.25}}
    trial = split_study(study_from_mapping(held_out, None), dataset)
    calibration = trial.calibration.whole()
    predictors = calibration.predictors
    for name, levels in predictors.levels.items():
        codes = calibration.X[:, predictors.names.index(name)]
        if len(set(codes)) != len(levels):
            return config, split
    return held_out, trial


def propose_folds(specimens: int) -> Config:
    """Propose ten folds, or leave-one-out for few specimens."""
    if specimens >= _FEWEST_FOR_TEN_FOLDS:
        return {"method": "venetian", "k": 10}
    return {"method": "loo"}


def propose_models(config: Config, split: Split, block: str | None, few_levels: bool) -> Config:
    """Propose polynomials for named predictors, or else PLS; and `auto` beside them where it suits.

    `few_levels` says that each predictor takes only a few values, as a design's factors do.
    """
    predictors = split.calibration.predictors
    specimens = count_specimens(split.calibration)
    models = _surfaces(config, split, block, few_levels) if predictors.kind == "named" else {}
    if predictors.levels and not models:
        models = {"linear": {"method": "surface", "degree": 1}}
        try_models(config | {"models": models}, split)
    if not models:
        models = {"pls": _pls(config, split, specimens)}
    auto = {"method": "auto"}
    if not few_levels and specimens >= _FEWEST_TO_BLEND and suits(config, split, auto):
        return {"auto": auto} | models
    return models


def _surfaces(config: Config, split: Split, block: str | None, few_levels: bool) -> Config:
    """Propose those of the linear, interaction and quadratic models that leave rows to spare."""
    predictors = split.calibration.predictors
    p = len(predictors.names)
    surface: Config = {"method": "surface", "degree": 1}
    if block:
        surface["block"] = block
    models = {"linear": surface if few_levels or block or predictors.levels else {"method": "ols"}}
    if few_levels and 1 < p <= _MOST_FOR_PRODUCTS:
        models["interactions"] = surface | {"interactions": True}
    if len(predictors.levels) < p <= _MOST_FOR_PRODUCTS:
        models["quadratic"] = surface | {"degree": 2}
    return {name: model for name, model in models.items() if suits(config, split, model)}


def _pls(config: Config, split: Split, specimens: int) -> Config:
    """Propose PLS, with the usual chains that apply and as many components as the rows allow."""
    predictors = split.calibration.predictors
    p = len(predictors.names)
    pls: Config = {"method": "pls", "max_components": 1}
    if predictors.kind == "named":
        pls["scale"] = True
    if predictors.kind == "wavelengths":
        chains = [chain for chain in _CHAINS if p >= 30 * len(chain)]
        chains = [chain for chain in chains if suits(config, split, pls | {"preprocessing": [chain]})]
        if len(chains) > 1:
            pls["preprocessing"] = chains
    pls["max_components"] = max(1, min(20, p, specimens // 3))
    while True:
        try:
            try_models(config | {"models": {"pls": pls}}, split)
        except TooManyComponents as error:
            pls["max_components"] = error.most
        else:
            return pls
