"""How each model's setting and preprocessing were chosen."""

from typing import Any

import numpy as np
import pandas as pd

from calfold.base.rounding import number
from calfold.base.wording import labelled
from calfold.figures.plot import Plot, is_wide, new_axes
from calfold.figures.style import BLUE, GREY, INK, ORANGE, PALE
from calfold.results.tables.records import records
from calfold.results.verdict.findings import Findings

_MOST_ROWS = 12
_MOST_CURVES = 30
_CHOSEN: dict[str, Any] = {"marker": "o", "ms": 8, "mfc": "none", "mec": ORANGE, "mew": 1.4, "ls": ""}


def selection_curve(findings: Findings, model: str) -> Plot:
    """For settings in an order: components, or a ridge penalty."""
    rows, choice = findings.rows("candidates", model=model), findings.summary[model]
    x = str(findings.results.study.models[model].order)
    rows = rows.astype({x: float}).sort_values(x, kind="stable")
    axes = new_axes("Penalty λ" if x == "penalty" else "Components", labelled("RMSE", findings.unit))
    own = rows[rows["preprocessing"] == choice["preprocessing"]]
    rivals = rows.drop(own.index).groupby("preprocessing")
    best = rivals["RMSECV"].min().nsmallest(_MOST_CURVES).index
    axes.plot(own[x], own["RMSECV"], "o-", color=BLUE, ms=2.6 * (len(own) <= 40), label="RMSECV", zorder=3)
    axes.plot(own[x], own["RMSEC"], "--", color=GREY, label="RMSEC")
    chosen = own[own["chosen"]]
    axes.plot(chosen[x], chosen["RMSECV"], label="chosen", zorder=4, clip_on=False, **_CHOSEN)
    lowest = own.nsmallest(1, "RMSECV")
    axes.plot(lowest[x], lowest["RMSECV"], "v", color=INK, ms=4, label="lowest", zorder=5)
    if (limit := threshold(findings, model)) is not None:
        axes.axhline(limit, color=ORANGE, lw=1, ls=":", label="threshold")
    for index, chain in enumerate(best):
        other, label = rivals.get_group(chain), "" if index else "other chains"
        axes.plot(other[x], other["RMSECV"], color=PALE, lw=0.7, zorder=1, label=label)
    if x == "penalty":
        axes.set_xscale("log")
    top = max(own[["RMSEC", "RMSECV"]].max().max(), limit or 0)
    if is_wide(own["RMSECV"].to_numpy(float), 6):  # or else the threshold would merge with the curve
        axes.set(yscale="log", ylim=(own["RMSECV"].min() / 2, top * 1.3))
    else:
        axes.set_ylim(0, 1.08 * top or 1)
    caption = f"The {choice['rule']} rule chose {choice['setting']}, {_after(choice['preprocessing'])}."
    for row in records(lowest):
        caption += f" The lowest RMSECV is {number(row['RMSECV'])}, with {row['setting']}."
    if limit is not None:
        caption += f" The rule takes the simplest setting under the threshold, {number(limit)}."
    elif choice["rule"] == "randomization":
        caption += " The rule tests each sample's errors against those, so it has no threshold in RMSECV."
    if len(best):
        caption += f" Pale lines are the RMSECV of the {'best ' * (len(best) < rivals.ngroups)}other chains."
    heading = [findings.heading(model, "cv"), f"preprocessing: {choice['preprocessing']}"]
    title = f"Choice of {x} for {model}"
    return Plot(axes, title, heading, caption, rows, counted="x")


def threshold(findings: Findings, model: str) -> float | None:
    """What the chosen setting's RMSECV had to stay under. One sigma is that setting's standard error."""
    choice, errors = findings.summary[model], findings.rows("predictions", model=model, source="cv")
    lowest = findings.rows("candidates", model=model, preprocessing=choice["preprocessing"])["RMSECV"].min()
    n = errors["sample_unit"].nunique()
    if choice["rule"] == "one-sigma":
        return float(lowest + np.sqrt(errors.groupby("repeat")["error"].var().mean() / n))
    if choice["rule"] == "f-test":
        from scipy.special import fdtri

        return float(lowest * np.sqrt(fdtri(n, n, 1 - (findings.results.study.selection.alpha or 0.25))))
    return None


def grid_settings(findings: Findings, model: str) -> Plot:
    """For settings in no order."""
    chain = findings.summary[model]["preprocessing"]
    rows = findings.rows("candidates", model=model, preprocessing=chain)
    caption = f"The RMSECV of each setting, {_after(chain)}."
    return _ranking(findings, model, rows, "setting", f"Choice of setting for {model}", caption)


def chains_compared(findings: Findings, model: str) -> Plot:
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
    rows = rows.sort_values("RMSECV", kind="stable").reset_index(drop=True)
    shown = rows[(rows.index < _MOST_ROWS) | rows["chosen"]].reset_index(drop=True)
    axes = new_axes(labelled("RMSECV", findings.unit))
    axes.grid(axis="y", color=PALE, linewidth=0.4)
    axes.plot(shown["RMSECV"], shown.index, "o", color=BLUE, ms=4)
    chosen = shown[shown["chosen"]]
    own = [findings.summary[model]["RMSECV"]] * len(chosen)
    axes.plot(own, chosen.index, label="chosen", clip_on=False, **_CHOSEN)
    if is_wide(shown["RMSECV"].to_numpy(float)):
        axes.set_xscale("log")
    else:
        axes.set_xlim(0, 1.1 * max([shown["RMSECV"].max(), *own]) or 1)
    if len(shown) < len(rows):
        caption += f" The best {len(shown)} of {len(rows):,} are shown."
    return Plot(axes, title, [findings.heading(model, "cv")], caption, rows, rows=shown[by].tolist())


def _after(chain: str) -> str:
    return "without preprocessing" if chain == "none" else f"after {chain}"
