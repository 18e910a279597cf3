"""What `calfold score` prints and writes."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from calfold.base.rounding import estimate, p_statement
from calfold.base.wording import amount
from calfold.report.formats import aligned, wrapped
from calfold.report.tables import metric_table
from calfold.results.files import write_csv
from calfold.results.tables.records import Record, records
from calfold.service.score import ScoredPredictions

_CLEARLY = 0.01  # the level of a test that raises a warning
_WORTH_CORRECTING = 0.15  # of the mean squared error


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
    for warning in _warnings(_by_metric(scored), scored.unit):
        yield from wrapped(warning, "! ")


def _warnings(metrics: Mapping[str, Record], unit: str) -> Iterator[str]:
    """Warn of a bias or a slope that is both clear and worth correcting, and of useless predictions."""
    value = {name: row["value"] for name, row in metrics.items()}
    bias = metrics["bias"]
    if bias["p_value"] < _CLEARLY and bias["value"] ** 2 > _WORTH_CORRECTING * value["MSE"]:
        size = amount(f"{bias['value']:+.2g}", unit)
        yield f"The bias in these predictions, {size}, is significant ({p_statement(bias['p_value'])})."
    slope = metrics["slope"]
    if slope["p_value"] < _CLEARLY:
        # What a slope correction would take off the sum of squared errors.
        gain = (1 - 1 / slope["value"]) ** 2 * value["squared_correlation"] * value["TSS"]
        if gain > _WORTH_CORRECTING * value["RSS"]:
            yield f"The slope of reference on prediction, {estimate(slope)}, differs from 1."
    if value["R2"] <= 0:
        yield f"R² is {estimate(metrics['R2'])}: these predictions are no better than the references' mean."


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
