"""Which of a design's terms matter, and which it cannot tell apart."""

from collections.abc import Iterator, Sequence

import pandas as pd

from calfold.base.names import list_names
from calfold.base.rounding import decimals_for, number, p_statement, p_value
from calfold.base.wording import series
from calfold.designs.analyse.anova import WHOLE_PLOTS
from calfold.designs.analyse.concerns import NO_EFFECT
from calfold.designs.analyse.effects import LENTH, RESIDUAL_ERROR
from calfold.methods.design import Design
from calfold.metrics.inference import ALPHA
from calfold.report.designs.fit import anova_by_term, scale_name
from calfold.report.parts import ColumnFormats, PageTable, tabulate
from calfold.report.tables import MOST_ROWS, notes_if_cut
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings

_MOST_TERMS = 10  # that a sentence names
_MOST_CHAINS = 4  # of aliases, for the largest effects
_MOST_WORDS = 3  # of a defining relation
_ERROR_TERMS = ("residual", WHOLE_PLOTS)  # against which a term is tested
_MARGINS = {
    LENTH: "Lenth's margin",
    RESIDUAL_ERROR: "the residual's margin",
    "replicates": "the replicates' margin",
}
_STANDARD_ERRORS = {
    LENTH: "Lenth's pseudo standard error",
    RESIDUAL_ERROR: "From the model's residual, its standard error",
    "replicates": "From the replicates, its standard error",
}


def describe_terms(findings: Findings, design: Design) -> Iterator[str]:
    """Yield the sentences that say which terms matter: by the reduction, else by margins, else by F tests."""
    effects = _ranked_effects(findings)
    judged = [row for row in effects if row["method"]]  # those that have a margin
    if _is_reduced(findings):
        yield from _describe_reduction(findings, design, effects)
        return
    if judged:
        yield _describe_margins(judged, largest=effects[0])
    if not judged or len(judged) < len(effects):
        yield from _describe_f_tests(findings, design)


def _is_reduced(findings: Findings) -> bool:
    return not findings.results.study.models[findings.model].least_squares


def _describe_margins(judged: list[Record], largest: Record) -> str:
    """Name the active effects with their margin, or else the largest five."""
    active = [row for row in judged if row["active"]]
    if not active:
        return f"The largest effects, which may be chance, are {_with_sizes(judged[:5], largest)}."
    margin = _MARGINS[judged[0]["method"]]
    distinct_margins = {f"{row['margin']:.6g}" for row in judged}
    if len(distinct_margins) == 1:
        margin += f" of {number(judged[0]['margin'])}"
    return f"Active effects, beyond {margin}: {_with_sizes(active, largest)}."


def _describe_reduction(findings: Findings, design: Design, effects: list[Record]) -> Iterator[str]:
    """Name the terms that the reduction kept, and say how sure that choice is."""
    terms = [design.term_name(term) for term in design.terms if not design.factors[term[0]].block]
    if design.mixture:  # its first part has no term of its own
        terms.insert(0, design.factors[design.mixture.parts[0]].name)
    kept = [row for row in effects if row["term"] in terms]
    if len(kept) == len(terms):
        kind = "effects"
        named = _with_sizes(kept, largest=effects[0])
    else:
        kind = "terms"
        named = _listed(terms)

    topics = {row["topic"]: row["text"] for row in records(findings.rows("notes", model=findings.model))}
    if "reduction" in topics or NO_EFFECT in topics:
        yield f"The likeliest {kind}, which may be chance: {named}."
        return
    yield f"Active {kind}: {named}."
    names = [factor.name for factor in design.factors]
    factors = [row for row in _ranked_probabilities(findings) if row["term"] in names]
    active = [_with_probability(row) for row in factors if row["active"]]
    others = [_with_probability(row) for row in factors if not row["active"]]
    if active:
        text = f"The probability that a factor acts is {_listed(active)}"
        yield f"{text}; the next is {others[0]}." if others else f"{text}."
    if "rivals" in topics:
        yield topics["rivals"]


def _with_sizes(effects: list[Record], largest: Record) -> str:
    return _listed([f"{row['term']} ({_effect_size(row, largest)})" for row in effects])


def _with_probability(row: Record) -> str:
    return f"{_probability(row)} for {row['term']}"


def _probability(row: Record) -> str:
    """Give a term's probability to two decimals, but never as a certainty."""
    return "over 0.99" if row["probability"] > 0.995 else f"{row['probability']:.2f}"


def _describe_f_tests(findings: Findings, design: Design) -> Iterator[str]:
    """Sort the terms into the significant, the others, and those that cannot be tested."""
    left_out = ["model", *(factor.name for factor in design.factors if factor.block)]
    anova = anova_by_term(findings).values()
    rows = [row for row in anova if row["error"] in _ERROR_TERMS and row["term"] not in left_out]

    tested = [row for row in rows if pd.notna(row["p_value"])]
    tested.sort(key=lambda row: row["p_value"])
    significant = [_term_with_p(row) for row in tested if row["p_value"] < ALPHA]
    if significant:
        yield f"Significant at 5%: {_listed(significant)}."
    others = [_term_with_p(row) for row in tested if row["p_value"] >= ALPHA]
    if others:
        yield f"Not significant: {_listed(others)}."
    untested = [row["term"] for row in rows if pd.isna(row["p_value"])]
    if untested:
        yield f"No error is left to test {_listed(untested)}."
    between_plots = [row["term"] for row in rows if row["error"] == WHOLE_PLOTS and row["error_df"]]
    if between_plots:
        yield f"In this split plot, the whole plots' own error tests {_listed(between_plots)}."


