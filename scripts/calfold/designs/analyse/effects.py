"""The effects of a two-level design: the change in the response from each contrast's low runs to its high."""

from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import identical_rows, specimen_means
from calfold.designs.analyse.aliases import contrast, find_aliases, two_level_signs
from calfold.methods.design import Design
from calfold.metrics.inference import t_estimate, t_quantile

LENTH = "Lenth"
_FEWEST_CONTRASTS = 3

Rows = list[dict[str, Any]]


def pseudo_standard_error(effects: Floats) -> float:
    """Lenth (1989)."""
    sizes = np.abs(effects)
    return 1.5 * float(np.median(sizes[(sizes < 2.5 * 1.5 * np.median(sizes)) | (sizes == 0)]))


def effect_rows(design: Design, runs: Floats, z: Floats, plots: Ints | None) -> tuple[Rows, Rows]:
    """The effects, whatever the model's terms, and their aliases.

    They are judged by Lenth's method or by the replicates, whichever has more degrees of freedom.
    """
    if (signs := two_level_signs(design, runs)) is None:
        return [], []
    last = design.factors[-1]
    blocks = np.eye(len(last.levels))[runs[:, -1].astype(int)] if last.block else np.ones((len(z), 1))
    cube = (signs != 0).all(axis=1)
    found = find_aliases(signs[cube], blocks[cube])
    named = [(design.term_name(term) if term else "I", alias, r) for term, alias, r in found.aliases]
    aliases = [
        {"term": name, "alias": design.term_name(alias), "correlation": r, "order": len(alias)}
        for name, alias, r in named + [(last.name, term, 1.0) for term in found.in_blocks]
    ]
    if not (count := len(found.effects)):
        return [], aliases
    columns = np.column_stack([contrast(signs[cube], term) for term in found.effects + found.spare])
    Q, R = np.linalg.qr(np.column_stack([blocks[cube][:, blocks[cube].any(axis=0)], columns]))
    own = slice(-columns.shape[1], None)
    scores, root = (Q.T @ z[cube])[own], 2 * np.linalg.inv(R[own, own][:count, :count])
    effects, spreads = root @ scores[:count], np.linalg.norm(root, axis=1)
    effects[np.abs(effects) < 1e-12 * np.abs(z).max()] = 0
    scores[:count] = effects / spreads  # each with the variance of one run

    df, deviation = _replication(signs, blocks, z)
    between = np.zeros(len(scores), dtype=bool)
    if plots is not None:
        means = specimen_means(columns, labels := np.unique(plots[cube], return_inverse=True)[1])
        between = (means[labels] == columns).all(axis=0)
    rows = []
    for place, (term, effect, spread) in enumerate(zip(found.effects, effects, spreads, strict=True)):
        peers = scores[between == between[place]]
        free, error, method = len(peers) / 3, pseudo_standard_error(peers) * spread, LENTH
        if plots is None and df >= free:
            free, error, method = df, deviation * spread, "replicates"
        elif len(peers) < _FEWEST_CONTRASTS or (plots is not None and df):  # the analysis of variance judges
            free, error, method = np.nan, np.nan, ""
        margin = t_quantile(free) * error
        rows.append(
            {"term": design.term_name(term), "effect": effect, "standard_error": error, "df": free}
            | {"margin": margin, "p_value": t_estimate(effect, error, free, "").p_value}
            | {"active": bool(abs(effect) > margin), "method": method}
        )
    return rows, aliases


def _replication(signs: Floats, blocks: Floats, z: Floats) -> tuple[int, float]:
    """The df and sd of runs at the same settings, after the blocks."""
    settings = identical_rows(signs)
    z, blocks = (each - specimen_means(each, settings)[settings] for each in (z, blocks))
    shifts, _, rank, _ = np.linalg.lstsq(blocks, z, rcond=1e-9)
    df = int(len(z) - settings.max() - 1 - rank)
    return df, float(np.sqrt(np.square(z - blocks @ shifts).sum() / max(df, 1)))
