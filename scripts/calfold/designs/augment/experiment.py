"""An experiment as it stands: the runs that were made, their blocks, and what each was for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import find_name, label_key, matching_names
from calfold.base.randomness import generator
from calfold.base.specimens import number_by_first_row
from calfold.base.wording import amount, series
from calfold.config.optimise import Goal
from calfold.designs.analyse.aliases import two_level_signs
from calfold.designs.plan.sheet import BLOCK
from calfold.methods.study import Study
from calfold.methods.surface import Surface
from calfold.split.block import Block

PURPOSE = "purpose"  # the sheet's column that gives the kind of each added run


class Kind(StrEnum):
    """What a set of further runs is for."""

    FOLD_OVER = "fold-over"
    ASCENT = "ascent"
    AXIAL = "axial"
    OPTIMAL = "optimal"
    CONFIRMATION = "confirmation"
    IMPROVEMENT = "expected-improvement"


@dataclass(frozen=True)
class NextRuns:
    """The runs to make next, in their order. There are none where the experiment is finished."""

    kind: Kind | None
    settings: Floats  # (runs, factors); a categorical factor's is its level's index
    reasons: tuple[str, ...]
    # By model: the keys that it needs anew to analyse these runs, apart from the block.
    model_keys: dict[str, dict[str, Any]] = field(default_factory=dict)
    confirmed: bool | None = None  # by the last runs, if they were confirmation runs


@dataclass(frozen=True)
class Experiment:
    """A study, with those of its runs that have a result."""

    study: Study
    runs: Block

    @property
    def names(self) -> tuple[str, ...]:
        """The factors."""
        return self.runs.predictors.names

    @property
    def numeric(self) -> list[int]:
        """The factors that have amounts, and not levels."""
        return [index for index, name in enumerate(self.names) if name not in self.runs.predictors.levels]

    @cached_property
    def goals(self) -> dict[str, Goal]:
        """The goals, by their responses' names under data.responses."""
        if self.study.optimise is None:
            return {}
        responses = self.study.data.responses
        goals = self.study.optimise.goals
        return {find_name(name, responses, "optimise.goals"): goal for name, goal in goals.items()}

    @property
    def responses(self) -> list[str]:
        """The responses that matter: those with a goal, or else all."""
        return list(self.goals or self.study.data.responses)

    @property
    def block_column(self) -> str:
        """The column of blocks that a model names, or else the usual one, which the sheet may yet lack."""
        named = (model.block for model in self.study.models.values() if isinstance(model, Surface))
        return next(filter(None, named), BLOCK)

    @cached_property
    def blocks(self) -> Ints:
        """Each run's block, numbered from 0 in the sheet's order."""
        return number_by_first_row(self._labels(self.block_column))

    @cached_property
    def purposes(self) -> list[str]:
        """Each run's kind, or "" for a run of the first design."""
        return [label if label in list(Kind) else "" for label in self._labels(PURPOSE)]

    @property
    def first_design(self) -> Block:
        """The runs that were there before any were added."""
        rows = np.flatnonzero([not purpose for purpose in self.purposes])
        return self.runs.take(rows) if len(rows) > 1 else self.runs

    @cached_property
    def first_ends(self) -> Floats:
        """Each factor's low and high setting in the first design, (2, factors). A botched one is ignored."""
        X = self.first_design.X
        if not np.ptp(X, axis=0).all():  # some factor has varied only since
            X = self.runs.X
        signs = two_level_signs(Surface(method="surface", degree=1).design(self.runs.predictors, X), X)
        if signs is None:
            return np.array([X.min(axis=0), X.max(axis=0)])
        return np.array([np.nanmedian(np.where(signs == sign, X, np.nan), axis=0) for sign in (-1, 1)])

    @property
    def first_centre(self) -> Floats:
        """The middle of each factor's range in the first design."""
        return self.first_ends.mean(axis=0)

    @property
    def first_half_ranges(self) -> Floats:
        """Half of each factor's range in the first design: the unit of every step."""
        return np.ptp(self.first_ends, axis=0) / 2

    def latest(self, kind: Kind) -> Ints:
        """Return the rows of this kind in the last block that has any."""
        rows = np.flatnonzero([purpose == kind for purpose in self.purposes])
        return rows[self.blocks[rows] == self.blocks[rows[-1]]] if len(rows) else rows

    def next_block(self, count: int) -> int:
        """Return the block of so many new runs. A lone run joins the last, or its shift would absorb it."""
        return int(self.blocks.max() + 1 if count > 1 else self.blocks[-1])

    def require_goals(self, finding: str) -> None:
        """Ask for goals where there are none. `finding` says why they are needed now."""
        if not self.goals:
            raise InputError(
                f"{finding} The next runs depend on what you want. Add a goal (maximum, minimum or target) "
                f'to the study, such as\n\noptimise:\n  goals:\n    "{self.responses[0]}": maximum\n\n'
                "or ask for runs that only improve the model, with --type optimal."
            )

    def in_words(self, setting: Floats, factors: Sequence[int]) -> str:
        """Write some factors' values, as in "Time = 85 min and Metal = Pd"."""
        levels = self.runs.predictors.levels
        parts = []
        for index in factors:
            name = self.names[index]
            value = levels[name][int(setting[index])] if name in levels else f"{setting[index]:z.6g}"
            parts.append(f"{name} = {amount(value, self.study.factor_unit(name))}")
        return series(parts)

    def shuffled(self, settings: Floats) -> Floats:
        """Put new runs in random order."""
        return self.generator("run order").permutation(settings)

    def generator(self, purpose: str) -> np.random.Generator:
        """Return a random stream, which differs at each stage of the experiment."""
        return generator(self.study.seed, purpose, len(self.runs.X))

    def _labels(self, column: str) -> list[str]:
        headers = list(self.runs.metadata)
        found = matching_names(column, headers)
        if not found:
            return [""] * len(self.runs.X)
        return [label_key(cell) for cell in self.runs.metadata[headers[found[0]]]]


def experiment_of(study: Study, block: Block) -> Experiment:
    """Return the experiment of those rows of a block that have any result."""
    has_result = np.isfinite(list(block.references.values())).any(axis=0)
    return Experiment(study, block.take(np.flatnonzero(has_result)))
