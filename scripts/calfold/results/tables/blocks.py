"""The tables that show where each row went, and whether the two blocks are alike."""

import hashlib
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.cells import as_text
from calfold.base.names import name_key
from calfold.methods.projection import principal_projection
from calfold.results.outcome import ResponseOutcome
from calfold.results.tables.predictions import fold_labels
from calfold.split.block import Block, Roster, Split


def sample_table(response: ResponseOutcome, roster: Roster) -> pd.DataFrame:
    count = len(roster.samples)
    blocks, folds = np.full(count, "excluded", dtype=object), np.full(count, "", dtype=object)
    blocks[response.calibration.rows - 1], blocks[response.prediction.rows - 1] = "calibration", "prediction"
    chosen = next(iter(response.models.values())).chosen
    folds[response.calibration.rows - 1] = fold_labels(chosen.folds[0], chosen.fold_names)
    notes = [
        roster.reasons.get(row, f"no reference for {response.name}" if block == "excluded" else "")
        for row, block in enumerate(blocks)
    ]
    identity = {"response": response.name, "row": np.arange(count) + 1, "sample": roster.samples}
    digests = np.full(count, "", dtype=object)
    digests[response.calibration.rows - 1] = _digests(response.calibration)
    fate = {"group": roster.groups, "block": blocks, "fold": folds, "note": notes, "digest": digests}
    return pd.DataFrame(identity | fate)


def _digests(block: Block) -> list[str]:
    """How later versions know a row that has no ID. The runs of a design differ in their references alone."""
    if block.has_id is None or block.has_id.all():
        return [""] * len(block.rows)
    references = block.references.values() if block.predictors.kind == "named" else ()
    values = np.column_stack([block.X, *references])
    return [
        "" if named else hashlib.sha256(row.tobytes()).hexdigest()[:16]
        for row, named in zip(values, block.has_id, strict=True)
    ]


def count_calibrated(response: ResponseOutcome, calibrated: Collection[str]) -> int:
    """The prediction rows that calibrated an earlier version, other than copies of a calibration row."""

    def keys(block: Block) -> list[set[str]]:
        return [
            {name_key(str(as_text(sample))), digest} - {""}
            for sample, digest in zip(block.samples, _digests(block), strict=True)
        ]

    earlier = set(calibrated).difference(*keys(response.calibration))
    return sum(not earlier.isdisjoint(each) for each in keys(response.prediction))


def block_rows(
    response: ResponseOutcome, sealed: bool, calibrated: Collection[str]
) -> Iterator[dict[str, Any]]:
    fitted = response.calibration.references[response.name]
    for name, block in (("calibration", response.calibration), ("prediction", response.prediction)):
        if not len(y := block.references[response.name]):
            continue
        row = {"block": name, "n": len(y), "n_units": block.specimens.max() + 1}
        if name == "prediction":
            row["calibrated_earlier"] = count_calibrated(response, calibrated)
        if name == "calibration" or not sealed:
            row |= {"minimum": y.min(), "median": np.median(y), "maximum": y.max(), "mean": y.mean()}
            row["sd"] = y.std(ddof=1) if len(y) > 1 else np.nan
            row["outside_range"] = int(((y < fitted.min()) | (y > fitted.max())).sum())
        yield row


def score_table(split: Split) -> pd.DataFrame:
    """Both blocks on the calibration block's first two principal components."""
    X = split.calibration.X
    projection = principal_projection(X, split.calibration.predictors.kind == "named", share=2, most=2)
    deviations = projection.deviations
    total = (X.var(axis=0, ddof=1) / projection.scale**2).sum()

    def table(name: str, block: Block) -> pd.DataFrame:
        scores = projection.decompose(block.X)[0] * deviations
        columns = {f"PC{a + 1}": values for a, values in enumerate(scores.T)}
        shares = {f"PC{a + 1}_share": value**2 / total for a, value in enumerate(deviations)}
        return pd.DataFrame({"row": block.rows, "sample": block.samples, "block": name} | columns | shares)

    both = [table(name, getattr(split, name)) for name in ("calibration", "prediction")]
    return pd.concat([each for each in both if len(each)]).sort_values("row")
