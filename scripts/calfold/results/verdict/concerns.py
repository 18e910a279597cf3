"""What the numbers themselves give cause to say. A warning must be rare on sound data."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.base.wording import count
from calfold.calibration.assessment import Domain
from calfold.config.study import WHOLE_PROCEDURE
from calfold.metrics.inference import ALPHA

HELD_OUT_PHRASES = {  # how a sentence names each source, from the most held out to the least
    "prediction": "the prediction block",
    "double-cv": "double cross-validation",
    "cv": "cross-validation",
}
_CLEARLY = 0.01  # the level of a test that raises a warning
_WORTH_CORRECTING = 0.15  # of the mean squared error
_FLAGGED_BY_CHANCE = {"calibration": 0.05, "prediction": 0.025}  # of real samples, over all kinds of flag
_GROSS_DISTANCE = 5  # times the limit
_GROSS_RESIDUAL = 6  # studentized


def model_concerns(metrics: pd.DataFrame) -> Iterator[Note]:
    """Judge one model by its rows of metrics.csv, on the best-held-out source that it has."""
    source = next(source for source in HELD_OUT_PHRASES if (metrics["source"] == source).any())
    held_out = metrics[metrics["source"] == source].set_index("metric")
    where = HELD_OUT_PHRASES[source]
    yield from _bias_concerns(held_out, where)
    yield from _slope_concerns(held_out, where)
    r2 = held_out["value"]["R2"]
    if r2 <= 0:
        text = f"In {where}, R² is {r2:.3g}: no better than the references' mean."
        yield Note("chance", text, warning=True)
    if "coverage" in held_out.index:
        yield from _coverage_concerns(held_out["value"]["coverage"], held_out["n_units"]["coverage"])
    double_cv = metrics[(metrics["source"] == "double-cv") & (metrics["metric"] == "RMSECV")]
    if source == "prediction" and len(double_cv):
        yield from _disagreement_concerns(held_out.loc[["RMSEP"]].iloc[0], double_cv.iloc[0])


def _bias_concerns(held_out: pd.DataFrame, where: str) -> Iterator[Note]:
    """Remark on a significant bias. It is a warning if it is clearly so."""
    p = held_out["p_value"]["bias"]
    if p < ALPHA:
        amount = f"{held_out['value']['bias']:+.2g} {held_out['unit']['bias']}".rstrip()
        text = f"The bias in {where}, {amount}, is significant (p = {p:.2g})."
        yield Note("bias", text, warning=bool(p < _CLEARLY))


def _slope_concerns(held_out: pd.DataFrame, where: str) -> Iterator[Note]:
    """Remark on a slope other than 1. It is a warning if it is clear, and worth correcting."""
    p = held_out["p_value"]["slope"]
    if p < ALPHA:
        value = held_out["value"]
        # What a slope correction would take off the sum of squared errors.
        gain = (1 - 1 / value["slope"]) ** 2 * value["squared_correlation"] * value["TSS"]
        matters = p < _CLEARLY and gain > _WORTH_CORRECTING * value["RSS"]
        text = (
            f"In {where}, the slope of reference on prediction, {value['slope']:.3g}, differs from 1 "
            f"(p = {p:.2g})."
        )
        yield Note("slope", text, warning=bool(matters))


def _coverage_concerns(coverage: float, specimens: int) -> Iterator[Note]:
    """Warn if the prediction intervals miss more samples than chance explains."""
    if _beyond_chance(1 - coverage, specimens, ALPHA):
        text = (
            f"The 95% prediction intervals cover only {coverage:.0%} of the prediction block. "
            "Do not rely on them for such samples: add samples like these to the calibration."
        )
        yield Note("coverage", text, warning=True)


def _disagreement_concerns(rmsep: pd.Series, rmsecv: pd.Series) -> Iterator[Note]:
    """Warn if the intervals of RMSEP and of double cross-validation's RMSECV do not overlap."""
    if rmsep["lower"] > rmsecv["upper"] or rmsep["upper"] < rmsecv["lower"]:
        text = (
            f"RMSEP, {rmsep['value']:.3g}, and the RMSECV of double cross-validation, "
            f"{rmsecv['value']:.3g}, disagree beyond their 95% intervals. The blocks hold different "
            "kinds of sample, or one has an outlier. Until you know which, expect the larger error."
        )
        yield Note("disagreement", text, warning=True)


