"""`calfold export`: write a model as a file that runs without Python."""

from pathlib import Path
from typing import Annotated

import typer

from calfold.base.wording import labelled, printable
from calfold.commands.options import ModelArgument, ResponseOption


def export(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new file: .onnx, or .xlsx.")],
    response: ResponseOption = None,
) -> None:
    """Write a model as an ONNX graph, or a linear one as a workbook, so that it runs without Python."""
    from calfold.service.export.export import export_model

    exported = export_model(model, output, response)
    about = exported.about
    lines = [f"{labelled(about['response'], about['unit'])}: {about['error']}. Verdict: {about['verdict']}."]
    if about["verdict"] == "not usable":
        lines.append("Do not rely on its predictions.")
    lines.append(about["recoverable"])
    lines += [f"Wrote {file}" for file in exported.files]
    typer.echo("\n".join(map(printable, lines)))
