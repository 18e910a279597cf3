"""Which figures a designed experiment gets."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from calfold.figures import coefficients, effects, surface
from calfold.figures.overlay import overlay
from calfold.figures.plot import Plot
from calfold.results.verdict.findings import Findings

_MOST_CONTOURS = 10  # every pair of five factors
_MOST_LEVELS = 8  # that marks can tell apart


def drawings(findings: Findings) -> Iterator[tuple[str, Callable[[], Plot]]]:
    goals = findings.results.tables.optimisation.dropna(subset="goal")["name"].tolist()
    has_terms = findings.calibration.design is not None
    if not has_terms and findings.response not in goals:
        return
    view = surface.view_of(findings)
    amounts, parts = view.amounts(), list(view.design.mixture.parts) if view.design.mixture else []
    planes = [list(each) for each in (*itertools.combinations(parts, 3), *itertools.combinations(amounts, 2))]
    # A triangle needs some of the mixture that the parts held fixed have left.
    planes = [
        each
        for each in planes
        if len(each) == 2 or view.setting[each].sum() > 1.001 * view.runs[:, each].min(axis=0).sum() + 1e-9
    ]
    if len(findings.rows("effects", model=findings.model)) > 2:
        yield "half-normal", partial(effects.half_normal, findings)
    if len(amounts) == 1:
        yield "curve", partial(surface.curve, view, amounts)
    if len(parts) == 2:
        yield "blends", partial(surface.curve, view, parts)
    for varied in planes[:_MOST_CONTOURS]:
        name = "-".join(["contours", *(str(index + 1) for index in varied)])
        yield name, partial(surface.contours, view, varied)
    sizes = {index: len(codes) for index, codes in view.response.codes.items() if view.response.uses(index)}
    if levels := sorted(sizes, key=lambda index: -sizes[index]):
        varied = [levels[0], *[index for index in levels[1:] if sizes[index] <= _MOST_LEVELS][:1]]
        yield from [("levels", partial(effects.level_means, view, varied))] * (sizes[levels[0]] <= 30)
    if planes and goals[:1] == [findings.response]:
        yield "overlay", partial(overlay, view, planes[0])
    if has_terms:
        yield "effects", partial(coefficients.coefficients, findings)
    if len(findings.rows("boxcox", model=findings.model)):
        yield "box-cox", partial(effects.box_cox, findings)
