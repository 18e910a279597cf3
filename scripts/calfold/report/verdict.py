"""The verdict in words, as the terminal and the page both give it."""

from calfold.base.names import shorten
from calfold.base.wording import count, series
from calfold.designs.analyse.outliers import OUTLYING_RUN
from calfold.results.verdict.status import Status
from calfold.results.verdict.verdict import ACCEPTANCE, Verdict

_MOST_NAMED = 3


def describe_verdict(verdict: Verdict) -> str:
    """Put a verdict in a phrase, such as "usable once M020 and 1 warning are checked"."""
    if any(warning["topic"] == ACCEPTANCE for warning in verdict.warnings):
        return f"{verdict.status.value}: it fails your limits"
    if verdict.status == Status.EFFECTS_ONLY:
        return "a guide to the effects, but cannot predict"
    if verdict.status != Status.CHECK:
        return verdict.status.value
    samples = list(dict.fromkeys(suspect["sample"] for suspect in verdict.suspects))
    are_runs = all(suspect["cause"] == OUTLYING_RUN for suspect in verdict.suspects)
    noun = "run" if are_runs else "sample"
    things = [f"{noun} {sample}" if sample.isdigit() else shorten(sample) for sample in samples]
    if len(samples) > _MOST_NAMED:
        things = [count(len(samples), f"suspect {noun}")]
    if verdict.warnings:
        things.append(count(len(verdict.warnings), "warning"))
    verb = "is" if len(samples) + len(verdict.warnings) == 1 else "are"
    return f"usable once {series(things)} {verb} checked"
