"""A model as an ONNX graph. Only this file imports the libraries of the extra `export`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import ndonnx
import numpy as np
import onnx
import onnxruntime
from spox.opset.ai.onnx import v21 as operators

from calfold import __version__
from calfold.base.arrays import Floats
from calfold.calibration.stored import ModelFile
from calfold.service.export.outputs import OUTPUT_NAMES, Outputs, input_names, trace_outputs

_ROWS = "rows"  # the name of the first dimension


def build_graph(model: ModelFile, about: Mapping[str, str]) -> bytes:
    """Trace the model's predicting code, and return the ONNX file, with `about` as its metadata."""
    x: Any = ndonnx.argument(shape=(_ROWS, len(input_names(model))), dtype=ndonnx.float64)
    with _plain_products():
        outputs = trace_outputs(model, x)
    built = ndonnx.build({"x": x}, {name: getattr(outputs, name) for name in OUTPUT_NAMES})
    _share_constants(built.graph)
    for output in built.graph.output:
        output.type.tensor_type.shape.dim[0].dim_param = _ROWS
    built.producer_name = "calfold"
    built.producer_version = __version__
    built.ir_version = onnx.helper.find_min_ir_version_for(built.opset_import)  # so older runtimes open it
    onnx.helper.set_model_props(built, dict(about))
    return built.SerializeToString()


def run_graph(graph: bytes, x: Floats) -> Outputs:
    """Run an ONNX file in ONNX Runtime."""
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    return Outputs(*session.run(OUTPUT_NAMES, {"x": np.ascontiguousarray(x)}))


@contextmanager
def _plain_products() -> Iterator[None]:
    """Make `@` trace to one MatMul.

    ndonnx wraps each product in a branch for empty factors. That forgets the number of columns, which the
    steps need, and takes a hundred times as long to trace. A model's empty factors are known beforehand.
    """

    def product(left: ndonnx.Array, right: Any) -> ndonnx.Array:
        right = ndonnx.asarray(right)
        if 0 in right.shape:
            return ndonnx.tensordot(left, right, axes=1)
        return ndonnx.asarray(operators.matmul(left.unwrap_spox(), right.unwrap_spox()))

    with patch.object(ndonnx.Array, "__matmul__", product):
        yield


def _share_constants(graph: onnx.GraphProto) -> None:
    """Store equal constants once. A runtime then also finds the steps that a blend's members share."""
    first_names: dict[bytes, str] = {}
    for node in graph.node:
        if node.op_type != "Constant" or node.attribute[0].name != "value":
            continue
        name = first_names.setdefault(node.attribute[0].t.SerializeToString(), node.output[0])
        if name != node.output[0]:
            node.CopyFrom(onnx.helper.make_node("Identity", [name], node.output, node.name))
