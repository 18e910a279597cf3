"""In plain words, what else bears on trusting the winner: its intervals, checks and learning curve."""

from calfold.base.rounding import decimals_for, number, p_statement
from calfold.base.wording import amount, count
from calfold.config.study import WHOLE_PROCEDURE
from calfold.results.verdict.findings import Findings


def describe_interval(findings: Findings) -> str:
    """Say how wide one prediction's interval is, what that depends on, and how many samples it covered."""
    interval = findings.calibration.interval
    if interval.half_width is None:
        return ""
    transform = findings.calibration.transform
    width = number(interval.half_width, decimals_for(interval.half_width))
    width = amount(width, findings.unit) if transform == "none" else f"{width} on the {transform} scale"
    text = f"Each prediction comes with a 95% interval of its own: ±{width}"
    if interval.method == "t":
        follows = "leverage" if interval.spread is None else "predicted value and leverage"
        text += f", or somewhat more. Its width follows the sample's {follows} (t interval)."
    elif interval.method == "kriging":
        text += " for a typical setting. It is narrower near a run, and wider far from any (kriging)."
    else:
        follows = "predicted value and its distance from the calibration samples"
        text += f" for a typical sample. Its width follows the sample's {follows} (conformal)."
    if findings.calibration.new_season:
        text += " It is wider in a new season."
    coverage = findings.metrics.get((findings.model, "prediction"), {}).get("coverage")
    if coverage:
        inside = round(coverage["value"] * coverage["n"])
        text += f" It covered {inside:,} of the {count(coverage['n'], 'prediction sample')}."
    return text


def describe_checks(findings: Findings) -> str:
    """Say what the permutation test and double cross-validation found, where they ran."""
    if findings.winner is None:
        return ""
    sentences = []
    summary = findings.summary[findings.winner]
    if summary["permutations"]:
        test = f"{p_statement(summary['permutation_p'])} with {count(summary['permutations'], 'shuffle')}"
        if findings.is_blend:
            sentences.append(f"The blend is judged by its own errors. Its PLS member alone has {test}.")
        else:
            sentences.append(f"The permutation test, which asks if chance could do as well, gives {test}.")
    picks = findings.rows("stability", model=WHOLE_PROCEDURE)
    if len(picks) and len(findings.rows("candidates")) > 1:
        agreeing = picks.loc[picks["chosen"].astype(bool), "folds"].sum()
        folds = picks["folds"].sum()
        sentences.append(
            f"Double cross-validation agreed with the final choice in {agreeing} of its {folds} outer folds."
        )
    return " ".join(sentences)


def more_samples(findings: Findings) -> str:
    """Say whether more samples would help, by what the learning curve gained in its last doubling."""
    curve = findings.rows("learning", model=findings.model)
    if len(curve) < 2:
        return ""
    last = curve.iloc[-1]
    distance_from_half = (curve["n"][:-1] - last["n"] / 2).abs()
    half = curve.iloc[int(distance_from_half.argmin())]
    rounding_error = 1e-9 * findings.rows("blocks")["sd"].iloc[0]
    if not half["RMSECV"] > rounding_error:  # or it is undefined
        return ""
    gain = 1 - last["RMSECV"] / half["RMSECV"]
    if gain > 0.1:
        reply = "Probably"
    elif gain > 0.03:
        reply = "A little"
    else:
        reply = "Hardly, if they are of the same kind"
    step = f"from {half['n']:,} to {last['n']:,} training samples"
    errors = f"{number(half['RMSECV'])} to {amount(number(last['RMSECV']), findings.unit)}"
    return f"Would more samples help? {reply}: {step}, the error went from {errors}."
