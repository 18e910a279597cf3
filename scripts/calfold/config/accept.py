"""The `accept` section: a laboratory's own limits on the metrics of each response."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from calfold.base.names import matching_names, shorten, suggest_name

SET_ASIDE = "set_aside"  # the share of a block's rows that the review set aside
SAMPLES = "n"  # the independent samples behind the stated error


class Rule(StrEnum):
    """How a value is held against its limit, as acceptance.csv spells it."""

    AT_MOST = "at most"
    AT_LEAST = "at least"
    NEAR_ZERO = "0 ±"
    NEAR_ONE = "1 ±"


@dataclass(frozen=True)
class Limit:
    """One condition on one metric."""

    metric: str
    rule: Rule
    number: float

    def is_met(self, value: float) -> bool:
        """Say whether a value meets the limit. One that is undefined never does."""
        low, high = {
            Rule.AT_MOST: (-math.inf, self.number),
            Rule.AT_LEAST: (self.number, math.inf),
            Rule.NEAR_ZERO: (-self.number, self.number),
            Rule.NEAR_ONE: (1 - self.number, 1 + self.number),
        }[self.rule]
        return math.isfinite(value) and low <= value <= high


_ERRORS = (
    "RMSEP RMSECV RMSEC SEPc MAE MSE SEL repeatability LOD LOQ RMSECV_sd RMSECV_min RMSECV_max RSA RSS PRESS"
)
_R2 = ("R2", "R2_adj", "R2_predicted", "squared_correlation")
_PROBABILITIES = ("coverage", "linearity", "lack_of_fit_p")
# What a single number means, for each metric that can have a limit.
RULES = {
    **dict.fromkeys(["bias", "intercept", "nonlinearity"], Rule.NEAR_ZERO),
    "slope": Rule.NEAR_ONE,
    **dict.fromkeys([*_R2, "RPD", "RPIQ", *_PROBABILITIES, SAMPLES, "TSS"], Rule.AT_LEAST),
    **dict.fromkeys([*_ERRORS.split(), SET_ASIDE, "p", "lack_of_fit_F", "AIC", "BIC"], Rule.AT_MOST),
}
_UP_TO_ONE = (*_R2, *_PROBABILITIES, SET_ASIDE)
_OF_EITHER_SIGN = (*_R2, "AIC", "BIC")

Stated = dict[str, float | tuple[float, float]]  # by metric: its limit, or its lowest and highest values


def limits_of(stated: Stated) -> list[Limit]:
    """Return the limits that a response's part of the section states. A range is two."""
    limits = []
    for metric, given in stated.items():
        if isinstance(given, tuple):
            limits += [Limit(metric, Rule.AT_LEAST, given[0]), Limit(metric, Rule.AT_MOST, given[1])]
        else:
            limits.append(Limit(metric, RULES[metric], given))
    return limits


def _known_metric(name: str) -> str:
    """Return the spelling that the results have for a metric."""
    known = list(RULES)
    matches = matching_names(name, known)
    if not matches:
        raise ValueError(f'"{shorten(name)}" is no metric. {suggest_name(name, known)}')
    return known[matches[0]]


def _check_range(metric: str, low: float, high: float) -> None:
    if low >= high:
        raise ValueError(f"{metric} has the range [{low:g}, {high:g}]. Write the lower end first.")


def _check_number(metric: str, number: float) -> None:
    """Refuse a limit that any model would meet, or none, since it must have been meant otherwise."""
    found = f"{metric} has the limit {number:g}"
    if metric in _UP_TO_ONE and number > 1:
        raise ValueError(f"{found}, and is never over 1. Write 0.95 for 95%.")
    if metric not in _OF_EITHER_SIGN and number < 0:
        raise ValueError(f"{found}. Write its size without a sign, or a range as [low, high].")
    if metric == "slope" and number >= 0.5:
        raise ValueError(f"{found}. Write how far it may be from 1, as 0.05, or a range, as [0.95, 1.05].")


def _checked(stated: Stated) -> Stated:
    """Check one response's limits, and spell their metrics as the results do."""
    checked: Stated = {}
    for name, given in stated.items():
        metric = _known_metric(name)
        if metric in checked:
            raise ValueError(f"{metric} is given twice. Remove one.")
        if isinstance(given, tuple):
            _check_range(metric, *given)
        else:
            _check_number(metric, given)
        checked[metric] = given
    return checked


def _number_or_pair(value: object) -> object:
    """Refuse what would else be taken for a number, as `true` is, or be refused in pydantic's words."""
    if isinstance(value, bool) or (isinstance(value, list) and len(value) != 2):
        raise ValueError("this takes a number, or a range as [low, high].")
    return value


def _by_response(section: object) -> object:
    """Refuse an `accept` that gives a limit without its response."""
    if isinstance(section, dict):
        for name, stated in section.items():
            if name in RULES and not isinstance(stated, dict):
                raise ValueError(f"put {name} under the name of a response, as in fat: {{{name}: 0.6}}.")
    return section


_Given = Annotated[float | tuple[float, float], BeforeValidator(_number_or_pair)]
_OfResponse = Annotated[dict[str, _Given], Field(min_length=1), AfterValidator(_checked)]
Accept = Annotated[dict[str, _OfResponse], Field(min_length=1), BeforeValidator(_by_response)]
