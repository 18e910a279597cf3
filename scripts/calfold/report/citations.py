"""The papers that the methods text cites."""

import tomllib

from calfold.base.papers import Paper
from calfold.report.templating import TEMPLATES


def load_papers() -> dict[str, Paper]:
    """Return, by key, the papers that belong to no one method or preprocessing step."""
    entries = tomllib.loads((TEMPLATES / "papers.toml").read_text(encoding="utf-8"))
    return {key: Paper(key, **fields) for key, fields in entries.items()}


class Citations:
    """A record of the papers that one text has cited so far."""

    def __init__(self) -> None:
        self._known = load_papers()
        self._cited: dict[str, Paper] = {}

    def cite(self, paper: Paper | str) -> str:
        """Return " (Author year)" for a paper or its key the first time, and nothing after that."""
        if isinstance(paper, str):
            paper = self._known[paper]
        if paper.key in self._cited:
            return ""
        self._cited[paper.key] = paper
        return f" ({paper.citation()})"

    def papers(self) -> list[Paper]:
        """Return the cited papers, in the order of their keys."""
        return [self._cited[key] for key in sorted(self._cited)]
