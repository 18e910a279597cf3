"""What a search among a model's candidates finds, and what is chosen from that."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints


@dataclass(frozen=True)
class Choice:
    """One candidate, by its places among the model's chains and settings."""

    chain: int
    setting: int
    rmsecv: float  # NaN if no candidate could be cross-validated
    score: float  # what models are compared by: RMSECV, or the rule's criterion
    members: tuple["MemberChoice", ...] = ()  # of a blend


@dataclass(frozen=True)
class MemberChoice:
    """The best setting of one member of a blend on one of its chains, with its weight."""

    name: str
    choice: Choice
    preprocessing: str  # the chain, in words
    setting: str  # likewise
    weight: float = 0.0

    def row(self) -> dict[str, str | float]:
        """Return the member's row of members.csv."""
        return {
            "member": self.name,
            "preprocessing": self.preprocessing,
            "setting": self.setting,
            "RMSECV": self.choice.rmsecv,
            "weight": self.weight,
        }


@dataclass(frozen=True)
class Scores:
    """The cross-validation of one response over a model's candidates."""

    rmsecv: Floats  # (chains, settings); NaN where a fold allowed no fit
    chain: int  # the leader
    score: float  # what it leads by: its lowest RMSECV, or its criterion; infinite if none could be scored
    predictions: Floats  # (repeats, n, settings) of that chain
    y: Floats
    specimens: Ints
    members: tuple[MemberChoice, ...] = ()  # of a blend
    passed_over: tuple[str, ...] = ()  # what a blend could not fit, and why
    baseline: Floats | None = None  # (repeats, n): the predictions of a blend's baseline alone


@dataclass(frozen=True)
class MemberScores:
    """The best setting of one member of a blend on one of its chains, or why it has none."""

    place: int  # among all the blend's members and chains
    choice: MemberChoice | None
    predictions: Floats | None = None  # (repeats, n), out of fold
    fault: str = ""


PartScores = Scores | tuple[MemberScores, ...]  # what a part of a search finds, of a regressor or a blend


def is_tie(a: Floats | float, b: Floats | float) -> np.ndarray:
    """Tell whether scores are equal but for rounding, which must not make a choice."""
    return np.isclose(a, b, rtol=1e-10, atol=0)


def first_lowest(scores: Floats) -> int:
    """Return the index of the earliest of the lowest scores. NaN is never the lowest."""
    return int(np.argmax(is_tie(scores, np.fmin.reduce(scores))))
