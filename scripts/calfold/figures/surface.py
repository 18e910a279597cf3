"""The fitted response surface, over one factor, two, or three parts of a mixture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.ticker import MaxNLocator

from calfold.base.arrays import Floats
from calfold.base.rounding import decimals_for, number
from calfold.base.wording import labelled, printable, series
from calfold.designs.optimise.region import FactorModel, over_settings
from calfold.figures.plot import Plot, mark_samples, new_axes, padded
from calfold.figures.style import BLUE, GREY, INK, ORANGE, SMALL
from calfold.methods.design import Design
from calfold.methods.fitted import FittedRegressor
from calfold.methods.transforms import TRANSFORMS
from calfold.results.verdict.findings import Findings

_GRID = 41
_HEIGHT = 3**0.5 / 2  # of the triangle
_STAR: dict[str, Any] = {"marker": "*", "ms": 10, "mfc": ORANGE, "mec": INK, "mew": 0.5, "ls": ""}


@dataclass(frozen=True)
class View:
    """A response's winner, and the setting through which its surface is cut."""

    findings: Findings
    response: FactorModel
    runs: Floats
    setting: Floats  # NaN for a categorical factor that is averaged over
    point: str  # what the setting is, if it is worth a mark

    @property
    def design(self) -> Design:
        return self.response.design

    def label(self, index: int) -> str:
        name = self.design.factors[index].name
        return labelled(name, self.findings.results.study.factor_unit(name))

    def amounts(self) -> list[int]:
        parts = self.design.mixture.parts if self.design.mixture else ()
        free = (i for i, factor in enumerate(self.design.factors) if not (factor.levels or i in parts))
        return list(filter(self.response.uses, free))

    def at(self, varied: Mapping[int, Floats]) -> Floats:
        settings = np.tile(self.setting, (len(next(iter(varied.values()))), 1))
        settings[:, list(varied)] = np.column_stack(list(varied.values()))
        return settings

    def predict(self, settings: Floats) -> Floats:
        model, averaged = self.response.calibration, np.flatnonzero(np.isnan(settings[0]))
        if not len(averaged):
            return self.response.predict(settings)
        # A categorical factor's columns sum to zero over its levels, so zero is their average.
        assert model.design is not None and isinstance(model.model, FittedRegressor)
        kept = [not any(index in averaged for index, _ in column) for column in model.design.columns()]
        Z = model.design.expand(self.response.inputs(np.nan_to_num(settings))) * kept
        return TRANSFORMS[model.transform].inverse(model.model.regression.predict(Z))

    def held(self, varied: Sequence[int]) -> str:
        words, levels = [], self.findings.results.predictors.levels
        for index, factor in enumerate(self.design.factors):
            if factor.block:
                words.append(f"{factor.name} at {factor.levels[0]}")
            elif index not in varied and self.response.uses(index):
                x = self.setting[index]
                if not factor.levels:
                    words.append(f"{factor.name} at {x:.4g}")
                else:
                    level = "averaged" if np.isnan(x) else f"at {levels[factor.name][int(x)]}"
                    words.append(f"{factor.name} {level}")
        return f", with {series(words)}" if words else ""

    def heading(self) -> list[str]:
        return [self.findings.heading(self.findings.model, "calibration")]


def view_of(findings: Findings) -> View:
    """Through the best setting, or else a stationary point within the design, or else the centre."""
    results, runs = findings.results, findings.inputs
    response, names = over_settings(findings.calibration, runs, results.predictors), results.predictors.names
    factors, point = response.design.factors[: len(names)], ""
    setting = np.array([np.nan if each.levels else (each.low + each.high) / 2 for each in factors])
    if mixture := response.design.mixture:
        setting[list(mixture.parts)] = mixture.rescale(runs)[:, list(mixture.parts)].mean(axis=0)
    optimum = findings.rows("optimum", model=findings.model)
    if len(best := results.tables.optimisation.query("kind == 'factor'")):
        levels, point = results.predictors.levels, "best setting"
        values = zip(names, best["value"], strict=True)
        setting = np.array([levels[name].index(x) if name in levels else x for name, x in values], float)
    elif len(optimum) and optimum["inside"].all():
        setting[list(map(names.index, optimum["factor"]))] = optimum["natural"]
        point = optimum["nature"].iloc[0]
    return View(findings, response, runs, setting, point)


@dataclass(frozen=True)
class Plane:
    """A grid of settings on new axes."""

    axes: Axes
    x: Floats
    y: Floats
    settings: Floats

    def contour(self, z: Floats, levels: Any, **style: Any) -> Any:
        return self.axes.contour(self.x, self.y, z.reshape(self.x.shape), levels, **style)

    def fill(self, z: Floats, levels: Any, **style: Any) -> Any:
        return self.axes.contourf(self.x, self.y, z.reshape(self.x.shape), levels, **style)


