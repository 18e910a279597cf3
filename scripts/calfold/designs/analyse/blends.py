"""What is particular to the analysis of a mixture: its process terms, and blends that miss the sum."""

import itertools

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.methods.design import Design, Term
from calfold.validate.regressor_model import RegressorModel


def crossed_with_parts(design: Design) -> dict[Term, list[Term]]:
    """Find the process terms whose effect may differ with every part, and list their products with those.

    One part has no such product. The process term stands for it, and so means nothing by itself.
    """
    if design.mixture is None:
        return {}
    parts = design.mixture.parts
    crossed = {}
    for term in design.terms:
        if not set(term) & set(parts):
            products = [tuple(sorted((part, *term))) for part in parts]
            present = [product for product in products if product in design.terms]
            if len(present) == len(parts) - 1:
                crossed[term] = present
    return crossed


def beyond_linear_blending(design: Design, X: Floats) -> tuple[list[str], Floats]:
    """Name the columns of X that are the same whichever part comes first, and free them of the others."""
    crossed = crossed_with_parts(design)
    standing_in = {*crossed, *itertools.chain.from_iterable(crossed.values())}
    is_own = np.zeros(X.shape[1], dtype=bool)
    for term, span in zip(design.terms, design.spans(), strict=True):
        is_own[span] = not (design.is_linear_blending(term) or term in standing_in)
    Q, _ = np.linalg.qr(np.column_stack([np.ones(len(X)), X[:, ~is_own]]))
    own = X[:, is_own]
    return list(itertools.compress(design.column_names(), is_own)), own - Q @ (Q.T @ own)


def stray_sum_notes(model: RegressorModel) -> list[Note]:
    """Warn of the runs whose parts miss the mixture's sum by more than rounding explains."""
    assert model.design is not None
    mixture = model.design.mixture
    if mixture is None:
        return []
    sums = mixture.sums(model.inputs)
    strays = np.flatnonzero(np.abs(sums - mixture.total) > mixture.slack * (1 + 1e-9))
    if not len(strays):
        return []
    parts = list_names([model.design.factors[part].name for part in mixture.parts])
    places = list_names([f"{sums[run]:g} in {model.block.place(run)}" for run in strays.tolist()])
    text = f"The parts of the mixture ({parts}) add up to {mixture.total:g}, but to {places}."
    return [Note("mixture", text, warning=True)]
