"""Which of a surface's terms are active, and what its reduction found, as rows and notes for the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from calfold.base.notes import Note
from calfold.base.wording import series
from calfold.calibration.anova import AnovaRow
from calfold.designs.analyse.anova import term_tests
from calfold.designs.analyse.effects import Effect
from calfold.designs.analyse.split_plot import find_whole_plots
from calfold.methods.design import Design
from calfold.methods.reduction import ProbableModel, Screening, reduction
from calfold.metrics.inference import ALPHA
from calfold.validate.regressor_model import RegressorModel

_LEAST_LISTED = 0.05  # the probability from which an interaction or a square gets a row
_MOST_RIVALS_NAMED = 2


@dataclass(frozen=True)
class TermProbability:
    """A row of screening.csv. A factor counts as active even if it acts only through an interaction."""

    term: str
    probability: float
    active: bool


def reduce_model(model: RegressorModel) -> tuple[RegressorModel, Screening]:
    """Fix the terms to those that the reduction keeps on all the runs."""
    assert model.design is not None
    screening = reduction(model.design).screen(model.X, model.z)
    method = model.method.model_copy(update={"reduce": False})
    return replace(model, method=method, design=replace(model.design, terms=screening.terms)), screening


def term_probabilities(design: Design, screening: Screening) -> list[TermProbability]:
    """List every factor, and the higher terms that were kept or have a chance."""
    return [
        TermProbability(design.term_name(term), probability, term in screening.active)
        for term, probability in screening.probabilities.items()
        if len(term) == 1 or probability >= _LEAST_LISTED or term in screening.terms
    ]


def active_factors(
    design: Design, screening: Screening | None, effects: Sequence[Effect], anova: Sequence[AnovaRow]
) -> set[int]:
    """Find the factors that are in an active term: by the reduction, else its margin, else its F test."""
    if screening:
        return {index for term in screening.active for index in term}
    is_inert = {row.term: row.p_value >= ALPHA for row in term_tests(anova, design)}
    is_inert |= {row.term: not row.active for row in effects if row.method}
    return {index for term in design.terms if not is_inert.get(design.term_name(term)) for index in term}


def screening_notes(model: RegressorModel, screening: Screening) -> list[Note]:
    """Say where the reduction may mislead."""
    assert model.design is not None
    notes = []
    if not screening.stands_out:
        text = (
            "The reduction found no term that stands out from the noise, given how many it tried. The model "
            "holds the likeliest, which may be chance. Add runs before you act on it."
        )
        notes.append(Note("reduction", text, warning=True))
    if screening.rivals:
        kept, *rivals = [_describe(model.design, rival) for rival in screening.rivals]
        text = (
            f"Aliases leave the choice of terms in doubt. The likeliest are {kept}, but the runs may also "
            f"mean {'; or '.join(rivals[:_MOST_RIVALS_NAMED])}. More runs can tell them apart."
        )
        notes.append(Note("rivals", text))
    if find_whole_plots(model) is not None:
        text = (
            "The reduction judges all terms by one error, so it may drop real ones from a split plot. "
            "List the terms in its place."
        )
        notes.append(Note("split plot", text, warning=True))
    return notes


def _describe(design: Design, model: ProbableModel) -> str:
    names = [design.term_name(term) for term in model.terms if not design.factors[term[0]].block]
    return f"{series(names)} (probability {model.probability:.2g})"
