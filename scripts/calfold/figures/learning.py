"""Whether more samples would help."""

from calfold.base.wording import labelled
from calfold.figures.plot import Plot, is_wide, new_axes
from calfold.figures.style import BLUE
from calfold.results.verdict.findings import Findings


def learning_curve(findings: Findings) -> Plot:
    """Plot the winner's RMSECV against the number of samples that it was trained on."""
    rows = findings.rows("learning", model=findings.model)
    axes = new_axes("Training samples", labelled("RMSECV", findings.unit))
    axes.plot(rows["n"], rows["RMSECV"], "o-", color=BLUE)
    axes.set_xlim(0, 1.06 * rows["n"].max())
    if is_wide(rows["RMSECV"].to_numpy(float)):
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, 1.1 * rows["RMSECV"].max() or 1)
    caption = (
        "The chosen setting, fitted on growing shares of the training samples and tried on the same held-out "
        "ones. A curve that still falls at its end says that more samples would help."
    )
    return Plot(axes, "Learning curve", [findings.heading(findings.model, "cv")], caption, rows, counted="x")
