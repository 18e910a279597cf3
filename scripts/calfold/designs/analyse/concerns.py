"""A design's two questions: whether its runs show any effect, and whether its surface predicts.

Tests answer the first, and runs that are left out the second. A screening often passes only the first.
"""

import math

import numpy as np

from calfold.base.notes import Note
from calfold.base.rounding import decimals_for, number, p_statement
from calfold.calibration.anova import LACK_OF_FIT, find_test
from calfold.calibration.result import Fit
from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.designs.analyse.anova import CURVATURE, term_tests
from calfold.metrics.inference import ALPHA

NO_EFFECT = "no effect"
CANNOT_PREDICT = "predicted R2"
_CLEAR_MISFIT = 0.01  # the level at which a lack of fit alone shows that the factors do something


def design_concerns(fit: Fit) -> list[Note]:
    """Warn if a design shows no effect or, failing that, if its surface does not predict."""
    analysis = _analysis(fit)
    if not shows_effect(fit):
        if not _adjusted_p_values(fit):
            text = "No run is to spare, so the noise is unknown: no term can be tested, and no prediction."
            return [Note(CANNOT_PREDICT, text, warning=True)]
        text = "No effect stands out from the noise, given how many were tried."
        if not _was_reduced_in_vain(fit) and analysis.overall_p >= ALPHA:
            together = p_statement(analysis.overall_p)
            text = f"No effect stands out from the noise (all terms together: {together})."
        return [Note(NO_EFFECT, text, warning=True)]
    r2 = analysis.predicted_r2
    if r2 > 0:
        return []
    left_out = "a whole plot" if analysis.is_split_plot else "a run"
    if math.isnan(r2):
        text = f"The model cannot do without {left_out}, so nothing shows how well it predicts."
    else:
        name = "Predicted R²"
        if fit.calibration.design and fit.calibration.design.has_blocks:
            name += " within the blocks"
        if np.isnan(fit.diagnostics.studentized_residual).any():
            name += " of the runs that the terms can spare"
        if analysis.screening:
            name += ", with the terms chosen afresh each time,"
        value = number(r2, decimals_for(r2))
        text = f"{name} is {value}: the model predicts {left_out} that is left out no better than the mean."
        if _has_idle_terms(fit):
            text += " Fewer terms may do better: try `reduce: true`."
    return [Note(CANNOT_PREDICT, text, warning=True)]


def _has_idle_terms(fit: Fit) -> bool:
    """Tell whether a surface that reduction could serve has terms that do nothing, and lacks none."""
    analysis = _analysis(fit)
    assert fit.calibration.design is not None
    lacks_terms = any(note.topic in (CURVATURE, LACK_OF_FIT) for note in fit.notes)
    if lacks_terms or analysis.screening or analysis.is_split_plot:
        return False
    return any(test.p_value >= ALPHA for test in term_tests(analysis.anova, fit.calibration.design))


def shows_effect(fit: Fit) -> bool:
    """Tell whether the factors move a surface's response by more than chance would."""
    anova = _analysis(fit).anova
    for name, level in ((CURVATURE, ALPHA), (LACK_OF_FIT, _CLEAR_MISFIT)):
        test = find_test(anova, name)
        if test is not None and test.p_value < level:
            return True
    # The tests of terms that the runs chose would flatter them.
    return not _was_reduced_in_vain(fit) and any(p < ALPHA for p in _adjusted_p_values(fit))


def _adjusted_p_values(fit: Fit) -> list[float]:
    """List the tests that could be made: of all terms together, and of each under Bonferroni's bound."""
    analysis = _analysis(fit)
    assert fit.calibration.design is not None
    adjusted = [analysis.overall_p]
    for tests in (term_tests(analysis.anova, fit.calibration.design), analysis.effects):
        adjusted += [test.p_value * len(tests) for test in tests]
    return [p for p in adjusted if not math.isnan(p)]


def _was_reduced_in_vain(fit: Fit) -> bool:
    return any(note.topic == "reduction" for note in fit.notes)


def _analysis(fit: Fit) -> SurfaceAnalysis:
    assert isinstance(fit.analysis, SurfaceAnalysis)
    return fit.analysis
