"""Whether a model predicts held-out samples better than chance does, and by enough to be of use."""

import math
from collections.abc import Iterator

from calfold.base.notes import Note
from calfold.base.rounding import estimate, p_statement
from calfold.base.wording import count
from calfold.config.study import WHOLE_PROCEDURE
from calfold.metrics.inference import ALPHA
from calfold.results.tables.records import Record
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.margin import new_season_error
from calfold.results.wording import SOURCES

# Values of R², on held-out samples.
_USELESS = 0.1  # the error is 95% of the references' sd
_RARE_BY_CHANCE = 0.3
WEAK = 0.5  # an RPD of 1.4


def chance_concerns(findings: Findings, model: str, shuffles_count: bool) -> Iterator[Note]:
    """Warn if no held-out source shows that a model predicts, or if the best shows that it does so poorly.

    `shuffles_count` is false for a blend, whose permutation test is that of one member.
    """
    best = _best_r2(findings, model)
    if best is None:
        return
    p = findings.summary[model]["permutation_p"] if shuffles_count else math.nan
    test = findings.metrics.get((model, "prediction"), {}).get("R2")
    passes_test = test is not None and test["value"] >= WEAK and test["lower"] > 0
    is_significant = p <= ALPHA or best["lower"] > 0 or passes_test
    evidence = f"R² is {estimate(best)} in {_where(best)}"
    if p > ALPHA:
        evidence += f", and the permutation test gives {p_statement(p)}"

    if best["value"] < (_USELESS if is_significant else _RARE_BY_CHANCE):
        degree = "hardly better" if is_significant else "no better"
        yield Note("chance", f"The model is {degree} than chance: {evidence}.", warning=True)
    elif not is_significant:
        samples = count(best["n_units"], "sample")
        yield Note("few samples", f"With {samples}, a fit by chance is not ruled out: {evidence}.", True)
    elif best["value"] < WEAK:
        yield Note("weak", f"The model explains under half of the variation: {evidence}.", warning=True)


def _best_r2(findings: Findings, model: str) -> Record | None:
    """Return the row of R² from cross-validation, or from the prediction block where that speaks for more.

    Faulty calibration rows can hide a sound model. A small block often reaches a low R² by chance.
    """
    sources = findings.sources(model)
    r2s = {source: findings.metrics[model, source]["R2"] for source in sources}
    own = r2s.get("double-cv") or r2s.get("cv")
    test = r2s.get("prediction")
    if own is None or math.isnan(own["value"]):
        return test if test and not math.isnan(test["value"]) else None
    if test and own["value"] < WEAK <= test["value"]:
        return test
    return own


def _where(row: Record) -> str:
    name = SOURCES[row["source"]]
    return f"the {name}" if row["source"] == "prediction" else name


def procedure_concerns(findings: Findings) -> Iterator[Note]:
    """Warn if the choice among models fails, where the winner itself does not.

    That matters without a prediction block, since the headline is then the whole procedure's.
    """
    headline = findings.headline
    if headline is None or headline["model"] != WHOLE_PROCEDURE:
        return
    whole = findings.metrics[WHOLE_PROCEDURE, "double-cv"]["R2"]
    if whole["value"] <= 0 < findings.metrics[findings.model, "double-cv"]["R2"]["value"]:
        text = f"With the choice among models repeated in each fold, R² falls to {estimate(whole)}."
        yield Note("choice", text, warning=True)


def season_concerns(findings: Findings) -> Iterator[Note]:
    """Warn if the winner predicts a new season no better than the mean does."""
    error = new_season_error(findings)
    if error is None:
        return
    r2 = findings.metrics[findings.model, error["source"]]["R2"]
    if r2["value"] <= 0:
        text = f"In a season or run that the model has not seen, R² falls to {estimate(r2)}."
        yield Note("season", text, warning=True)
