"""A paper's methods text, from what was run."""

import platform
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

import calfold
from calfold.base.papers import Paper
from calfold.preprocessing.chain import describe_steps
from calfold.preprocessing.declared import expand_chains
from calfold.report.templating import TEMPLATES, render
from calfold.report.verdict import describe_model
from calfold.results.findings import Findings
from calfold.split.folds import MAX_OUTER_FOLDS

_MOST_CHAINS = 6  # that are spelt out one by one


@dataclass(frozen=True)
class Methods:
    paragraphs: list[str]
    papers: list[Paper]  # just those cited


def load_papers() -> dict[str, Paper]:
    """Those that belong to no one method or step."""
    entries = tomllib.loads((TEMPLATES / "papers.toml").read_text(encoding="utf-8"))
    return {key: Paper(key, **fields) for key, fields in entries.items()}


def describe_methods(responses: Sequence[Findings]) -> Methods:
    results, papers, cited = responses[0].results, load_papers(), {}

    def cite(paper: Paper | str) -> str:
        paper = papers[paper] if isinstance(paper, str) else paper
        first, cited[paper.key] = paper.key not in cited, paper
        return f" ({paper.citation()})" * first

    def remarks() -> list[str]:
        kinds = {model.method: model for model in results.study.models.values()}
        return list(filter(None, (model.remark(cite) for model in kinds.values())))

    def chains(model: str) -> list[str]:
        declared = getattr(results.study.models[model], "preprocessing", ((),))
        every, unit = expand_chains(declared), results.predictors.unit
        if len(every) <= _MOST_CHAINS:
            return [describe_steps(chain, unit, cite) or "no preprocessing" for chain in every]
        described = []
        for steps in declared:
            lists = [
                f"{step.name} {name} {', '.join(map(str, values))}"
                for step in steps
                for name, values in step.grid().items()
                if len(values) > 1
            ]
            first = describe_steps(expand_chains([steps])[0], unit, cite) or "no preprocessing"
            described.append(
                first + (f" (and every other combination of {' and '.join(lists)})" if lists else "")
            )
        return described

    rules = {
        row["rule"]
        for findings in responses
        for model, row in findings.summary.items()
        if len(findings.rows("candidates", model=model)) > 1
    }
    folds = max(findings.rows("samples", block="calibration")["fold"].nunique() for findings in responses)
    text = render(
        "methods.txt",
        study=results.study,
        results=results,
        responses=responses,
        summary=results.tables["summary"],
        rules=rules,
        fold_count=folds,
        fewer_folds=folds > MAX_OUTER_FOLDS,
        cite=cite,
        remarks=remarks,
        chains=chains,
        describe_model=describe_model,
        software=software(results.libraries),
    )
    paragraphs = [" ".join(filter(None, part.replace("\n", " ").split(" "))) for part in text.split("\n\n")]
    return Methods(list(filter(None, paragraphs)), [cited[key] for key in sorted(cited)])


def software(libraries: dict[str, str]) -> dict[str, str]:
    own = {
        "calfold": calfold.__version__,
        "Python": platform.python_version(),
        "snakemake": version("snakemake"),
    }
    return own | libraries
