"""`calfold score`: our metrics, tests and plots for predictions made anywhere."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from calfold.base.errors import InputError
from calfold.commands.options import Format, Missing

if TYPE_CHECKING:
    from calfold.config.study import Conventions
    from calfold.report.scoring import Scored


def score(
    table: Annotated[Path, typer.Argument(help="A table or workbook with a row for each prediction.")],
    reference: Annotated[str, typer.Option(help="The column of reference values.")],
    prediction: Annotated[str, typer.Option(help="The column of predictions.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new folder for the tables and plots.")
    ] = None,
    unit: Annotated[str, typer.Option(help="The unit of both columns.")] = "",
    id: Annotated[str | None, typer.Option(help="The column of sample IDs. Repeats are one sample.")] = None,
    group: Annotated[str | None, typer.Option(help="A column whose equal values mark one sample.")] = None,
    missing: Missing = None,
    error_sign: Annotated[
        str, typer.Option(help="Or prediction-minus-reference.")
    ] = "reference-minus-prediction",
    sep_denominator: Annotated[str, typer.Option(help="Of SEPc: n or n-1.")] = "n",
    sheet: Format = None,
    encoding: Format = None,
    separator: Format = None,
    decimal: Format = None,
    header_row: Format = None,
) -> None:
    """Score any program's predictions against their references, with intervals and tests."""
    from calfold.base.names import name_key
    from calfold.read.named_columns import read_columns
    from calfold.read.options import ReadOptions
    from calfold.report.scoring import describe_score, score_columns

    conventions = _conventions(error_sign=error_sign, sep_denominator=sep_denominator)
    if output is not None and output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"--output: {output} is in use, and nothing is overwritten. Name a new folder.")
    options = ReadOptions(sheet, id, None, encoding, separator, decimal, header_row)
    columns = read_columns(table, [reference, prediction], [group] if group else [], options, missing or ())
    alike = name_key(reference) == name_key(prediction)
    if alike and columns.numbers[reference].tobytes() == columns.numbers[prediction].tobytes():
        raise InputError(f'--reference and --prediction both name "{reference}". Name two columns.')
    scored = score_columns(table.name, columns, reference, prediction, group or None, unit, conventions)
    typer.echo("\n".join(describe_score(scored, conventions)).encode())
    if output is not None:
        _write(scored, unit, conventions, output)
        typer.echo(f"Tables and plots: {output}".encode())


def _conventions(**options: str) -> Conventions:
    from pydantic import ValidationError

    from calfold.config.study import Conventions

    try:
        return Conventions.model_validate(options)
    except ValidationError as failure:
        error = failure.errors()[0]
        option = str(error["loc"][0]).replace("_", "-")
        raise InputError(f'--{option} is "{error["input"]}". Choose {error["ctx"]["expected"]}.') from None


def _write(scored: Scored, unit: str, conventions: Conventions, folder: Path) -> None:
    from functools import partial

    from calfold.figures.export import export
    from calfold.figures.predictions import ERROR_PLOTS, Predicted, predicted_against_reference
    from calfold.results.files import write_csv
    from calfold.results.tables.records import records

    folder.mkdir(parents=True, exist_ok=True)
    write_csv(scored.metrics, folder / "metrics.csv")
    write_csv(scored.predictions, folder / "predictions.csv")
    metrics = {row["metric"]: row for row in records(scored.metrics)}
    subject = "{model} against {response}".format_map(metrics["bias"])
    shown = Predicted("value", unit, subject, "prediction", "as supplied", scored.predictions, metrics)
    export(partial(predicted_against_reference, shown), folder / "figures", "predicted")
    for name, plot in ERROR_PLOTS.items():
        export(partial(plot, [shown], conventions), folder / "figures", name)
