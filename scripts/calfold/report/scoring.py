"""What `calfold score` prints and writes."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from calfold.base.format import slugs
from calfold.base.rounding import decimals_for, estimate, number, p_statement
from calfold.base.wording import amount, series
from calfold.metrics.inference import ALPHA
from calfold.report.formats import aligned, wrapped
from calfold.report.tables import metric_table
from calfold.results.files import write_csv
from calfold.results.tables.records import Record, records
from calfold.service.score import ScoredPredictions

_CLEARLY = 0.01  # the level of a test that raises a warning
_WORTH_CORRECTING = 0.15  # of the mean squared error


def describe_score(scored: ScoredPredictions) -> Iterator[str]:
    """Yield the lines for a terminal: the table of metrics, the notes, and any warnings."""
    several = len(scored.models) > 1
    caption = f"{series(scored.models)} scored against {scored.reference}"
    columns = {model if several else "Value": _by_metric(scored, model) for model in scored.models}
    table = metric_table(caption, columns, scored.conventions)
    yield from wrapped(table.caption)
    yield ""
    yield from aligned(table)
    yield ""
    for note in (*table.notes, *scored.notes):
        yield from wrapped(note)
    for model in scored.models:
        for warning in _warnings(_by_metric(scored, model), scored.unit):
            yield from wrapped(f"{model}: {warning}" if several else warning, "! ")
    if several:
        yield ""
        yield from wrapped("Paired tests of the squared errors, each without a correction for the others:")
        for comparison in records(scored.comparisons):
            yield from wrapped(_describe_pair(comparison, scored.unit), "  ")


def _describe_pair(row: Record, unit: str) -> str:
    """Say which of two columns has the lower error, if the test can tell."""
    decimals = decimals_for(min(row["RMSE"], row["RMSE_against"]) or 1, 3)
    (low, better), (high, worse) = sorted(
        [(row["RMSE"], row["model"]), (row["RMSE_against"], row["against"])]
    )
    evidence = f"RMSEP {number(low, decimals)} against {amount(number(high, decimals), unit)}"
    if not math.isnan(row["p_value"]):
        evidence += f", {p_statement(row['p_value'])}"
    verb = "is better than" if row["p_value"] < ALPHA else "is not clearly better than"
    return f"{better} {verb} {worse} ({evidence})."


def _warnings(metrics: Mapping[str, Record], unit: str) -> Iterator[str]:
    """Warn of a bias or a slope that is both clear and worth correcting, and of useless predictions."""
    value = {name: row["value"] for name, row in metrics.items()}
    bias = metrics["bias"]
    if bias["p_value"] < _CLEARLY and bias["value"] ** 2 > _WORTH_CORRECTING * value["MSE"]:
        size = amount(f"{bias['value']:+.2g}", unit)
        yield f"The bias in these predictions, {size}, is significant ({p_statement(bias['p_value'])})."
    slope = metrics["slope"]
    if slope["p_value"] < _CLEARLY and value["RSS"] > 0:
        # What a slope correction would take off the sum of squared errors.
        gain = (1 - 1 / slope["value"]) ** 2 * value["squared_correlation"] * value["TSS"]
        if gain > _WORTH_CORRECTING * value["RSS"]:
            yield f"The slope of reference on prediction, {estimate(slope)}, differs from 1."
    if value["R2"] <= 0:
        yield f"R² is {estimate(metrics['R2'])}: these predictions are no better than the references' mean."


def write_score(scored: ScoredPredictions, folder: Path) -> None:
    """Write the tables, and the figures that a prediction block would get."""
    from calfold.figures.export import export
    from calfold.figures.predictions import ERROR_PLOTS, Predicted, predicted_against_reference

    folder.mkdir(parents=True, exist_ok=True)
    write_csv(scored.metrics, folder / "metrics.csv")
    write_csv(scored.predictions, folder / "predictions.csv")
    several = len(scored.models) > 1
    if several:
        write_csv(scored.comparisons, folder / "comparisons.csv")
    for model, slug in slugs(scored.models).items():
        rows = scored.predictions[scored.predictions["model"] == model]
        subject = f"{model} against {scored.reference}"
        shown = Predicted(
            "value", scored.unit, subject, "prediction", "as supplied", rows, _by_metric(scored, model)
        )
        figures = folder / "figures" / slug if several else folder / "figures"
        export(partial(predicted_against_reference, shown), figures, "predicted")
        for name, plot in ERROR_PLOTS.items():
            export(partial(plot, [shown], scored.conventions), figures, name)


def _by_metric(scored: ScoredPredictions, model: str) -> dict[str, Record]:
    return {row["metric"]: row for row in records(scored.metrics) if row["model"] == model}
