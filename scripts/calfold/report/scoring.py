"""What `calfold score` prints and writes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from calfold.report.formats import aligned, wrapped
from calfold.report.tables import metric_table
from calfold.results.files import write_csv
from calfold.results.tables.records import Record, records
from calfold.results.verdict import concerns
from calfold.service.score import ScoredPredictions


def describe_score(scored: ScoredPredictions) -> Iterator[str]:
    """Yield the lines for a terminal: the table of metrics, the notes, and any warnings."""
    caption = f"{scored.prediction} scored against {scored.reference}"
    table = metric_table(caption, {"Value": _by_metric(scored)}, scored.conventions)
    yield from wrapped(table.caption)
    yield ""
    yield from aligned(table)
    yield ""
    for note in (*table.notes, *scored.notes):
        yield from wrapped(note)
    for concern in concerns.model_concerns(scored.metrics):
        text = concern.text.replace(concerns.HELD_OUT_PHRASES["prediction"], "these predictions")
        yield from wrapped(text, "! ")


def write_score(scored: ScoredPredictions, folder: Path) -> None:
    """Write the two tables, and the figures that a prediction block would get."""
    from calfold.figures.export import export
    from calfold.figures.predictions import ERROR_PLOTS, Predicted, predicted_against_reference

    folder.mkdir(parents=True, exist_ok=True)
    write_csv(scored.metrics, folder / "metrics.csv")
    write_csv(scored.predictions, folder / "predictions.csv")
    subject = f"{scored.prediction} against {scored.reference}"
    shown = Predicted(
        "value", scored.unit, subject, "prediction", "as supplied", scored.predictions, _by_metric(scored)
    )
    export(partial(predicted_against_reference, shown), folder / "figures", "predicted")
    for name, plot in ERROR_PLOTS.items():
        export(partial(plot, [shown], scored.conventions), folder / "figures", name)


def _by_metric(scored: ScoredPredictions) -> dict[str, Record]:
    return {row["metric"]: row for row in records(scored.metrics)}
