"""The table of a design's runs."""

from calfold.base.wording import labelled
from calfold.report.parts import PageTable
from calfold.results.verdict.findings import Findings

_MOST_RUNS = 500


def runs_table(findings: Findings) -> PageTable:
    """Tabulate each run's settings and result, in the order of the sheet."""
    predictors = findings.calibration.predictors
    shown = findings.results.shown[findings.response]
    lines = []
    for sample, settings, result in zip(
        shown.samples[:_MOST_RUNS], findings.inputs, shown.references, strict=False
    ):
        cells = [
            predictors.levels[name][int(value)] if name in predictors.levels else _as_typed(value)
            for name, value in zip(predictors.names, settings, strict=True)
        ]
        lines.append([sample, *cells, _as_typed(result)])
    factors = [labelled(name, findings.results.study.factor_unit(name)) for name in predictors.names]
    caption = "The runs" if len(lines) == len(shown.samples) else f"The first {len(lines)} runs"
    return PageTable(caption, ["Run", *factors, labelled(findings.response, findings.unit)], lines)


def _as_typed(value: float) -> str:
    return f"{value:.6g}".replace("-", "−")
