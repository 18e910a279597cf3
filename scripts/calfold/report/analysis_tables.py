"""The tables of a least-squares fit and of a design, as a person reads them."""

import pandas as pd

from calfold.base.names import list_names
from calfold.base.rounding import UNDEFINED, decimals_for, estimate, interval, number, p_value, with_interval
from calfold.base.wording import amount, labelled
from calfold.designs.analyse.effects import LENTH
from calfold.report.parts import ColumnFormats, PageTable, tabulate
from calfold.report.tables import MOST_ROWS, rest
from calfold.results.results import Results
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale


def anova(findings: Findings, model: str) -> PageTable:
    rows = records(findings.rows("anova", model=model))
    errors = [row["MS"] for row in rows if pd.isna(row["F"]) and row["MS"] > 1e-12 * rows[-1]["SS"]]
    decimals, lines, terms = decimals_for(min(errors, default=1), 3), [], {row["term"] for row in rows}
    for row in rows:
        test: list[str] = [number(row["F"]), p_value(row["p_value"])] if pd.notna(row["F"]) else ["", ""]
        lines.append([row["term"], str(row["df"]), *(number(row[x], decimals) for x in ("SS", "MS")), *test])
    notes = ["Sums of squares are partial: each term is adjusted for all the others."]
    if "model" not in terms:
        notes.append("This is a split plot: each term is tested against the next error below it.")
    if any(pd.isna(row["SS"]) for row in rows):
        notes[0] = "The design is unbalanced, so F is from a mixed model, which has no sums of squares."
    if "curvature" in terms:
        notes.append("Curvature is part of the lack of fit: centre points against the rest.")
    if not findings.results.study.models[model].least_squares:
        notes.append("These runs also chose the terms, which makes the p-values too small.")
    header = ["Term", "df", "Sum of squares", "Mean square", "F", "p"]
    return PageTable(f"Analysis of variance of {scale(findings, model)}: {model}", header, lines, notes=notes)


def coefficients(findings: Findings, model: str, basis: str) -> PageTable:
    rows = findings.rows("coefficients", model=model, basis=basis)
    design = findings.results.models[findings.response, model].calibration.design
    notes = ["Brackets hold 95% intervals.", *rest(rows, "coefficients")]
    if design and basis == "coded":
        numeric = (factor for factor in design.factors if not factor.levels)
        codes = [f"({f.name} − {f.centre:g})/{f.step:g}".replace("− -", "+ ") for f in numeric]
        notes += [f"The coded factors are {', '.join(codes)}."] * bool(codes)
    else:
        notes.append("To compute predictions, take the unrounded values from coefficients.csv.")
    columns: ColumnFormats = {
        "Term": "term",
        "Coefficient": lambda row: with_interval(row, "coefficient"),
        "Standard error": lambda row: number(row["standard_error"], decimals_for(row["standard_error"])),
        "p": lambda row: p_value(row["p_value"]),
    }
    if rows["VIF"].notna().any():
        notes.append("VIF is the factor by which the other terms inflate a coefficient's variance.")
        columns["VIF"] = lambda row: number(row["VIF"])
    caption = f"Coefficients for {scale(findings, model)} in {basis} units: {model}"
    return tabulate(caption, records(rows.head(MOST_ROWS)), columns, notes=notes)


def ranked_effects(findings: Findings) -> list[Record]:
    """The largest first."""
    rows = records(findings.rows("effects", model=findings.model))
    return sorted(rows, key=lambda row: -abs(row["effect"]))


def effect_size(row: Record, rows: list[Record]) -> str:
    return "+" * (row["effect"] > 0) + number(row["effect"], decimals_for(rows[0]["effect"], 3))


def alias_chains(findings: Findings, order: int) -> dict[str, list[str]]:
    """Each term's full aliases up to this order, and under I the defining words."""
    chains: dict[str, list[str]] = {}
    for row in records(findings.rows("aliases", model=findings.model)):
        if abs(row["correlation"]) == 1 and (row["order"] <= order or row["term"] == "I"):
            chains.setdefault(row["term"], []).append("−" * (row["correlation"] < 0) + row["alias"])
    return chains


def effects(findings: Findings) -> PageTable:
    rows, chains = ranked_effects(findings), alias_chains(findings, 3)
    columns: ColumnFormats = {"Term": lambda row: row["term"] + " (active)" * row["active"]}
    if aliased := any(row["term"] in chains for row in rows):
        columns["Aliased with"] = lambda row: list_names(chains.get(row["term"], []), 3)
    columns["Effect"] = lambda row: effect_size(row, rows)
    columns |= {"Margin": lambda row: number(row["margin"]), "p": lambda row: p_value(row["p_value"])}
    notes = [
        "An effect is the change from a contrast's low runs to its high. It is active beyond its 95% margin."
    ]
    own = {LENTH: "Lenth's pseudo standard error", "replicates": "From the replicates, its standard error"}
    for method, row in {row["method"]: row for row in rows if row["method"]}.items():
        error = number(row["standard_error"])
        notes.append(f"{own[method]} is {error}, on {row['df']:.3g} degrees of freedom.")
    caption = f"Effects on {scale(findings, findings.model)}"
    return tabulate(caption, rows[:MOST_ROWS], columns, 1 + aliased, notes + rest(rows, "effects"))


