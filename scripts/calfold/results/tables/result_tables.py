"""A study's result tables."""

from dataclasses import dataclass, fields

import pandas as pd


@dataclass(frozen=True, kw_only=True)
class ResultTables:
    """Every table, under its file's name. One that does not apply to the study has its columns, but no rows.

    docs/results.md describes them.
    """

    verdicts: pd.DataFrame
    acceptance: pd.DataFrame
    summary: pd.DataFrame
    metrics: pd.DataFrame
    predictions: pd.DataFrame
    metrics_by: pd.DataFrame
    learning: pd.DataFrame
    candidates: pd.DataFrame
    samples: pd.DataFrame
    suspects: pd.DataFrame
    notes: pd.DataFrame
    blocks: pd.DataFrame
    scores: pd.DataFrame
    rules: pd.DataFrame
    stability: pd.DataFrame
    permutations: pd.DataFrame
    members: pd.DataFrame
    contributions: pd.DataFrame
    comparisons: pd.DataFrame
    diagnostics: pd.DataFrame
    limits: pd.DataFrame
    coefficients: pd.DataFrame
    anova: pd.DataFrame
    optimum: pd.DataFrame
    path: pd.DataFrame
    effects: pd.DataFrame
    aliases: pd.DataFrame
    screening: pd.DataFrame
    adequacy: pd.DataFrame
    boxcox: pd.DataFrame
    optimisation: pd.DataFrame
    alternatives: pd.DataFrame
    scorings: pd.DataFrame

    def by_name(self) -> dict[str, pd.DataFrame]:
        """Return the tables by name, in the order in which they are written."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
