"""The effects of a two-level design: the change in the response from each contrast's low runs to its high."""

from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.specimens import identical_rows, specimen_means
from calfold.designs.analyse.aliases import (
    Aliasing,
    contrast,
    find_aliases,
    two_level_settings,
    two_level_signs,
)
from calfold.methods.design import Design, Term
from calfold.methods.reduction import Screening
from calfold.metrics.inference import t_estimate, t_quantile

LENTH = "Lenth"
RESIDUAL_ERROR = "residual"
_FEWEST_CONTRASTS = 3
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Effect:
    """A row of effects.csv."""

    term: str
    effect: float
    standard_error: float
    df: float
    margin: float  # of error, at 95%
    p_value: float
    active: bool  # whether a reduction keeps it or, without one, whether it is beyond the margin
    method: str  # that gave the standard error


@dataclass(frozen=True)
class Alias:
    """A row of aliases.csv."""

    term: str
    alias: str
    correlation: float
    order: int  # of the alias


@dataclass(frozen=True)
class _Runs:
    """The runs of a two-level design."""

    settings: Floats  # (n, factors), coded
    signs: Floats  # the same, as they were planned
    cube: Bools  # the runs that are no centre points
    blocks: Floats  # an indicator column for each
    z: Floats


def pseudo_standard_error(effects: Floats) -> float:
    """Estimate the standard error of effects from the small ones among them (Lenth 1989)."""
    sizes = np.abs(effects)
    small = (sizes < 2.5 * 1.5 * np.median(sizes)) | (sizes == 0)
    return 1.5 * float(np.median(sizes[small]))


def estimate_effects(
    design: Design, runs: Floats, z: Floats, plots: Ints | None, screening: Screening | None
) -> tuple[list[Effect], list[Alias]]:
    """Estimate the effects of a two-level design, and list their aliases.

    Lenth's method or the replicates judge them, whatever the model's terms. The model's residual does so
    where the effects do not use up the runs' contrasts, where Lenth's method finds none, as it does if
    many are large, or where the others would contradict a reduction.
    """
    settings = two_level_settings(design, runs)
    signs = two_level_signs(design, runs)
    if settings is None or signs is None:
        return [], []
    blocks = np.ones((len(z), 1))
    if design.has_blocks:
        blocks = np.eye(len(design.factors[-1].levels))[runs[:, -1].astype(int)]
    cube = (signs != 0).all(axis=1)
    aliasing = find_aliases(signs[cube], blocks[cube])
    aliases = _name_aliases(design, aliasing)
    if not aliasing.effects:
        return [], aliases
    two_level = _Runs(settings, signs, cube, blocks, z)
    effects = _without_a_model(design, two_level, aliasing.effects, plots)

    fitted = [term for term in design.terms if _is_contrast(design, term)]
    if screening is None:
        lenth_finds_none = all(effect.method == LENTH and not effect.active for effect in effects)
        if plots is None and (aliasing.spare or lenth_finds_none):
            effects = _beside_a_model(design, two_level, aliasing.effects, fitted) or effects
        return effects, aliases
    active = [term for term in fitted if term in screening.active]
    names = {design.term_name(term) for term in active}
    if aliasing.spare or {effect.term for effect in effects if effect.active} != names:
        effects = _beside_a_model(design, two_level, aliasing.effects, active) or effects
    return [replace(effect, active=effect.term in names) for effect in effects], aliases


def _is_contrast(design: Design, term: Term) -> bool:
    """Tell whether a term is a product of distinct factors, and not the block."""
    return len(set(term)) == len(term) and not design.factors[term[0]].block


def _without_a_model(design: Design, runs: _Runs, terms: list[Term], plots: Ints | None) -> list[Effect]:
    """Judge effects by Lenth's method or by the replicates, whichever has more degrees of freedom."""
    cube = runs.cube
    contrasts = np.column_stack([contrast(runs.settings[cube], term) for term in terms])
    blocks = runs.blocks[cube][:, runs.blocks[cube].any(axis=0)]
    # An effect runs from −1 to +1, and so is twice its coefficient.
    root = 2 * np.linalg.pinv(np.column_stack([blocks, contrasts]))[blocks.shape[1] :]
    effects = root @ runs.z[cube]
    effects[np.abs(effects) < 1e-12 * np.abs(runs.z).max()] = 0
    spreads = np.linalg.norm(root, axis=1)  # each effect's standard error, over that of one run
    scores = effects / spreads

    replicate_df, replicate_sd = _replication(runs.settings, runs.blocks, runs.z)
    between = np.zeros(len(terms), dtype=bool)  # whether a contrast is one of whole plots
    if plots is not None:
        _, labels = np.unique(plots[cube], return_inverse=True)
        planned = np.column_stack([contrast(runs.signs[cube], term) for term in terms])
        between = (specimen_means(planned, labels)[labels] == planned).all(axis=0)
    rows = []
    for place, term in enumerate(terms):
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
    return rows


def _beside_a_model(design: Design, runs: _Runs, estimable: list[Term], model: list[Term]) -> list[Effect]:
    """Judge a model's effects by its residual, and each other effect as if it alone were added.

    One that is aliased with the model's gets no row. There are none if the model leaves no residual.
    """
    fixed = np.column_stack([runs.blocks, ~runs.cube])  # curvature is no noise
    X = np.column_stack([fixed, *(contrast(runs.settings, term) for term in model)])
    df = len(X) - int(np.linalg.matrix_rank(X))
    if not df:
        return []
    inverse = np.linalg.pinv(X, rcond=_ROUNDING)
    sd = np.linalg.norm(runs.z - X @ (inverse @ runs.z)) / np.sqrt(df)
    roots = dict(zip(model, 2 * inverse[fixed.shape[1] :], strict=True))  # an effect is its root times z

    corners = runs.signs[runs.cube]
    patterns = np.array([contrast(corners, term) for term in model]).reshape(-1, len(corners))
    main_effects = [(index,) for index in range(runs.signs.shape[1])]
    for term in main_effects + estimable:
        column = contrast(runs.settings, term)
        rest = column - X @ (inverse @ column)
        is_alias = (np.abs(patterns @ contrast(corners, term)) == len(corners)).any()
        if not is_alias and rest @ rest > _ROUNDING:
            roots[term] = 2 * rest / (rest @ rest)
    rows = []
    for term in sorted(roots, key=lambda term: (len(term), term)):
        error = float(sd * np.linalg.norm(roots[term]))
        rows.append(_judge(design.term_name(term), roots[term] @ runs.z, error, df, RESIDUAL_ERROR))
    return rows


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


def _replication(settings: Floats, blocks: Floats, z: Floats) -> tuple[int, float]:
    """Return the df and the standard deviation of runs at the same settings, after the blocks."""
    labels = identical_rows(settings)
    z = z - specimen_means(z, labels)[labels]
    blocks = blocks - specimen_means(blocks, labels)[labels]
    shifts, _, rank, _ = np.linalg.lstsq(blocks, z, rcond=1e-9)
    df = int(len(z) - labels.max() - 1 - rank)
    return df, float(np.sqrt(np.square(z - blocks @ shifts).sum() / max(df, 1)))
