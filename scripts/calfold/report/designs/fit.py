"""How well a model with named terms fits: its analysis of variance, adequacy and coefficients."""

from collections.abc import Iterator

import pandas as pd

from calfold.base.rounding import decimals_for, estimate, number, p_statement, p_value, with_interval
from calfold.base.wording import amount, count, series
from calfold.designs.analyse.adequacy import better_transform
from calfold.designs.analyse.anova import WHOLE_PLOTS
from calfold.designs.analyse.outliers import OUTLYING_RUN
from calfold.methods.design import Design, Factor
from calfold.metrics.inference import ALPHA
from calfold.report.parts import ColumnFormats, PageTable, tabulate
from calfold.report.tables import MOST_ROWS, notes_if_cut
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale


def scale_name(findings: Findings, model: str) -> str:
    """Name what a model was fitted to: the response, or its transform."""
    return fitted_scale(findings.response, findings.unit, findings.summary[model]["transform"])


def anova_by_term(findings: Findings) -> dict[str, Record]:
    """Return the winner's rows of anova.csv, by term."""
    return {row["term"]: row for row in records(findings.rows("anova", model=findings.model))}


def describe_fit(findings: Findings) -> Iterator[str]:
    """Yield the sentences about lack of fit, the residual noise and R². A misfit has its own warning."""
    anova = anova_by_term(findings)
    tested = [term for term in ("curvature", "lack of fit") if term in anova]
    p_values = {term: anova[term]["p_value"] for term in tested if pd.notna(anova[term]["p_value"])}
    if p_values and min(p_values.values()) >= ALPHA:
        misfits = series((f"{term} ({p_statement(p)})" for term, p in p_values.items()), "or")
        yield f"There is no evidence of {misfits}."

    adequacy = records(findings.rows("adequacy", model=findings.model))[0]
    if pd.notna(adequacy["residual_sd"]):
        yield _describe_adequacy(findings, adequacy, split_plot=WHOLE_PLOTS in anova)


def describe_joint_test(findings: Findings, design: Design) -> Iterator[str]:
    """Yield the test of all the terms together, if it finds what no single term's test does."""
    anova = anova_by_term(findings)
    if design.has_blocks or "model" not in anova:  # that row would count the blocks too
        return
    together = anova.pop("model")["p_value"]
    singly = [row["p_value"] for row in anova.values() if row["error"] == "residual"]
    if together < ALPHA and not any(p < ALPHA for p in singly):
        yield f"Together the terms are significant ({p_statement(together)}), though none is on its own."


def describe_scale(findings: Findings) -> Iterator[str]:
    """Yield the advice of a better transform, unless an outlying run may be what calls for it."""
    if len(findings.rows("suspects", cause=OUTLYING_RUN)):
        return
    powers = findings.rows("boxcox", model=findings.model, plausible=True)["power"].tolist()
    y = findings.results.shown[findings.response].references
    better = better_transform(powers, findings.calibration.transform, y)
    if better is not None:
        span = " to ".join(dict.fromkeys(number(power, 2) for power in (powers[0], powers[-1])))
        scale = fitted_scale(findings.response, "", better)
        yield f"Box–Cox favours a power of {span}, so fit {scale}: add `transform: {better}` to the model."


def _describe_adequacy(findings: Findings, adequacy: Record, split_plot: bool) -> str:
    transform = findings.summary[findings.model]["transform"]
    sd = number(adequacy["residual_sd"])
    sd = amount(sd, findings.unit) if transform == "none" else f"{sd} on the {transform} scale"
    if split_plot:
        sd += " (both strata together)"
    adjusted = findings.metrics[findings.model, "calibration"]["R2_adj"]
    predicted = findings.metrics[findings.model, "cv"]["R2_predicted"]
    facts = [f"the residual sd is {sd}", f"adjusted R² is {estimate(adjusted)}"]
    if pd.notna(predicted["value"]):
        facts.append(f"predicted R² is {estimate(predicted)}")
    return f"Over {count(adequacy['n'], 'run')}, {series(facts)}."


