"""What a page says of a designed experiment, and of a model with named terms."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from calfold.base.names import list_names, name_key
from calfold.base.rounding import decimals_for, estimate, number, p_statement
from calfold.base.wording import amount, count, series
from calfold.designs.analyse.anova import WHOLE_PLOTS
from calfold.designs.analyse.effects import LENTH
from calfold.methods.design import Design
from calfold.metrics.inference import ALPHA
from calfold.report import analysis_tables as shown
from calfold.report.analysis_tables import anova, coefficients
from calfold.report.parts import Answer, Figures, PageElement, fold
from calfold.results.results import Results
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings

_MOST_NAMED = 10
_ERRORS = "residual", WHOLE_PLOTS  # against which a term is tested
_POWERS = {1: "none", 0: "log", 0.5: "sqrt"}


def answer(findings: Findings) -> Answer | None:
    """Leads the first screen and the terminal's summary."""
    if (design := surface_of(findings)) is None:
        return None
    rows = {row["term"]: row for row in records(findings.rows("anova", model=findings.model))}
    said = [
        _what_matters(findings, design, rows),
        _aliases(findings),
        _fit(findings, rows),
        _shape(findings, design),
    ]
    paragraphs = [text for sentences in said if (text := " ".join(sentences))]
    return Answer(f"What the runs show about {findings.response}", "", paragraphs=paragraphs)


def study_parts(results: Results) -> Iterator[PageElement]:
    """For the first screen and the terminal's summary, about all responses together."""
    if not (rows := records(results.tables.optimisation)):
        return
    whole, place = rows[-1], series(map(" = ".join, shown.best_settings(results).items()))
    text = f"The {'best' if whole['value'] else 'least bad'} setting is {place}, "
    text += f"with a desirability of {whole['value']:.3f}."
    limited = {name_key(name) for name in results.study.optimise.limits} if results.study.optimise else set()
    fixed = [row["name"] for row in rows if row["kind"] == "factor" and row["low"] == row["high"]]
    if idle := [name for name in fixed if name_key(name) not in limited]:
        text += f" No model has a term in {series(idle)}, so the centre is as good as any value."
    for response in (row for row in rows if pd.notna(row["goal"])):
        design = results.models[response["name"], response["model"]].calibration.design
        if design and design.factors[-1].block:
            text += f" Predictions are for {design.factors[-1].name} {design.factors[-1].levels[0]}."
            break
    edge = " It lies at the edge of the region or of your limits, so there may be better beyond."
    yield text + edge * whole["at_edge"]
    yield shown.expectations(results)
    yield fold(shown.alternatives(results))


