"""The verdicts, and the exit status that follows from those of a version."""

from enum import StrEnum
from pathlib import Path

from calfold.results.scorings import read_rows

EXIT_NOT_USABLE = 3


class Status(StrEnum):
    """A verdict, as verdicts.csv spells it."""

    USABLE = "usable"
    CHECK = "check"
    EFFECTS_ONLY = "effects only"  # of a design that shows which factors act, but whose model cannot predict
    NOT_USABLE = "not usable"

    @property
    def predicts(self) -> bool:
        """Say whether the model's predictions can be relied on, once any warnings are checked."""
        return self in (Status.USABLE, Status.CHECK)


def exit_status(version: Path) -> int:
    """Return 3 if a stored version has a response that is not usable, and otherwise 0."""
    verdicts = [row.get("verdict") for row in read_rows(version / "verdicts.csv")]
    return EXIT_NOT_USABLE if Status.NOT_USABLE in verdicts else 0


def is_accepted(version: Path) -> bool:
    """Tell whether a stored version has limits under `accept`, and met them all."""
    return {row.get("passed") for row in read_rows(version / "acceptance.csv")} == {"True"}