def anova_table(findings: Findings, model: str) -> PageTable:
    """Tabulate a model's analysis of variance. The table is empty if it has none."""
    rows = records(findings.rows("anova", model=model))
    # The smallest mean square of an error sets the digits, unless it is rounding error beside the total.
    errors = [row["MS"] for row in rows if pd.isna(row["F"]) and row["MS"] > 1e-12 * rows[-1]["SS"]]
    decimals = decimals_for(min(errors, default=1), 3)
    lines: list[list[str]] = []
    for row in rows:
        line = [row["term"], str(row["df"]), number(row["SS"], decimals), number(row["MS"], decimals)]
        if pd.notna(row["F"]):
            line += [number(row["F"]), p_value(row["p_value"])]
        else:
            line += ["", ""]
        lines.append(line)

    terms = {row["term"] for row in rows}
    if any(pd.isna(row["SS"]) for row in rows):
        notes = ["The design is unbalanced, so F is from a mixed model, which has no sums of squares."]
    else:
        notes = ["Sums of squares are partial: each term is adjusted for all the others."]
    if "model" not in terms:
        notes.append("This is a split plot: each term is tested against the next error below it.")
    if "curvature" in terms:
        notes.append("Curvature is part of the lack of fit: centre points against the rest.")
    if not findings.results.study.models[model].least_squares:
        notes.append("These runs also chose the terms, which makes the p-values too small.")
    caption = f"Analysis of variance of {scale_name(findings, model)}: {model}"
    return PageTable(caption, ["Term", "df", "Sum of squares", "Mean square", "F", "p"], lines, notes=notes)


def adequacy_table(findings: Findings) -> PageTable:
    """Tabulate the winner's residual noise, R² and adequate precision, in one line."""
    lines = []
    for row in records(findings.rows("adequacy", model=findings.model)):
        fit = findings.metrics[findings.model, "calibration"]
        left_out = findings.metrics[findings.model, "cv"]
        lines.append(
            [
                number(row["residual_sd"]),
                number(row["CV_percent"]),
                estimate(fit["R2"]),
                estimate(fit["R2_adj"]),
                estimate(left_out["R2_predicted"]),
                number(row["adequate_precision"]),
            ]
        )
    header = ["Residual sd", "C.V. (%)", "R²", "Adjusted R²", "Predicted R²", "Adequate precision"]
    note = "Adequate precision is the fitted values' range over their standard error. Over 4 is good."
    caption = f"Fit of {scale_name(findings, findings.model)}"
    return PageTable(caption, header, lines, text_columns=0, notes=[note])


def coefficients_table(findings: Findings, basis: str) -> PageTable:
    """Tabulate the winner's coefficients, in "coded" or "natural" units."""
    rows = findings.rows("coefficients", model=findings.model, basis=basis)
    columns: ColumnFormats = {
        "Term": "term",
        "Coefficient": lambda row: with_interval(row, "coefficient"),
        "Standard error": lambda row: number(row["standard_error"], decimals_for(row["standard_error"])),
        "p": lambda row: p_value(row["p_value"]),
    }
    notes = ["Brackets hold 95% intervals.", *notes_if_cut(rows, "coefficients")]
    design = findings.calibration.design
    if design and basis == "coded":
        fitted = [design.factors[index] for index in sorted(set().union(*design.terms))]
        codings = [_coding(factor) for factor in fitted if not factor.levels]
        if codings:
            notes.append(f"The coded factors are {', '.join(codings)}.")
    else:
        notes.append("To compute predictions, take the unrounded values from coefficients.csv.")
    if rows["VIF"].notna().any():
        columns["VIF"] = lambda row: number(row["VIF"])
        notes.append("VIF is the factor by which the other terms inflate a coefficient's variance.")
    caption = f"Coefficients for {scale_name(findings, findings.model)} in {basis} units: {findings.model}"
    return tabulate(caption, records(rows.head(MOST_ROWS)), columns, notes=notes)


def _coding(factor: Factor) -> str:
    """Write a numeric factor's coding, such as (Time − 85)/5."""
    return f"({factor.name} − {factor.centre:g})/{factor.step:g}".replace("− -", "+ ")
