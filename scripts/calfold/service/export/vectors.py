"""The test vectors beside a graph: inputs, and the outputs that any runtime must give for them."""

import csv
import io

import numpy as np

from calfold.base.cells import as_text
from calfold.base.names import distinct_names
from calfold.calibration.stored import ModelFile
from calfold.engine.kernels import evenly
from calfold.service.export.examples import Examples
from calfold.service.export.outputs import OUTPUT_NAMES, input_names

_MOST_OF_A_KIND = {"inside": 8, "outside": 2, "failed": 2}


def vectors_csv(model: ModelFile, examples: Examples) -> bytes:
    """Return a table of some examples: the name of each, its four outputs, and then its row of x."""
    outputs = examples.outputs
    kinds = np.where(outputs.outside, "outside", "inside")
    kinds[np.isnan(outputs.prediction)] = "failed"
    own_headers = ["sample", *OUTPUT_NAMES]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, [*own_headers, *distinct_names(input_names(model), own_headers)]))
    for kind, most in _MOST_OF_A_KIND.items():
        rows = np.flatnonzero(kinds == kind)
        for number, row in enumerate(rows[evenly(len(rows), most)], start=1):
            results = [getattr(outputs, name)[row].item() for name in OUTPUT_NAMES]
            cells = [*results, *examples.x[row].tolist()]
            writer.writerow([f"{kind}-{number}", *("NaN" if np.isnan(cell) else cell for cell in cells)])
    return text.getvalue().encode()
