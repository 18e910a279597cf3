"""What a stage has to say about its result."""

from dataclasses import dataclass

WARNING = "Warning: "  # opens a text from reading that is more than a remark


@dataclass(frozen=True)
class Note:
    """A remark or a warning for the user, filed under a topic."""

    topic: str
    text: str
    warning: bool = False  # warnings reach the report's first screen
    when_sealed: str = ""  # stands in for a text that gives away a held-out reference
    response: str = ""  # of a note on the data that bears on one response alone


def data_note(text: str) -> Note:
    """Turn a text from reading the data into a remark or, if it opens with `WARNING`, a warning."""
    return Note("data", text.removeprefix(WARNING), warning=text.startswith(WARNING))
