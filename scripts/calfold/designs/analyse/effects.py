"""The effects of a two-level design: the change in the response from each contrast's low runs to its high."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import identical_rows, specimen_means
from calfold.designs.analyse.aliases import Aliasing, contrast, find_aliases, two_level_signs
from calfold.methods.design import Design
from calfold.metrics.inference import t_estimate, t_quantile

LENTH = "Lenth"
_FEWEST_CONTRASTS = 3


@dataclass(frozen=True)
class Effect:
    """A row of effects.csv."""

    term: str
    effect: float
    standard_error: float
    df: float
    margin: float  # of error, at 95%
    p_value: float
    active: bool
    method: str  # that gave the standard error


@dataclass(frozen=True)
class Alias:
    """A row of aliases.csv."""

    term: str
    alias: str
    correlation: float
    order: int  # of the alias


def pseudo_standard_error(effects: Floats) -> float:
    """Estimate the standard error of effects from the small ones among them (Lenth 1989)."""
    sizes = np.abs(effects)
    small = (sizes < 2.5 * 1.5 * np.median(sizes)) | (sizes == 0)
    return 1.5 * float(np.median(sizes[small]))


def estimate_effects(
    design: Design, runs: Floats, z: Floats, plots: Ints | None
) -> tuple[list[Effect], list[Alias]]:
    """Estimate the effects of a two-level design, whatever the model's terms, and list their aliases.

    They are judged by Lenth's method or by the replicates, whichever has more degrees of freedom.
    """
    signs = two_level_signs(design, runs)
    if signs is None:
        return [], []
    blocks = np.ones((len(z), 1))
    if design.has_blocks:
        blocks = np.eye(len(design.factors[-1].levels))[runs[:, -1].astype(int)]
    cube = (signs != 0).all(axis=1)  # the runs that are no centre points
    aliasing = find_aliases(signs[cube], blocks[cube])
    aliases = _name_aliases(design, aliasing)
    count = len(aliasing.effects)
    if not count:
        return [], aliases

    contrasts = np.column_stack([contrast(signs[cube], term) for term in aliasing.effects + aliasing.spare])
    block_columns = blocks[cube][:, blocks[cube].any(axis=0)]
    first = block_columns.shape[1]
    Q, R = np.linalg.qr(np.column_stack([block_columns, contrasts]))
    scores = (Q.T @ z[cube])[first:]  # one for each contrast, each with the variance of one run
    # An effect runs from −1 to +1, and so is twice its coefficient.
    root = 2 * np.linalg.inv(R[first : first + count, first : first + count])
    effects = root @ scores[:count]
    effects[np.abs(effects) < 1e-12 * np.abs(z).max()] = 0
    spreads = np.linalg.norm(root, axis=1)  # each effect's standard error, over that of one run
    scores[:count] = effects / spreads

    replicate_df, replicate_sd = _replication(signs, blocks, z)
    between = np.zeros(len(scores), dtype=bool)  # whether a contrast is one of whole plots
    if plots is not None:
        _, labels = np.unique(plots[cube], return_inverse=True)
        between = (specimen_means(contrasts, labels)[labels] == contrasts).all(axis=0)
    rows = []
    for place, term in enumerate(aliasing.effects):
        name = design.term_name(term)
        peers = scores[between == between[place]]
        lenth_df = len(peers) / 3
        if plots is None and replicate_df >= lenth_df:
            error = replicate_sd * spreads[place]
            rows.append(_judge(name, effects[place], error, replicate_df, "replicates"))
        elif len(peers) < _FEWEST_CONTRASTS or (plots is not None and replicate_df):
            rows.append(_judge(name, effects[place], np.nan, np.nan, ""))  # the analysis of variance judges
        else:
            error = pseudo_standard_error(peers) * spreads[place]
            rows.append(_judge(name, effects[place], error, lenth_df, LENTH))
    return rows, aliases


def _judge(term: str, effect: float, error: float, df: float, method: str) -> Effect:
    margin = t_quantile(df) * error
    p = t_estimate(effect, error, df, "").p_value
    return Effect(term, effect, error, df, margin, p, active=bool(abs(effect) > margin), method=method)


def _name_aliases(design: Design, aliasing: Aliasing) -> list[Alias]:
    rows = []
    for term, alias, r in aliasing.aliases:
        name = design.term_name(term) if term else "I"
        rows.append(Alias(name, design.term_name(alias), r, len(alias)))
    for term in aliasing.in_blocks:
        rows.append(Alias(design.factors[-1].name, design.term_name(term), 1.0, len(term)))
    return rows


def _replication(signs: Floats, blocks: Floats, z: Floats) -> tuple[int, float]:
    """Return the df and the standard deviation of runs at the same settings, after the blocks."""
    settings = identical_rows(signs)
    z = z - specimen_means(z, settings)[settings]
    blocks = blocks - specimen_means(blocks, settings)[settings]
    shifts, _, rank, _ = np.linalg.lstsq(blocks, z, rcond=1e-9)
    df = int(len(z) - settings.max() - 1 - rank)
    return df, float(np.sqrt(np.square(z - blocks @ shifts).sum() / max(df, 1)))
