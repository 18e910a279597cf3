"""Fit a chosen candidate on some or all of the calibration rows."""

from calfold.base.arrays import Ints
from calfold.methods.fitted import Fitted, Member
from calfold.validate.model import Model
from calfold.validate.search import Choice, baseline_index


def baseline(model: Model, choice: Choice) -> tuple[Model, Choice]:
    """The candidate that stands for a blend where one model is needed: its first member's best."""
    if not choice.members:
        return model, choice
    name, own, _ = choice.members[baseline_index(choice.members)]
    return model.members[name], own


def refit(model: Model, choice: Choice, rows: Ints | slice = slice(None)) -> Fitted:
    first, own = baseline(model, choice)
    steps, X = first.fit_chain(own.chain, rows)
    if not choice.members:
        regression = model.method.fit(
            X, model.transform.forward(model.y[rows]), model.settings[choice.setting]
        )
        return Fitted(design=model.design, steps=steps, regression=regression)
    members = tuple(
        Member(**vars(refit(model.members[name], each, rows)), name=name, weight=weight)
        for name, each, weight in choice.members
        if weight
    )
    return Fitted(design=first.design, steps=steps, regression=None, members=members)
