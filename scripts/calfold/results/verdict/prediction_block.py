"""Whether the prediction block bears out what cross-validation promised, and if not, the likely cause."""

from collections.abc import Iterator

from scipy.special import bdtrc

from calfold.base.notes import Note
from calfold.base.rounding import estimate, number
from calfold.base.wording import amount, count
from calfold.metrics.inference import ALPHA
from calfold.results.tables.records import Record, records
from calfold.results.verdict.chance import WEAK
from calfold.results.verdict.findings import Findings
from calfold.split.designed import DESIGNED

_CLEARLY = 0.01  # the level of a test that raises a warning
# A large block makes any difference significant, so each must also be large enough to matter.
_WORSE = 1.5  # RMSEP over the expected error
_BETTER = 2  # the expected error over RMSEP
_LEAST_COVERAGE = 0.8
_MOST_OUTSIDE = 0.2  # of the block, beyond the calibration range
_MOST = 0.5  # of the block's scans
_NEARLY_ALL = 0.8
_FEWEST_TO_BE_A_KIND = 5  # specimens
_SHARE_OF_BIAS = 1 / 3  # of the mean squared error, from which a bias is the cause


def block_concerns(findings: Findings, model: str) -> Iterator[Note]:
    """Compare a model's prediction block with its cross-validation. One trouble gets one warning."""
    rmsep = findings.rmse(model, "prediction")
    rmsecv = findings.rmse(model, "double-cv") or findings.rmse(model, "cv")
    if rmsep is None or rmsecv is None:
        return
    test = findings.metrics[model, "prediction"]
    own_r2 = findings.metrics[model, rmsecv["source"]]["R2"]["value"]
    symptoms = _symptoms(test, _expected_error(findings, model, rmsecv), findings.unit)
    if symptoms:
        topic, cause = _likely_cause(findings, model)
        yield Note(topic, " ".join([*symptoms, cause]).rstrip(), warning=True)
        # R² alone would condemn a sound model for a block of a narrow range.
        if test["R2"]["value"] <= 0 and rmsep["value"] >= findings.rows("blocks")["sd"].iloc[0]:
            text = f"In the prediction block, R² is {estimate(test['R2'])}: the model fails its test."
            yield Note("failed test", text, warning=True)
    elif _share_of_unlike_scans(findings, model) > _NEARLY_ALL and rmsep["n_units"] >= _FEWEST_TO_BE_A_KIND:
        text = "Nearly all scans of the prediction block are unlike those of the calibration."
        yield Note("unlike scans", text, warning=True)
    elif rmsecv["value"] > _BETTER * rmsep["value"] and rmsecv["lower"] > rmsep["upper"]:
        text = f"RMSEP, {estimate(rmsep)}, is far below the error in cross-validation, {estimate(rmsecv)}."
        # It matters where the verdict rests on the test alone.
        yield Note("easy test", text, warning=bool(own_r2 < WEAK))
    elif test["R2"]["value"] <= 0 < own_r2:
        text = (
            f"R² is {estimate(test['R2'])} in the prediction block, whose {rmsep['n_units']:,} samples "
            "are too few or too alike to tell whether the model fails."
        )
        yield Note("small test", text, warning=True)


def _expected_error(findings: Findings, model: str, rmsecv: Record) -> Record:
    """Return the largest error that the calibration block foretold, be it that of a new season."""
    of_seasons = [findings.rmse(model, source) for source in ("cv-by", "cv-runs")]
    return max([rmsecv, *filter(None, of_seasons)], key=lambda row: row["value"])


def _symptoms(test: dict[str, Record], expected: Record, unit: str) -> list[str]:
    """Say in which ways the prediction block, whose metrics are `test`, is clearly worse than expected."""
    rmsep = test["RMSEP"]
    bias = test["bias"]
    is_worse = rmsep["value"] > _WORSE * expected["value"] and rmsep["lower"] > expected["upper"]
    is_biased = abs(bias["value"]) > expected["value"] and bias["p_value"] < _CLEARLY
    symptoms = []
    if is_worse or is_biased:
        symptoms.append(
            f"RMSEP is {amount(estimate(rmsep), unit)}, where cross-validation gave {estimate(expected)}."
        )
    coverage = test.get("coverage")
    if coverage and _covers_too_little(coverage):
        symptoms.append(f"The 95% intervals cover only {coverage['value']:.0%} of the prediction block.")
    return symptoms


def _covers_too_little(coverage: Record) -> bool:
    share = coverage["value"]
    return share < _LEAST_COVERAGE and _beyond_chance(1 - share, coverage["n_units"], ALPHA)


def _likely_cause(findings: Findings, model: str) -> tuple[str, str]:
    """Return the topic of the warning about a prediction block that fares badly, and what points to it."""
    unlike = _share_of_unlike_scans(findings, model)
    test = findings.metrics[model, "prediction"]
    bias = test["bias"]
    if findings.results.study.split.method in DESIGNED:  # one collection has one instrument and season
        return "uneven split", ""
    if bias["p_value"] < _CLEARLY and bias["value"] ** 2 > _SHARE_OF_BIAS * test["MSE"]["value"]:
        topic = "bias"
        cause = f"Much of the error is a bias of {amount(number(bias['value']), findings.unit)}."
    else:
        topic = "disagreement"
        cause = ""
    if unlike > _MOST:
        topic = "unlike scans"
        cause += f" Of the block's scans, {unlike:.0%} are unlike those of the calibration."
    return topic, cause.lstrip()


def _share_of_unlike_scans(findings: Findings, model: str) -> float:
    """Return the share of the block's spectra that lie outside the calibration, whatever their prediction."""
    if not findings.has_spectra:
        return 0
    flags = findings.rows("diagnostics", model=model, source="prediction")["flag"]
    return float((~flags.isin(["", "prediction"])).mean())


def range_concerns(findings: Findings) -> Iterator[Note]:
    """Remark on prediction samples beyond the calibration range. More than chance gives is a warning."""
    blocks = records(findings.rows("blocks"))
    outside = int(findings.rows("blocks")["outside_range"].sum())
    if not outside:
        return
    calibration, prediction = blocks
    # Of exchangeable samples, 2/(n + 1) lie outside the range of n others, and often twice that.
    chance = min(4 / (calibration["n_units"] + 1), 1)
    share = outside / prediction["n"]
    many = share > _MOST_OUTSIDE and _beyond_chance(share, prediction["n_units"], chance)
    text = f"The reference lies outside the calibration range for {count(outside, 'prediction sample')}."
    yield Note("range", text, warning=many)


def _beyond_chance(share: float, specimens: int, chance: float) -> bool:
    """Say whether this share of the specimens is clearly more than `chance`, by a binomial test."""
    return bool(bdtrc(round(share * specimens) - 1, int(specimens), chance) < _CLEARLY)
