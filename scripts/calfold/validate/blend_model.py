"""A blend, bound to one response's calibration rows. It searches and fits through its members."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.parts import Part
from calfold.base.specimens import rows_by_label
from calfold.methods.blend import Blend
from calfold.methods.fitted import FittedBlend, Member
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import Chain, describe_chain
from calfold.validate.choice import Choice, MemberChoice, MemberScores, PartScores, Scores, first_lowest
from calfold.validate.model import EVERY, Model, RowIndex, TrainingSet
from calfold.validate.regressor_model import RegressorModel

_MOST_WEIGHT_FOLDS = 10
_SHUFFLED_CHAINS = 2  # enough to ask if there is any relation, since the verdict does not rest on it


class NoCandidate(InputError):
    """No member of a blend can be fitted on some set of rows."""


@dataclass(frozen=True)
class BlendModel(Model):
    """A model with one candidate: a weighted sum of each member's best setting on each of its chains."""

    method: Blend
    members: dict[str, RegressorModel]
    passed_over: dict[str, str]  # the members that these rows cannot support, and why

    def count_candidates(self) -> int:
        return sum(member.count_candidates() for member in self.members.values())

    def rmsec(self, part: Part) -> Floats:
        return np.full((len(self.chains), len(self.settings)), np.nan)

    def check_rank(self) -> None:
        """Refuse nothing, since the search passes over a member that cannot be fitted."""

    def fit(self, choice: Choice, rows: RowIndex = EVERY) -> FittedBlend:
        members = [
            Member(each.name, each.weight, self.members[each.name].fit(each.choice, rows))
            for each in choice.members
            if each.weight
        ]
        return FittedBlend(tuple(members))

    def search_part(
        self, sets: Sequence[TrainingSet], rule: str, part: Part
    ) -> list[tuple[MemberScores, ...]]:
        """Cross-validate some of the members, each on one of its chains.

        Whatever the rule, a member's setting is that of its lowest RMSECV.
        """
        candidates = [
            (name, chain) for name, each in self.members.items() for chain in range(len(each.chains))
        ]
        # They are dealt in turn, since one member's chains cost alike.
        places = range(part.number, len(candidates), part.among)
        found = [self._search_member(sets, place, *candidates[place]) for place in places]
        return [tuple(by_set[number] for by_set in found) for number in range(len(sets))]

    def _search_member(
        self, sets: Sequence[TrainingSet], place: int, name: str, chain: int
    ) -> list[MemberScores]:
        """Find the best setting of one member on one chain, in each set."""
        member = self.members[name]
        preprocessing = describe_chain(member.chains[chain])
        label = f"{name} after {preprocessing}" if member.chains[chain] else name
        try:
            with naming_rows(self.block.place):
                scores_by_set = member.search(sets, "minimum", [chain])
        except InputError as error:
            return [MemberScores(place, None, fault=f"{label}: {error}")] * len(sets)
        found = []
        for scores in scores_by_set:
            if not np.isfinite(scores.score):
                fault = f"{label}: some fold's training rows allow no fit."
                found.append(MemberScores(place, None, fault=fault))
                continue
            setting = first_lowest(scores.rmsecv[chain])
            choice = Choice(chain, setting, scores.score, scores.score)
            best = MemberChoice(name, choice, preprocessing, member.settings[setting].label)
            predictions = scores.predictions[:, :, setting].copy()  # a view would keep every setting
            found.append(MemberScores(place, best, predictions))
        return found

    def join(self, training: TrainingSet, parts: Sequence[PartScores]) -> Scores:
        """Find the weights. The blend's RMSECV is from weights that were found without each row's fold."""
        found = [each for part in parts if isinstance(part, tuple) for each in part]
        found.sort(key=lambda each: each.place)
        passed_over = [f"{name}: {reason}" for name, reason in self.passed_over.items()]
        passed_over += [each.fault for each in found if each.fault]
        candidates = [each.choice for each in found if each.choice]
        if not candidates:
            raise NoCandidate(f"no candidate can be fitted. {passed_over[0]}")

        y = training.Y[:, 0]
        z = self.transform.forward(y)
        stacked = np.stack([each.predictions for each in found if each.predictions is not None], axis=2)
        P = self.transform.forward(stacked)  # (repeats, n, candidates)
        blended = np.empty(P.shape[:2])
        for repeat, labels in enumerate(training.folds % _MOST_WEIGHT_FOLDS):
            for held in rows_by_label(labels):
                weights = self.method.weigh(np.delete(P[repeat], held, axis=0), np.delete(z, held))
                blended[repeat, held] = self.transform.inverse(P[repeat, held] @ weights)
        rmsecv = float(np.sqrt(np.square(y - blended).mean()))
        weights = self.method.weigh(P.reshape(-1, len(candidates)), np.tile(z, len(P)))
        members = tuple(
            replace(candidate, weight=weight)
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
            passed_over=tuple(passed_over),
            baseline=stacked[:, :, _baseline_index(members)].copy(),
        )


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


def shuffled_model(model: Model) -> RegressorModel:
    """Return what a permutation test repeats: a regressor, or a blend's first member on its first chains."""
    if isinstance(model, RegressorModel):
        return model
    assert isinstance(model, BlendModel)
    member = next(iter(model.members.values()))
    usable: list[Chain] = []
    for index, chain in enumerate(member.chains):
        if len(usable) == _SHUFFLED_CHAINS:
            break
        with suppress(InputError), naming_rows(member.block.place):
            member.fit_chain(index)
            usable.append(chain)
    return replace(member, chains=tuple(usable))
