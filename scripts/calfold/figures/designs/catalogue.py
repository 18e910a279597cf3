"""Which figures a designed experiment gets."""

import itertools
from functools import partial

from calfold.figures.coefficients import coefficients
from calfold.figures.designs.contours import contours
from calfold.figures.designs.curves import curve, interaction, level_means
from calfold.figures.designs.effects import box_cox, effect_sizes, half_normal
from calfold.figures.designs.overlay import bounded_goals, overlay
from calfold.figures.designs.view import View, view_of
from calfold.figures.plot import Drawings
from calfold.metrics.inference import ALPHA
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.recommendation import unpredictable_goals

# The main figures of a response whose winner is a surface, as patterns for their names.
MAIN_OF_A_SURFACE = ("overlay", "half-normal", "curve", "contours-1-2*", "effects", "errors")

_MOST_CONTOURS = 10  # every pair of five factors
_MOST_INTERACTIONS = 3
_MOST_LEVELS = 30  # down the side of a plot
_MOST_MARKED_LEVELS = 8  # that marks can tell apart


def design_drawings(findings: Findings) -> Drawings:
    """Yield the figures of a response whose winner is a surface, or that has a goal. Others get none."""
    goals = findings.results.tables.optimisation.dropna(subset="goal")["name"].tolist()
    if not findings.is_surface and findings.response not in goals:
        return
    view = view_of(findings)
    planes = _planes(view)
    margins = findings.rows("effects", model=findings.model)["margin"]  # of a two-level design's effects
    if len(margins) > 2:
        yield "half-normal", partial(half_normal, findings)
    if len(view.amounts) == 1:
        yield "curve", partial(curve, view, view.amounts)
    if len(view.parts) == 2:
        yield "blends", partial(curve, view, view.parts)
    for varied in planes[:_MOST_CONTOURS]:
        numbers = "-".join(str(index + 1) for index in varied)
        yield f"contours-{numbers}", partial(contours, view, varied)
    for varied in _active_interactions(view)[:_MOST_INTERACTIONS]:
        yield f"interaction-{varied[0] + 1}-{varied[1] + 1}", partial(interaction, view, varied)
    categorical = _categorical_factors(view)
    if categorical:
        yield "levels", partial(level_means, view, categorical)
    leads_goals = bool(goals) and goals[0] == findings.response  # one overlay shows all the goals
    if (
        planes
        and leads_goals
        and bounded_goals(findings.results)
        and not unpredictable_goals(findings.results)
    ):
        yield "overlay", partial(overlay, view, planes[0])
    if len(margins) and margins.notna().all():
        yield "effects", partial(effect_sizes, findings)
    elif findings.is_surface:
        yield "effects", partial(coefficients, findings, basis="coded")
    if len(findings.rows("boxcox", model=findings.model)):
        yield "box-cox", partial(box_cox, findings)


def _planes(view: View) -> list[list[int]]:
    """List the factors of each plane that can be drawn: three parts of a mixture, or two other amounts."""
    planes = []
    for parts in map(list, itertools.combinations(view.parts, 3)):
        # A triangle needs some of the mixture that the parts held fixed have left.
        least = view.runs[:, parts].min(axis=0).sum()
        if view.setting[parts].sum() > 1.001 * least + 1e-9:
            planes.append(parts)
    planes += map(list, itertools.combinations(view.amounts, 2))
    return planes


def _active_interactions(view: View) -> list[list[int]]:
    """List the significant interactions of two numeric factors, the clearest first."""
    design = view.design
    tests = view.findings.rows("anova", model=view.findings.model)
    significant = tests[tests["p_value"] < ALPHA].sort_values("p_value", kind="stable")["term"]
    pairs = {
        design.term_name(term): term
        for term in design.terms
        if len(term) == len(set(term)) == 2 and set(term) <= set(view.amounts)
    }
    return [list(pairs[name]) for name in significant if name in pairs]


def _categorical_factors(view: View) -> list[int]:
    """Pick the categorical factor with the most levels, and a second to mark, if their levels fit a plot."""
    levels = {index: len(codes) for index, codes in view.model.codes.items() if view.model.uses(index)}
    if not levels:
        return []
    first, *others = sorted(levels, key=lambda index: -levels[index])
    if levels[first] > _MOST_LEVELS:
        return []
    markable = [index for index in others if levels[index] <= _MOST_MARKED_LEVELS]
    return [first, *markable[:1]]
