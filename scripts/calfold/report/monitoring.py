"""What `calfold monitor` prints, and its page."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from calfold.base.rounding import decimals_for, number, p_statement, p_value, with_interval
from calfold.base.wording import amount, capital, labelled
from calfold.calibration.info import ModelInfo
from calfold.metrics.control import RULES
from calfold.report.formats import wrapped
from calfold.report.page import render_page
from calfold.report.parts import Answer, Banner, Bullets, Figures, PageSection, PageTable, SampleFinder, Worry
from calfold.results.files import write_csv
from calfold.results.tables.records import records
from calfold.results.verdict.status import Status
from calfold.results.wording import SEASON_SOURCES, SOURCES
from calfold.service.monitor.monitoring import Monitoring

_LATEST = 20  # checks
_MOST_OUTSIDE = 3  # among those, without a warning
_MOST_LISTED = 500
_SIGNIFICANT = 0.01
_ADVICE = "Check the references and the instrument. If the change is real and has settled, run calfold adapt."
_STATUSES = {"in control": Status.USABLE, "not judged": Status.CHECK, "out of control": Status.NOT_USABLE}
_ERROR_SOURCES = {
    **SOURCES,
    **SEASON_SOURCES,
    "adaptation": "adaptation",
    "standards": "validation and standards",
}


@dataclass(frozen=True)
class _TestWording:
    title: str  # in the table
    meaning: str  # of a significant result
    advice: str


_TESTS = {
    "bias": _TestWording(
        "Bias, against 0", "The predictions are biased", "calfold adapt corrects a steady bias."
    ),
    "slope": _TestWording(
        "Slope, against 1",
        "The errors depend on the level",
        "calfold adapt corrects that, from samples that span the range.",
    ),
    "spread": _TestWording(
        "Standard deviation, against the validated error",
        "The errors scatter more than was validated",
        "The intervals are then too narrow. Check the sampling and the reference method.",
    ),
    "trend of error": _TestWording(
        "Trend of the error, against 0",
        "The errors drift",
        "Find the cause first, such as an ageing lamp: a correction would not last.",
    ),
    "trend of T2": _TestWording(
        "Trend of T², as a factor, against 1",
        "The samples are growing more extreme",
        "Add recent ones to the calibration.",
    ),
    "trend of Q": _TestWording(
        "Trend of Q, as a factor, against 1",
        "The spectra are moving away from the calibration",
        "Check the instrument, and ask whether the product has changed.",
    ),
}


def describe_monitoring(monitoring: Monitoring) -> Iterator[str]:
    """Yield the lines for a terminal: the verdict, any warnings, and the notes."""
    yield from wrapped(f"{monitoring.info.response}: {monitoring.verdict}")
    for worry in _worries(monitoring):
        yield from wrapped(worry.text, "! ")
    for note in monitoring.notes:
        yield from wrapped(note, "Note: ")


def write_monitoring(monitoring: Monitoring, folder: Path) -> None:
    """Write monitor.html, with its table and charts."""
    from calfold.figures.export import exhibit
    from calfold.figures.monitoring import distance_chart, error_chart

    write_csv(monitoring.table, folder / "monitor.csv")
    charts = {"errors": error_chart, "distances": distance_chart}
    figures = [exhibit(partial(draw, monitoring), folder / "figures", name) for name, draw in charts.items()]

    worries = _worries(monitoring)
    if monitoring.doubt:
        label = "The model is"
        worries.insert(0, Worry("The charts do not speak for the latest checks.", link="notes"))
    else:
        label = f"On {monitoring.table['date'].iloc[-1]:%Y-%m-%d}, the model is"
    answer = Answer(label, monitoring.state, paragraphs=[monitoring.grounds])
    if monitoring.alarm_stands:
        worries.insert(0, Worry("An alarm stands.", _ADVICE, "charts"))
    sections = [
        PageSection("charts", "Charts", [Figures(figures), _explain_limits(monitoring)]),
        PageSection("tests", "Tests", [_test_table(monitoring)]),
        PageSection("checks", "Checks", [_check_finder(monitoring)]),
        PageSection("notes", "Notes", [Bullets(monitoring.notes)]),
    ]
    title = f"Checks of {monitoring.info.response}"
    downloads = {"monitor.csv": (folder / "monitor.csv").read_bytes()}
    banner = Banner(capital(monitoring.state), _STATUSES[monitoring.state])
    page = render_page(title, _name_model(monitoring.info), answer, worries, sections, downloads, banner)
    (folder / "monitor.html").write_text(page, encoding="utf-8")


def _worries(monitoring: Monitoring) -> list[Worry]:
    """Warn of each significant test, and of many recent checks outside the calibration."""
    significant = [row for row in records(monitoring.tests) if row["p_value"] < _SIGNIFICANT]
    drifts = any(row["test"] == "trend of error" for row in significant)
    worries = []
    for row in significant:
        coming_closer = row["test"] in ("trend of T2", "trend of Q") and row["value"] < 1
        if not coming_closer:
            wording = _TESTS[row["test"]]
            text = f"{wording.meaning} ({p_statement(row['p_value'])}, over all checks)."
            would_not_last = drifts and row["test"] in ("bias", "slope")
            worries.append(Worry(text, "" if would_not_last else wording.advice, "tests"))
    outside = monitoring.table["flag"][-_LATEST:] != ""
    if outside.sum() > _MOST_OUTSIDE:
        text = f"{outside.sum()} of the latest {len(outside)} checks are outside the calibration."
        worries.append(Worry(text, _ADVICE, "checks"))
    return worries


def _name_model(info: ModelInfo) -> str:
    """Give the model's name, version and date, as far as it has them."""
    facts = {"model": info.model, "version": info.version, "date": info.date}
    return capital(", ".join(f"{word} {value}" for word, value in facts.items() if value))


