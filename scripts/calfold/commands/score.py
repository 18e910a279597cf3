"""`calfold score`: our metrics, tests and plots for predictions made anywhere."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from calfold.base.errors import InputError
from calfold.commands.options import FormatOption, MissingOption
from calfold.read.options import ReadOptions

if TYPE_CHECKING:
    from calfold.config.study import Conventions


def score(
    table: Annotated[Path, typer.Argument(help="A table or workbook with a row for each prediction.")],
    reference: Annotated[str, typer.Option(help="The column of reference values.")],
    prediction: Annotated[
        list[str], typer.Option(help="The column of predictions. Repeat it to compare several.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new folder for the tables and plots.")
    ] = None,
    unit: Annotated[str, typer.Option(help="The unit of those columns.")] = "",
    id: Annotated[str | None, typer.Option(help="The column of sample IDs. Repeats are one sample.")] = None,
    group: Annotated[str | None, typer.Option(help="A column whose equal values mark one sample.")] = None,
    missing: MissingOption = None,
    error_sign: Annotated[
        str, typer.Option(help="Or prediction-minus-reference.")
    ] = "reference-minus-prediction",
    sep_denominator: Annotated[str, typer.Option(help="Of SEPc: n or n-1.")] = "n",
    sheet: FormatOption = None,
    encoding: FormatOption = None,
    separator: FormatOption = None,
    decimal: FormatOption = None,
    header_row: FormatOption = None,
) -> None:
    """Score any program's predictions against their references, with intervals and tests."""
    from calfold.report.scoring import describe_score, write_score
    from calfold.service.score import score_file

    conventions = _conventions(error_sign=error_sign, sep_denominator=sep_denominator)
    if output is not None and output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"--output: {output} is in use, and nothing is overwritten. Name a new folder.")
    options = ReadOptions(
        sheet=sheet, id=id, encoding=encoding, separator=separator, decimal=decimal, header_row=header_row
    )
    scored = score_file(
        table,
        options,
        reference=reference,
        models=prediction,
        group=group,
        missing=missing or (),
        unit=unit,
        conventions=conventions,
    )
    typer.echo("\n".join(describe_score(scored)).encode())
    if output is not None:
        write_score(scored, output)
        typer.echo(f"Tables and plots: {output}".encode())


def _conventions(**options: str) -> Conventions:
    """Check the options as a study's `conventions`, and name the option in any message."""
    from pydantic import ValidationError

    from calfold.config.study import Conventions

    try:
        return Conventions.model_validate(options)
    except ValidationError as failure:
        error = failure.errors()[0]
        option = str(error["loc"][0]).replace("_", "-")
        raise InputError(f'--{option} is "{error["input"]}". Choose {error["ctx"]["expected"]}.') from None
