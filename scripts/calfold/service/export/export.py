"""Export a model: build the files in memory, check them, and only then write them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from calfold.base.atomic import appearing
from calfold.base.errors import InputError
from calfold.calibration.stored import ModelFile
from calfold.service.export.about import describe_model
from calfold.service.export.check import check_outputs
from calfold.service.export.examples import make_examples
from calfold.service.export.origin import find_version, other_models, read_verdict
from calfold.service.export.outputs import NotExportable
from calfold.service.export.vectors import vectors_csv
from calfold.service.export.workbook import build_workbook
from calfold.service.model import ModelOrPath, open_model


@dataclass(frozen=True)
class Export:
    """What an export wrote."""

    files: list[Path]  # the workbook; or the graph, and then its test vectors
    about: dict[str, str]  # what the first states about the model


def export_model(source: ModelOrPath, output: Path, response: str | None = None) -> Export:
    """Write a model as a graph with its test vectors, or as a workbook, by the suffix of `output`."""
    suffix = output.suffix.lower()
    if suffix not in _BUILDERS:
        raise InputError(f"--output: {output.name} is neither .onnx nor .xlsx. End its name in one of them.")
    files = [output, output.with_suffix(".test-vectors.csv")] if suffix == ".onnx" else [output]
    _refuse_to_overwrite(files)
    model = open_model(source, response)
    version = find_version(source)
    about = describe_model(model, read_verdict(version, model.info) if version else None)
    try:
        contents = _BUILDERS[suffix](model, about)
    except NotExportable as error:
        raise InputError(f"{error} {_way_out(model, version, suffix)}") from None
    _refuse_to_overwrite(files)  # building may have taken a while
    with ExitStack() as stack:  # none appears until all are whole, and the first appears last
        for file, content in zip(files, contents, strict=True):
            stack.enter_context(appearing(file)).write_bytes(content)
    return Export(files, about)


def _as_graph(model: ModelFile, about: dict[str, str]) -> list[bytes]:
    graph = _graph_module()
    content = graph.build_graph(model, about)
    examples = make_examples(model)
    check_outputs(graph.run_graph(content, examples.x), model, examples)
    return [content, vectors_csv(model, examples)]


def _as_workbook(model: ModelFile, about: dict[str, str]) -> list[bytes]:
    return [build_workbook(model, about)]


_BUILDERS: dict[str, Callable[[ModelFile, dict[str, str]], list[bytes]]] = {
    ".onnx": _as_graph,
    ".xlsx": _as_workbook,
}


def _graph_module() -> ModuleType:
    try:
        from calfold.service.export import graph
    except ModuleNotFoundError as error:
        raise InputError(
            f"Writing .onnx needs {error.name}, which is not installed. "
            'In a clone, run: pip install ".[export]"'
        ) from None
    return graph


def _refuse_to_overwrite(files: list[Path]) -> None:
    for file in files:
        if file.exists() or file.is_symlink():
            raise InputError(f"--output: {file} is in use, and nothing is overwritten. Name a new file.")


def _way_out(model: ModelFile, version: Path | None, suffix: str) -> str:
    """Say what to export instead: the version's best model that this kind of file can hold."""
    as_graph = "; or try .onnx" if suffix == ".xlsx" else ""
    for file in other_models(version, model.info) if version else ():
        try:
            other = open_model(file, None)
            _BUILDERS[suffix](other, describe_model(other, None))
        except InputError:
            continue
        return f"Export {file} instead, which has the lowest RMSECV of those that can be{as_graph}."
    return f"Export a model with method: pls instead, which you may have to add to the study{as_graph}."
