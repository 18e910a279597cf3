"""The tables that show how each setting was chosen, and how firm the choice is."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from calfold.config.study import WHOLE_PROCEDURE
from calfold.results.outcome import Outcome, ResponseOutcome
from calfold.results.tables.records import Record
from calfold.validate.cross_validation import CrossValidation


def describe_candidate(chosen: CrossValidation, chain: int, setting: int) -> Record:
    tried = chosen.settings[setting]
    columns = {name: tried.values.get(name) for name in ("components", "penalty")}
    return {"preprocessing": chosen.chains[chain]} | columns | {"setting": tried.label}


def candidate_rows(outcome: Outcome) -> Iterator[Record]:
    chosen = outcome.chosen
    for place in np.ndindex(len(chosen.chains), len(chosen.settings)):
        figures = {name: values[place] for name, values in chosen.figures.items()}
        picked = place == (chosen.choice.chain, chosen.choice.setting)
        yield describe_candidate(chosen, *place) | figures | {"chosen": picked, "n": len(outcome.fit.fitted)}


def rule_rows(outcome: Outcome, rule: str) -> Iterator[Record]:
    used = rule if rule in outcome.chosen.by_rule else "minimum"
    for name, choice in outcome.chosen.by_rule.items():
        picked = describe_candidate(outcome.chosen, choice.chain, choice.setting)
        yield {"rule": name, "used": name == used} | picked | {"RMSECV": choice.rmsecv}


def stability_rows(response: ResponseOutcome) -> Iterator[Record]:
    """How often each candidate was chosen in the outer folds."""
    picks = {
        model: [(model, choice.chain, choice.setting) for choice in outcome.double.choices]
        for model, outcome in response.models.items()
        if outcome.double is not None
    }
    if (whole := response.winner.procedure) is not None:
        picks[WHOLE_PROCEDURE] = [picks[model][fold] for fold, model in enumerate(whole.winners)]
    for name, picked in picks.items():
        for (model, chain, setting), count in Counter(picked).most_common():
            chosen = response.models[model].chosen
            final = (chain, setting) == (chosen.choice.chain, chosen.choice.setting)
            yield (
                {"model": name, "picked": model}
                | describe_candidate(chosen, chain, setting)
                | {"folds": count, "share": count / len(picked)}
                | {"chosen": final and (name == model or model == response.winner.model)}
            )
