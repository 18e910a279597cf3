"""How far a stored version's tables and models are from those that are computed again."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from calfold.base.cells import as_text
from calfold.calibration.assessment import Calibration
from calfold.calibration.stored import load_model
from calfold.results.files import model_path, write_csv
from calfold.results.results import Results
from calfold.split.block import Block, Split
from calfold.validate.model import model_inputs
from calfold.versions.format_1 import not_recomputed, recomputed_metrics
from calfold.versions.stored import Version, read_table

TOLERANCE = 1e-6

_FROM_HISTORY = ("scorings", "notes", "calibrated_earlier")  # these depend on the versions before
_KEYS = (
    "response",
    "model",
    "source",
    "metric",
    "row",
    "repeat",
    "preprocessing",
    "setting",
    "shuffle",
    "term",
)
_IN_UNIT = ("reference", "prediction", "error", "lower", "upper", "value", "RMSEC", "RMSECV", "RMSEP")


@dataclass(frozen=True)
class Difference:
    size: float  # relative; infinite for another choice or row
    place: str


def largest_difference(version: Version, split: Split, results: Results) -> Difference:
    """`results` were computed again from the version's `split`."""
    found = [Difference(0.0, ""), *_tables(version, results, split), *_models(version, results, split)]
    return max(found, key=lambda difference: difference.size)


def _tables(version: Version, results: Results, split: Split) -> Iterator[Difference]:
    first_format, folds = version.manifest["format_version"] == 1, results.tables["samples"]["fold"].nunique()
    other = not_recomputed(results.study, folds) if first_format else {}
    for name, table in results.tables.items():
        kept, columns = f"{name}.csv" in version.manifest["files"], other.get(name, ())
        if name in _FROM_HISTORY or columns is None or not (kept or (len(table) and not first_format)):
            continue
        write_csv(table, text := io.StringIO())
        again = read_table(io.StringIO(text.getvalue()))
        stored = version.table(name) if kept else again[:0]
        skipped = [*_FROM_HISTORY]
        if first_format:
            skipped += [*columns, *again.columns.difference(stored.columns)]
            if name == "metrics":
                stored, again = (recomputed_metrics(each, results.study) for each in (stored, again))
        stored, again = (each.drop(columns=skipped, errors="ignore") for each in (stored, again))
        yield _compare(name, stored, again, split)


def _models(version: Version, results: Results, split: Split) -> Iterator[Difference]:
    """Each model file must give the stored predictions, and what the model fitted now gives."""
    predictions = version.table("predictions")
    for (response, name), fitted in results.models.items():
        path = model_path(results.study, response, name)
        loaded = load_model(version.folder / path).calibration
        own = predictions[predictions["response"] == as_text(response)]
        own = own[own["model"] == as_text(name)]
        for source, bounds in (("calibration", []), ("prediction", ["lower", "upper"])):
            columns = ["response", "prediction", *bounds]
            if len(stored := own[own["source"] == source]):
                block = getattr(split, source).measured(response)
                found = _assessed(loaded, block, response)
                yield _compare(path, stored[columns], found[columns], split)
                if version.manifest["format_version"] > 1:
                    yield _compare(path, found, _assessed(fitted.calibration, block, response), split)


def _assessed(calibration: Calibration, block: Block, response: str) -> pd.DataFrame:
    found = calibration.assess(model_inputs(block, calibration.predictors))
    limits = {"T2_new": calibration.domain.t2_new[-1], "Q_new": calibration.domain.q[-1]}
    table = pd.DataFrame({"response": as_text(response), "row": block.rows} | vars(found) | limits)
    return table.astype(object).fillna("").astype(str)


def _compare(name: str, stored: pd.DataFrame, again: pd.DataFrame, split: Split) -> Difference:
    """Text must be equal. A number is set against itself or its column's scale, whichever is larger."""
    name += "" if name.endswith(".json") else ".csv"
    if len(stored) != len(again) or list(stored) != list(again):
        return Difference(np.inf, f"{name}, which has other rows or columns")
    stored, again = stored.reset_index(drop=True), again.reset_index(drop=True)
    deviations = {as_text(response): np.nanstd(y) for response, y in split.calibration.references.items()}
    sizes = pd.DataFrame(np.where(stored == again, 0, np.inf), columns=stored.columns)
    for column in sizes.columns[sizes.any() & ~sizes.columns.isin(["sample", *_KEYS])]:
        cells = (each[column].str.split(expand=True) for each in (stored, again))
        old, new = (each.apply(pd.to_numeric, errors="coerce") for each in cells)
        if old.shape == new.shape:
            if column in ("PC1", "PC2"):  # of either sign
                old, new = old.abs(), new.abs()
            scale = old.abs().max(axis=1)
            if column in _IN_UNIT and name != "coefficients.csv":
                scale = np.fmax(scale, stored["response"].map(deviations))
            else:
                models = [stored.get(key, 0 * stored.index) for key in ("response", "model")]
                scale = scale.groupby(models).transform("max")
            size = (old - new).abs().max(axis=1) / np.fmax(scale, column.endswith(("p_value", "_p")))
            sizes[column] = np.minimum(sizes[column], size.fillna(np.inf))
    row, worst = divmod(int(sizes.to_numpy().argmax()), sizes.shape[1])
    where = ", ".join(f"{key} {stored[key][row]}" for key in _KEYS if key in stored and stored[key][row])
    return Difference(float(sizes.to_numpy().max()), f"{name}, {sizes.columns[worst]} ({where})")
