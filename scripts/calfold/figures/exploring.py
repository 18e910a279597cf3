"""Scans without references."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from calfold.figures.plot import Plot, mark_samples, new_axes, padded
from calfold.figures.spectra import broken_at_gaps, spectral_axes
from calfold.figures.style import BLUE, GREY, GUIDE, INK, ORANGE
from calfold.preprocessing.axis import axis_of
from calfold.service.explore.exploration import Exploration


def _component(found: Exploration, index: int) -> str:
    return f"PC{index + 1} ({found.shares[index]:.1%})" if index < len(found.shares) else f"PC{index + 1}"


def _heading(found: Exploration) -> list[str]:
    seen = "as the model preprocesses them" if found.with_model else "as measured"
    return [f"{found.table['T2'].count():,} scans, {seen}"]


def raw_spectra(found: Exploration) -> Plot:
    axes, axis = spectral_axes(found.predictors, "Signal"), axis_of(found.predictors)
    X, rows = found.spectra.to_numpy(), found.table.loc[found.spectra.index]
    x, odd = broken_at_gaps(axis.positions, axis), rows["odd"].to_numpy()
    for shown, colour, width in ((X[~odd], BLUE, 0.3), (X[odd], ORANGE, 0.7)):
        lines = [np.column_stack([x, y]) for y in broken_at_gaps(shown, axis)]
        axes.add_collection(LineCollection(lines, colors=colour, lw=width, rasterized=True), autolim=False)
    if odd.any():
        axes.plot([], [], color=ORANGE, label="odd")
    low, high = padded(X[~odd])
    span = high - low  # a wild scan must not flatten the others
    axes.set_ylim(padded(np.clip(X, low - span / 2, high + span / 2)))
    return Plot(
        axes,
        "Spectra",
        [f"{len(X)} of {len(found.table):,} scans, as measured"],
        "They are spread evenly through the file. An odd one may run off the scale.",
        pd.concat([rows[["sample", "odd"]], found.spectra], axis=1),
    )


def _scatter(found: Exploration, x: str, y: str, labels: tuple[str, str], title: str, caption: str) -> Plot:
    axes = new_axes(*labels)
    data = found.table.reindex(columns=["sample", "odd", "chosen", x, y], fill_value=0.0).dropna()
    mark_samples(axes, data[~data["odd"]], x, y, "cv", "", len(data))
    if data["odd"].any():
        mark_samples(axes, data[data["odd"]], x, y, "prediction", "odd", min(len(data), 300))
    if len(chosen := data[data["chosen"]]):
        axes.plot(chosen[x], chosen[y], "s", color=INK, label="chosen", zorder=4)
    return Plot(axes, title, _heading(found), caption, data, (x, y))


def scores(found: Exploration) -> Plot:
    labels = _component(found, 0), _component(found, 1)
    caption = (
        "Clusters may be batches, instruments or products. Odd scans beyond the others' range are cut off."
    )
    plot = _scatter(found, "PC1", "PC2", labels, "Scores", caption)
    sound = plot.data[~plot.data["odd"] | plot.data["chosen"]]
    plot.axes.set(xlim=padded(sound["PC1"].to_numpy(), 0.15), ylim=padded(sound["PC2"].to_numpy(), 0.15))
    return plot


def distances(found: Exploration) -> Plot:
    caption = f"Within and off the space of {len(found.shares)} components. Beyond a line, a scan is odd."
    caption += " So is one with a spike or a signal of another size, wherever it lies."
    plot = _scatter(found, "T2", "Q", ("T²", "Q"), "Distances", caption)
    plot.axes.axvline(found.limits[0], **GUIDE)
    plot.axes.axhline(found.limits[1], **GUIDE)
    for name, letter, limit in zip(("T2", "Q"), "xy", found.limits, strict=True):
        logs = np.log(np.append(plot.data[name].clip(lower=1e-4 * limit), [limit / 20, limit]))
        plot.axes.set(**{f"{letter}scale": "log", f"{letter}lim": tuple(np.exp(padded(logs)))})
    return plot


def loadings(found: Exploration) -> Plot:
    axes, x = spectral_axes(found.predictors, "Loading"), found.loadings.index.to_numpy(float)
    steps = np.abs(np.diff(x))
    gaps = np.flatnonzero(steps > 5 * np.median(steps) if len(steps) else []) + 1
    axes.axhline(0, **GUIDE)
    for index, (colour, style) in enumerate([(BLUE, "-"), (ORANGE, "--"), (GREY, ":")][: len(found.shares)]):
        line = (np.insert(each, gaps, np.nan) for each in (x, found.loadings.iloc[:, index].to_numpy()))
        axes.plot(*line, color=colour, linestyle=style, label=_component(found, index))
    axes.set_ylim(padded(found.loadings.iloc[:, :3].to_numpy()))
    caption = (
        "Where each component draws on the spectrum, with its share of the variance. Signs are arbitrary."
    )
    return Plot(axes, "Loadings", _heading(found), caption, found.loadings.reset_index())
