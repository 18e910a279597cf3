"""What the runs show: the paragraphs that lead a surface's first screen and its summary in a terminal."""

from itertools import chain

from calfold.report.designs.effects import describe_aliases, describe_terms
from calfold.report.designs.fit import describe_fit, describe_joint_test, describe_scale
from calfold.report.designs.shape import describe_shape
from calfold.report.parts import Answer
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.status import Status
from calfold.results.verdict.verdict import reach_verdict


def surface_answer(findings: Findings) -> Answer | None:
    """Say which terms matter, how well the surface fits and where it peaks. None for any other model."""
    design = findings.calibration.design
    if design is None:
        return None
    status = reach_verdict(findings).status
    terms = describe_terms(findings, design)
    if status != Status.NOT_USABLE:
        terms = chain(describe_joint_test(findings, design), terms)
    topics = [terms, describe_aliases(findings), describe_fit(findings)]
    if status != Status.NOT_USABLE:
        topics += [describe_scale(findings), describe_shape(findings, design, status.predicts)]
    paragraphs = [" ".join(sentences) for sentences in topics]
    label = f"What the runs show about {findings.response}"
    return Answer(label, "", paragraphs=list(filter(None, paragraphs)))