def _explain_limits(monitoring: Monitoring) -> str:
    stated = monitoring.basis.stated
    if monitoring.basis.origin == "given":
        origin = "as given"
    elif monitoring.basis.origin == "interval":
        origin = "from the 95% interval"
    else:
        assert stated is not None
        origin = f"{stated.metric}, {_ERROR_SOURCES[stated.source]}, n = {stated.n:,}"
    error = amount(number(monitoring.basis.value), monitoring.info.unit)
    return (
        f"The limits rest on an error of {error} ({origin}). An alarm stands until a check breaks no rule, "
        "and the last five average within half that error of zero."
    )


def _test_table(monitoring: Monitoring) -> PageTable:
    rows = [
        [_TESTS[row["test"]].title, with_interval(row), p_value(row["p_value"])]
        for row in records(monitoring.tests)
    ]
    error = labelled("reference − prediction", monitoring.info.unit)
    return PageTable(
        f"Tests over all {len(monitoring.table):,} checks, with 95% intervals",
        ["Test", "Value", "p"],
        rows,
        notes=[f"An error is {error}. A trend runs from first date to last."],
    )


def _check_finder(monitoring: Monitoring) -> SampleFinder:
    """List the latest checks and the latest that broke a rule, the newest first."""
    decimals = decimals_for(monitoring.basis.value)
    checks = monitoring.table.reset_index(drop=True)
    listed = checks.index[-_MOST_LISTED:].union(checks.index[checks["rules"] != ""][-_MOST_LISTED:])[::-1]
    rows = []
    for check in records(checks.loc[listed]):
        flags = ", ".join(filter(None, [check["rules"], check["flag"].replace("T2", "T²")]))
        numbers = [number(check[name], decimals) for name in ("reference", "prediction", "error")]
        rows.append([check["sample"], f"{check['date']:%Y-%m-%d}", flags, *numbers])
    error = labelled("Error", monitoring.info.unit)
    rules = "; ".join(f"{name}, {meaning}" for name, meaning in RULES.items())
    table = PageTable(
        f"{len(rows):,} of {len(checks):,} checks, the newest first",
        ["Sample", "Date", "Rules broken, and flags", "Reference", "Prediction", error],
        rows,
        text_columns=3,
        notes=[f"The rules: {rules}."],
    )
    return SampleFinder(table, list(map(str, listed + 1)), {})
