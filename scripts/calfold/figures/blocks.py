"""Whether the calibration and prediction blocks are alike."""

from typing import Any

import numpy as np
import pandas as pd

from calfold.base.wording import labelled
from calfold.figures.plot import Plot, mark_samples, new_axes
from calfold.figures.style import BLUE, ORANGE
from calfold.results.verdict.findings import Findings

_BARS: dict[str, dict[str, Any]] = {
    "calibration": {"fill": True, "color": BLUE, "alpha": 0.3, "linewidth": 0},
    "prediction": {"color": ORANGE, "linewidth": 1.3},
}


def reference_spread(findings: Findings) -> Plot:
    rows = findings.rows("predictions", model=findings.model)
    blocks = {block: y for block in _BARS if len(y := rows.loc[rows["source"] == block, "reference"])}
    edges = np.histogram_bin_edges(np.concatenate([*blocks.values()]), "sturges")
    axes = new_axes(f"Reference {labelled(findings.response, findings.unit)}", "Share of the block (%)")
    data = pd.DataFrame({"from": edges[:-1], "to": edges[1:]})
    for block, y in blocks.items():
        data[f"n_{block}"] = counts = np.histogram(y, edges)[0]
        axes.stairs(100 * counts / len(y), edges, label=f"{block}, n = {len(y):,}", **_BARS[block])
    caption = "The model is supported only over the range that the calibration block covers."
    if findings.results.study.split.sealed:
        caption += " The prediction block is sealed, so its references are not shown."
    return Plot(axes, "Reference values", [f"{findings.response}: reference values by block"], caption, data)


def block_scores(findings: Findings) -> Plot:
    samples, scores = findings.rows("samples"), findings.results.tables.scores
    scores = scores[scores["row"].isin(samples.loc[samples["block"] != "excluded", "row"])]
    axes = new_axes(*(f"PC{a} ({100 * scores[f'PC{a}_share'].iloc[0]:.1f}% of the variance)" for a in (1, 2)))
    for block, rows in scores.groupby("block"):
        mark_samples(axes, rows, "PC1", "PC2", str(block), f"{block}, n = {len(rows):,}", len(scores))
    inputs = "autoscaled predictors" if findings.results.predictors.kind == "named" else "raw spectra"
    return Plot(
        axes,
        "Principal component scores",
        [f"Principal components of the {inputs}"],
        "The components come from the calibration block alone. A sample far from it is an extrapolation.",
        scores,
        ("PC1", "PC2"),
    )
