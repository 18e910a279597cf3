"""How desirable a set of responses is (Derringer and Suich 1980)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.config.optimise import Goal


@dataclass(frozen=True)
class Ramps:
    """Straight lines from 0 to 1. A response's desirability is the least of its own, up to its cap."""

    owner: list[int]  # each line's response
    zero: Floats
    one: Floats
    cap: Floats  # by response; infinite where more is always better
    weights: Floats  # by response; their sum is 1

    def lines(self, Y: Floats) -> Floats:
        """Return the height of each line at the responses Y: (n, lines)."""
        return (Y[:, self.owner] - self.zero) / (self.one - self.zero)

    def desirabilities(self, Y: Floats) -> Floats:
        """Return each response's desirability. It is negative beyond the acceptable, to show the way back."""
        _, first_lines = np.unique(self.owner, return_index=True)
        return np.minimum(np.minimum.reduceat(self.lines(Y), first_lines, axis=1), self.cap)

    def score(self, Y: Floats) -> Floats:
        """Return the geometric mean of the desirabilities or, where any is unacceptable, the worst."""
        d = self.desirabilities(Y)
        worst = d.min(axis=1)
        return np.where(worst > 0, (np.maximum(d, 0) ** self.weights).prod(axis=1), worst)


def with_bounds(goal: Goal, values: Floats) -> Goal:
    """Fill in a goal's missing bounds with the extremes of the values.

    Where that would put them out of order, they lie the values' range beyond what the goal gives.
    """
    low = float(values.min())
    high = float(values.max())
    span = high - low
    given = [value for value in (goal.low, goal.target, goal.high) if value is not None]
    if given and low >= given[0]:
        low = given[0] - span
    if given and high <= given[-1]:
        high = given[-1] + span
    bounds = {"low": low if goal.low is None else goal.low, "high": high if goal.high is None else goal.high}
    return goal.model_copy(update=bounds)


def find_ramps(goals: Sequence[Goal], references: Sequence[Floats]) -> Ramps:
    """Turn each response's goal into its lines: one for a maximum or minimum, and two for a target."""
    lines = []  # the response, and its values at 0 and at 1
    caps = []
    for response, (goal, y) in enumerate(zip(goals, references, strict=True)):
        bounded = with_bounds(goal, y)
        if goal.goal == "maximum":
            lines.append((response, bounded.low, bounded.high))
            caps.append(np.inf if goal.high is None else 1.0)
        elif goal.goal == "minimum":
            lines.append((response, bounded.high, bounded.low))
            caps.append(np.inf if goal.low is None else 1.0)
        else:
            lines.append((response, bounded.low, bounded.target))
            lines.append((response, bounded.high, bounded.target))
            caps.append(1.0)
    owner, zero, one = zip(*lines, strict=True)
    weights = np.array([goal.importance for goal in goals])
    return Ramps(list(owner), np.array(zero), np.array(one), np.array(caps), weights / weights.sum())
