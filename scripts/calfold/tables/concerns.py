"""What the numbers themselves give cause to say."""

from collections.abc import Iterator

import pandas as pd

from calfold.metrics.inference import ALPHA
from calfold.notes import Note
from calfold.read.names import list_names

SOURCES = {
    "prediction": "the prediction block",
    "double-cv": "double cross-validation",
    "cv": "cross-validation",
}


def model_concerns(
    metrics: pd.DataFrame, diagnostics: pd.DataFrame, permutation_p: float, shuffles: int
) -> Iterator[Note]:
    """From one model's rows, on the best-held-out source that it has."""
    source = next(source for source in SOURCES if (metrics["source"] == source).any())
    found, where = metrics[metrics["source"] == source].set_index("metric"), SOURCES[source]
    value, p = found["value"], found["p_value"]
    if p["bias"] < ALPHA:
        amount = f"{value['bias']:+.2g} {found['unit']['bias']}".rstrip()
        yield Note("bias", f"The bias in {where}, {amount}, is significant (p = {p['bias']:.2g}).", True)
    if p["slope"] < ALPHA:
        text = f"In {where}, the slope of reference on prediction, {value['slope']:.3g}, differs from 1"
        yield Note("slope", f"{text} (p = {p['slope']:.2g}).", True)
    if value["R2"] <= 0:
        yield Note(
            "chance", f"In {where}, R² is {value['R2']:.2g}: no better than the references' mean.", True
        )
    if permutation_p > ALPHA:
        if 1 / (shuffles + 1) > ALPHA:
            yield Note(
                "permutations", f"With only {shuffles} shuffles, the permutation test cannot reach p = 0.05."
            )
        else:
            text = f"The model is no better than chance: the permutation test gives p = {permutation_p:.2g}."
            yield Note("chance", text, warning=True)
    for block, rows in diagnostics[diagnostics["flag"] != ""].groupby("source"):
        text = (
            f"Flagged as unusual, and kept, in the {block} block: {list_names(rows['sample'].tolist(), 6)}."
        )
        yield Note("flagged", text, warning=True)


def range_concerns(blocks: pd.DataFrame) -> Iterator[Note]:
    if outside := int(blocks["outside_range"].sum()):
        text = f"Prediction samples with a reference outside the calibration range: {outside}."
        yield Note("range", text, warning=True)
