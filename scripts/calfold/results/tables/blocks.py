"""The tables that show where each row went, whether the two blocks are alike, and how they have been used."""

import hashlib
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from calfold.base.cells import as_text
from calfold.base.names import name_key
from calfold.methods.projection import principal_projection
from calfold.methods.study import Study
from calfold.results.outcome import ResponseOutcome
from calfold.results.scorings import Provenance, count_configurations, fingerprint
from calfold.results.tables.predictions import fold_labels
from calfold.results.tables.records import Record
from calfold.split.block import Block, Roster, Split
from calfold.split.folds import fold_scheme


def sample_table(study: Study, response: ResponseOutcome, roster: Roster) -> pd.DataFrame:
    """Return a row for each row of the data: its block and its fold, and why if it was left out."""
    n = len(roster.samples)
    blocks = np.full(n, "excluded", dtype=object)
    reasons = dict(roster.reasons)
    for rows in roster.discordant.get(response.name, ()):
        reasons = dict.fromkeys(rows, "discordant laboratory duplicates") | reasons
    for name, reviewed in response.reviewed_blocks().items():
        blocks[reviewed.whole.rows - 1] = name
        for suspect in reviewed.review.suspects:
            if suspect.set_aside:
                reasons[suspect.row - 1] = f"set aside: {suspect.cause}"

    calibration = response.reviewed_calibration.whole
    scheme = fold_scheme(calibration, study.folds, study.seed)
    folds = np.full(n, "", dtype=object)
    folds[calibration.rows - 1] = fold_labels(scheme.deal()[0], scheme.names)

    digests = np.full(n, "", dtype=object)
    digests[calibration.rows - 1] = _digests(calibration)

    notes = []
    for row, block in enumerate(blocks):
        unmeasured = f"no reference for {response.name}" if block == "excluded" else ""
        notes.append(reasons.get(row, unmeasured))
    return pd.DataFrame(
        {
            "response": response.name,
            "row": np.arange(n) + 1,
            "sample": roster.samples,
            "group": roster.groups,
            "block": blocks,
            "fold": folds,
            "note": notes,
            "digest": digests,
        }
    )


def _digests(block: Block) -> list[str]:
    """Digest each row that has no ID, so that later versions know it. A row with an ID gets ""."""
    if block.has_id is None or block.has_id.all():
        return [""] * len(block.rows)
    # The repeated runs of a design differ in their references alone.
    references = block.references.values() if block.predictors.kind == "named" else ()
    values = np.column_stack([block.X, *references])
    return [
        "" if has_id else hashlib.sha256(row.tobytes()).hexdigest()[:16]
        for row, has_id in zip(values, block.has_id, strict=True)
    ]


def _row_keys(block: Block) -> list[set[str]]:
    """Return, for each row, what an earlier version would know it by: its ID and its digest."""
    keys = []
    for sample, digest in zip(block.samples, _digests(block), strict=True):
        keys.append({name_key(str(as_text(sample))), digest} - {""})
    return keys


def count_calibrated(response: ResponseOutcome, calibrated: Collection[str]) -> int:
    """Count the prediction rows that calibrated an earlier version, unless they copy a calibration row."""
    earlier = set(calibrated).difference(*_row_keys(response.calibration))
    return sum(not earlier.isdisjoint(keys) for keys in _row_keys(response.prediction))


def block_rows(response: ResponseOutcome, sealed: bool, calibrated: Collection[str]) -> Iterator[Record]:
    """Describe the references of each block that has rows. A sealed block gives only its size."""
    y_calibration = response.calibration.references[response.name]
    for name, block in (("calibration", response.calibration), ("prediction", response.prediction)):
        y = block.references[response.name]
        if not len(y):
            continue
        row = {"block": name, "n": len(y), "n_units": block.specimens.max() + 1}
        if name == "prediction":
            row["calibrated_earlier"] = count_calibrated(response, calibrated)
        if name == "calibration" or not sealed:
            outside = (y < y_calibration.min()) | (y > y_calibration.max())
            row["minimum"] = y.min()
            row["median"] = np.median(y)
            row["maximum"] = y.max()
            row["mean"] = y.mean()
            row["sd"] = y.std(ddof=1) if len(y) > 1 else np.nan
            row["outside_range"] = int(outside.sum())
        yield row


def score_table(split: Split) -> pd.DataFrame:
    """Place both blocks on the calibration block's first two principal components."""
    X = split.calibration.X
    projection = principal_projection(X, split.calibration.predictors.kind == "named", share=2, most=2)
    deviations = projection.deviations
    total_variance = (X.var(axis=0, ddof=1) / projection.scale**2).sum()
    parts = []
    for name, block in (("calibration", split.calibration), ("prediction", split.prediction)):
        if not len(block.rows):
            continue
        scores = projection.decompose(block.X)[0] * deviations
        part = pd.DataFrame({"row": block.rows, "sample": block.samples, "block": name})
        for a, deviation in enumerate(deviations):
            part[f"PC{a + 1}"] = scores[:, a]
            part[f"PC{a + 1}_share"] = deviation**2 / total_variance
        parts.append(part)
    return pd.concat(parts).sort_values("row")


def scoring_row(response: ResponseOutcome, provenance: Provenance) -> Record:
    """Record that the prediction block was scored, and count the configurations scored on it so far."""
    block = response.reviewed_prediction.whole
    samples = fingerprint(block.samples, block.references[response.name].tolist())
    return {
        "version": provenance.version,
        "configuration": provenance.configuration,
        "response": response.name,
        "n": len(block.rows),
        "models": len(response.models),
        "configurations_scored": count_configurations(provenance.scorings, samples, provenance.configuration),
        "calibrated_before_change": count_calibrated(response, provenance.chosen_on),
        "samples": samples,
    }
