"""The answer in plain words: which model won, and what error to expect."""

import math
from collections.abc import Iterator

from calfold.base.rounding import decimals_for, estimate, interval, number, p_statement
from calfold.base.wording import amount, count
from calfold.config.study import CRITERIA, WHOLE_PROCEDURE
from calfold.methods.fitted import FittedRegressor
from calfold.preprocessing.chain import describe_steps
from calfold.report.parts import Answer
from calfold.results.tables.records import records
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.margin import Margin, error_margin, level_ratios
from calfold.results.wording import fitted_scale

ERRORS = {
    "prediction": "RMSEP",
    "double-cv": "RMSECV in double cross-validation",
    "cv": "RMSECV (optimistic)",
}
MEASURES = {"prediction": "RMSEP", "double-cv": "double CV", "cv": "CV, optimistic"}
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
    steps = (
        fitted.step
        for fitted in calibration.preprocessing.steps
        if isinstance(calibration.model, FittedRegressor)
    )
    chain = describe_steps(steps, findings.results.predictors.unit)
    return f"{text}, after {chain}" if chain else text


def choice(findings: Findings) -> str:
    if findings.winner is None:
        return f"No model wins. The details below are for {findings.model}."
    study, models = findings.results.study, len(findings.summary)
    text = f"The {'winner' if models > 1 else 'model'} is {findings.winner}: "
    text += f"{describe_model(findings, findings.winner)}."
    if models > 1:
        rule = study.selection.rule
        criterion = rule.upper() if rule in CRITERIA else "error in cross-validation (RMSECV)"
        text += f" It has the {'lowest' if models > 2 else 'lower'} {criterion} of the {models} models."
    if (candidates := len(findings.rows("candidates", model=findings.winner))) > 1:
        words = RULES[findings.summary[findings.winner]["rule"]]
        text += f" Its setting was chosen from {candidates:,} candidates by {words}."
    return text


def expected_error(findings: Findings) -> str:
    if (row := findings.headline) is None:
        return "No error can be quoted."
    bounds = f"95% interval {interval(row)}; " if interval(row) else ""
    return f"{ERRORS[row['source']]} = {amount(estimate(row), findings.unit)} ({bounds}n = {row['n']:,})"


def answer(findings: Findings) -> Answer:
    """How far one result may be off, and then the average error, which is easily taken for that."""
    response, unit, row = findings.response, findings.unit, findings.headline
    if row is None:
        return Answer(f"The error in {response}", "", paragraphs=[expected_error(findings), choice(findings)])
    name, typical = ERRORS[row["source"]], amount(estimate(row), unit)
    whose = "prediction" if row["source"] == "prediction" else "samples left out in turn"
    meaning = f"{name}: the root mean square error of {whose}"
    known = f" That average is itself uncertain (95% interval {interval(row)})." * bool(interval(row))
    if (margin := error_margin(findings)) is None:
        reason = "No bound can be given for a single result, which may be off by twice as much, or more."
        texts = [f"{reason} {_range(findings)}", f"This is the {meaning}. {error_source(findings)}{known}"]
        return Answer(f"The typical error in {response} is", typical, "", [*texts, choice(findings)])
    texts = [
        f"{_range(findings)} {_by_level(findings, margin)} {margin_check(findings, margin)}",
        f"The typical error is {typical} ({meaning}).{known} {error_source(findings)}",
        choice(findings),
    ]
    value = f"±{amount(bound(margin), unit)}"
    return Answer(f"One new result for {response} may be off by up to", value, "for 95 samples in 100", texts)


def in_brief(findings: Findings) -> list[str]:
    """The answer, for a terminal."""
    response, unit = findings.response, findings.unit
    if findings.headline is None:
        return [f"{response}: {expected_error(findings)}", choice(findings)]
    texts = [f"Root mean square error in {response}: {expected_error(findings)}.", choice(findings)]
    if (margin := error_margin(findings)) is None:
        return texts
    scope = f"calibrated from {amount(calibrated_range(findings), unit)}"
    scope = "within the design" if findings.calibration.design else scope
    return [
        f"{response}: one new result may be off by up to ±{amount(bound(margin), unit)}, "
        f"for 95 samples in 100 ({scope}).",
        _by_level(findings, margin),
        *texts,
    ]


def bound(margin: Margin) -> str:
    """Rounded up, so that it still holds."""
    scale = 10.0 ** decimals_for(margin.value)
    return number(math.ceil(margin.value * scale) / scale, decimals_for(margin.value))


