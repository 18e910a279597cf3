"""Compute a stored version again, and measure how far the new tables are from the stored ones."""

import io
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from calfold.pipeline.job import SPLIT_FILES
from calfold.pipeline.plan import Planner
from calfold.pipeline.run import load, run_job, store
from calfold.tables.files import write_csv
from calfold.tables.results import Results
from calfold.versions.stored import Version, read_table

TOLERANCE = 1e-6

# Each table's measured columns. Of the others, those named in _EXACT must be equal.
_MEASURED = {
    "samples": [],
    "summary": ["RMSEC", "RMSECV", "RMSECV_double", "RMSEP"],
    "candidates": ["RMSEC", "RMSECV"],
    "predictions": ["reference", "prediction", "lower", "upper"],
    "metrics": ["value", "lower", "upper"],
    "permutations": ["RMSECV"],
}
_KEYS = ("response", "model", "source", "metric", "row", "repeat", "preprocessing", "setting", "shuffle")
_EXACT = ("block", "fold", "winner", "chosen", "n", "permutation_p")


@dataclass(frozen=True)
class Difference:
    size: float  # over the larger of the number and its response's sd; infinite for another choice or row
    place: str


def recompute(version: Version) -> Results:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        split, blocks = version.split(), {part: Path(folder, part) for part in SPLIT_FILES}
        for part, path in blocks.items():
            store(getattr(split, part), path)
        planner = Planner(version.study(), "config.yaml", Path(folder), megabytes=0)
        last = planner.from_split(blocks, version.manifest["version"], configuration="", history=[])
        for job in planner.jobs.values():
            run_job(job)
        return load(last.output())


def largest_difference(version: Version, results: Results) -> Difference:
    references = version.table("predictions").astype({"reference": float}).groupby("response")["reference"]
    deviations, differences = references.std(), [Difference(0.0, "")]
    for name, measured in _MEASURED.items():
        if f"{name}.csv" not in version.manifest["files"]:
            continue
        write_csv(results.tables[name], text := io.StringIO())
        stored, again = version.table(name), read_table(io.StringIO(text.getvalue()))
        keys = [key for key in _KEYS if key in stored]
        both = stored.merge(
            again.drop_duplicates(keys), "left", keys, suffixes=("", " again"), indicator=True
        )
        sizes = pd.DataFrame({"the row": np.where(both["_merge"] == "both", 0, np.inf)})
        for column in (column for column in _EXACT if column in stored):
            sizes[column] = np.where(both[column] == both[f"{column} again"], 0, np.inf)
        for column in measured:
            old, new = (both[each].replace("", "nan").astype(float) for each in (column, f"{column} again"))
            size = (old - new).abs() / old.abs().clip(lower=both["response"].map(deviations))
            sizes[column] = size.fillna(np.inf).mask((old == new) | (old.isna() & new.isna()), 0)
        row, worst = divmod(int(sizes.to_numpy().argmax()), sizes.shape[1])
        where = ", ".join(f"{key} {both[key][row]}" for key in keys if both[key][row])
        place = f"{name}.csv, {sizes.columns[worst]} ({where})"
        differences.append(Difference(float(sizes.to_numpy().max()), place))
    return max(differences, key=lambda difference: difference.size)
