"""Fit a chosen candidate again: on all the calibration rows, or on some to predict others."""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.methods.fitted import Fitted, Member
from calfold.preprocessing.chain import apply_chain
from calfold.validate.model import Model
from calfold.validate.search import Choice, baseline_index


def baseline(model: Model, choice: Choice) -> tuple[Model, Choice]:
    """The candidate that stands for a blend where one model is needed: its first member's best."""
    if not choice.members:
        return model, choice
    name, own, _ = choice.members[baseline_index(choice.members)]
    return model.members[name], own


def refit(model: Model, choice: Choice) -> Fitted:
    first, own = baseline(model, choice)
    steps, X = first.fit_chain(own.chain)
    members = tuple(
        Member(**vars(refit(model.members[name], each)), name=name, weight=weight)
        for name, each, weight in choice.members
        if weight
    )
    regression = None if members else model.method.fit(X, model.z, model.settings[choice.setting])
    return Fitted(design=first.design, steps=steps, regression=regression, members=members)


def predict_held_out(model: Model, choice: Choice, train: Ints, held: Ints) -> Floats:
    """On the fitted scale. NaN where the training rows allow no fit."""
    if members := [(model.members[name], each, weight) for name, each, weight in choice.members if weight]:
        return np.sum([w * predict_held_out(member, each, train, held) for member, each, w in members], 0)
    try:
        steps, X = model.fit_chain(choice.chain, train)
        regression = model.method.fit(X, model.z[train], model.settings[choice.setting])
        return regression.predict(apply_chain(steps, model.X[held], model.axis)[0])
    except (InputError, np.linalg.LinAlgError):
        return np.full(len(held), np.nan)
