"""The fitted response surface, over one factor or two."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from calfold.base.arrays import Floats
from calfold.base.wording import series
from calfold.figures.plot import Plot, mark_samples, new_axes, padded
from calfold.figures.style import BLUE, INK, ORANGE
from calfold.methods.design import Design
from calfold.methods.transforms import TRANSFORMS
from calfold.results.findings import Findings
from calfold.results.wording import labelled

_GRID = 41
_STAR: dict[str, Any] = {
    "marker": "*",
    "ms": 10,
    "mfc": ORANGE,
    "mec": INK,
    "mew": 0.5,
    "ls": "",
    "zorder": 5,
}


def numeric_factors(design: Design) -> list[int]:
    used = {index for term in design.terms for index in term}
    return [index for index in sorted(used) if not design.factors[index].levels]


def contours(findings: Findings, design: Design, first: int, second: int) -> Plot:
    runs = findings.results.shown[findings.response].inputs[findings.model]
    names = design.factors[first].name, design.factors[second].name
    x, y = np.meshgrid(*(np.linspace(*padded(runs[:, index]), _GRID) for index in (first, second)))
    z, held = _surface(findings, design, {first: x.ravel(), second: y.ravel()})
    axes = new_axes(*names)
    levels = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(*padded(z, 1e-6))
    bands = axes.contourf(x, y, z.reshape(x.shape), levels, cmap="Blues", alpha=0.8)
    axes.contour(x, y, z.reshape(x.shape), levels, colors="white", linewidths=0.4, linestyles="solid")
    settings = np.unique(runs[:, [first, second]], axis=0)
    size = 4 if len(settings) < 100 else 1.5
    axes.plot(*settings.T, "o", mfc="white", mec=INK, ms=size, label="runs", rasterized=len(settings) > 1000)
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    optimum = findings.rows("optimum", model=findings.model).set_index("factor")
    caption = f"The fitted {findings.response}{held}. Away from the runs, the surface is an extrapolation."
    if set(names) <= set(optimum.index) and optimum["inside"].all():
        axes.plot(*optimum.loc[list(names), "natural"], label=optimum["nature"].iloc[0], **_STAR)
    data = pd.DataFrame(
        np.column_stack([x.ravel(), y.ravel(), z]), columns=[*names, f"fitted {findings.response}"]
    )
    return Plot(
        axes,
        f"Contours over {series(names)}",
        [findings.heading(findings.model, "calibration")],
        caption,
        data,
        shape=1,
        shades=(bands, f"Fitted {labelled(findings.response, findings.unit)}"),
    )


def curve(findings: Findings, design: Design, index: int) -> Plot:
    shown, factor = findings.results.shown[findings.response], design.factors[index]
    x = np.linspace(factor.low, factor.high, 5 * _GRID)
    z, held = _surface(findings, design, {index: x})
    runs = pd.DataFrame(
        {
            "sample": shown.samples,
            "setting": shown.inputs[findings.model][:, index],
            "reference": shown.references,
        }
    )
    axes = new_axes(factor.name, labelled(findings.response, findings.unit))
    axes.plot(x, z, color=BLUE, label="fitted")
    mark_samples(axes, runs, "setting", "reference", "calibration", "runs", len(runs))
    data = pd.concat([runs, pd.DataFrame({"setting": x, "fitted": z})])
    caption = f"The line is the fitted {findings.response}{held}."
    title = f"Response to {factor.name}"
    return Plot(
        axes,
        title,
        [findings.heading(findings.model, "calibration")],
        caption,
        data,
        ("setting", "reference"),
    )


def _surface(findings: Findings, design: Design, varied: Mapping[int, Floats]) -> tuple[Floats, str]:
    """The fit, with the other factors held as for the stationary point; and words that say how."""
    optimum = findings.rows("optimum", model=findings.model)
    at = dict(optimum.loc[optimum["inside"].astype(bool), ["factor", "natural"]].to_numpy())
    X, held = np.zeros((len(next(iter(varied.values()))), len(design.factors))), []
    for index, factor in enumerate(design.factors):
        if index in varied:
            X[:, index] = varied[index]
        elif factor.levels:
            held.append(f"{factor.name} at {factor.levels[0]}" if factor.block else f"{factor.name} averaged")
        else:
            X[:, index] = at.get(factor.name, (factor.low + factor.high) / 2)
            held.append(f"{factor.name} at {X[0, index]:.4g}")
    # A categorical factor's columns sum to zero over its levels, so zero is their average.
    Z = design.expand(X) * [not any(level for _, level in column) for column in design.columns()]
    assert findings.calibration.regression is not None
    z = TRANSFORMS[findings.calibration.transform].inverse(findings.calibration.regression.predict(Z))
    return z, f", with {series(held)}" if held else ""
