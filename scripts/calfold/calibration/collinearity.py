"""Find the terms of a least-squares fit that its rows can hardly tell apart."""

import math
from collections.abc import Sequence

import numpy as np

from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.methods.projection import Projection

INFLATED = 10  # the variance inflation above which a term is named


def near_aliasing(
    projection: Projection, names: Sequence[str], note_above: float = INFLATED, warn_above: float = math.inf
) -> list[Note]:
    """Name each term whose variance is inflated, with the one that it is most confounded with."""
    inverse = projection.rotations @ projection.rotations.T  # of the terms' correlations
    inflation = np.diag(inverse)
    inflated = np.flatnonzero(inflation > note_above)
    if not len(inflated):
        return []
    partial_correlations = np.abs(inverse) / np.sqrt(np.outer(inflation, inflation)) - np.eye(len(inverse))
    worst_first = inflated[np.argsort(-inflation[inflated].round(6), kind="stable")]
    pairs = dict.fromkeys(tuple(sorted((j, partial_correlations[j].argmax()))) for j in worst_first)
    named = list_names([f"{names[i]} with {names[j]}" for i, j in pairs], 4)
    text = (
        f"These terms are nearly aliased: {named} "
        f"(variance inflation up to {inflation.max():,.0f}). Their separate effects are poorly known. "
        "Remove one of each pair, or add runs that tell them apart."
    )
    return [Note("aliasing", text, warning=bool(inflation.max() > warn_above))]
