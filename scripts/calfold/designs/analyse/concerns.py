"""What cross-validation says of a design, where a run that is left out is often an extrapolation."""

from collections.abc import Sequence

from calfold.base.notes import Note
from calfold.calibration.result import Fit
from calfold.metrics.inference import ALPHA


def design_concerns(general: Sequence[Note], fit: Fit, predicted_r2: float) -> list[Note]:
    """The design's own tests say whether there is an effect, and cross-validation whether it predicts."""
    notes = [note for note in general if note.topic not in ("chance", "bias", "slope")]
    if any(note.topic in ("reduction", "curvature") for note in fit.notes):  # which name the cause
        return notes
    tests = [row["p_value"] for row in fit.tables["anova"] if row["error"] in ("residual", "whole plots")]
    is_split = bool(fit.precision and fit.precision.strata)
    clear = any(row["active"] for row in fit.tables["effects"]) or any(p < ALPHA / len(tests) for p in tests)
    if not clear and any(p >= ALPHA for p in tests[:1]) and not is_split:
        text = f"The model as a whole explains no more than chance would (p = {tests[0]:.2g})."
        notes.append(Note("no effect", text, warning=True))
    elif predicted_r2 <= 0 and not is_split:  # there, each whole plot is left out with its own error
        text = (
            f"Predicted R² is {predicted_r2:.2g}: the model predicts a run left out no better than the mean."
        )
        notes.append(Note("predicted R2", text.replace("-", "−"), warning=True))
    return notes
