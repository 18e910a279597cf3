"""What a page says of a designed experiment, and of a model with named terms."""

from collections.abc import Iterator

import pandas as pd

from calfold.base.wording import series
from calfold.report.parts import Answer, Figures, Part, fold
from calfold.report.tables import MOST_ROWS, Table, rest
from calfold.results.findings import Findings, records
from calfold.results.results import Results
from calfold.results.rounding import decimals_for, number, p_value, supported_decimals, with_interval
from calfold.results.wording import amount, fitted_scale


def answer(findings: Findings) -> Answer | None:
    """Leads the first screen and the terminal's summary."""
    point = stationary_point(findings)
    return Answer(f"The fitted surface of {findings.response}", "", paragraphs=[point]) if point else None


def study_parts(results: Results) -> Iterator[Part]:
    """For the first screen and the terminal's summary, about all responses together."""
    yield from ()


def parts(findings: Findings, figures: Figures) -> Iterator[Part]:
    if findings.calibration.design is None:
        return
    yield figures
    yield anova(findings, findings.model)
    yield coefficients(findings, findings.model, "coded")
    yield fold(coefficients(findings, findings.model, "natural"))
    yield from (fold(anova(findings, other)) for other in findings.summary if other != findings.model)


def named_parts(findings: Findings) -> Iterator[Part]:
    """Where the winner is no surface."""
    if findings.calibration.design is not None:
        return
    if findings.results.predictors.kind == "named":
        yield coefficients(findings, findings.model, "natural")
        yield anova(findings, findings.model)
    for other in findings.summary:
        if findings.results.models[findings.response, other].calibration.design:
            yield fold(anova(findings, other))


def stationary_point(findings: Findings) -> str:
    rows, design = records(findings.rows("optimum", model=findings.model)), findings.calibration.design
    if not rows or design is None:
        return ""
    if (nature := rows[0]["nature"]) == "ridge":
        return "The surface is a ridge, with no single stationary point."
    steps = {factor.name: factor.step for factor in design.factors}
    place = series(
        f"{r['factor']} = {number(r['natural'], decimals_for(steps[r['factor']], 3))}" for r in rows
    )
    decimals = supported_decimals(findings.headline) if findings.headline else None
    value = amount(number(rows[0]["prediction"], decimals), findings.unit)
    value += "".join(f" for {factor.name} {factor.levels[0]}" for factor in design.factors if factor.block)
    if averaged := [factor.name for factor in design.factors if factor.levels and not factor.block]:
        value += f", averaged over {series(averaged)}"
    point = "saddle point, which is no optimum," if nature == "saddle" else nature
    return (
        f"The surface has a {point} at {place}, "
        f"where the fitted {findings.response} is {value}. It lies "
        + ("inside the design." if rows[0]["inside"] else "outside the design, so it is an extrapolation.")
    )


def anova(findings: Findings, model: str) -> Table:
    rows = records(findings.rows("anova", model=model))
    errors = [row["MS"] for row in rows if pd.isna(row["F"]) and row["MS"] > 1e-12 * rows[-1]["SS"]]
    decimals, lines = decimals_for(min(errors, default=1), 3), []
    for row in rows:
        test: list[str] = [number(row["F"]), p_value(row["p_value"])] if pd.notna(row["F"]) else ["", ""]
        lines.append(
            [row["term"], str(row["df"]), number(row["SS"], decimals), number(row["MS"], decimals), *test]
        )
    return Table(
        f"Analysis of variance of {_scale(findings, model)}: {model}",
        ["Term", "df", "Sum of squares", "Mean square", "F", "p"],
        lines,
        notes=["Sums of squares are sequential: each term is adjusted for those above it."],
    )


def coefficients(findings: Findings, model: str, basis: str) -> Table:
    rows = findings.rows("coefficients", model=model, basis=basis)
    design = findings.results.models[findings.response, model].calibration.design
    notes = ["Brackets hold 95% intervals.", *rest(rows, "coefficients")]
    if design and basis == "coded":
        codes = [
            f"({f.name} − {f.centre:g})/{f.step:g}".replace("− -", "+ ")
            for f in design.factors
            if not f.levels
        ]
        notes += [f"The coded factors are {', '.join(codes)}."] * bool(codes)
    else:
        notes.append("To compute predictions, take the unrounded values from coefficients.csv.")
    return Table(
        f"Coefficients for {_scale(findings, model)} in {basis} units: {model}",
        ["Term", "Coefficient", "Standard error", "p"],
        [
            [
                row["term"],
                with_interval(row, "coefficient"),
                number(error := row["standard_error"], decimals_for(error)),
                p_value(row["p_value"]),
            ]
            for row in records(rows.head(MOST_ROWS))
        ],
        notes=notes,
    )


def _scale(findings: Findings, model: str) -> str:
    return fitted_scale(findings.response, findings.unit, findings.summary[model]["transform"])
