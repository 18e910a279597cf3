"""The table of steps, and how a chain of them is fitted and applied."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.preprocessing import baseline, intensity, ranges, scatter, variables
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.savgol import savgol
from calfold.preprocessing.step import Chain, Step

# (X, axis, **parameters) → X, each row from that row alone
ROW_WISE: dict[str, Callable[..., Floats]] = {
    "snv": scatter.snv,
    "savgol": savgol,
    "detrend": baseline.detrend,
    "baseline": baseline.asymmetric_least_squares,
    "normalize": intensity.normalize,
    "absorbance": intensity.absorbance,
}
# (X, axis, reference, **parameters) → X, where the reference is the training rows' mean spectrum
REFERENCED: dict[str, Callable[..., Floats]] = {"msc": scatter.emsc, "emsc": scatter.emsc}
# (X, Y, units, scale, **parameters) → the variables to keep for each response
SELECTING: dict[str, Callable[..., Bools]] = {"vip": variables.vip, "ipls": variables.ipls}


@dataclass(frozen=True)
class FittedStep:
    step: Step
    reference: Floats | None = None
    columns: Ints | None = None  # of the step's input

    def apply(self, X: Floats, axis: Axis) -> tuple[Floats, Axis]:
        name, parameters = self.step.name, dict(self.step.parameters)
        if self.columns is not None:
            return X.take(self.columns, axis=1), axis.take(self.columns)
        if self.reference is not None:
            return REFERENCED[name](X, axis, self.reference, **parameters), axis
        return ROW_WISE[name](X, axis, **parameters), axis


def learns(step: Step) -> bool:
    """Whether the step must be fitted again in each fold."""
    return step.name in REFERENCED or step.name in SELECTING


def fit_step(step: Step, X: Floats, axis: Axis) -> FittedStep:
    """Fit any step but a selector, which needs the response too."""
    if step.name in REFERENCED:
        return FittedStep(step, reference=scatter.mean_spectrum(X))
    if step.name in ROW_WISE:
        return FittedStep(step)
    return FittedStep(
        step, columns=ranges.columns_in(axis, dict(step.parameters)["ranges"], step.name == "keep")
    )


def select_variables(step: Step, X: Floats, Y: Floats, units: Ints, scale: bool) -> Bools:
    return SELECTING[step.name](X, Y, units, scale, **dict(step.parameters))


def apply_chain(steps: Sequence[FittedStep], X: Floats, axis: Axis) -> tuple[Floats, Axis]:
    for step in steps:
        X, axis = step.apply(X, axis)
    return X, axis


def fit_chains(
    chains: Sequence[Chain], X: Floats, axis: Axis, y: Floats, units: Ints, scale: bool
) -> Iterator[tuple[tuple[FittedStep, ...], Floats]]:
    """Each chain fitted on these rows, with its output. A chain reuses what it shares with the one before."""
    steps: list[FittedStep] = []
    outputs = [(X, axis)]
    for chain in chains:
        while tuple(fitted.step for fitted in steps) != chain[: len(steps)]:
            del steps[-1], outputs[-1]
        for step in chain[len(steps) :]:
            if step.name in SELECTING:
                mask = select_variables(step, outputs[-1][0], y[:, None], units, scale)[0]
                steps.append(FittedStep(step, columns=np.flatnonzero(mask)))
            else:
                steps.append(fit_step(step, *outputs[-1]))
            outputs.append(steps[-1].apply(*outputs[-1]))
        yield tuple(steps), outputs[-1][0]
