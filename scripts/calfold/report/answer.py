"""The answer in plain words: what error to expect, for which samples, and how that is known."""

from calfold.base.rounding import decimals_for, estimate, interval, number
from calfold.base.wording import amount, count
from calfold.report.bounds import describe_bound_in_test, describe_levels, describe_new_season, stated_bound
from calfold.report.choice import describe_choice
from calfold.report.designs.new_run import new_run_answer, new_run_in_brief
from calfold.report.parts import Answer
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.margin import Margin, error_margin
from calfold.results.verdict.verdict import reach_verdict

_ERROR_NAMES = {
    "prediction": "RMSEP",
    "double-cv": "RMSECV in double cross-validation",
    "cv": "RMSECV (optimistic)",
}
_NO_ERROR = "No error can be quoted."
_NO_BOUND = "No bound can be given for a single result, which may be off by twice as much, or more."


def error_answer(findings: Findings) -> Answer:
    """Say how far one result may be off, and then the average error, which is easily taken for that."""
    if findings.is_design:
        return new_run_answer(findings, stated_margin(findings))
    response = findings.response
    choice = describe_choice(findings)
    error = findings.headline
    if error is None:
        return Answer(f"The error in {response}", "", paragraphs=[_NO_ERROR, choice])

    typical = amount(estimate(error), findings.unit)
    whose = "prediction" if error["source"] == "prediction" else "samples left out in turn"
    meaning = f"{_ERROR_NAMES[error['source']]}: the root mean square error of {whose}"
    doubt = f" That average is itself uncertain (95% interval {interval(error)})." if interval(error) else ""
    source = f"{_describe_source(findings, error)} {describe_laboratory(findings)}".rstrip()
    _, scope = _scope(findings)
    margin = stated_margin(findings)
    if margin is None:
        seasons = describe_new_season(findings, has_bound=False)
        paragraphs = [f"{_NO_BOUND} {scope}", f"This is the {meaning}. {source}{doubt}", seasons, choice]
        return Answer(f"The typical error in {response} is", typical, paragraphs=paragraphs)

    return Answer(
        label=f"One new result for {response} may be off by up to",
        value=amount(stated_bound(findings, margin), findings.unit),
        beside="for 95 samples in 100",
        paragraphs=[
            f"{scope} {describe_levels(findings)} {describe_bound_in_test(findings, margin)}",
            describe_new_season(findings, has_bound=True),
            f"The typical error is {typical} ({meaning}).{doubt} {source}",
            choice,
        ],
    )


def answer_in_brief(findings: Findings) -> list[str]:
    """Return the paragraphs of the answer, for a terminal."""
    if findings.is_design:
        return new_run_in_brief(findings, stated_margin(findings))
    response = findings.response
    choice = describe_choice(findings)
    error = findings.headline
    if error is None:
        return [_NO_ERROR, choice]

    typical = f"Root mean square error in {response}: {_quote_error(error, findings.unit)}."
    laboratory = describe_laboratory(findings)
    margin = stated_margin(findings)
    seasons = describe_new_season(findings, has_bound=margin is not None)
    if margin is None:
        return [typical, seasons, laboratory, choice]

    bound = amount(stated_bound(findings, margin), findings.unit)
    scope, _ = _scope(findings)
    headline = f"One new result may be off by up to {bound}, for 95 samples in 100 ({scope})."
    raised = describe_bound_in_test(findings, margin) if margin.source == "prediction" else ""
    return [headline, describe_levels(findings), seasons, raised, typical, laboratory, choice]


def stated_margin(findings: Findings) -> Margin | None:
    """Return the bound for one result, unless there is none or the model cannot predict."""
    if not reach_verdict(findings).status.predicts:
        return None
    return error_margin(findings)


def calibrated_range(findings: Findings) -> str:
    """Return the range of the calibration references as "low to high", without a unit."""
    block = records(findings.rows("blocks", block="calibration"))[0]
    decimals = decimals_for(block["sd"], 3)
    return f"{number(block['minimum'], decimals)} to {number(block['maximum'], decimals)}"


def describe_laboratory(findings: Findings) -> str:
    """Give the standard error of the laboratory, where it measured duplicates."""
    sel = findings.metrics.get(("", "laboratory"), {}).get("SEL")
    if sel is None:
        return ""
    size = amount(estimate(sel), findings.unit)
    return f"The laboratory's own error, from its duplicates, is SEL = {size} (n = {sel['n']:,})."


def _quote_error(error: Record, unit: str) -> str:
    """Give an RMSE with its name, unit, interval and n."""
    basis = f"n = {error['n']:,}"
    if interval(error):
        basis = f"95% interval {interval(error)}; {basis}"
    return f"{_ERROR_NAMES[error['source']]} = {amount(estimate(error), unit)} ({basis})"


def _scope(findings: Findings) -> tuple[str, str]:
    """Say for which new samples the stated error holds: in a few words, and in full."""
    if findings.calibration.design:
        return "within the design", "That holds for a new run within the region of the design."
    span = amount(calibrated_range(findings), findings.unit)
    in_full = f"That holds for samples like those of the calibration, with {findings.response} from {span}."
    if findings.unit == "%":
        in_full += " Errors are in percentage points, not relative."
    return f"calibrated from {span}", in_full


def _describe_source(findings: Findings, error: Record) -> str:
    """Say on which samples the error was measured, and what part they had in making the model."""
    study = findings.results.study
    samples = count(error["n"], "sample")
    if error["n_units"] < error["n"]:
        samples = f"{count(error['n'], 'row')} ({count(error['n_units'], 'independent sample')})"

    if error["source"] == "prediction" and findings.calibrated_earlier:
        text = f"It was measured on {samples}. "
        text += f"Of these, {findings.calibrated_earlier:,} calibrated an earlier version of the study."
    elif error["source"] == "prediction":
        text = f"It was measured on {samples} that took no part in fitting or selection."
    else:
        text = "The prediction block is sealed." if study.split.sealed else "No prediction block was scored."
        if error["source"] == "double-cv":
            text += f" Each of the {samples} was predicted after the whole choice had been made again"
            text += " without it."
        else:
            text += f" The same {samples} guided any choice of model, so new samples may show a larger error."

    reference_error = study.data.responses[findings.response].reference_error
    if reference_error is not None:
        stated = amount(f"{reference_error:g}", findings.unit)
        text += f" The reference method's own error, {stated}, is not subtracted."
    return text