def adequacy(findings: Findings) -> PageTable:
    model, lines = findings.model, []
    for row in records(findings.rows("adequacy", model=model)):
        fit, left_out = findings.metrics[model, "calibration"], findings.metrics[model, "cv"]
        shares = map(estimate, (fit["R2"], fit["R2_adj"], left_out["R2_predicted"]))
        noise = number(row["residual_sd"]), number(row["CV_percent"])
        lines.append([*noise, *shares, number(row["adequate_precision"])])
    header = ["Residual sd", "C.V. (%)", "R²", "Adjusted R²", "Predicted R²", "Adequate precision"]
    note = "Adequate precision is the fitted values' range over their standard error. Over 4 is good."
    return PageTable(f"Fit of {scale(findings, model)}", header, lines, 0, [note])


def canonical(findings: Findings) -> PageTable:
    rows = records(findings.rows("optimum", model=findings.model))
    values = [number(float(each)) for each in rows[0]["eigenvalues"].split()] if rows else []
    lines = [
        [row["factor"], *(number(float(each), 3) for each in (row["coded"], *row["eigenvectors"].split()))]
        for row in rows
    ]
    note = "Under each eigenvalue is its eigenvector. One below a tenth of the largest marks a ridge."
    return PageTable("Canonical analysis", ["Factor", "Stationary point", *values], lines, notes=[note])


def setting(findings: Findings, row: Record) -> str:
    """A factor's value in a row of optimum.csv or path.csv."""
    design = findings.calibration.design
    assert design is not None
    step = next(factor.step for factor in design.factors if factor.name == row["factor"])
    return number(row["natural"], decimals_for(step, 3))


def path(findings: Findings, goal: str) -> PageTable:
    rows, study = findings.rows("path", model=findings.model, goal=goal), findings.results.study
    lines = []
    for _, step in rows.groupby("radius"):
        first = (own := records(step))[0]
        where, values = "inside" if first["inside"] else "outside", (setting(findings, row) for row in own)
        lines.append([where, f"{first['radius']:g}", *values, number(first["prediction"])])
    factors = [labelled(name, study.factor_unit(name)) for name in rows["factor"].unique()]
    curved = findings.calibration.design and findings.calibration.design.has_squares
    kind, way = "Ridge path" if curved else "Path", "ascent" if goal == "maximum" else "descent"
    header = ["Region", "Distance", *factors, f"Fitted {labelled(findings.response, findings.unit)}"]
    note = "The best setting at each coded distance. Outside the region, it is only a guide to new runs."
    return PageTable(f"{kind} of steepest {way}", header, lines, notes=[note])


def best_settings(results: Results) -> dict[str, str]:
    found = {}
    for row in records(results.tables.optimisation.query("kind == 'factor'")):
        value = row["value"]
        if not isinstance(value, str):
            reach = (row["high"] - row["low"]) / 2
            value = number(value, decimals_for(reach, 3)) if reach > 0 else f"{value:g}"
        found[row["name"]] = amount(value, row["unit"])
    return found


def expectations(results: Results) -> PageTable:
    lines = []
    for row in records(results.tables.optimisation.query("kind == 'response'")):
        mean = {"lower": row["mean_lower"], "upper": row["mean_upper"]}
        reach = (row["upper"] - row["lower"]) / 2
        decimals = decimals_for(row["value"], 3)
        if reach > 0:
            decimals = min(max(decimals, decimals_for(reach)), decimals_for(row["value"], 6))
        goal: str = row["goal"] if pd.notna(row["goal"]) else "none"
        aim = [labelled(row["name"], row["unit"]), f"{row['target']:g}" if goal == "target" else goal]
        intervals = (interval(each, decimals) or UNDEFINED for each in (mean, row))
        lines.append([*aim, number(row["value"], decimals), *intervals, number(row["desirability"], 2)])
    header = ["Response", "Goal", "Predicted", "Mean (95%)", "One run (95%)", "Desirability"]
    note = "A confirmation run at this setting should fall within the interval for one run. "
    note += "Desirability runs from 0, unacceptable, to 1, the goal; the setting's is their geometric mean."
    return PageTable("What to expect at the best setting", header, lines, 2, [note])


def alternatives(results: Results) -> PageTable:
    lines = []
    for _, rows in results.tables.alternatives.groupby("rank"):
        cells = (x if type(x) is str else number(x, decimals_for(x, 4) if x else 0) for x in rows["value"])
        lines.append([number(rows["desirability"].iloc[0], 3), *cells])
    return PageTable("Other local optima", ["Desirability", *results.predictors.names], lines, 0)


def scale(findings: Findings, model: str) -> str:
    return fitted_scale(findings.response, findings.unit, findings.summary[model]["transform"])
