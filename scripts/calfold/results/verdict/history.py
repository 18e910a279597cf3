"""What a study's earlier versions have done to its prediction block."""

from collections.abc import Iterator

from calfold.base.notes import Note
from calfold.results.verdict.findings import Findings

_FAIR_SCORINGS = 2  # excluding the suspects, as the report offers, makes a second


def history_concerns(findings: Findings) -> Iterator[Note]:
    """Say if prediction samples calibrated an earlier version, or have scored other configurations."""
    if findings.calibrated_earlier:
        n = findings.rows("blocks")["n"].iloc[-1]
        text = (
            f"{findings.calibrated_earlier:,} of the {n:,} prediction samples calibrated an earlier version "
        )
        # A sealed block is not scored, so it has no such count.
        only_data_changed = findings.rows("scorings")["calibrated_before_change"].tolist() == [0]
        if only_data_changed:
            text += "with the same settings. Only the data have changed since, so they swayed no choice."
        else:
            text += (
                "of this study. They may have swayed your choices, which makes RMSEP optimistic. "
                "Report that, or go back to the earlier split."
            )
        yield Note("earlier calibration", text, warning=not only_data_changed)
    for configurations in findings.rows("scorings")["configurations_scored"]:
        if configurations > 1:
            text = (
                f"{configurations} configurations, this one included, have been scored on these prediction "
                "samples. Choosing among them by RMSEP would make it optimistic."
            )
            yield Note("scorings", text, warning=bool(configurations > _FAIR_SCORINGS))
