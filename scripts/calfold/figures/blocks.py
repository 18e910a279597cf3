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
    """Plot a histogram of each block's references."""
    references = {}
    for block in _BARS:
        rows = findings.rows("predictions", model=findings.model, source=block)
        if len(rows):
            references[block] = rows["reference"]
    edges = np.histogram_bin_edges(np.concatenate(list(references.values())), "sturges")
    axes = new_axes(f"Reference {labelled(findings.response, findings.unit)}", "Share of the block (%)")
    data = pd.DataFrame({"from": edges[:-1], "to": edges[1:]})
    for block, y in references.items():
        counts, _ = np.histogram(y, edges)
        data[f"n_{block}"] = counts
        axes.stairs(100 * counts / len(y), edges, label=f"{block}, n = {len(y):,}", **_BARS[block])
    caption = "The model is supported only over the range that the calibration block covers."
    if findings.results.study.split.sealed:
        caption += " The prediction block is sealed, so its references are not shown."
    return Plot(axes, "Reference values", [f"{findings.response}: reference values by block"], caption, data)


def block_scores(findings: Findings) -> Plot:
    """Plot both blocks on the calibration block's first two principal components."""
    samples = findings.rows("samples")
    used = samples.loc[samples["block"] != "excluded", "row"]
    scores = findings.results.tables.scores
    set_aside = findings.rows("suspects", set_aside=True)["row"]  # a faulty scan would squash the rest
    scores = scores[scores["row"].isin(used) & ~scores["row"].isin(set_aside)]
    axes = new_axes(_component_label(scores, "PC1"), _component_label(scores, "PC2"))
    for block, rows in scores.groupby("block"):
        mark_samples(axes, rows, "PC1", "PC2", str(block), f"{block}, n = {len(rows):,}", len(scores))
    inputs = "autoscaled predictors" if findings.results.predictors.kind == "named" else "raw spectra"
    return Plot(
        axes,
        "Principal component scores",
        [f"Principal components of the {inputs}"],
        "The components come from the calibration block alone. A sample far from it is an extrapolation.",
        scores,
        samples=("PC1", "PC2"),
    )


def _component_label(scores: pd.DataFrame, component: str) -> str:
    share = scores[f"{component}_share"].iloc[0]
    return f"{component} ({100 * share:.1f}% of the variance)"
