"""The one conclusion about each response, from which every screen, page and exit status follows."""

from dataclasses import dataclass, replace

import pandas as pd

from calfold.base.names import list_names
from calfold.designs.analyse.concerns import CANNOT_PREDICT, NO_EFFECT
from calfold.results.results import Results
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings, all_findings, study_notes
from calfold.results.verdict.status import Status
from calfold.validate.review.suspects import WITHOUT_CAUSE

ACCEPTANCE = "acceptance"  # the topic of the warning that a limit under `accept` is not met
# The topics of warning that make a response not usable.
DAMNING = ("chance", NO_EFFECT, "failed test", ACCEPTANCE)
_WEIGHTY = 0.25  # of a block's squared errors, in one sample


@dataclass(frozen=True)
class Verdict:
    """Whether a response's model can be used, and what must be checked first."""

    warnings: tuple[Record, ...]  # rows of notes.csv, about the response, its winner or the whole study
    suspects: tuple[Record, ...]  # the rows of suspects.csv that must be checked

    @property
    def status(self) -> Status:
        """Return the verdict in a word."""
        if any(warning["topic"] in DAMNING for warning in self.warnings):
            return Status.NOT_USABLE
        if any(warning["topic"] == CANNOT_PREDICT for warning in self.warnings):
            return Status.EFFECTS_ONLY
        if self.warnings or self.suspects:
            return Status.CHECK
        return Status.USABLE


def reach_verdict(findings: Findings) -> Verdict:
    """Draw the verdict on a response from its warnings and suspects. What condemns it comes first."""
    warnings = [*findings.notes(worrying=True), *study_notes(findings.results, worrying=True)]
    warnings.sort(key=lambda warning: warning["topic"] not in (*DAMNING, CANNOT_PREDICT))
    suspects = [row for row in records(findings.rows("suspects")) if _must_be_checked(findings, row)]
    return Verdict(tuple(warnings), tuple(suspects))


def _must_be_checked(findings: Findings, suspect: Record) -> bool:
    """Say whether a suspect has an evident fault, or an error that sways the stated one.

    Real errors have heavy tails, so most large studies have a few samples that merely stand out.
    """
    if suspect["set_aside"] or suspect["cause"] not in WITHOUT_CAUSE:
        return True
    source = findings.error_sources[0 if suspect["block"] == "calibration" else -1]
    rows = findings.predicted(findings.model, source)
    squares = rows["error"] ** 2
    return bool(squares[rows["row"] == suspect["row"]].sum() > _WEIGHTY * squares.sum())


def with_verdicts(results: Results) -> Results:
    """Fill the table of verdicts, once the notes are decided."""
    table = pd.DataFrame(map(_verdict_row, all_findings(results)), columns=results.tables.verdicts.columns)
    return replace(results, tables=replace(results.tables, verdicts=table))


def _verdict_row(findings: Findings) -> Record:
    verdict = reach_verdict(findings)
    reasons = [warning["text"] for warning in verdict.warnings]
    if verdict.suspects:
        samples = list(dict.fromkeys(suspect["sample"] for suspect in verdict.suspects))
        reasons.append(f"Suspects: {list_names(samples)}.")
    return {
        "response": findings.response,
        "model": findings.model,
        "verdict": verdict.status.value,
        "reasons": " ".join(reasons),
    }
