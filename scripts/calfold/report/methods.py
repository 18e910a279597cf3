"""A paper's methods text, from what was run."""

import platform
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import calfold
from calfold.base.names import label_key
from calfold.base.papers import Paper
from calfold.base.wording import count, series
from calfold.preprocessing.chain import describe_steps
from calfold.preprocessing.declared import expand_chains
from calfold.report.templating import TEMPLATES, render
from calfold.report.verdict import describe_model
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.margin import error_margin
from calfold.split.folds import MAX_OUTER_FOLDS

_MOST_CHAINS = 6  # that are spelt out one by one
_NUMBERS = ("one", "two", "three", "four", "five", "six")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_NAMED_LIBRARIES = (
    "snakemake",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "python-calamine",
    "matplotlib",
    "jinja2",
    "xlsxwriter",
)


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
            others = f" (and every other combination of {' and '.join(lists)})"
            described.append(first + others * bool(lists))
        return described

    def named(models: Iterable[str]) -> str:
        """By place, since a model's name in the study means nothing in a paper."""
        every = list(results.study.models)
        places = sorted(map(every.index, set(models)))
        if len(every) == 1:
            return "the model"
        if len(every) > len(_ORDINALS):
            return f"model{'s' * (len(places) > 1)} {series(str(place + 1) for place in places)}"
        return f"the {series(_ORDINALS[place] for place in places)} model{'s' * (len(places) > 1)}"

    def shuffled_within(models: Iterable[str]) -> str:
        designs = (results.models[responses[0].response, model].calibration.design for model in models)
        limits = ["each block"] * any(each and each.factors[-1].block for each in designs)
        if group := results.study.data.group:
            groups = responses[0].rows("samples", block="calibration")["group"].map(label_key).nunique()
            limits += [f"each {group}"] * int(groups < responses[0].rows("blocks")["n_units"].iloc[0])
        return f" within {series(limits)}" if limits else ""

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
        summary=results.tables.summary,
        rules=rules,
        fold_count=folds,
        fewer_folds=folds > MAX_OUTER_FOLDS,
        named=named,
        spelt=lambda n: _NUMBERS[n - 1] if n <= len(_NUMBERS) else str(n),
        left_out=_left_out,
        shuffled_within=shuffled_within,
        margins={margin.source for margin in map(error_margin, responses) if margin},
        cite=cite,
        remarks=remarks,
        chains=chains,
        describe_model=describe_model,
        software=software(results.libraries),
    )
    paragraphs = [" ".join(filter(None, part.replace("\n", " ").split(" "))) for part in text.split("\n\n")]
    return Methods(list(filter(None, paragraphs)), [cited[key] for key in sorted(cited)])


def _left_out(findings: Findings) -> str:
    notes, why = findings.rows("samples", block="excluded")["note"], Counter[str]()
    for note in notes:
        if note == f"no reference for {findings.response}":
            why["without a reference"] += 1
        elif re.match(r"(has the same|is linked) .* calibration sample ", note):
            why["that repeated a calibration sample"] += 1
        else:
            why["excluded by the authors"] += 1
    if not why:
        return ""
    reasons = series(f"{n:,} {reason}" for reason, n in why.items())
    return f"{count(len(notes), 'row')} {'was' if len(notes) == 1 else 'were'} left out ({reasons})"


def software(libraries: dict[str, str]) -> dict[str, str]:
    """Return the release of calfold, Python and the main libraries. The manifest lists the others too."""
    own = {"calfold": calfold.__version__, "Python": platform.python_version()}
    return own | {name: libraries[name] for name in _NAMED_LIBRARIES if name in libraries}
