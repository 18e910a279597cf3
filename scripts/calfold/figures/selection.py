"""How each model's setting and preprocessing were chosen."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calfold.base.rounding import number
from calfold.base.wording import labelled
from calfold.figures.plot import Plot, is_wide, new_axes
from calfold.figures.style import BLUE, GREY, INK, ORANGE, PALE
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings

_MOST_ROWS = 12
_MOST_CURVES = 30
_MOST_DOTS = 40  # along a curve
_CHOSEN: dict[str, Any] = {"marker": "o", "ms": 8, "mfc": "none", "mec": ORANGE, "mew": 1.4, "ls": ""}


def selection_curve(findings: Findings, model: str) -> Plot:
    """Plot the RMSE against a setting that has an order: the components, or a ridge penalty."""
    summary = findings.summary[model]
    x = str(findings.results.study.models[model].order)
    rows = findings.rows("candidates", model=model).astype({x: float}).sort_values(x, kind="stable")
    curve = rows[rows["preprocessing"] == summary["preprocessing"]]
    chosen = curve[curve["chosen"]]
    lowest = curve.nsmallest(1, "RMSECV")
    limit = threshold(findings, model)

    axes = new_axes("Penalty λ" if x == "penalty" else "Components", labelled("RMSE", findings.unit))
    dot_size = 2.6 if len(curve) <= _MOST_DOTS else 0
    axes.plot(curve[x], curve["RMSECV"], "o-", color=BLUE, ms=dot_size, label="RMSECV", zorder=3)
    axes.plot(curve[x], curve["RMSEC"], "--", color=GREY, label="RMSEC")
    axes.plot(chosen[x], chosen["RMSECV"], label="chosen", zorder=4, clip_on=False, **_CHOSEN)
    axes.plot(lowest[x], lowest["RMSECV"], "v", color=INK, ms=4, label="lowest", zorder=5)
    if limit is not None:
        axes.axhline(limit, color=ORANGE, lw=1, ls=":", label="threshold")
    caption = _describe_choice(summary, lowest, limit)
    caption += _draw_other_chains(axes, rows.drop(curve.index), x)

    if x == "penalty":
        axes.set_xscale("log")
    top = max(curve[["RMSEC", "RMSECV"]].max().max(), limit or 0)
    if is_wide(curve["RMSECV"].to_numpy(float), 6):  # or else the threshold would merge with the curve
        axes.set(yscale="log", ylim=(curve["RMSECV"].min() / 2, top * 1.3))
    else:
        axes.set_ylim(0, 1.08 * top or 1)
    heading = [findings.heading(model, "cv"), f"preprocessing: {summary['preprocessing']}"]
    return Plot(axes, f"Choice of {x} for {model}", heading, caption, rows, counted="x")


def _describe_choice(summary: Record, lowest: pd.DataFrame, limit: float | None) -> str:
    """Say what the rule chose, where the RMSECV is lowest, and how the rule went from one to the other."""
    text = f"The {summary['rule']} rule chose {summary['setting']}, {_after(summary['preprocessing'])}."
    for row in records(lowest):
        text += f" The lowest RMSECV is {number(row['RMSECV'])}, with {row['setting']}."
    if limit is not None:
        text += f" The rule takes the simplest setting under the threshold, {number(limit)}."
    elif summary["rule"] == "randomization":
        text += " The rule tests each sample's errors against those, so it has no threshold in RMSECV."
    return text


def _draw_other_chains(axes: Axes, rows: pd.DataFrame, x: str) -> str:
    """Draw the RMSECV of the best chains that were not chosen. Return the caption's sentence on them."""
    chains = rows.groupby("preprocessing")
    best = chains["RMSECV"].min().nsmallest(_MOST_CURVES).index
    for index, chain in enumerate(best):
        curve = chains.get_group(chain)
        label = "other chains" if index == 0 else ""
        axes.plot(curve[x], curve["RMSECV"], color=PALE, lw=0.7, zorder=1, label=label)
    if not len(best):
        return ""
    if len(best) < chains.ngroups:
        return " Pale lines are the RMSECV of the best other chains."
    return " Pale lines are the RMSECV of the other chains."


def threshold(findings: Findings, model: str) -> float | None:
    """Return what the chosen setting's RMSECV had to stay under, if the rule has such a threshold."""
    summary = findings.summary[model]
    errors = findings.rows("predictions", model=model, source="cv")
    lowest = findings.rows("candidates", model=model, preprocessing=summary["preprocessing"])["RMSECV"].min()
    n = errors["sample_unit"].nunique()
    if summary["rule"] == "one-sigma":  # sigma is the chosen setting's standard error
        variance = errors.groupby("repeat")["error"].var().mean()
        return float(lowest + np.sqrt(variance / n))
    if summary["rule"] == "f-test":
        from scipy.special import fdtri

        alpha = findings.results.study.selection.alpha or 0.25
        return float(lowest * np.sqrt(fdtri(n, n, 1 - alpha)))
    return None


def grid_settings(findings: Findings, model: str) -> Plot:
    """Rank a model's settings by their RMSECV, where they have no order of their own."""
    chain = findings.summary[model]["preprocessing"]
    rows = findings.rows("candidates", model=model, preprocessing=chain)
    caption = f"The RMSECV of each setting, {_after(chain)}."
    return _ranking(findings, model, rows, "setting", f"Choice of setting for {model}", caption)


def chains_compared(findings: Findings, model: str) -> Plot:
    """Rank a model's preprocessing chains by the lowest RMSECV that each reached."""
    rows = findings.rows("candidates", model=model)
    lowest = rows.sort_values("RMSECV", kind="stable").drop_duplicates("preprocessing")
    lowest["chosen"] = lowest["preprocessing"] == findings.summary[model]["preprocessing"]
    lowest["RMSECV_chosen"] = np.where(lowest["chosen"], findings.summary[model]["RMSECV"], np.nan)
    caption = (
        "Dots are the lowest RMSECV that each chain reached, over all its settings. "
        "The ring is the RMSECV of the setting that was then chosen."
    )
    return _ranking(findings, model, lowest, "preprocessing", f"Preprocessing chains for {model}", caption)


def _ranking(findings: Findings, model: str, rows: pd.DataFrame, by: str, title: str, caption: str) -> Plot:
    """Plot the best candidates and the chosen one from the top down, named by the column `by`."""
    rows = rows.sort_values("RMSECV", kind="stable").reset_index(drop=True)
    shown = rows[(rows.index < _MOST_ROWS) | rows["chosen"]].reset_index(drop=True)
    axes = new_axes(labelled("RMSECV", findings.unit))
    axes.grid(axis="y", color=PALE, linewidth=0.4)
    axes.plot(shown["RMSECV"], shown.index, "o", color=BLUE, ms=4)
    chosen = shown[shown["chosen"]]
    chosen_rmsecv = [findings.summary[model]["RMSECV"]] * len(chosen)
    axes.plot(chosen_rmsecv, chosen.index, label="chosen", clip_on=False, **_CHOSEN)
    if is_wide(shown["RMSECV"].to_numpy(float)):
        axes.set_xscale("log")
    else:
        axes.set_xlim(0, 1.1 * max([shown["RMSECV"].max(), *chosen_rmsecv]) or 1)
    if len(shown) < len(rows):
        caption += f" The best {len(shown)} of {len(rows):,} are shown."
    return Plot(axes, title, [findings.heading(model, "cv")], caption, rows, rows=shown[by].tolist())


def _after(chain: str) -> str:
    return "without preprocessing" if chain == "none" else f"after {chain}"
