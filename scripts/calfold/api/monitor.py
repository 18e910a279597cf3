"""`calfold.monitor`: does a model still agree with the laboratory?"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calfold.api.service import Model, open_model, usable_rows, with_references
from calfold.base.errors import InputError
from calfold.base.specimens import number_by_first_row
from calfold.base.wording import count
from calfold.read.cells.dates import read_dates
from calfold.read.options import ReadOptions
from calfold.results.wording import SOURCES
from calfold.service.model import StoredModel
from calfold.service.monitor.monitoring import Monitoring, chart_checks, run_tests

_ORIGINS = SOURCES | {"adaptation": "adaptation", "standards": "validation and standards"}


class Monitored(Monitoring):
    """`in_control` and `verdict` give the answer; `table` and `tests` the evidence."""

    def save(self, folder: str | Path) -> Path:
        """Write the page, the table and the figures, in place of those of an earlier call."""
        from calfold.report.monitoring import write_monitoring
        from calfold.versions.replacing import replacing

        with replacing(Path(folder), "monitor.html") as new:
            write_monitoring(self, new)
        return Path(folder) / "monitor.html"

    def __repr__(self) -> str:
        return self.verdict


def monitor(
    model: Model,
    checks: Any,
    date: str,
    *,
    reference: Any = None,
    response: str | None = None,
    error: float | None = None,
    day_first: bool | None = None,
    missing: Sequence[str] = (),
    **options: Any,
) -> Monitored:
    """Chart `checks`, a path or DataFrame of scans with references, against their column `date`."""
    stored, notes = open_model(model, response), list[str]()
    basis = _basis(stored, error)
    scans, y = with_references(stored, checks, reference, missing, ReadOptions(**options), date)
    cells = ["" if row in scans.faults else cell for row, cell in enumerate(scans.text(date))]
    dates = pd.DatetimeIndex(read_dates(cells, lambda row: scans.place(date, row), day_first))
    lacking: dict[str, Any] = {"a reference": np.isnan(y), "a date": dates.isna()}
    rows, found = usable_rows(scans, stored.calibration, notes, lacking)
    columns = {"date": dates, "sample": scans.samples, "reference": y}
    table = pd.DataFrame(columns | {name: found[name] for name in ("prediction", "T2", "Q", "flag")}).iloc[
        rows
    ]
    keys = [scans.keys[row] for row in rows]
    means = dict.fromkeys(["reference", "prediction", "T2", "Q"], "mean")
    table = table.groupby(number_by_first_row(zip(keys, table["date"].dt.date, strict=True))).agg(
        {"date": "first", "sample": "first"} | means | {"flag": "max"}
    )
    if len(table) < len(rows):
        notes.append(f"Scans with one ID on one day were averaged, giving {count(len(table), 'check')}.")
    if len(set(keys)) < len(table) / 2:
        notes.append(
            "The same samples return on several days. Each keeps its own error, which can make a run on one "
            "side of zero. Fresh samples test the calibration better."
        )
    if (dates[rows] > pd.Timestamp.now() + pd.Timedelta(days=2)).any():
        notes.append(f"The last date, {table['date'].max():%Y-%m-%d}, is in the future. Check the dates.")
    table.insert(4, "error", table["reference"] - table["prediction"])
    table = chart_checks(
        table.sort_values("date", kind="stable", ignore_index=True), basis["value"], basis["n"]
    )
    domain, tests = stored.calibration.domain, run_tests(table, basis["value"], basis["n"])
    return Monitored(stored.about, basis, table, tests, (domain.t2_new[-1], domain.q[-1]), tuple(notes))


def _basis(model: StoredModel, given: float | None) -> dict[str, Any]:
    """The error that sets the limits."""
    calibration = model.calibration
    if given is not None:
        if not 0 < given < math.inf:
            raise InputError(f"--error is {given:g}. Give the model's standard error, which is above zero.")
        return {"value": given, "n": math.inf, "origin": "as given"}
    if (error := model.about.get("error")) and error["value"] > 0:
        return error | {"origin": f"{error['metric']}, {_ORIGINS[error['source']]}, n = {error['n']:,}"}
    if calibration.interval.half_width and calibration.transform == "none":
        n = calibration.domain.n
        return {"value": calibration.interval.half_width / 1.96, "n": n, "origin": "from the 95% interval"}
    raise InputError("The model states no validated error to set limits from. Give it with --error.")
