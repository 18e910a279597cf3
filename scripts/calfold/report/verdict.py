"""The answer in plain words: which model won, and what error to expect."""

from calfold.base.wording import count, series
from calfold.config.study import CRITERIA, WHOLE_PROCEDURE
from calfold.preprocessing.chain import describe_steps
from calfold.results.findings import Findings, records
from calfold.results.rounding import decimals_for, estimate, interval, number, p_statement, supported_decimals
from calfold.results.wording import amount, fitted_scale

ERRORS = {
    "prediction": "RMSEP",
    "double-cv": "RMSECV in double cross-validation",
    "cv": "RMSECV (optimistic)",
}
RULES = {
    "minimum": "the lowest RMSECV",
    "one-sigma": "the one-sigma rule",
    "f-test": "the F test",
    "randomization": "the randomization test",
    "aic": "the lowest AIC",
    "bic": "the lowest BIC",
}


def describe_model(findings: Findings, model: str) -> str:
    config, row = findings.results.study.models[model], findings.summary[model]
    text = config.describe() + " on autoscaled predictors" * config.autoscales
    text += f" with {row['setting']}" if row["setting"] else ""
    if config.transform != "none":
        text += f", fitted to {fitted_scale(findings.response, '', config.transform)}"
    calibration = findings.results.models[findings.response, model].calibration
    steps = (fitted.step for fitted in calibration.steps if not calibration.members)
    chain = describe_steps(steps, findings.results.predictors.unit)
    return f"{text}, after {chain}" if chain else text


def choice(findings: Findings) -> str:
    if findings.winner is None:
        return f"No model wins. The details below are for {findings.model}."
    study, models = findings.results.study, len(findings.summary)
    text = f"The {'winner' if models > 1 else 'model'} is {findings.winner}: "
    text += f"{describe_model(findings, findings.winner)}."
    if models > 1:
        criterion = study.selection.rule.upper() if study.selection.rule in CRITERIA else "RMSECV"
        text += f" It has the {'lowest' if models > 2 else 'lower'} {criterion} of the {models} models."
    if (candidates := len(findings.rows("candidates", model=findings.winner))) > 1:
        rule = RULES[findings.summary[findings.winner]["rule"]]
        text += f" Its setting was chosen from {candidates:,} candidates by {rule}."
    return text


def expected_error(findings: Findings) -> str:
    if (row := findings.headline) is None:
        return "No error can be quoted."
    bounds = f"95% interval {interval(row)}; " if interval(row) else ""
    return f"{ERRORS[row['source']]} = {amount(estimate(row), findings.unit)} ({bounds}n = {row['n']:,})"


def error_source(findings: Findings) -> str:
    if (row := findings.headline) is None:
        return ""
    study, samples = findings.results.study, count(row["n"], "sample")
    samples += f" ({count(row['n_units'], 'independent unit')})" * int(row["n_units"] < row["n"])
    if row["source"] == "prediction" and findings.calibrated_earlier:
        text = f"It was measured on {samples}. "
        text += f"Of these, {findings.calibrated_earlier:,} calibrated an earlier version of the study."
    elif row["source"] == "prediction":
        text = f"It was measured on {samples} that took no part in fitting or selection."
    else:
        text = (
            "The prediction block is sealed. " if study.split.sealed else "No prediction block was scored. "
        )
        text += (
            f"Each of the {samples} was predicted after the whole choice had been made again without it."
            if row["source"] == "double-cv"
            else f"The same {samples} guided any choice of model, so new samples may show a larger error."
        )
    if (stated := study.data.responses[findings.response].reference_error) is not None:
        text += (
            f" The reference method's own error, {amount(f'{stated:g}', findings.unit)}, is not subtracted."
        )
    return text


def evidence(findings: Findings) -> list[str]:
    """What else bears on trusting the winner."""
    if findings.winner is None:
        return []
    summary, found = findings.summary[findings.winner], []
    if summary["permutations"]:
        test = f"{p_statement(summary['permutation_p'])} with {count(summary['permutations'], 'shuffle')}"
        found.append(f"The permutation test, which asks whether chance could do as well, gives {test}.")
    picks = findings.rows("stability", model=WHOLE_PROCEDURE)
    if len(picks) and len(findings.rows("candidates")) > 1:
        same, folds = picks.loc[picks["chosen"].astype(bool), "folds"].sum(), picks["folds"].sum()
        found.append(
            f"Double cross-validation agreed with the final choice in {same} of its {folds} outer folds."
        )
    return found


def single_sample(findings: Findings) -> str:
    calibration = findings.calibration
    if (half_width := calibration.interval.half_width) is None:
        return ""
    width = number(half_width, decimals_for(half_width))
    scale = f"{width} on the {calibration.transform} scale"
    width = amount(width, findings.unit) if calibration.transform == "none" else scale
    text = f"A typical new sample's 95% prediction interval is ±{width}. Its width follows the sample's "
    if calibration.interval.method == "t":
        text += "predicted value and " * (calibration.interval.spread is not None) + "leverage (t interval)."
    else:
        text += "predicted value and its distance from the calibration samples (conformal)."
    if covered := findings.metrics.get((findings.model, "prediction"), {}).get("coverage"):
        inside = round(covered["value"] * covered["n"])
        text += f" It covered {inside:,} of the {count(covered['n'], 'prediction sample')}."
    return text


def stationary_point(findings: Findings) -> str:
    rows, design = records(findings.rows("optimum", model=findings.model)), findings.calibration.design
    if not rows or design is None:
        return ""
    if (nature := rows[0]["nature"]) == "ridge":
        return "The surface is a ridge, with no single stationary point."
    steps = {factor.name: factor.step for factor in design.factors}
    place = series(
        f"{r['factor']} = {number(r['natural'], decimals_for(steps[r['factor']], 3))}" for r in rows
    )
    decimals = supported_decimals(findings.headline) if findings.headline else None
    value = amount(number(rows[0]["prediction"], decimals), findings.unit)
    value += "".join(f" for {factor.name} {factor.levels[0]}" for factor in design.factors if factor.block)
    if averaged := [factor.name for factor in design.factors if factor.levels and not factor.block]:
        value += f", averaged over {series(averaged)}"
    point = "saddle point, which is no optimum," if nature == "saddle" else nature
    return (
        f"The surface has a {point} at {place}, "
        f"where the fitted {findings.response} is {value}. It lies "
        + ("inside the design." if rows[0]["inside"] else "outside the design, so it is an extrapolation.")
    )
