"""What the numbers themselves give cause to say. A warning must be rare on sound data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.base.wording import count
from calfold.calibration.assessment import Domain
from calfold.config.study import WHOLE_PROCEDURE
from calfold.metrics.inference import ALPHA

SOURCES = {
    "prediction": "the prediction block",
    "double-cv": "double cross-validation",
    "cv": "cross-validation",
}
_CLEARLY = 0.01  # the level of a test that raises a warning
_WORTH_CORRECTING = 0.15  # of the mean squared error
_FLAGGED_BY_CHANCE = {"calibration": 0.05, "prediction": 0.025}  # of real samples, over all kinds of flag
_GROSS_DISTANCE, _GROSS_RESIDUAL = 5, 6  # times the limit; studentized


def model_concerns(metrics: pd.DataFrame) -> Iterator[Note]:
    """From one model's rows, on the best-held-out source that it has."""
    source = next(source for source in SOURCES if (metrics["source"] == source).any())
    found, where = metrics[metrics["source"] == source].set_index("metric"), SOURCES[source]
    value, p = found["value"], found["p_value"]
    if p["bias"] < ALPHA:
        amount = f"{value['bias']:+.2g} {found['unit']['bias']}".rstrip()
        text = f"The bias in {where}, {amount}, is significant (p = {p['bias']:.2g})."
        yield Note("bias", text, p["bias"] < _CLEARLY)
    if p["slope"] < ALPHA:
        text = f"In {where}, the slope of reference on prediction, {value['slope']:.3g}, differs from 1"
        # What a slope correction would take off the sum of squared errors.
        gain = (1 - 1 / value["slope"]) ** 2 * value["squared_correlation"] * value["TSS"]
        matters = p["slope"] < _CLEARLY and gain > _WORTH_CORRECTING * value["RSS"]
        yield Note("slope", f"{text} (p = {p['slope']:.2g}).", bool(matters))
    if value["R2"] <= 0:
        text = f"In {where}, R² is {value['R2']:.3g}: no better than the references' mean."
        yield Note("chance", text, warning=True)
    if "coverage" in value and _beyond_chance(1 - value["coverage"], found["n_units"]["coverage"], ALPHA):
        text = (
            f"The 95% prediction intervals cover only {value['coverage']:.0%} of the prediction block. "
            "Do not rely on them for such samples: add samples like these to the calibration."
        )
        yield Note("coverage", text, warning=True)
    inner = metrics[(metrics["source"] == "double-cv") & (metrics["metric"] == "RMSECV")]
    if source == "prediction" and len(inner):
        rmsep, rmsecv = found.loc["RMSEP"], inner.iloc[0]
        if rmsep["lower"] > rmsecv["upper"] or rmsep["upper"] < rmsecv["lower"]:
            text = (
                f"RMSEP, {rmsep['value']:.3g}, and the RMSECV of double cross-validation, "
                f"{rmsecv['value']:.3g}, disagree beyond their 95% intervals. The blocks hold different "
                "kinds of sample, or one has an outlier. Until you know which, expect the larger error."
            )
            yield Note("disagreement", text, warning=True)


def procedure_concerns(metrics: pd.DataFrame, winner: str | None) -> Iterator[Note]:
    """Without a prediction block, the headline is the whole procedure's, which can fail alone."""
    r2 = metrics[metrics["metric"] == "R2"].set_index(["model", "source"])["value"].to_dict()
    whole = r2.get((WHOLE_PROCEDURE, "double-cv"), 1)
    if whole <= 0 < r2[winner, "double-cv"] and (winner, "prediction") not in r2:
        text = (
            f"With the choice among models repeated in each fold, R² is {whole:.3g}: worse than predicting "
            "the references' mean. These data are too few to choose among the models. "
            "Declare one, or add samples."
        )
        yield Note("chance", text, warning=True)


def permutation_concerns(p: float, shuffles: int) -> Iterator[Note]:
    if p > ALPHA and 1 / (shuffles + 1) > ALPHA:
        text = f"With only {shuffles} shuffles, the permutation test cannot reach p = 0.05."
        yield Note("permutations", text)
    elif p > ALPHA:
        text = f"The model is no better than chance: the permutation test gives p = {p:.2g}."
        yield Note("chance", text, warning=True)


def flag_concerns(diagnostics: pd.DataFrame, domain: Domain, specimens: dict[str, int]) -> Iterator[Note]:
    """Some samples of any block are flagged. Too many, or a gross one, is a warning."""
    for source, rows in diagnostics.groupby("source"):
        flagged, block = rows[rows["flag"] != ""], str(source)
        excess = np.fmax(flagged["T2"] / domain.t2_new[-1], flagged["Q"] / (domain.q[-1] or np.inf))
        flagged = flagged.iloc[np.argsort(-np.asarray(excess), kind="stable")]  # name the worst
        far = flagged["T2"] > _GROSS_DISTANCE * domain.t2_new[-1]
        far |= flagged["Q"] > _GROSS_DISTANCE * domain.q[-1]
        if block == "calibration":  # a fitted row's T² and residual have a ceiling, which a gross one nears
            r, n = flagged["studentized_residual"].abs(), len(rows)
            far |= (r > min(_GROSS_RESIDUAL, 0.75 * np.sqrt(n))) | ((flagged["T2"] > 0.9 * n) & (n > 30))
        if far.any():
            text = f"Far from all the others, and kept, in the {block} block: {_names(flagged[far])}."
            text += " Check the records, and list any faulty one under data.exclude."
            yield Note("flagged", text, warning=True)
        if len(flagged):
            text = f"Flagged as unusual, and kept, in the {block} block: {_names(flagged)}."
            many = _beyond_chance(len(flagged) / len(rows), specimens[block], _FLAGGED_BY_CHANCE[block])
            why = " That is more than chance gives: see whether they are another kind of sample."
            yield Note("flagged", text + why * many, warning=many)


def range_concerns(blocks: pd.DataFrame) -> Iterator[Note]:
    if outside := int(blocks["outside_range"].sum()):
        calibration, prediction = blocks.iloc[0], blocks.iloc[-1]
        # Of exchangeable samples, 2/(n + 1) lie outside the range of n others, and often twice that.
        chance = min(4 / (calibration["n_units"] + 1), 1)
        many = _beyond_chance(outside / prediction["n"], prediction["n_units"], chance)
        text = f"The reference lies outside the calibration range for {count(outside, 'prediction sample')}."
        yield Note("range", text + " Calibrate over the range that you need." * many, warning=many)
    if earlier := int(blocks["calibrated_earlier"].sum()):
        text = (
            f"{earlier:,} of the {blocks['n'].iloc[-1]:,} prediction samples calibrated an earlier version "
            "of this study. They may have swayed your choices, which makes RMSEP optimistic. Report that, or "
            "go back to the earlier split."
        )
        yield Note("earlier calibration", text, warning=True)


def _beyond_chance(share: float, specimens: int, chance: float) -> bool:
    return bool(bdtrc(round(share * specimens) - 1, int(specimens), chance) < _CLEARLY)


def _names(rows: pd.DataFrame) -> str:
    return list_names(rows["sample"].tolist(), 6)
