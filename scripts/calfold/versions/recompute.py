"""Compare a version of this release with the same study, computed again."""

import io
from collections.abc import Iterator

import numpy as np

from calfold.results.files import models_by_path, write_csv
from calfold.results.results import Results
from calfold.service.model import load_model
from calfold.split.block import Split
from calfold.versions.check_predictions import assessment_table, model_differences, predicted_blocks
from calfold.versions.difference import Difference, largest, table_difference
from calfold.versions.stored import Version, read_table

# The tables and columns that earlier versions sway.
_FROM_HISTORY = ["scorings", "notes", "verdicts", "calibrated_earlier"]


def largest_difference(version: Version, split: Split, results: Results) -> Difference:
    """Find where a version differs most from `results`, which were computed again from its `split`."""
    return largest(
        [
            *_table_differences(version, split, results),
            *model_differences(version, split),
            *_refitted_model_differences(version, split, results),
        ]
    )


def _table_differences(version: Version, split: Split, results: Results) -> Iterator[Difference]:
    """Compare each table whole. One that the version lacks must be empty."""
    for name, table in results.tables.by_name().items():
        if name in _FROM_HISTORY:
            continue
        text = io.StringIO()
        write_csv(table, text)
        again = read_table(io.StringIO(text.getvalue()))
        stored = version.table(name) if version.has_table(name) else again[:0]
        stored = stored.drop(columns=_FROM_HISTORY, errors="ignore")
        again = again.drop(columns=_FROM_HISTORY, errors="ignore")
        yield table_difference(f"{name}.csv", stored, again, split)


def _refitted_model_differences(version: Version, split: Split, results: Results) -> Iterator[Difference]:
    """Compare what each model file says of the samples with what the model fitted now says."""
    for file, refitted in models_by_path(results).items():
        response = refitted.info.response
        if file not in version.manifest["files"]:
            yield Difference(np.inf, f"{file}, which the version lacks")
            continue
        loaded = load_model(version.folder / file)
        for block in predicted_blocks(version, split, response).values():
            stored = assessment_table(loaded.calibration, block, response)
            again = assessment_table(refitted.calibration, block, response)
            yield table_difference(file, stored, again, split)
