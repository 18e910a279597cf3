"""What cross-validation says of a design, where a run that is left out is often an extrapolation."""

from calfold.base.notes import Note
from calfold.calibration.anova import RESIDUAL
from calfold.calibration.result import Fit
from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.metrics.inference import ALPHA


def design_concerns(fit: Fit, predicted_r2: float) -> list[Note]:
    """Warn if a design shows no effect, or if its surface does not predict.

    Its tests say whether there is an effect, and cross-validation whether it predicts.
    """
    analysis = fit.analysis
    assert isinstance(analysis, SurfaceAnalysis)
    if any(note.topic in ("reduction", "curvature") for note in fit.notes):  # which name the cause
        return []
    if analysis.is_split_plot:  # it has no test as a whole, and a whole plot is left out with its own error
        return []
    tests = [row.p_value for row in analysis.anova if row.error == RESIDUAL]
    whole_model = tests[0]
    any_active = any(effect.active for effect in analysis.effects)
    any_significant = any(p < ALPHA / len(tests) for p in tests)
    # With a lack of fit, the runs differ by more than replicates do, and the residual overstates the noise.
    lacks_fit = any(note.topic == "lack of fit" for note in fit.notes)
    if whole_model >= ALPHA and not (any_active or any_significant or lacks_fit):
        text = f"The model as a whole explains no more than chance would (p = {whole_model:.2g})."
        return [Note("no effect", text, warning=True)]
    if predicted_r2 <= 0:
        value = f"{predicted_r2:.2g}".replace("-", "−")
        text = f"Predicted R² is {value}: the model predicts a run left out no better than the mean."
        return [Note("predicted R2", text, warning=True)]
    return []