def _term_with_p(row: Record) -> str:
    return f"{row['term']} ({p_statement(row['p_value'])})"


def _listed(terms: Sequence[str]) -> str:
    return series(terms) if len(terms) <= _MOST_TERMS else list_names(terms, _MOST_TERMS)


def describe_aliases(findings: Findings) -> Iterator[str]:
    """Yield the sentences that give a fraction's defining relation, and its full and partial aliases."""
    chains = _alias_chains(findings, order=2)
    words = chains.pop("I", [])
    if words:
        relation = " = ".join(words[:_MOST_WORDS])
        if len(words) > _MOST_WORDS:
            relation += " = …"
        yield f"The design is a fraction, with I = {relation}."
    if chains:
        ranks = {row["term"]: rank for rank, row in enumerate(_ranked_effects(findings))}
        terms = sorted(chains, key=lambda term: ranks.get(term, len(ranks)))
        named = [" = ".join([term, *chains[term]]) for term in terms[:_MOST_CHAINS]]
        if len(terms) > _MOST_CHAINS:
            named.append("and more in aliases.csv")
        yield f"It cannot tell these apart: {'; '.join(named)}."
    correlations = findings.rows("aliases", model=findings.model)["correlation"].abs()
    partial = correlations[correlations < 1]
    if len(partial):
        yield f"Main effects are partly aliased with interactions (|r| ≤ {partial.max():.2f}; aliases.csv)."


def effects_table(findings: Findings) -> PageTable:
    """Tabulate the effects of a two-level design, the largest first, with their aliases and margins."""
    rows = _ranked_effects(findings)
    chains = _alias_chains(findings, order=3)
    aliased = any(row["term"] in chains for row in rows)
    columns: ColumnFormats = {"Term": _marked_term}
    if aliased:
        columns["Aliased with"] = lambda row: list_names(chains.get(row["term"], []), 3)
    columns["Effect"] = lambda row: _effect_size(row, largest=rows[0])
    columns["Margin"] = lambda row: number(row["margin"])
    columns["p"] = lambda row: p_value(row["p_value"])

    rule = "if it is in the most probable model" if _is_reduced(findings) else "beyond its 95% margin"
    notes = [
        "An effect is the change from a contrast's low runs to its high, twice its coded coefficient.",
        f"Unless the runs as a whole show none, it is active {rule}.",
    ]
    one_for_each_method = {row["method"]: row for row in rows if row["method"]}
    for method, row in one_for_each_method.items():
        error = number(row["standard_error"])
        notes.append(f"{_STANDARD_ERRORS[method]} is {error}, on {row['df']:.3g} degrees of freedom.")
    notes += notes_if_cut(rows, "effects")
    caption = f"Effects on {scale_name(findings, findings.model)}"
    return tabulate(caption, rows[:MOST_ROWS], columns, text_columns=2 if aliased else 1, notes=notes)


def probabilities_table(findings: Findings) -> PageTable:
    """Tabulate each term's probability of being active. The table is empty unless the model was reduced."""
    rows = _ranked_probabilities(findings)
    columns: ColumnFormats = {"Term": _marked_term, "Probability": _probability}
    notes = ["A factor counts as active even if it acts only through an interaction or a square."]
    notes += notes_if_cut(rows, "screening")
    caption = f"Probability that each term acts on {scale_name(findings, findings.model)}"
    return tabulate(caption, rows[:MOST_ROWS], columns, notes=notes)


def _marked_term(row: Record) -> str:
    return f"{row['term']} (active)" if row["active"] else str(row["term"])


def _ranked_probabilities(findings: Findings) -> list[Record]:
    """Return the winner's rows of screening.csv, the most probable first."""
    rows = records(findings.rows("screening", model=findings.model))
    return sorted(rows, key=lambda row: -row["probability"])


def _ranked_effects(findings: Findings) -> list[Record]:
    """Return the winner's rows of effects.csv, the largest first."""
    rows = records(findings.rows("effects", model=findings.model))
    return sorted(rows, key=lambda row: -abs(row["effect"]))


def _effect_size(row: Record, largest: Record) -> str:
    """Give an effect with its sign, to the decimals that three digits of the largest take."""
    size = number(row["effect"], decimals_for(largest["effect"], 3))
    return f"+{size}" if row["effect"] > 0 else size


def _alias_chains(findings: Findings, order: int) -> dict[str, list[str]]:
    """Return each term's full aliases up to this order, and under I the defining words."""
    chains: dict[str, list[str]] = {}
    for row in records(findings.rows("aliases", model=findings.model)):
        if abs(row["correlation"]) == 1 and (row["order"] <= order or row["term"] == "I"):
            sign = "−" if row["correlation"] < 0 else ""
            chains.setdefault(row["term"], []).append(sign + row["alias"])
    return chains
