"""Chart check samples against a model's validated error, and say whether it is in control."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from calfold.base.errors import InputError
from calfold.base.rounding import number
from calfold.base.wording import amount, capital, count
from calfold.calibration.assessment import name_flags
from calfold.calibration.info import ModelInfo, StatedError
from calfold.metrics.control import RULES, broken_rules, control_limits, standing_alarms
from calfold.read.cells.dates import First
from calfold.read.options import ReadOptions
from calfold.service.model import StoredModel
from calfold.service.monitor.checks import read_checks
from calfold.service.monitor.significance import significance_tests


@dataclass(frozen=True)
class LimitBasis:
    """The standard error that a control chart's limits are multiples of."""

    value: float
    n: float  # how many samples it rests on; infinite where the user gave it
    origin: Literal["given", "stated", "interval"]
    stated: StatedError | None = None  # the model's error, or that in a new season


@dataclass(frozen=True, repr=False)
class Monitoring:
    """What the check samples say of a model."""

    info: ModelInfo
    basis: LimitBasis
    table: pd.DataFrame  # a row for each check, in time order
    tests: pd.DataFrame
    distance_limits: tuple[float, float]  # of T² and Q
    doubt: str  # why the latest checks were not judged; empty if they were
    notes: tuple[str, ...]

    @property
    def alarm_stands(self) -> bool:
        """Tell whether an alarm stands after the last check on the chart."""
        return bool(self.table["alarm"].iloc[-1])

    @property
    def state(self) -> str:
        """Return "in control", "out of control" or "not judged"."""
        if self.alarm_stands:
            return "out of control"
        return "not judged" if self.doubt else "in control"

    @property
    def in_control(self) -> bool:
        """Tell whether the latest checks were judged, and no alarm stands."""
        return self.state == "in control"

    @property
    def limits(self) -> tuple[float, float]:
        """Return the warning limit and the action limit, in the response's unit."""
        warning, action = control_limits(self.basis.n)
        return warning * self.basis.value, action * self.basis.value

    @property
    def verdict(self) -> str:
        """Say whether the model is in control, and why."""
        return f"{capital(self.state)}. {self.grounds}"

    @property
    def grounds(self) -> str:
        """Say which alarm stands, why the latest checks were not judged, or which alarms came and went."""
        alarm = self.table["alarm"].to_numpy()
        starts = np.flatnonzero(np.diff(alarm, prepend=False) & alarm)
        if self.alarm_stands:
            return f"{self._describe_alarm(self.table[starts[-1] :])} {self.doubt}".strip()
        if self.doubt:
            return self.doubt
        dates = self.table["date"]
        checks = f"{count(len(dates), 'check')} up to {dates.iloc[-1]:%Y-%m-%d}"
        if not len(starts):
            return f"No rule is broken in {checks}."
        return (
            f"No alarm stands after {checks}. "
            f"{count(len(starts), 'alarm')} came and went, up to {dates[alarm].iloc[-1]:%Y-%m-%d}."
        )

    def _describe_alarm(self, since: pd.DataFrame) -> str:
        """Describe the alarm that the first of these checks raised."""
        first = since.iloc[0]
        rule = first["rules"].split(", ")[0]
        mean = amount(number(since["error"].mean()), self.info.unit)
        return (
            f"The alarm was raised on {first['date']:%Y-%m-%d} (sample {first['sample']}): {RULES[rule]}. "
            f"Over the {count(len(since), 'check')} from then on, reference − prediction averages {mean}."
        )


def monitor_model(
    model: StoredModel,
    data: Any,
    options: ReadOptions,
    *,
    date: str,
    day_first: bool | None,
    year_first: bool,
    reference: Any,
    missing: Sequence[str],
    error: float | None,
) -> Monitoring:
    """Chart and test the checks in `data`. An `error` sets the limits, in place of the model's own."""
    first = _stated_order(day_first, year_first)
    read = read_checks(model, data, options, date, first, reference, missing)
    checks = read.table
    notes = list(read.notes)
    if model.info.usable is False:
        notes.append("The study found this model not usable. Checks that are in control do not change that.")
    mostly_new = checks.pop("in_new_season").mean() > 0.5
    stated = model.info.new_season_error if mostly_new else None
    basis = _find_basis(model, error, stated or model.info.error)
    z = checks["error"].to_numpy(float) / basis.value
    rules = name_flags(broken_rules(z, basis.n))
    domain = model.calibration.domain
    return Monitoring(
        info=model.info,
        basis=basis,
        table=checks.assign(z=z, rules=rules, alarm=standing_alarms(z, rules != "")),
        tests=significance_tests(checks, basis.value, basis.n),
        distance_limits=(domain.t2_new[-1], domain.q[-1]),
        doubt=read.doubt,
        notes=tuple(notes),
    )


def _stated_order(day_first: bool | None, year_first: bool) -> First | None:
    """Return what the user says comes first in a date, if anything."""
    if day_first is None:
        return "year" if year_first else None
    if year_first:
        raise InputError(
            "A date cannot begin with the year and with the day or month. Give only one of them."
        )
    return "day" if day_first else "month"


def _find_basis(model: StoredModel, given: float | None, stated: StatedError | None) -> LimitBasis:
    """Take the error that is given, or else the one that the model states, or else its interval's."""
    if given is not None:
        if not 0 < given < math.inf:
            raise InputError(f"--error is {given:g}. Give the model's standard error, which is above zero.")
        return LimitBasis(given, math.inf, "given")
    if stated is not None and stated.value > 0:
        return LimitBasis(stated.value, stated.n, "stated", stated)
    calibration = model.calibration
    if calibration.interval.half_width and calibration.transform == "none":
        return LimitBasis(calibration.interval.half_width / 1.96, calibration.domain.n, "interval")
    raise InputError("The model states no validated error to set limits from. Give it with --error.")
