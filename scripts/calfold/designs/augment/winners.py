"""Fit a study's models to the runs so far, as a run of the study would."""

from collections.abc import Mapping

from calfold.calibration.final import fit_model
from calfold.designs.analyse.fit import fit_surface
from calfold.designs.optimise.best_setting import WinningModel
from calfold.methods.method import Method
from calfold.methods.study import Study
from calfold.split.block import Block
from calfold.validate.binding import bind_model
from calfold.validate.cross_validation import choose, cross_validate
from calfold.validate.winner import best_model


def fit_winner(study: Study, runs: Block, response: str, methods: Mapping[str, Method]) -> WinningModel:
    """Fit the best of some of the study's models to a response, or the first if none wins."""
    models = {
        name: bind_model(runs, response, each, study.folds, study.seed) for name, each in methods.items()
    }
    choices = {}
    for name, model in models.items():
        candidates = cross_validate(model, study.selection.leading)
        choices[name] = choose(model, [candidates], study.selection).choice
    name = best_model(choices) or next(iter(models))
    model = models[name]
    final_fit = fit_model if model.design is None else fit_surface
    return WinningModel(name, final_fit(model, choices[name], None), model.inputs, model.y)
