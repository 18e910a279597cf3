"""What a linear model makes of each predictor."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calfold.figures.plot import Plot, new_axes
from calfold.figures.spectra import broken_at_gaps, lone_points, spectral_axes
from calfold.figures.style import BLUE, GUIDE
from calfold.preprocessing.axis import Axis, axis_of
from calfold.preprocessing.chain import apply_chain
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale

_MOST_TERMS = 25
_MOST_VERTICES = 2000  # beyond it, an SVG stores the band as an image


def terms(findings: Findings) -> pd.DataFrame:
    """Without the intercept, and in coded units for a surface."""
    basis = "coded" if findings.calibration.design else "natural"
    rows = findings.rows("coefficients", model=findings.model, basis=basis)
    return rows.iloc[int(rows["term"][:1].eq("intercept").any()) :]  # a mixture has none


def coefficients(findings: Findings) -> Plot:
    rows, summary = terms(findings), findings.summary[findings.model]
    scale = fitted_scale(findings.response, findings.unit, summary["transform"])
    method = rows["interval"].iloc[0]
    bounds = f"95% intervals ({method})" if method else "no intervals, for want of degrees of freedom"
    if rows["wavelength"].notna().all():
        axes, axis = _along_spectrum(findings, rows, "coefficient", "Coefficient", 0)
        x, lower, upper = broken_at_gaps(rows[["wavelength", "lower", "upper"]].to_numpy(float).T, axis)
        axes.fill_between(x, lower, upper, color=BLUE, alpha=0.25, lw=0, rasterized=len(x) > _MOST_VERTICES)
        alone = rows.iloc[lone_points(axis)]
        axes.vlines(alone["wavelength"], alone["lower"], alone["upper"], color=BLUE, alpha=0.25)
        caption = f"The change in {scale} per unit of preprocessed signal, with pointwise {bounds}."
        return Plot(axes, "Regression coefficients", _heading(findings), caption, rows)
    coded = findings.calibration.design is not None
    strength = (rows["coefficient"] / rows["standard_error"]).abs().fillna(0)
    shown = rows.loc[strength.nlargest(_MOST_TERMS).index].sort_index()
    axes = _by_term(shown, "coefficient", "Coefficient" + " in coded units" * coded, 0)
    axes.hlines(range(len(shown)), shown["lower"], shown["upper"], color=BLUE, linewidth=1)
    caption = (
        f"The change in {scale} per {'coded unit of each term' if coded else 'unit of each predictor'}, "
    )
    caption += f"with {bounds}.{_cut(shown, rows, 'clearest')}"
    title = "Coded coefficients" if coded else "Regression coefficients"
    return Plot(axes, title, _heading(findings), caption, rows, rows=shown["term"].tolist())


def importance(findings: Findings) -> Plot:
    rows, title = terms(findings)[["term", "wavelength", "VIP"]], "Variable importance in projection"
    caption = "The mean square of VIP is 1, so variables beyond the line weigh more than the average."
    if rows["wavelength"].notna().all():
        axes = _along_spectrum(findings, rows, "VIP", "VIP", 1)[0]
        axes.set_ylim(bottom=0)
        return Plot(axes, title, _heading(findings), caption, rows)
    shown = rows.nlargest(_MOST_TERMS, "VIP")
    axes, caption = _by_term(shown, "VIP", "VIP", 1), caption + _cut(shown, rows, "highest")
    axes.set_xlim(left=0)
    return Plot(axes, title, _heading(findings), caption, rows, rows=shown["term"].tolist())


def _along_spectrum(
    findings: Findings, rows: pd.DataFrame, column: str, label: str, level: float
) -> tuple[Axes, Axis]:
    whole = axis_of(findings.calibration.predictors)
    axis = apply_chain(findings.calibration.preprocessing.steps, np.empty((0, len(whole.columns))), whole)[1]
    axes, values = spectral_axes(findings.calibration.predictors, label), rows[column].to_numpy(float)
    axes.axhline(level, **GUIDE)
    axes.plot(broken_at_gaps(axis.positions, axis), broken_at_gaps(values, axis), color=BLUE, linewidth=0.8)
    if alone := lone_points(axis):
        axes.plot(axis.positions[alone], values[alone], "o", color=BLUE, ms=1.2)
    return axes, axis


def _by_term(rows: pd.DataFrame, column: str, label: str, level: float) -> Axes:
    axes = new_axes(label)
    axes.axvline(level, **GUIDE)
    axes.plot(rows[column], range(len(rows)), "o", color=BLUE)
    return axes


def _cut(shown: pd.DataFrame, rows: pd.DataFrame, quality: str) -> str:
    return f" The {len(shown)} {quality} of {len(rows):,} are shown." * (len(shown) < len(rows))


def _heading(findings: Findings) -> list[str]:
    return [findings.heading(findings.model, "calibration")]
