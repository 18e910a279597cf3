"""The blocks of a version in format 1. It holds a copy of its input files or, if sealed, the split itself."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.base.specimens import link_specimens
from calfold.methods.study import Study
from calfold.read.dataset import Predictors
from calfold.read.stored import as_tuples
from calfold.split.block import Block, Roster, Split, make_block
from calfold.split.folds import MAX_OUTER_FOLDS
from calfold.versions.data import read_roster
from calfold.versions.inputs import read_snapshot


def not_recomputed(study: Study, folds: int) -> dict[str, tuple[str, ...] | None]:
    """The columns, or with None the whole tables, that format 1 defined otherwise.

    Its limits and intervals are checked against the stored models alone.
    """
    skipped: dict[str, tuple[str, ...] | None] = {
        "predictions": ("lower", "upper"),
        "diagnostics": ("flag",),
        "limits": ("T2_calibration", "T2_new", "Q"),
        "anova": None,
        "optimum": None,
    }
    if not all(method.least_squares for method in study.models.values()):  # it follows from the effective p
        skipped["diagnostics"] = ("flag", "studentized_residual")
    if study.data.group:  # its tests pooled the errors within and between groups
        skipped["coefficients"] = ("standard_error", "lower", "upper", "p_value", "interval")
    if folds > MAX_OUTER_FOLDS:  # its shuffles always took the declared folds
        skipped |= {"permutations": None, "summary": ("permutation_p",)}
    return skipped


def recomputed_metrics(metrics: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Its intervals had one width, and its effective p could be off in the sixth digit."""
    exact = [as_text(name) for name, method in study.models.items() if method.least_squares]
    from_p = metrics["metric"].isin(["p", "R2_adj", "AIC", "BIC"]) & ~metrics["model"].isin(exact)
    return metrics[(metrics["metric"] != "coverage") & ~from_p]


def read_split(
    folder: Path, study: Study, inputs: dict[str, str], table: Callable[[str], pd.DataFrame]
) -> Split:
    """The tables say where each row went, whatever way of splitting and linking put it there."""
    if study.split.sealed:
        return _sealed(folder)
    dataset = read_snapshot(folder, study.data, inputs, study.prediction_source()[1], study.label_columns())
    count, samples = len(dataset.samples), table("samples").astype({"row": int}).drop_duplicates("row")
    if count != len(samples):
        raise InputError(
            f"The version has {len(samples):,} samples, but its data are now read as {count:,}. "
            f"{' '.join(dataset.notes)} Run the study again."
        )
    links = []
    for _, rows in table("predictions").astype({"row": int}).groupby("response"):
        links.append(-1 - np.arange(count))
        links[-1][rows["row"] - 1] = rows["sample_unit"].astype(int)
    scores = table("scores")
    blocks = [
        scores["row"][scores["block"] == name].to_numpy(np.intp) - 1 for name in ("calibration", "prediction")
    ]
    reasons = {
        row: samples["note"][row] for row in np.setdiff1d(range(count), np.concatenate(blocks)).tolist()
    }
    calibration, prediction = (
        make_block(dataset, rows, link_specimens(links, rows), None) for rows in blocks
    )
    return Split(calibration, prediction, Roster(dataset.samples, tuple(samples["group"]), reasons, ()))


def _sealed(folder: Path) -> Split:
    document = json.loads((folder / "split.json").read_bytes())

    def block(name: str) -> Block:
        found = as_tuples(document[name])
        return Block(
            np.load(folder / f"{name}.npy", allow_pickle=False),
            Predictors(**as_tuples(document["predictors"])),
            np.array(found["rows"], dtype=np.intp),
            found["samples"],
            np.array(found["units"], dtype=np.intp),
            {response: np.array(values, dtype=float) for response, values in found["references"].items()},
            found["metadata"],
        )

    return Split(block("calibration"), block("prediction"), read_roster(document["roster"]))
