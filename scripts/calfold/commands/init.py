"""`calfold init`: a first study file for a table."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from calfold.base.errors import InputError
from calfold.base.notes import WARNING
from calfold.commands.options import InterpolateOption
from calfold.read.cells.keys import DATA, OPTIONS, REFERENCES
from calfold.read.options import ReadOptions


def _option(text: str) -> Any:
    return typer.Option(help=text, show_default=False, rich_help_panel="Only where the file needs it")


def _options_by_key() -> dict[str, str]:
    """Return the option that stands for each key of a study file, since there is no such file yet."""
    names = [*(field.name for field in fields(ReadOptions)), "missing"]
    options = {getattr(DATA, name): getattr(OPTIONS, name) for name in names}
    for name in ("sheet", "id", "variable"):
        options[getattr(REFERENCES, name)] = f"--references-{name}"
    return options


def init(
    data: Annotated[Path, typer.Argument(help="A table, workbook, MATLAB file or folder of spectra.")],
    response: Annotated[list[str], typer.Option(help="The column to predict. Repeat it for several.")],
    references: Annotated[Path | None, typer.Option(help="A second file that holds the response.")] = None,
    sheet: Annotated[str | None, _option("The sheet of a workbook.")] = None,
    id: Annotated[str | None, _option("The column of sample IDs.")] = None,
    spectrum: Annotated[str | None, _option("Which of a row's spectra: its prefix, or 1, 2, …")] = None,
    missing: Annotated[list[str] | None, _option("A mark for a missing reference, such as -999.")] = None,
    layout: Annotated[str | None, _option("samples-in-rows or samples-in-columns.")] = None,
    encoding: Annotated[str | None, _option("The encoding of a text file, such as cp1251.")] = None,
    separator: Annotated[str | None, _option("One of , ; | tab space.")] = None,
    decimal: Annotated[str | None, _option("The decimal mark: . or ,")] = None,
    header_row: Annotated[str | None, _option("The header's row number, or none.")] = None,
    variable: Annotated[str | None, _option("The matrix in a MATLAB file.")] = None,
    axis_variable: Annotated[str | None, _option("The wavelengths in a MATLAB file.")] = None,
    references_sheet: Annotated[str | None, _option("The sheet that holds the response.")] = None,
    references_id: Annotated[str | None, _option("The column of IDs beside the response.")] = None,
    references_variable: Annotated[str | None, _option("The response's MATLAB variable.")] = None,
    interpolate: InterpolateOption = False,
) -> None:
    """Print a study file for a table. Save it with: > study.yaml"""
    from calfold.api.messages import reworded
    from calfold.designs.plan.first_study import propose_first_study
    from calfold.read.data_keys.hints import SurveyHints
    from calfold.report.proposing import study_file_lines

    if not all(name.strip() for name in response):
        raise InputError("--response is empty. Give the header of the column to predict.")
    options = ReadOptions(
        sheet, id, layout, encoding, separator, decimal, header_row, variable, axis_variable, interpolate
    )
    reference_options = ReadOptions(sheet=references_sheet, id=references_id, variable=references_variable)
    reference_keys = None
    if references or reference_options.given():
        reference_source = reference_options.source(references or data)
        reference_keys = reference_source.model_dump(mode="json", exclude_defaults=True)
    hints = SurveyHints(response, reference_keys, missing or (), spectrum)
    propose = reworded(_options_by_key())(propose_first_study)
    study = propose(options.source(data), hints, name=data.stem[:200] or "study")
    typer.echo("\n".join(study_file_lines(study)).encode())
    for note in study.survey.dataset.notes:
        if note.startswith(WARNING):  # a comment in a saved file is easily missed
            typer.echo(note, err=True)