def calibrated_range(findings: Findings) -> str:
    row = records(findings.rows("blocks", block="calibration"))[0]
    decimals = decimals_for(row["sd"], 3)
    return f"{number(row['minimum'], decimals)} to {number(row['maximum'], decimals)}"


def _range(findings: Findings) -> str:
    if findings.calibration.design:
        return "That holds for a new run within the region of the design."
    text = "That holds for samples like those of the calibration, with "
    text += f"{findings.response} from {amount(calibrated_range(findings), findings.unit)}."
    return text + " Errors are in percentage points, not relative." * (findings.unit == "%")


def _by_level(findings: Findings, margin: Margin) -> str:
    if (ratios := level_ratios(findings)) is None:
        return ""
    low, high = (number(margin.value * ratio, decimals_for(margin.value * ratio)) for ratio in ratios)
    return f"The bound is about ±{low} for the lowest third of results, and ±{high} for the highest."


def margin_check(findings: Findings, margin: Margin) -> str:
    sizes = findings.predicted(findings.model, "prediction")["error"].abs()
    if not len(sizes):
        return ""
    if margin.source == "prediction":
        return f"The bound comes from the {count(len(sizes), 'sample')} kept aside as a test."
    inside = (sizes <= float(bound(margin).replace("−", "-"))).sum()
    return f"Of the {count(len(sizes), 'sample')} kept aside as a test, {inside:,} fell within the bound."


def more_samples(findings: Findings) -> str:
    """By the learning curve's last doubling."""
    curve = findings.rows("learning", model=findings.model)
    if len(curve) < 2:
        return ""
    last = curve.iloc[-1]
    half = curve.iloc[int((curve["n"][:-1] - last["n"] / 2).abs().argmin())]
    if not half["RMSECV"] > 1e-9 * findings.rows("blocks")["sd"].iloc[0]:
        return ""
    gain = 1 - last["RMSECV"] / half["RMSECV"]
    step = f"from {half['n']:,} to {last['n']:,} training samples"
    errors = f"{number(half['RMSECV'])} to {amount(number(last['RMSECV']), findings.unit)}"
    verdict = (
        "Probably" if gain > 0.1 else "A little" if gain > 0.03 else "Hardly, if they are of the same kind"
    )
    return f"Would more samples help? {verdict}: {step}, the error went from {errors}."


def error_source(findings: Findings) -> str:
    if (row := findings.headline) is None:
        return ""
    study, samples = findings.results.study, count(row["n"], "sample")
    if row["n_units"] < row["n"]:
        samples = f"{count(row['n'], 'row')} ({count(row['n_units'], 'independent sample')})"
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


def evidence(findings: Findings) -> Iterator[str]:
    """What else bears on trusting the winner."""
    if findings.winner is None:
        return
    summary = findings.summary[findings.winner]
    if summary["permutations"]:
        test = f"{p_statement(summary['permutation_p'])} with {count(summary['permutations'], 'shuffle')}"
        yield f"The permutation test, which asks whether chance could do as well, gives {test}."
    picks = findings.rows("stability", model=WHOLE_PROCEDURE)
    if len(picks) and len(findings.rows("candidates")) > 1:
        same, folds = picks.loc[picks["chosen"].astype(bool), "folds"].sum(), picks["folds"].sum()
        yield f"Double cross-validation agreed with the final choice in {same} of its {folds} outer folds."


def single_sample(findings: Findings) -> str:
    calibration = findings.calibration
    if (half_width := calibration.interval.half_width) is None:
        return ""
    width = number(half_width, decimals_for(half_width))
    scale = f"{width} on the {calibration.transform} scale"
    width = amount(width, findings.unit) if calibration.transform == "none" else scale
    which = ", or somewhat more" if calibration.interval.method == "t" else " for a typical sample"
    text = f"Each prediction comes with a 95% interval of its own: ±{width}{which}. "
    text += "Its width follows the sample's "
    if calibration.interval.method == "t":
        text += "predicted value and " * (calibration.interval.spread is not None) + "leverage (t interval)."
    else:
        text += "predicted value and its distance from the calibration samples (conformal)."
    if covered := findings.metrics.get((findings.model, "prediction"), {}).get("coverage"):
        inside = round(covered["value"] * covered["n"])
        text += f" It covered {inside:,} of the {count(covered['n'], 'prediction sample')}."
    return text
