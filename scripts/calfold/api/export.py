"""`calfold.export`: a model as a file that runs without Python."""

from pathlib import Path

from calfold.api.messages import naming_arguments
from calfold.service.export.export import Export, export_model
from calfold.service.model import ModelOrPath


@naming_arguments
def export(model: ModelOrPath, output: str | Path, *, response: str | None = None) -> Export:
    """Write a model as an ONNX graph with test vectors (.onnx), or as a workbook of formulas (.xlsx).

    The result lists the `files`, and has what they state about the model under `about`.
    """
    return export_model(model, Path(output), response)
