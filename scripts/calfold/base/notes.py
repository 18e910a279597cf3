"""What a stage has to say about its result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A remark or a warning for the user, filed under a topic."""

    topic: str
    text: str
    warning: bool = False  # warnings reach the report's first screen
    when_sealed: str = ""  # stands in for a text that gives away a held-out reference
