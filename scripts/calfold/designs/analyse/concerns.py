"""What cross-validation says of a design, where a run that is left out is often an extrapolation."""

from collections.abc import Sequence

from calfold.base.notes import Note
from calfold.calibration.anova import RESIDUAL
from calfold.calibration.result import Fit
from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.metrics.inference import ALPHA


def design_concerns(general: Sequence[Note], fit: Fit, predicted_r2: float) -> list[Note]:
    """Replace those `general` notes on a model that do not suit a design by the design's own.

    Its tests say whether there is an effect, and cross-validation whether it predicts.
    """
    analysis = fit.analysis
    assert isinstance(analysis, SurfaceAnalysis)
    notes = [note for note in general if note.topic not in ("chance", "bias", "slope")]
    if any(note.topic in ("reduction", "curvature") for note in fit.notes):  # which name the cause
        return notes
    if analysis.is_split_plot:  # it has no test as a whole, and a whole plot is left out with its own error
        return notes
    tests = [row.p_value for row in analysis.anova if row.error == RESIDUAL]
    whole_model = tests[0]
    any_active = any(effect.active for effect in analysis.effects)
    any_significant = any(p < ALPHA / len(tests) for p in tests)
    if whole_model >= ALPHA and not (any_active or any_significant):
        text = f"The model as a whole explains no more than chance would (p = {whole_model:.2g})."
        notes.append(Note("no effect", text, warning=True))
    elif predicted_r2 <= 0:
        value = f"{predicted_r2:.2g}".replace("-", "−")
        text = f"Predicted R² is {value}: the model predicts a run left out no better than the mean."
        notes.append(Note("predicted R2", text, warning=True))
    return notes
