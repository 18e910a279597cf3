"""In plain words: what a model is, and why it won."""

from calfold.config.study import CRITERIA
from calfold.methods.fitted import FittedBlend
from calfold.preprocessing.chain import describe_steps
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale

RULE_NAMES = {
    "minimum": "the lowest RMSECV",
    "one-sigma": "the one-sigma rule",
    "f-test": "the F test",
    "randomization": "the randomization test",
    "aic": "the lowest AIC",
    "bic": "the lowest BIC",
}


def describe_model(findings: Findings, model: str) -> str:
    """Name a model's method, chosen setting, transform and preprocessing, in one phrase."""
    method = findings.results.study.models[model]
    text = method.describe()
    if method.autoscales:
        text += " on autoscaled predictors"
    setting = findings.summary[model]["setting"]
    if setting:
        text += f" with {setting}"
    if method.transform != "none":
        text += f", fitted to {fitted_scale(findings.response, '', method.transform)}"
    fitted = findings.results.models[findings.response, model].calibration.model
    if isinstance(fitted, FittedBlend):  # each member has its own preprocessing
        return text
    steps = [each.step for each in fitted.preprocessing.steps]
    chain = describe_steps(steps, findings.results.predictors.unit)
    return f"{text}, after {chain}" if chain else text


def describe_choice(findings: Findings) -> str:
    """Say which model won, among how many, and by which rule."""
    winner = findings.winner
    if winner is None and findings.is_design:  # its tests need no cross-validation
        return f"The model is {findings.model}: {describe_model(findings, findings.model)}."
    if winner is None:
        return f"No model wins. The details below are for {findings.model}."
    models = len(findings.summary)
    role = "winner" if models > 1 else "model"
    text = f"The {role} is {winner}: {describe_model(findings, winner)}."
    if models > 1:
        rule = findings.results.study.selection.rule
        criterion = rule.upper() if rule in CRITERIA else "error in cross-validation (RMSECV)"
        lowest = "lowest" if models > 2 else "lower"
        text += f" It has the {lowest} {criterion} of the {models} models."
    candidates = len(findings.rows("candidates", model=winner))
    if candidates > 1:
        rule_name = RULE_NAMES[findings.summary[winner]["rule"]]
        text += f" Its setting was chosen from {candidates:,} candidates by {rule_name}."
    return text