def procedure_concerns(metrics: pd.DataFrame, winner: str | None) -> Iterator[Note]:
    """Warn if the whole procedure fails where its winner does not.

    That matters without a prediction block, since the headline is then the whole procedure's.
    """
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
    """Warn if a model fails its permutation test, unless the shuffles were too few for any to pass."""
    lowest_p = 1 / (shuffles + 1)
    if p > ALPHA and lowest_p > ALPHA:
        text = f"With only {shuffles} shuffles, the permutation test cannot reach p = 0.05."
        yield Note("permutations", text)
    elif p > ALPHA:
        text = f"The model is no better than chance: the permutation test gives p = {p:.2g}."
        yield Note("chance", text, warning=True)


def flag_concerns(diagnostics: pd.DataFrame, domain: Domain, specimens: Mapping[str, int]) -> Iterator[Note]:
    """Name the flagged samples of each block. Any block has some: too many, or a gross one, is a warning.

    `specimens` counts the independent samples, by block.
    """
    for source, rows in diagnostics.groupby("source"):
        block = str(source)
        flagged = _farthest_first(rows[rows["flag"] != ""], domain)
        if not len(flagged):
            continue
        gross = flagged[_is_gross(flagged, domain, block, len(rows))]
        if len(gross):
            text = (
                f"Far from all the others, and kept, in the {block} block: {_names(gross)}. "
                "Check the records, and list any faulty one under data.exclude."
            )
            yield Note("flagged", text, warning=True)
        text = f"Flagged as unusual, and kept, in the {block} block: {_names(flagged)}."
        many = _beyond_chance(len(flagged) / len(rows), specimens[block], _FLAGGED_BY_CHANCE[block])
        if many:
            text += " That is more than chance gives: see whether they are another kind of sample."
        yield Note("flagged", text, warning=many)


def _farthest_first(rows: pd.DataFrame, domain: Domain) -> pd.DataFrame:
    """Sort rows of diagnostics by the larger of T² and Q, each as a multiple of its limit."""
    excess = np.fmax(rows["T2"] / domain.t2_new[-1], rows["Q"] / (domain.q[-1] or np.inf))
    return rows.iloc[np.argsort(-np.asarray(excess), kind="stable")]


def _is_gross(flagged: pd.DataFrame, domain: Domain, block: str, n: int) -> pd.Series:
    """Mark those flagged rows, of a block of n, that lie far from all the others."""
    gross = flagged["T2"] > _GROSS_DISTANCE * domain.t2_new[-1]
    gross |= flagged["Q"] > _GROSS_DISTANCE * domain.q[-1]
    if block == "calibration":  # a fitted row's T² and residual have a ceiling, which a gross one nears
        gross |= flagged["studentized_residual"].abs() > min(_GROSS_RESIDUAL, 0.75 * np.sqrt(n))
        if n > 30:
            gross |= flagged["T2"] > 0.9 * n
    return gross


def range_concerns(blocks: pd.DataFrame) -> Iterator[Note]:
    """Remark on prediction samples beyond the calibration range, or that calibrated an earlier version."""
    calibration = blocks.iloc[0]
    prediction = blocks.iloc[-1]
    outside = int(blocks["outside_range"].sum())
    if outside:
        # Of exchangeable samples, 2/(n + 1) lie outside the range of n others, and often twice that.
        chance = min(4 / (calibration["n_units"] + 1), 1)
        many = _beyond_chance(outside / prediction["n"], prediction["n_units"], chance)
        text = f"The reference lies outside the calibration range for {count(outside, 'prediction sample')}."
        if many:
            text += " Calibrate over the range that you need."
        yield Note("range", text, warning=many)
    earlier = int(blocks["calibrated_earlier"].sum())
    if earlier:
        text = (
            f"{earlier:,} of the {prediction['n']:,} prediction samples calibrated an earlier version "
            "of this study. They may have swayed your choices, which makes RMSEP optimistic. Report that, or "
            "go back to the earlier split."
        )
        yield Note("earlier calibration", text, warning=True)


def scoring_concerns(scorings: pd.DataFrame) -> Iterator[Note]:
    """Warn if other configurations have been scored on the same prediction samples."""
    for configurations in scorings["configurations_scored"]:
        if configurations > 1:
            text = (
                f"{configurations} configurations, this one included, have been scored on these prediction "
                "samples. Choosing among them by RMSEP would make it optimistic."
            )
            yield Note("scorings", text, warning=True)


def _beyond_chance(share: float, specimens: int, chance: float) -> bool:
    """Say whether this share of the specimens is clearly more than `chance`, by a binomial test."""
    return bool(bdtrc(round(share * specimens) - 1, int(specimens), chance) < _CLEARLY)


def _names(rows: pd.DataFrame) -> str:
    return list_names(rows["sample"].tolist(), 6)
