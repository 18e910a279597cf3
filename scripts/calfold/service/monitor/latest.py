"""Find what keeps a chart from speaking for the latest checks."""

import pandas as pd

from calfold.base.names import list_names

FAULTY_SCAN = "a faulty scan"
OTHER_SIGNAL = "a signal of another size than in the calibration"
NO_DATE = "no date"
NO_REFERENCE = "no reference"
FITTED = "a spectrum that the model was fitted on"

_LATEST = 5  # checks, as many as it takes to end an alarm
_MOST_UNJUDGED = 2  # among those, since the laboratory may still be at work on them
_IN_ORDER = 0.75  # of the steps between dates go one way, in a table that is kept by date
_LONG_AGO = pd.Timedelta(days=180)
_CLOCK_ERROR = pd.Timedelta(days=2)


def doubt_about_latest(rows: pd.DataFrame) -> str:
    """Say why the latest checks were not judged, or return "" if they were.

    `rows` holds the scans in the table's order: `check`, which numbers the checks, `sample`, `date`, and
    `trouble`, which says what kept a scan from being judged, if anything did.
    """
    forward = _share_of_steps_forward(rows["date"])
    if forward <= 1 - _IN_ORDER:  # the newest come first
        rows = rows[::-1]
    kept_by_date = max(forward, 1 - forward) >= _IN_ORDER
    # One sound scan is enough to judge a check, and "" sorts before any trouble.
    checks = rows.groupby("check", sort=False).agg({"sample": "first", "date": "first", "trouble": "min"})

    if doubt := _in_the_future(checks):
        return doubt
    if kept_by_date:
        if doubt := _running_backwards(checks):
            return doubt
        checks["date"] = checks["date"].ffill().bfill()
    return _left_out(checks.sort_values("date", kind="stable", na_position="last").tail(_LATEST))


def _share_of_steps_forward(dates: pd.Series) -> float:
    """Return the share of the changes of date, from row to row, that go forward in time."""
    steps = dates.dropna().diff().dt.total_seconds().dropna()
    changes = steps[steps != 0]
    return float((changes > 0).mean()) if len(changes) else 1.0


def _in_the_future(checks: pd.DataFrame) -> str:
    ahead = checks[checks["date"] > pd.Timestamp.now() + _CLOCK_ERROR]
    if ahead.empty:
        return ""
    first = ahead.iloc[0]
    return f"Sample {first['sample']} is dated {first['date']:%Y-%m-%d}, in the future. Correct the date."


def _running_backwards(checks: pd.DataFrame) -> str:
    """Name the first of the last rows whose date hides it among old checks. A late result goes back less."""
    dated = checks.dropna(subset="date")
    days = dated["date"].dt.normalize()
    for row in range(max(len(dated) - _LATEST, 1), len(dated)):
        above = days.iloc[:row]
        day = days.iloc[row]
        if above[above > day].nunique() >= _LATEST or above.max() - day > _LONG_AGO:
            return (
                f"The dates run backwards: sample {dated['sample'].iloc[row]} is among the last entered, "
                f"and is dated {day:%Y-%m-%d}, after a check of {above.max():%Y-%m-%d}. "
                "Correct the dates or, if they are right, sort the table by date."
            )
    return ""


def _left_out(latest: pd.DataFrame) -> str:
    """Name those of the latest checks that could not be judged, if the very last is one, or most are."""
    unjudged = latest[latest["trouble"] != ""]
    scanned = latest[latest["trouble"] != NO_REFERENCE]
    if len(unjudged) <= _MOST_UNJUDGED and not scanned["trouble"].iloc[-1]:
        return ""
    parts = [
        f"{list_names(checks['sample'].tolist())} ({trouble})"
        for trouble, checks in unjudged.groupby("trouble", sort=False)
    ]
    return f"The latest checks include {', and '.join(parts)}. Mend those rows, or add sound checks."
