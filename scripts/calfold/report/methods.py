"""A paper's methods text, from what was run. templates/methods.txt holds its sentences."""

import platform
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import calfold
from calfold.base.names import label_key
from calfold.base.papers import Paper
from calfold.base.wording import count, series
from calfold.methods.method import Cite
from calfold.methods.study import Study
from calfold.preprocessing.chain import describe_steps
from calfold.preprocessing.declared import expand_chains
from calfold.report.blend import describe_members
from calfold.report.choice import describe_model
from calfold.report.citations import Citations
from calfold.report.designs.methods_text import describe_surface_fit, has_blocks
from calfold.report.for_service import refitted_rows
from calfold.report.templating import render
from calfold.results.files import service_path
from calfold.results.results import Results
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.margin import error_margin
from calfold.split.blocks import rows_wanted
from calfold.split.folds import MAX_OUTER_FOLDS
from calfold.validate.double import FEWEST_TO_SHARE
from calfold.validate.review.robust_model import FEWEST_REFERENCES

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
class MethodsText:
    """The paragraphs of a paper's methods section, and just the papers that they cite."""

    paragraphs: list[str]
    papers: list[Paper]


def describe_methods(responses: Sequence[Findings]) -> MethodsText:
    """Write the methods text of a study, from the findings for each of its responses."""
    first = responses[0]
    results = first.results
    study = results.study
    citations = Citations()
    fold_count = max(each.rows("samples", block="calibration")["fold"].nunique() for each in responses)
    text = render(
        "methods.txt",
        study=study,
        predictors=results.predictors,
        blocks=results.all_predictors.blocks,
        tables=results.tables,
        responses=responses,
        links=_links(results),
        rows_wanted=rows_wanted,
        fold_count=fold_count,
        fewer_outer_folds=fold_count > MAX_OUTER_FOLDS,
        fewest_to_share=FEWEST_TO_SHARE,
        reviewed=_was_reviewed(results),
        rules_used=_rules_used(responses),
        bound_sources={margin.source for margin in map(error_margin, responses) if margin},
        software=software(results.libraries),
        # These cite papers, so the template calls them in the order of its sentences.
        cite=citations.cite,
        describe_chains=partial(_describe_chains, results, citations.cite),
        remarks=partial(_remarks, study, citations.cite),
        # These only choose words.
        describe_left_out=_describe_left_out,
        describe_set_aside=_describe_set_aside,
        describe_model=describe_model,
        describe_members=describe_members,
        describe_surface_fit=partial(describe_surface_fit, first),
        name_models=partial(_name_models, study),
        shuffled_within=partial(_shuffled_within, first),
        spelt=_spelt,
        refitted_rows=refitted_rows,
        service_path=service_path,
    )
    return MethodsText(_paragraphs(text), citations.papers())


def software(libraries: dict[str, str]) -> dict[str, str]:
    """Return the release of calfold, Python and the main libraries. The manifest lists the others too."""
    own = {"calfold": calfold.__version__, "Python": platform.python_version()}
    return own | {name: libraries[name] for name in _NAMED_LIBRARIES if name in libraries}


def _paragraphs(text: str) -> list[str]:
    """Split a text at its blank lines, and put each paragraph on one line with single spaces."""
    paragraphs = []
    for lines in text.split("\n\n"):
        words = re.findall(r"[^ \n]+", lines)  # str.split would also break at a no-break space
        if words:
            paragraphs.append(" ".join(words))
    return paragraphs


def _links(results: Results) -> list[str]:
    """List what rows may share that makes them one sample."""
    data = results.study.data
    links = []
    if data.group:
        links.append(f"the same {data.group}")
    if data.duplicates == "together":
        links.append("the same ID")
        if results.predictors.kind != "named":
            links.append("an identical spectrum")
    return links


