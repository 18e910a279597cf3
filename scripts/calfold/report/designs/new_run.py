"""How far a new run of a design may be from its prediction, and how the runs that were left out fared."""

from calfold.base.rounding import estimate
from calfold.base.wording import amount, count
from calfold.report.bounds import printed_bound, rounded_up, stated_bound
from calfold.report.choice import describe_choice
from calfold.report.parts import Answer
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.margin import Margin, run_margins

_WORTH_STATING = 1.2  # the widest interval over the narrowest


def new_run_answer(findings: Findings, margin: Margin | None) -> Answer:
    """Give the bound for one new run, for a page. There is none for a model that cannot predict."""
    if margin is None:
        return Answer("The model", "", paragraphs=[describe_choice(findings)])
    return Answer(
        label=f"One new run's {findings.response} may be off by up to",
        value=amount(stated_bound(findings, margin), findings.unit),
        beside="for 95 runs in 100, within the design",
        paragraphs=[_describe_evidence(findings, margin), describe_choice(findings)],
    )


def new_run_in_brief(findings: Findings, margin: Margin | None) -> list[str]:
    """Return the paragraphs of the same answer, for a terminal."""
    if margin is None:
        return [describe_choice(findings)]
    bound = amount(stated_bound(findings, margin), findings.unit)
    headline = f"One new run may be off by up to {bound}, for 95 runs in 100 (within the design)."
    return [f"{headline} {_describe_evidence(findings, margin)}", describe_choice(findings)]


def _describe_evidence(findings: Findings, margin: Margin) -> str:
    """Set the bound beside the narrowest interval, and beside the errors of the runs that were left out."""
    sentences = []
    narrowest = float(run_margins(findings).min())
    if margin.value > _WORTH_STATING * narrowest:
        size = amount(f"±{printed_bound(narrowest)}", findings.unit)
        sentences.append(f"That is the widest of the settings' intervals; the narrowest is {size}.")
    rmsecv = findings.rmse(findings.model, "cv")
    if rmsecv is not None:
        typical = amount(estimate(rmsecv), findings.unit)
        runs = count(rmsecv["n"], "run")
        text = f"Left out in turn, the {runs} were typically missed by {typical} (RMSECV)"
        errors = findings.predicted(findings.model, "cv")["error"]
        beyond = (errors.abs() > rounded_up(margin.value)).sum()
        sentences.append(f"{text}, and {beyond} by more than the bound." if beyond else f"{text}.")
    return " ".join(sentences)