def plane(view: View, varied: Sequence[int]) -> Plane:
    """Over two factors, or a triangle of three parts. With the runs, the region's edge and the setting."""
    factors, runs = [view.design.factors[index] for index in varied], view.runs[:, varied]
    if len(varied) == 2:
        x, y = np.meshgrid(*(np.linspace(*padded(column), _GRID) for column in runs.T))
        axes, values, point = new_axes(*map(view.label, varied)), [x, y], view.setting[varied]
        axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    else:
        low = np.array([factor.low for factor in factors])
        room = max(view.setting[varied].sum() - low.sum(), 1e-9)
        along, up = np.meshgrid(*[np.linspace(0, 1, _GRID)] * 2)
        shares = np.stack([(1 - up) * (1 - along), (1 - up) * along, up], -1)
        corners = np.array([[0, 0], [1, 0], [0.5, _HEIGHT]])
        (x, y), values = np.moveaxis(shares @ corners, -1, 0), list(np.moveaxis(low + room * shares, -1, 0))
        runs = runs[(runs > low).any(axis=1)] - low
        runs = runs / runs.sum(axis=1, keepdims=True) @ corners
        point = (view.setting[varied] - low) / room @ corners
        axes = new_axes("")
        axes.set(xlim=(-0.05, 1.05), ylim=(-0.1, 1))
        axes.set_axis_off()
        axes.fill(*corners.T, fc="none", ec=GREY, lw=0.6)
        for factor, (across, high), side in zip(factors, corners, ("left", "right", "center"), strict=True):
            text = printable(f"{factor.name[:20]} = {factor.low + room:.4g}")
            axes.text(across, high + (0.06 if high else -0.06), text, ha=side, va="center")
    settings = view.at({index: each.ravel() for index, each in zip(varied, values, strict=True)})
    found = Plane(axes, x, y, settings)
    if (beyond := outside(view, settings)).min() < 0 < beyond.max():
        found.contour(beyond, [0], colors=INK, linewidths=0.7, linestyles="dashed", zorder=3)
        axes.plot([], [], "--", color=INK, lw=0.7, label="edge of the region")
    size = 4 if len(runs := np.unique(runs.round(9), axis=0)) < 100 else 1.5
    axes.plot(
        *runs.T, "o", mfc="white", mec=INK, ms=size, label="runs", rasterized=len(runs) > 1000, zorder=4
    )
    if view.point:
        axes.plot(*point, label=view.point, zorder=5, **_STAR)
    return found


def outside(view: View, settings: Floats) -> Floats:
    """Positive beyond the region, and smooth enough to draw its edge."""
    X = view.response.inputs(np.nan_to_num(settings))
    amounts = [index for index, factor in enumerate(view.design.factors) if not factor.levels]
    low, high = np.array([(factor.low, factor.high) for factor in view.design.factors])[amounts].T
    coded = np.abs(2 * X[:, amounts] - low - high) / (high - low)
    excess = np.column_stack([coded, np.sqrt(view.design.reach(X))]) - 1.001
    return excess[:, (np.ptp(excess, axis=0) > 1e-9) | (excess[0] > 0)].max(axis=1, initial=-1)


def contours(view: View, varied: Sequence[int]) -> Plot:
    findings, grid = view.findings, plane(view, varied)
    z, names = view.predict(grid.settings), [view.design.factors[index].name for index in varied]
    levels = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(*padded(z, 1e-6))
    bands = grid.fill(z, levels, cmap="Blues", alpha=0.6)
    lines = grid.contour(z, levels, colors=GREY, linewidths=0.4, linestyles="solid")
    _label_lines(grid.axes, lines, decimals_for(levels[1] - levels[0], 1))
    title, fitted = f"Contours over {series(names)}", f"fitted {findings.response}"
    caption = f"The {fitted}{view.held(varied)}. Beyond the region, it is an extrapolation."
    data = pd.DataFrame(np.column_stack([grid.settings[:, varied], z]), columns=[*names, fitted])
    shades = bands, f"Fitted {labelled(findings.response, findings.unit)}"
    return Plot(grid.axes, title, view.heading(), caption, data, shape=1, shades=shades)


def _label_lines(axes: Axes, lines: ContourSet, decimals: int) -> None:
    """Each value goes where it is furthest from the marks and the other values. clabel lets them collide."""
    to_shares = axes.transLimits.transform
    marks = to_shares(np.vstack([np.asarray(line.get_xydata())[:200] for line in axes.lines]))
    placed = np.empty((0, 2))
    for level, path in zip(lines.levels, lines.get_paths(), strict=True):
        text, points = number(level, decimals), np.asarray(path.vertices)
        room, shares = np.array([0.03 + 0.025 * len(text), 0.07]), to_shares(points)
        to_labels, to_marks = (
            (np.abs(shares[:, None] - others) / room).max(axis=2).min(axis=1, initial=3)
            for others in (placed, marks)
        )
        to_edge = (np.minimum(shares, 1 - shares) / room).min(axis=1)
        if len(free := np.flatnonzero((to_labels > 1) & (to_edge > 0.5))):
            best = free[np.minimum.reduce([to_labels, to_marks, to_edge])[free].argmax()]
            placed = np.vstack([placed, shares[best]])
            box = {"fc": "white", "ec": "none", "alpha": 0.7, "pad": 0.8}
            x, y = points[best]
            axes.text(x, y, text, size=SMALL - 0.5, ha="center", va="center", bbox=box)


def curve(view: View, varied: Sequence[int]) -> Plot:
    """Over one factor, or over one part of two."""
    findings, index = view.findings, varied[0]
    shown, factor = findings.results.shown[findings.response], view.design.factors[index]
    x = np.linspace(factor.low, factor.high, 5 * _GRID)
    z = view.predict(view.at({index: x} | {other: view.setting[varied].sum() - x for other in varied[1:]}))
    runs = pd.DataFrame({"sample": shown.samples, "setting": view.runs[:, index]})
    runs["reference"] = shown.references
    axes = new_axes(view.label(index), labelled(findings.response, findings.unit))
    axes.plot(x, z, color=BLUE, label="fitted")
    mark_samples(axes, runs, "setting", "reference", "calibration", "runs", len(runs))
    data = pd.concat([runs, pd.DataFrame({"setting": x, "fitted": z})])
    caption = f"The line is the fitted {findings.response}{view.held(varied)}."
    return Plot(axes, f"Response to {factor.name}", view.heading(), caption, data, ("setting", "reference"))