def parts(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    yield figures
    if surface_of(findings) is None:
        return
    yield from (shown.effects(findings), anova(findings, findings.model), shown.adequacy(findings))
    yield coefficients(findings, findings.model, "coded")
    yield fold(coefficients(findings, findings.model, "natural"))
    yield fold(shown.canonical(findings))
    wanted = findings.rows("optimisation")["goal"].tolist()
    for goal in ("maximum", "minimum"):
        yield shown.path(findings, goal) if goal in wanted else fold(shown.path(findings, goal))
    yield from (fold(anova(findings, other)) for other in findings.summary if other != findings.model)


def named_parts(findings: Findings) -> Iterator[PageElement]:
    """Where the winner is no surface."""
    if surface_of(findings) is not None:
        return
    if findings.results.predictors.kind == "named":
        yield coefficients(findings, findings.model, "natural")
        yield anova(findings, findings.model)
    for other in findings.summary:
        if findings.results.models[findings.response, other].calibration.design:
            yield fold(anova(findings, other))


def surface_of(findings: Findings) -> Design | None:
    """A blend has a design too, which serves its distances alone."""
    return findings.calibration.design


def _listed(items: Sequence[str]) -> str:
    return series(items) if len(items) <= _MOST_NAMED else list_names(items, _MOST_NAMED)


def _what_matters(findings: Findings, design: Design, anova: dict[str, Record]) -> Iterator[str]:
    effects = shown.ranked_effects(findings)
    if judged := [row for row in effects if row["method"]]:
        active = [row for row in judged if row["active"]]
        sizes = _listed([f"{r['term']} ({shown.effect_size(r, effects)})" for r in active or judged[:5]])
        margin = "Lenth's margin" if judged[0]["method"] == LENTH else "the replicates' margin"
        if len({f"{row['margin']:.6g}" for row in judged}) == 1:
            margin += f" of {number(judged[0]['margin'])}"
        if active:
            yield f"Active effects, beyond {margin}: {sizes}."
        else:
            yield f"No effect on its own is beyond {margin}. The largest are {sizes}."
    if not findings.results.study.models[findings.model].least_squares:
        terms = [design.term_name(term) for term in design.terms if not design.factors[term[0]].block]
        if design.mixture:
            terms.insert(0, design.factors[design.mixture.parts[0]].name)
        if len(findings.rows("notes", model=findings.model, topic="reduction")):
            yield f"No term stands out in the reduction; the strongest gives the model {_listed(terms)}."
        else:
            yield f"Reduction keeps {_listed(terms)}."
    elif len(judged) < len(effects) or not any(row["active"] or row["method"] != LENTH for row in judged):
        others = ["model", *(factor.name for factor in design.factors if factor.block)]
        rows = [row for term, row in anova.items() if row["error"] in _ERRORS and term not in others]
        tested = sorted((row for row in rows if pd.notna(row["p_value"])), key=lambda row: row["p_value"])
        for weak, group in groupby(tested, lambda row: row["p_value"] >= ALPHA):
            tests = [f"{row['term']} ({p_statement(row['p_value'])})" for row in group]
            yield f"{'Not significant' if weak else 'Significant at 5%'}: {_listed(tests)}."
        if untested := [row["term"] for row in rows if pd.isna(row["p_value"])]:
            yield f"No error is left to test {_listed(untested)}."
        if between := [row["term"] for row in rows if row["error"] == WHOLE_PLOTS and row["error_df"]]:
            yield f"In this split plot, the whole plots' own error tests {_listed(between)}."


def _aliases(findings: Findings) -> Iterator[str]:
    chains = shown.alias_chains(findings, 2)
    if words := chains.pop("I", []):
        yield f"The design is a fraction, with I = {' = '.join(words[:3])}{' = …' * (len(words) > 3)}."
    if chains:
        order = {row["term"]: place for place, row in enumerate(shown.ranked_effects(findings))}
        terms = sorted(chains, key=lambda term: order.get(term, len(order)))
        named = [" = ".join([term, *chains[term]]) for term in terms]
        more = "; and more in aliases.csv" * (len(named) > 7)
        yield f"It cannot tell these apart: {'; '.join(named[:7])}{more}."
    r = findings.rows("aliases", model=findings.model)["correlation"].abs()
    if (r < 1).any():
        yield f"Main effects are partly aliased with interactions (|r| ≤ {r[r < 1].max():.2f}; aliases.csv)."


def _fit(findings: Findings, anova: dict[str, Record]) -> Iterator[str]:
    model = findings.model
    for term in ("curvature", "lack of fit"):
        if term in anova and pd.notna(p := anova[term]["p_value"]):
            yield f"There is {'no evidence of ' * (p >= ALPHA)}{term} ({p_statement(p)})."
            if p < ALPHA:
                break
    row, transform = records(findings.rows("adequacy", model=model))[0], findings.summary[model]["transform"]
    sd = number(row["residual_sd"])
    sd = amount(sd, findings.unit) if transform == "none" else f"{sd} on the {transform} scale"
    adjusted = findings.metrics[model, "calibration"]["R2_adj"]
    predicted = findings.metrics[model, "cv"]["R2_predicted"]
    if pd.notna(row["residual_sd"]):
        left_out = estimate(predicted) if pd.notna(predicted["value"]) else "undefined"
        sd += " (both strata together)" * (WHOLE_PLOTS in anova)
        yield f"Over {count(row['n'], 'run')}, the residual sd is {sd},"
        yield f"adjusted R² is {estimate(adjusted)} and predicted R² is {left_out}."
    profile = findings.rows("boxcox", model=model, plausible=True)
    plausible = [name for power, name in _POWERS.items() if power in profile["power"].tolist()]
    if plausible and transform not in plausible:
        yield f"The Box–Cox profile favours transform: {plausible[0]}."


def _shape(findings: Findings, design: Design) -> Iterator[str]:
    rows, study = records(findings.rows("optimum", model=findings.model)), findings.results.study
    if rows:
        amounts = (amount(shown.setting(findings, row), study.factor_unit(row["factor"])) for row in rows)
        place = series(f"{row['factor']} = {each}" for row, each in zip(rows, amounts, strict=True))
        error = findings.metrics[findings.model, "calibration"]["RMSEC"]["value"]
        decimals = min(decimals_for(error), decimals_for(rows[0]["prediction"], 6))
        value = amount(number(rows[0]["prediction"], decimals), findings.unit)
        value += "".join(f" for {each.name} {each.levels[0]}" for each in design.factors if each.block)
        if averaged := [factor.name for factor in design.factors if factor.levels and not factor.block]:
            value += f", averaged over {series(averaged)}"
        point = {
            "saddle": "a saddle point, which is no optimum,",
            "ridge": "a ridge, and no single optimum. The ridge is nearest to the centre",
        }.get(rows[0]["nature"], f"a {rows[0]['nature']}")
        yield f"The surface has {point} at {place}, where the fitted {findings.response} is {value}."
        beyond = "That lies outside the design, so it is an extrapolation."
        yield "That lies inside the design." if rows[0]["inside"] else beyond
    if not (rows and rows[0]["inside"] and rows[0]["nature"] in ("maximum", "minimum")):
        if len(findings.rows("path", model=findings.model)):
            yield "The report gives the paths of steepest ascent and descent."
        if study.optimise is None:
            yield "For the best setting in the region, add goals under optimise."
