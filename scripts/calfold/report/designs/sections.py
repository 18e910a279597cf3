"""The two sections that hold a model's terms: that of a response surface, and that of any other model."""

from collections.abc import Iterator

from calfold.report.designs.effects import effects_table, probabilities_table
from calfold.report.designs.fit import adequacy_table, anova_table, coefficients_table
from calfold.report.designs.runs import runs_table
from calfold.report.designs.shape import canonical_table, path_table
from calfold.report.parts import Figures, PageElement, fold
from calfold.report.tables import summary
from calfold.results.verdict.findings import Findings


def surface_section(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    """Yield the figures and, if the winner is a response surface, the tables of its analysis."""
    yield figures
    design = findings.calibration.design
    if design is None:
        return
    if findings.results.predictors.kind == "named":
        yield fold(runs_table(findings))
    yield effects_table(findings)
    yield probabilities_table(findings)
    yield anova_table(findings, findings.model)
    yield adequacy_table(findings)
    if findings.is_design:  # any other model has this on the first screen
        yield fold(summary(findings))
    yield coefficients_table(findings, "coded")
    yield fold(coefficients_table(findings, "natural"))
    yield fold(canonical_table(findings))
    goals = findings.rows("optimisation")["goal"].tolist()
    for goal in ("maximum", "minimum"):
        path = path_table(findings, design, goal)
        yield path if goal in goals else fold(path)
    for model in findings.summary:
        if model != findings.model:
            yield fold(anova_table(findings, model))


def model_section(findings: Findings, figures: Figures) -> Iterator[PageElement]:
    """Yield the figures and, unless the surface's section has them, the tables of any named terms."""
    yield figures
    if findings.calibration.design is not None:
        return
    if findings.results.predictors.kind == "named":
        yield coefficients_table(findings, "natural")
        yield anova_table(findings, findings.model)
    for model in findings.summary:
        if findings.results.models[findings.response, model].calibration.design:
            yield fold(anova_table(findings, model))
