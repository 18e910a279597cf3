"""The tables that show how each setting was chosen, and how firm the choice is."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from calfold.config.study import WHOLE_PROCEDURE
from calfold.results.outcome import Outcome, ResponseOutcome
from calfold.results.tables.records import Record
from calfold.validate.cross_validation import CrossValidation
from calfold.validate.permutation import join_shuffles


def describe_candidate(chosen: CrossValidation, chain: int, setting: int) -> Record:
    """Return the columns that name a candidate, given the numbers of its chain and its setting."""
    tried = chosen.settings[setting]
    return {
        "preprocessing": chosen.chains[chain],
        "components": tried.values.get("components"),
        "penalty": tried.values.get("penalty"),
        "setting": tried.label,
    }


def candidate_rows(outcome: Outcome) -> Iterator[Record]:
    """Yield a row of candidates.csv for each chain and setting that was tried."""
    chosen = outcome.chosen
    for chain, setting in np.ndindex(len(chosen.chains), len(chosen.settings)):
        row = describe_candidate(chosen, chain, setting)
        for name, values in chosen.figures.items():
            row[name] = values[chain, setting]
        row["chosen"] = _is_chosen(chosen, chain, setting)
        row["n"] = len(outcome.fit.fitted_values)
        yield row


def used_rule(outcome: Outcome, rule: str) -> str:
    """Name the rule that chose a model's setting: the study's, unless that does not apply to the model."""
    return rule if rule in outcome.chosen.by_rule else "minimum"


def rule_rows(outcome: Outcome, rule: str) -> Iterator[Record]:
    """Yield a row of rules.csv for each selection rule, with what it would choose."""
    used = used_rule(outcome, rule)
    for name, choice in outcome.chosen.by_rule.items():
        candidate = describe_candidate(outcome.chosen, choice.chain, choice.setting)
        yield {"rule": name, "used": name == used, **candidate, "RMSECV": choice.rmsecv}


def stability_rows(response: ResponseOutcome) -> Iterator[Record]:
    """Count how often the outer folds picked each candidate, for each model and for the whole procedure."""
    picks = {}  # by model: the model, chain and setting of each outer fold
    for model, outcome in response.models.items():
        if outcome.double is not None:
            picks[model] = [(model, choice.chain, choice.setting) for choice in outcome.double.choices]
    procedure = response.winner.procedure
    if procedure is not None:
        picks[WHOLE_PROCEDURE] = [picks[model][fold] for fold, model in enumerate(procedure.winners)]

    for name, by_fold in picks.items():
        for (model, chain, setting), folds in Counter(by_fold).most_common():
            chosen = response.models[model].chosen
            is_final_model = model in (name, response.winner.model)
            yield {
                "model": name,
                "picked": model,
                **describe_candidate(chosen, chain, setting),
                "folds": folds,
                "share": folds / len(by_fold),
                "chosen": is_final_model and _is_chosen(chosen, chain, setting),
            }


def permutation_table(outcome: Outcome) -> pd.DataFrame:
    """Return the RMSECV of each shuffle, beside that of the references as measured."""
    rmsecv = join_shuffles(outcome.shuffles)
    if rmsecv is None:
        return pd.DataFrame()
    shuffled = rmsecv[1:]
    return pd.DataFrame({"shuffle": range(len(shuffled)), "RMSECV": shuffled, "observed": rmsecv[0]})


def _is_chosen(chosen: CrossValidation, chain: int, setting: int) -> bool:
    return (chain, setting) == (chosen.choice.chain, chosen.choice.setting)
