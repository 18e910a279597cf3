"""Scans without references."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from calfold.figures.plot import Plot, mark_samples, new_axes, padded
from calfold.figures.spectra import broken_at_gaps, spectral_axes
from calfold.figures.style import BLUE, GREY, GUIDE, INK, ORANGE
from calfold.preprocessing.axis import axis_of
from calfold.service.explore.exploration import Exploration

_LOADING_LINES = ((BLUE, "-"), (ORANGE, "--"), (GREY, ":"))  # of the first three components


def raw_spectra(exploration: Exploration) -> Plot:
    """Plot some of the scans as they were measured, with the odd ones on top."""
    X = exploration.spectra.to_numpy()
    rows = exploration.table.loc[exploration.spectra.index]
    odd = rows["odd"].to_numpy()
    axis = axis_of(exploration.predictors)
    x = broken_at_gaps(axis.positions, axis)
    axes = spectral_axes(exploration.predictors, "Signal")
    for spectra, colour, width in ((X[~odd], BLUE, 0.3), (X[odd], ORANGE, 0.7)):
        lines = [np.column_stack([x, y]) for y in broken_at_gaps(spectra, axis)]
        axes.add_collection(LineCollection(lines, colors=colour, lw=width, rasterized=True), autolim=False)
    low, high = padded(X[~odd])
    span = high - low  # a wild scan must not flatten the others
    axes.set_ylim(padded(np.clip(X, low - span / 2, high + span / 2)))
    data = rows[["sample", "odd"]].assign(row=rows.index + 1)
    farthest = np.abs(X - np.median(X[~odd], axis=0)).argmax(axis=1)
    data["marked_at"] = np.where(odd, axis.positions[farthest], np.nan)
    data["marked_signal"] = X[np.arange(len(X)), farthest].clip(low - span / 2, high + span / 2)
    if odd.any():
        mark_samples(axes, data[odd], "marked_at", "marked_signal", "prediction", "odd", int(odd.sum()))
    return Plot(
        axes,
        "Spectra",
        [f"{len(X)} of {len(exploration.table):,} scans, as measured"],
        "They are spread evenly through the file. An odd one is marked where it departs most.",
        pd.concat([data, exploration.spectra], axis=1),
        samples=("marked_at", "marked_signal"),
    )


def scores(exploration: Exploration) -> Plot:
    """Plot the scans on the first two principal components."""
    labels = (_component(exploration, 0), _component(exploration, 1))
    caption = (
        "Clusters may be batches, instruments or products. An odd scan far beyond the others is at the edge."
    )
    data = _columns(exploration, "PC1", "PC2")
    sound = data[~data["odd"] | data["chosen"]]
    for name in ("PC1", "PC2"):
        data[f"{name}_drawn"] = data[name].clip(*padded(sound[name].to_numpy(), 0.15))
    plot = _scatter(exploration, data, "PC1_drawn", "PC2_drawn", labels, "Scores", caption)
    plot.axes.set(xlim=padded(sound["PC1"].to_numpy(), 0.2), ylim=padded(sound["PC2"].to_numpy(), 0.2))
    return plot


def distances(exploration: Exploration) -> Plot:
    """Plot each scan's T² against its Q, with their limits, on logarithmic scales."""
    caption = (
        f"Within and off the space of {len(exploration.shares)} components. Beyond a line, a scan is odd. "
        "So is one with a spike or a signal of another size, wherever it lies."
    )
    plot = _scatter(
        exploration, _columns(exploration, "T2", "Q"), "T2", "Q", ("T²", "Q"), "Distances", caption
    )
    t2_limit, q_limit = exploration.limits
    plot.axes.axvline(t2_limit, **GUIDE)
    plot.axes.axhline(q_limit, **GUIDE)
    plot.axes.set(xscale="log", xlim=_distance_range(plot.data["T2"], t2_limit))
    plot.axes.set(yscale="log", ylim=_distance_range(plot.data["Q"], q_limit))
    return plot


def _distance_range(values: pd.Series, limit: float) -> tuple[float, float]:
    """Return the ends of a logarithmic axis that shows the limit, and all values but the very smallest."""
    shown = np.append(values.clip(lower=1e-4 * limit), [limit / 20, limit])
    low, high = np.exp(padded(np.log(shown)))
    return low, high


def loadings(exploration: Exploration) -> Plot:
    """Plot the loadings of the first three components along the spectrum."""
    x = exploration.loadings.index.to_numpy(float)
    steps = np.abs(np.diff(x))
    typical_step = np.median(steps) if len(steps) else 0
    gaps = np.flatnonzero(steps > 5 * typical_step) + 1
    axes = spectral_axes(exploration.predictors, "Loading")
    axes.axhline(0, **GUIDE)
    for index, (colour, dashes) in enumerate(_LOADING_LINES[: len(exploration.shares)]):
        y = exploration.loadings.iloc[:, index].to_numpy()
        axes.plot(
            np.insert(x, gaps, np.nan),
            np.insert(y, gaps, np.nan),
            color=colour,
            linestyle=dashes,
            label=_component(exploration, index),
        )
    axes.set_ylim(padded(exploration.loadings.iloc[:, : len(_LOADING_LINES)].to_numpy()))
    caption = (
        "Where each component draws on the spectrum, with its share of the variance. Signs are arbitrary."
    )
    return Plot(axes, "Loadings", _heading(exploration), caption, exploration.loadings.reset_index())


def _columns(exploration: Exploration, x: str, y: str) -> pd.DataFrame:
    """Return the scans that have these two values. A component that the scans lack is zero."""
    data = exploration.table.reindex(columns=["sample", "odd", "chosen", x, y], fill_value=0.0)
    return data.assign(row=data.index + 1).dropna()


def _scatter(
    exploration: Exploration,
    data: pd.DataFrame,
    x: str,
    y: str,
    labels: tuple[str, str],
    title: str,
    caption: str,
) -> Plot:
    """Plot two columns of the table of scans, with the odd and the chosen ones marked."""
    axes = new_axes(*labels)
    mark_samples(axes, data[~data["odd"]], x, y, "cv", "", len(data))
    odd = data[data["odd"]]
    if len(odd):
        mark_samples(axes, odd, x, y, "prediction", "odd", min(len(data), 300))  # large even in a crowd
    chosen = data[data["chosen"]]
    if len(chosen):
        axes.plot(chosen[x], chosen[y], "s", color=INK, label="chosen", zorder=4)
    return Plot(axes, title, _heading(exploration), caption, data, samples=(x, y))


def _component(exploration: Exploration, index: int) -> str:
    """Name a principal component, with its share of the variance if the scans have that many."""
    if index < len(exploration.shares):
        return f"PC{index + 1} ({exploration.shares[index]:.1%})"
    return f"PC{index + 1}"


def _heading(exploration: Exploration) -> list[str]:
    seen = "as the model preprocesses them" if exploration.with_model else "as measured"
    return [f"{exploration.table['T2'].count():,} scans, {seen}"]
