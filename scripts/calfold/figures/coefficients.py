"""What a linear model makes of each predictor."""

import pandas as pd
from matplotlib.axes import Axes

from calfold.figures.plot import Plot, new_axes
from calfold.figures.spectra import broken_at_gaps, lone_points, spectral_axes, titled
from calfold.figures.style import BLUE, GUIDE
from calfold.preprocessing.axis import Axis
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale

MOST_TERMS = 25
_MOST_VERTICES = 2000  # beyond it, an SVG stores the band as an image


def terms(findings: Findings, basis: str) -> pd.DataFrame:
    """Return the winner's coefficients in "natural" or "coded" units, without the intercept."""
    rows = findings.rows("coefficients", model=findings.model, basis=basis)
    if len(rows) and rows["term"].iloc[0] == "intercept":  # a mixture has none
        return rows.iloc[1:]
    return rows


def _terms_of_spectrum(findings: Findings, basis: str, number: int) -> pd.DataFrame:
    """Return the `terms` of one spectrum, or all of them if the predictors are not in blocks."""
    rows = terms(findings, basis)
    calibration = findings.calibration
    if not calibration.predictors.blocks or findings.is_surface:
        return rows
    columns, _ = calibration.preprocessing.axis(calibration.predictors).spectra()[number]
    return rows.iloc[columns]


def coefficients(findings: Findings, basis: str, number: int = 0) -> Plot:
    """Plot the coefficients with their intervals: along one spectrum, or else for the clearest terms."""
    rows = _terms_of_spectrum(findings, basis, number)
    scale = fitted_scale(findings.response, findings.unit, findings.summary[findings.model]["transform"])
    method = rows["interval"].iloc[0]
    bounds = f"95% intervals ({method})" if method else "no intervals, for want of degrees of freedom"
    if rows["wavelength"].notna().all():
        axes, axis = _along_spectrum(findings, number, rows["coefficient"], "Coefficient", guide=0)
        x, lower, upper = broken_at_gaps(rows[["wavelength", "lower", "upper"]].to_numpy(float).T, axis)
        axes.fill_between(x, lower, upper, color=BLUE, alpha=0.25, lw=0, rasterized=len(x) > _MOST_VERTICES)
        alone = rows.iloc[lone_points(axis)]
        axes.vlines(alone["wavelength"], alone["lower"], alone["upper"], color=BLUE, alpha=0.25)
        caption = f"The change in {scale} per unit of preprocessed signal, with pointwise {bounds}."
        title = titled("Regression coefficients", findings.calibration.predictors, number)
        return Plot(axes, title, _heading(findings), caption, rows)

    if basis == "coded":
        title = "Coded coefficients"
        label = "Coefficient in coded units"
        caption = f"The change in {scale} per coded unit of each term, with {bounds}."
    else:
        title = "Regression coefficients"
        label = "Coefficient"
        caption = f"The change in {scale} per unit of each predictor, with {bounds}."
    t = (rows["coefficient"] / rows["standard_error"]).abs().fillna(0)
    shown = rows.loc[t.nlargest(MOST_TERMS).index].sort_index()
    axes = by_term(shown["coefficient"], label, guide=0)
    axes.hlines(range(len(shown)), shown["lower"], shown["upper"], color=BLUE, linewidth=1)
    if len(shown) < len(rows):
        caption += f" The {len(shown)} clearest of {len(rows):,} are shown."
    return Plot(axes, title, _heading(findings), caption, rows, rows=shown["term"].tolist())


def importance(findings: Findings, number: int = 0) -> Plot:
    """Plot the variable importance in projection: along the spectrum, or else for the highest terms."""
    rows = _terms_of_spectrum(findings, "natural", number)[["term", "wavelength", "VIP"]]
    title = "Variable importance in projection"
    caption = "The mean square of VIP is 1, so variables beyond the line weigh more than the average."
    if rows["wavelength"].notna().all():
        axes, _ = _along_spectrum(findings, number, rows["VIP"], "VIP", guide=1)
        axes.set_ylim(bottom=0)
        return Plot(
            axes, titled(title, findings.calibration.predictors, number), _heading(findings), caption, rows
        )
    shown = rows.nlargest(MOST_TERMS, "VIP")
    axes = by_term(shown["VIP"], "VIP", guide=1)
    axes.set_xlim(left=0)
    if len(shown) < len(rows):
        caption += f" The {len(shown)} highest of {len(rows):,} are shown."
    return Plot(axes, title, _heading(findings), caption, rows, rows=shown["term"].tolist())


def _along_spectrum(
    findings: Findings, number: int, values: pd.Series, label: str, guide: float
) -> tuple[Axes, Axis]:
    """Draw a value for each wavelength that preprocessing keeps. Return the axes, and those wavelengths."""
    calibration = findings.calibration
    _, kept = calibration.preprocessing.axis(calibration.predictors).spectra()[number]
    y = values.to_numpy(float)
    axes = spectral_axes(calibration.predictors.spectra[number], label)
    axes.axhline(guide, **GUIDE)
    axes.plot(broken_at_gaps(kept.positions, kept), broken_at_gaps(y, kept), color=BLUE, linewidth=0.8)
    alone = lone_points(kept)
    if alone:
        axes.plot(kept.positions[alone], y[alone], "o", color=BLUE, ms=1.2)
    return axes, kept


def by_term(values: pd.Series, label: str, guide: float) -> Axes:
    """Draw a dot for each term, one below the other, and a line at `guide`."""
    axes = new_axes(label)
    axes.axvline(guide, **GUIDE)
    axes.plot(values, range(len(values)), "o", color=BLUE)
    return axes


def _heading(findings: Findings) -> list[str]:
    return [findings.heading(findings.model, "calibration")]
