"""A blend, bound to one response's calibration rows. It searches and fits through its members."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.specimens import rows_by_label
from calfold.methods.blend import Blend
from calfold.methods.fitted import FittedBlend, Member
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import describe_chain
from calfold.validate.choice import Choice, MemberChoice, Scores, first_lowest
from calfold.validate.model import EVERY, Model, RowIndex, TrainingSet
from calfold.validate.regressor_model import RegressorModel

_MOST_WEIGHT_FOLDS = 10


class NoCandidate(InputError):
    """No member of a blend can be fitted on some set of rows."""


@dataclass(frozen=True)
class _Candidate:
    member: MemberChoice
    predictions: Floats  # (repeats, n), out of fold


@dataclass(frozen=True)
class BlendModel(Model):
    """A model with one candidate: a weighted sum of each member's best setting on each of its chains."""

    method: Blend
    members: dict[str, RegressorModel]
    passed_over: dict[str, str]  # the members that these rows cannot support, and why

    def count_candidates(self) -> int:
        return sum(member.count_candidates() for member in self.members.values())

    def rmsec(self, chains: Sequence[int]) -> Floats:
        return np.full((len(chains), len(self.settings)), np.nan)

    def check_rank(self) -> None:
        """Refuse nothing, since the search passes over a member that cannot be fitted."""

    def fit(self, choice: Choice, rows: RowIndex = EVERY) -> FittedBlend:
        members = [
            Member(each.name, each.weight, self.members[each.name].fit(each.choice, rows))
            for each in choice.members
            if each.weight
        ]
        return FittedBlend(tuple(members))

    def search(
        self, sets: Sequence[TrainingSet], rule: str, chains: Sequence[int] | None = None
    ) -> list[Scores]:
        """Cross-validate each member on each of its chains, and weigh them. Each set has one response.

        Whatever the rule, a member's setting is that of its lowest RMSECV.
        """
        candidates: list[list[_Candidate]] = [[] for _ in sets]
        passed_over = [f"{name}: {reason}" for name, reason in self.passed_over.items()]
        for name, member in self.members.items():
            for chain, steps in enumerate(member.chains):
                label = f"{name} after {describe_chain(steps)}" if steps else name
                try:
                    with naming_rows(self.block.place):
                        scores_by_set = member.search(sets, "minimum", [chain])
                except InputError as error:
                    passed_over.append(f"{label}: {error}")
                    continue
                for found, scores in zip(candidates, scores_by_set, strict=True):
                    if np.isfinite(scores.score):
                        found.append(_best_setting(name, member, scores))
                if not np.isfinite(scores_by_set[0].score):
                    passed_over.append(f"{label}: some fold's training rows allow no fit.")
        if not all(candidates):
            raise NoCandidate(f"no candidate can be fitted. {next(iter(passed_over), '')}")
        return [
            self._weigh(training, found, tuple(passed_over))
            for training, found in zip(sets, candidates, strict=True)
        ]

    def _weigh(
        self, training: TrainingSet, candidates: Sequence[_Candidate], passed_over: tuple[str, ...]
    ) -> Scores:
        """Find the weights. The blend's RMSECV is from weights that were found without each row's fold."""
        y = training.Y[:, 0]
        z = self.transform.forward(y)
        stacked = np.stack([candidate.predictions for candidate in candidates], axis=2)
        P = self.transform.forward(stacked)  # (repeats, n, candidates)
        blended = np.empty(P.shape[:2])
        for repeat, labels in enumerate(training.folds % _MOST_WEIGHT_FOLDS):
            for held in rows_by_label(labels):
                weights = self.method.weigh(np.delete(P[repeat], held, axis=0), np.delete(z, held))
                blended[repeat, held] = self.transform.inverse(P[repeat, held] @ weights)
        rmsecv = float(np.sqrt(np.square(y - blended).mean()))
        weights = self.method.weigh(P.reshape(-1, len(candidates)), np.tile(z, len(P)))
        members = tuple(
            replace(candidate.member, weight=weight)
            for candidate, weight in zip(candidates, weights.tolist(), strict=True)
        )
        return Scores(
            rmsecv=np.array([[rmsecv]]),
            chain=0,
            score=rmsecv,
            predictions=blended[:, :, None],
            y=y,
            specimens=self.specimens[training.rows],
            members=members,
            passed_over=passed_over,
            baseline=candidates[_baseline_index(members)].predictions,
        )


def _best_setting(name: str, member: RegressorModel, scores: Scores) -> _Candidate:
    setting = first_lowest(scores.rmsecv[scores.chain])
    choice = Choice(scores.chain, setting, scores.score, scores.score)
    preprocessing = describe_chain(member.chains[scores.chain])
    chosen = MemberChoice(name, choice, preprocessing, member.settings[setting].label)
    return _Candidate(chosen, scores.predictions[:, :, setting].copy())  # a view would keep every setting


def _baseline_index(members: Sequence[MemberChoice]) -> int:
    """Find the best candidate of the first member."""
    return first_lowest(np.array([each.choice.rmsecv for each in members if each.name == members[0].name]))


def baseline(model: Model, choice: Choice) -> tuple[RegressorModel, Choice]:
    """Return the candidate that stands for a model where a single regressor is needed, as for T² and Q.

    That is the best candidate of a blend's first member. A regressor stands for itself.
    """
    if isinstance(model, RegressorModel):
        return model, choice
    assert isinstance(model, BlendModel)
    best = choice.members[_baseline_index(choice.members)]
    return model.members[best.name], best.choice


def baseline_model(model: Model) -> RegressorModel:
    """Return a blend's first member, without the chains that cannot apply. A regressor stands for itself."""
    if isinstance(model, RegressorModel):
        return model
    assert isinstance(model, BlendModel)
    member = next(iter(model.members.values()))
    usable = []
    for index, chain in enumerate(member.chains):
        with suppress(InputError), naming_rows(member.block.place):
            member.fit_chain(index)
            usable.append(chain)
    return replace(member, chains=tuple(usable))