def _describe_left_out(findings: Findings) -> str:
    """Say how many rows were left out, and for which reasons. Empty if none was."""
    notes = findings.rows("samples", block="excluded")["note"]
    if notes.empty:
        return ""
    counts = Counter[str]()
    for note in notes:
        if note == f"no reference for {findings.response}":
            counts["without a reference"] += 1
        elif re.match(r"(has the same|is linked) .* calibration sample ", note):
            counts["that repeated a calibration sample"] += 1
        else:
            counts["excluded by the authors"] += 1
    reasons = series(f"{n:,} {reason}" for reason, n in counts.items())
    verb = "was" if len(notes) == 1 else "were"
    return f"{count(len(notes), 'row')} {verb} left out ({reasons})"


def _was_reviewed(results: Results) -> bool:
    """Say whether the review was on, and had enough references to judge."""
    blocks = results.tables.blocks
    specimens = blocks.loc[blocks["block"] == "calibration", "n_units"].max()
    had_enough = specimens >= FEWEST_REFERENCES or not results.tables.suspects.empty
    return results.study.data.suspects == "set-aside" and had_enough


def _describe_set_aside(findings: Findings) -> str:
    """Say how many rows of each block were set aside, and for which causes. Empty if none was."""
    blocks = []
    for block, rows in findings.rows("suspects", set_aside=True).groupby("block"):
        causes = ", ".join(f"{cause}: {n:,}" for cause, n in Counter(rows["cause"]).items())
        blocks.append(f"{count(len(rows), f'{block} row')} ({causes})")
    return f"For {findings.response}, that removed {series(blocks)}." if blocks else ""


def _spelt(n: int) -> str:
    """Spell a small number as a word."""
    return _NUMBERS[n - 1] if n <= len(_NUMBERS) else str(n)


def _name_models(study: Study, models: Iterable[str]) -> str:
    """Name some models by their places, since a model's name in the study means nothing in a paper."""
    every = list(study.models)
    if len(every) == 1:
        return "the model"
    places = sorted(every.index(model) for model in set(models))
    noun = "models" if len(places) > 1 else "model"
    if len(every) > len(_ORDINALS):
        return f"{noun} {series(str(place + 1) for place in places)}"
    return f"the {series(_ORDINALS[place] for place in places)} {noun}"


def _describe_chains(results: Results, cite: Cite, model: str) -> list[str]:
    """Describe each preprocessing that a model tried; or, if they are many, the first of each grid."""
    declared = getattr(results.study.models[model], "preprocessing", ((),))
    unit = results.predictors.unit
    every = expand_chains(declared)
    if len(every) <= _MOST_CHAINS:
        return [describe_steps(chain, unit, cite) or "no preprocessing" for chain in every]
    described = []
    for steps in declared:
        text = describe_steps(expand_chains([steps])[0], unit, cite) or "no preprocessing"
        varied = []
        for step in steps:
            for parameter, values in step.grid().items():
                if len(values) > 1:
                    varied.append(f"{step.name} {parameter} {', '.join(map(str, values))}")
        if varied:
            text += f" (and every other combination of {' and '.join(varied)})"
        described.append(text)
    return described


def _rules_used(responses: Sequence[Findings]) -> set[str]:
    """Return the selection rules that had several candidates to choose from."""
    rules = set()
    for findings in responses:
        for model, row in findings.summary.items():
            if len(findings.rows("candidates", model=model)) > 1:
                rules.add(row["rule"])
    return rules


def _shuffled_within(findings: Findings, models: Iterable[str]) -> list[str]:
    """List the sets of samples that a permutation test of these models never shuffles across."""
    sets = []
    if any(has_blocks(findings, model) for model in models):
        sets.append("each block")
    group = findings.results.study.data.group
    if group:
        groups = findings.rows("samples", block="calibration")["group"].map(label_key).nunique()
        independent_samples = findings.rows("blocks")["n_units"].iloc[0]
        if groups < independent_samples:
            sets.append(f"each {group}")
    return sets


def _remarks(study: Study, cite: Cite) -> list[str]:
    """Collect the sentence that each kind of method has to add, if it has one."""
    one_of_each_kind = {model.method: model for model in study.models.values()}
    remarks = [model.remark(cite) for model in one_of_each_kind.values()]
    return [remark for remark in remarks if remark]
