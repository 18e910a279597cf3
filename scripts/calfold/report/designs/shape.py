"""The shape of a fitted surface: its stationary point, and the paths of steepest ascent and descent."""

from collections.abc import Iterator

from calfold.base.rounding import decimals_for, number
from calfold.base.wording import amount, labelled, series
from calfold.designs.analyse.anova import CURVATURE
from calfold.methods.design import Design
from calfold.report.parts import PageTable
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings

_PATHS = "The report gives the paths of steepest ascent and descent."
_STATIONARY_POINTS = {
    "maximum": "a maximum",
    "minimum": "a minimum",
    "saddle": "a saddle point, which is no optimum,",
    "ridge": "a ridge, and no single optimum. The ridge is nearest to the centre",
}


def describe_shape(findings: Findings, design: Design, predicts: bool) -> Iterator[str]:
    """Yield the sentences about the stationary point, and where to turn if that is no optimum in reach.

    A model that cannot predict still has a direction, unless it is curved or misses a curvature.
    """
    has_path = bool(len(findings.rows("path", model=findings.model)))
    if not predicts:
        is_curved = design.has_squares or len(findings.rows("notes", model=findings.model, topic=CURVATURE))
        if has_path and not is_curved:
            yield _PATHS
        return
    rows = records(findings.rows("optimum", model=findings.model))  # one for each factor
    if rows:
        yield _describe_stationary_point(findings, design, rows)
        if rows[0]["inside"]:
            yield "That lies inside the design."
            if rows[0]["nature"] in ("maximum", "minimum"):
                return
        else:
            yield "That lies outside the design, so it is an extrapolation."
    if has_path:
        yield _PATHS
    if findings.results.study.optimise is None:
        yield "For the best setting in the region, add goals under optimise."


def _describe_stationary_point(findings: Findings, design: Design, rows: list[Record]) -> str:
    settings = []
    for row in rows:
        unit = findings.results.study.factor_unit(row["factor"])
        settings.append(f"{row['factor']} = {amount(_setting(design, row), unit)}")

    prediction = rows[0]["prediction"]
    rmsec = findings.metrics[findings.model, "calibration"]["RMSEC"]["value"]
    decimals = min(decimals_for(rmsec), decimals_for(prediction, 6))
    value = amount(number(prediction, decimals), findings.unit)
    for factor in design.factors:
        if factor.block:
            value += f" for {factor.name} {factor.levels[0]}"
    categorical = [factor.name for factor in design.factors if factor.levels and not factor.block]
    if categorical:
        value += f", averaged over {series(categorical)}"

    point = _STATIONARY_POINTS[rows[0]["nature"]]
    return f"The surface has {point} at {series(settings)}, where the fitted {findings.response} is {value}."


def canonical_table(findings: Findings) -> PageTable:
    """Tabulate the stationary point in coded units, and under each eigenvalue its eigenvector."""
    rows = records(findings.rows("optimum", model=findings.model))
    header = ["Factor", "Stationary point"]
    if rows:
        header += [number(float(eigenvalue)) for eigenvalue in rows[0]["eigenvalues"].split()]
    lines = []
    for row in rows:
        loadings = [number(float(loading), 3) for loading in row["eigenvectors"].split()]
        lines.append([row["factor"], number(row["coded"], 3), *loadings])
    note = "Under each eigenvalue is its eigenvector. One below a tenth of the largest marks a ridge."
    return PageTable("Canonical analysis", header, lines, notes=[note])


def path_table(findings: Findings, design: Design, goal: str) -> PageTable:
    """Tabulate the path towards the "maximum" or "minimum", with a line for each distance from the centre."""
    rows = findings.rows("path", model=findings.model, goal=goal)
    lines = []
    for _, at_radius in rows.groupby("radius"):
        by_factor = records(at_radius)
        point = by_factor[0]
        region = "inside" if point["inside"] else "outside"
        settings = [_setting(design, row) for row in by_factor]
        lines.append([region, f"{point['radius']:g}", *settings, number(point["prediction"])])
    factors = [labelled(name, findings.results.study.factor_unit(name)) for name in rows["factor"].unique()]
    header = ["Region", "Distance", *factors, f"Fitted {labelled(findings.response, findings.unit)}"]
    kind = "Ridge path" if design.has_squares else "Path"
    direction = "ascent" if goal == "maximum" else "descent"
    note = "The best setting at each coded distance. Outside the region, it is only a guide to new runs."
    return PageTable(f"{kind} of steepest {direction}", header, lines, notes=[note])


def _setting(design: Design, row: Record) -> str:
    """Round a factor's value, in a row of optimum.csv or path.csv, as three digits of its coding's step."""
    step = next(factor.step for factor in design.factors if factor.name == row["factor"])
    return number(row["natural"], decimals_for(step, 3))
