"""The page of `calfold monitor`."""

from functools import partial
from pathlib import Path

from calfold.base.rounding import decimals_for, number, p_statement, p_value, with_interval
from calfold.base.wording import amount, capital, labelled
from calfold.metrics.control import RULES
from calfold.report.page import render_page
from calfold.report.parts import Answer, Bullets, Figures, PageSection, PageTable, Worry
from calfold.results.files import write_csv
from calfold.results.tables.records import records
from calfold.service.monitor.monitoring import Monitoring

_LATEST, _SIGNIFICANT = 20, 0.01
_ADVICE = (
    "Check the references and the instrument. If the change is real, run calfold adapt on recent samples."
)
# For each test: its name in the table, what a significant result means, and what to do.
_TESTS = {
    "bias": ("Bias, against 0", "The predictions are biased", "calfold adapt corrects a steady bias."),
    "slope": (
        "Slope, against 1",
        "The errors depend on the level",
        "calfold adapt corrects that, from samples that span the range.",
    ),
    "spread": (
        "Standard deviation, against the validated error",
        "The errors scatter more than was validated",
        "The intervals are then too narrow. Check the sampling and the reference method.",
    ),
    "trend of error": (
        "Trend of the error, against 0",
        "The errors drift",
        "Find the cause first, such as an ageing lamp: a correction would not last.",
    ),
    "trend of T2": (
        "Trend of T², as a factor, against 1",
        "The samples are growing more extreme",
        "Add recent ones to the calibration.",
    ),
    "trend of Q": (
        "Trend of Q, as a factor, against 1",
        "The spectra are moving away from the calibration",
        "Check the instrument, and ask whether the product has changed.",
    ),
}


def worries(found: Monitoring) -> list[Worry]:
    listed = [
        Worry(f"{meaning} ({p_statement(row['p_value'])}, over all checks).", advice, "tests")
        for row in records(found.tests)
        for _, meaning, advice in [_TESTS[row["test"]]]
        if row["p_value"] < _SIGNIFICANT and not (row["test"][-1] in "2Q" and row["value"] < 1)
    ]
    latest = found.table["flag"][-_LATEST:] != ""
    if latest.sum() > 3:
        text = f"{latest.sum()} of the latest {len(latest)} checks are outside the calibration."
        listed.append(Worry(text, _ADVICE, "checks"))
    return listed


def write_monitoring(found: Monitoring, folder: Path) -> None:
    from calfold.figures.export import exhibit
    from calfold.figures.monitoring import distance_chart, error_chart

    about, table, unit = found.about, found.table, found.about["unit"]
    write_csv(table, folder / "monitor.csv")
    charts = {"errors": error_chart, "distances": distance_chart}
    figures = [exhibit(partial(draw, found), folder / "figures", name) for name, draw in charts.items()]
    rules = "; ".join(f"{name}, {meaning}" for name, meaning in RULES.items())
    basis = (
        f"The limits rest on an error of {amount(number(found.error['value']), unit)} "
        f"({found.error['origin']}). An alarm stands until a check breaks no rule, and the last five "
        "average within half that error of zero."
    )
    lines = [[_TESTS[r["test"]][0], with_interval(r), p_value(r["p_value"])] for r in records(found.tests)]
    note = f"An error is {labelled('reference − prediction', unit)}. A trend runs from first date to last."
    caption = f"Tests over all {len(table):,} checks, with 95% intervals"
    tests = PageTable(caption, ["Test", "Value", "p"], lines, notes=[note])
    decimals = decimals_for(found.error["value"])
    latest = PageTable(
        f"The latest {min(len(table), _LATEST)} of {len(table):,} checks",
        ["Date", "Sample", "Rules broken", "Outside", "Reference", "Prediction", labelled("Error", unit)],
        [
            [f"{row['date']:%Y-%m-%d}", row["sample"], row["rules"], row["flag"].replace("T2", "T²")]
            + [number(row[name], decimals) for name in ("reference", "prediction", "error")]
            for row in records(table[::-1][:_LATEST])
        ],
        4,
        [f"The rules: {rules}."],
    )
    named = (f"{key} {about[key]}" for key in ("model", "version", "date") if about.get(key))
    page = render_page(
        f"Checks of {about['response']}",
        capital(", ".join(named)),
        Answer(
            f"On {table['date'].iloc[-1]:%Y-%m-%d}, the model is",
            "in control" if found.in_control else "out of control",
            paragraphs=[found.grounds],
        ),
        [*[Worry("An alarm stands.", _ADVICE, "charts")] * (not found.in_control), *worries(found)],
        [
            PageSection("charts", "Charts", [Figures(figures), basis]),
            PageSection("tests", "Tests", [tests]),
            PageSection("checks", "Checks", [latest]),
            PageSection("notes", "Notes", [Bullets(found.notes)]),
        ],
        {"monitor.csv": (folder / "monitor.csv").read_bytes()},
    )
    (folder / "monitor.html").write_text(page, encoding="utf-8")
