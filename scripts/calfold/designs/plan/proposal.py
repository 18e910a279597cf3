"""Propose a study for a table: the model that its runs were laid out for, or else a calibration."""

from calfold.designs.plan.models import design_models, is_planned, looks_designed
from calfold.designs.plan.space_filling import is_scattered, is_space_filling
from calfold.methods.study import study_from_mapping
from calfold.read.dataset import Dataset
from calfold.split.seasons import find_season_column
from calfold.validate.dry_run import Config, split_study, suits
from calfold.validate.proposal import SIMPLEST, count_specimens, hold_out, propose_folds, propose_models

_MOST_LEFT_OUT_SINGLY = 100  # runs
_MOST_TO_REDUCE_SINGLY = 24  # each fold repeats the reduction


def propose(given: Config, dataset: Dataset, block: str | None = None) -> Config:
    """Complete the `given` sections of a study file with what they lack of split, folds, models, data.by."""
    config: Config = SIMPLEST | given
    split = split_study(study_from_mapping(config, None), dataset)
    planned = is_planned(split.calibration)
    fills_space = is_space_filling(split.calibration)
    is_design = fills_space or looks_designed(split.calibration)
    if "split" not in given and not is_design:  # every run of a design is there for a reason
        config, split = hold_out(config, dataset, split)
    by = None if is_design else find_season_column(split.calibration, dataset.metadata)
    if by and "by" not in config["data"]:
        config["data"] = config["data"] | {"by": by}
    specimens = count_specimens(split.calibration)
    if "folds" not in given and not (is_design and specimens <= _MOST_LEFT_OUT_SINGLY):
        config["folds"] = propose_folds(specimens)
    if "models" in given:
        return config
    if planned:  # it gets one model, since its runs are too few to choose among several
        for name, model in design_models(split.calibration, block):
            if suits(config, split, model, share=1, spare=2):
                if model.get("reduce") and "folds" not in given and specimens > _MOST_TO_REDUCE_SINGLY:
                    config["folds"] = {"method": "random", "k": 10}
                return config | {"models": {name: model}}
    models = propose_models(config, split, block, is_design and not fills_space)
    # A blend has kriging among its members, but not kriging's intervals.
    if fills_space or ("auto" not in models and is_scattered(split.calibration)):
        models = {"kriging": {"method": "gp"}} | {name: models[name] for name in models if name != "auto"}
        if "folds" not in given:  # each fold's fit searches for its length scales anew
            config["folds"] = {"method": "random", "k": min(specimens, 10)}
    return config | {"models": models}
