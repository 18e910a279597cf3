"""Which figures a study gets, and one job's share of drawing them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from calfold.base.format import slugs
from calfold.base.parts import WHOLE, Part
from calfold.config.study import WHOLE_PROCEDURE
from calfold.figures import (
    blend,
    blocks,
    coefficients,
    comparison,
    design,
    diagnostics,
    learning,
    selection,
    spectra,
)
from calfold.figures import predictions as errors
from calfold.figures.export import exhibit
from calfold.figures.gallery import ALL_DRAWN, store_exhibits
from calfold.figures.plot import CROWDED, Plot
from calfold.results.results import Results
from calfold.results.verdict.findings import Findings, all_findings
from calfold.results.verdict.worst import listed, ranked_samples
from calfold.results.wording import SOURCES

Drawings = Iterator[tuple[str, Callable[[], Plot]]]  # each under its file name


def draw_figures(results: Results, folder: Path, part: Part = WHOLE) -> None:
    folders, exhibits = slugs(results.study.data.responses), []
    wanted = [each for each in catalogue(results) if len(folders) <= ALL_DRAWN or _is_main(each[0], each[2])]
    for order, (findings, section, name, draw) in list(enumerate(wanted))[part.number :: part.among]:
        response, main = findings.response, _is_main(findings, name)
        drawn = exhibit(partial(_followed, findings, draw), folder / "figures" / folders[response], name)
        exhibits.append(replace(drawn, order=order, response=response, section=section, main=main))
    store_exhibits(exhibits, folder)


def _is_main(findings: Findings, name: str) -> bool:
    if findings.calibration.design or name == "overlay":
        main = "overlay", "half-normal", "curve", "effects", "errors"
        return name in main or name.startswith("contours-1-2")
    return name in (f"predicted-{findings.sources(findings.model)[-1]}", "errors", "distances")


def _followed(findings: Findings, draw: Callable[[], Plot]) -> Plot:
    plot = draw()
    if plot.samples and len(plot.data) > CROWDED:
        return replace(plot, followed=listed(findings, ranked_samples(findings))["row"].tolist())
    return plot


def catalogue(results: Results) -> Iterator[tuple[Findings, str, str, Callable[[], Plot]]]:
    for findings in all_findings(results):
        for section, drawings in SECTIONS.items():
            for name, draw in drawings(findings):
                yield findings, section, name, draw


def _data(findings: Findings) -> Drawings:
    calibration, scores = findings.calibration, findings.results.tables.scores
    if findings.has_spectra:
        yield "spectra-raw", partial(spectra.spectra, findings, preprocessed=False)
        if calibration.preprocessing.steps:
            yield "spectra-preprocessed", partial(spectra.spectra, findings, preprocessed=True)
    if calibration.design is None or findings.results.study.split.method != "none":
        yield "blocks-references", partial(blocks.reference_spread, findings)
        if scores["PC2"].notna().any():
            yield "blocks-scores", partial(blocks.block_scores, findings)
    if len(findings.rows("learning", model=findings.model)) > 1:
        yield "learning", partial(learning.learning_curve, findings)


def _selection(findings: Findings) -> Drawings:
    if findings.winner is None:
        return
    validated = {model: slug for model, slug in slugs(findings.summary).items() if findings.rmse(model, "cv")}
    for model, slug in validated.items():
        if findings.rows("candidates", model=model)["setting"].nunique() > 1:
            ordered = findings.results.study.models[model].order in ("components", "penalty")
            draw = selection.selection_curve if ordered else selection.grid_settings
            yield f"selection-{slug}", partial(draw, findings, model)
    if findings.summary[findings.winner]["permutations"]:
        yield "permutations", partial(comparison.permutation_test, findings)
    for model, slug in validated.items():
        if findings.rows("candidates", model=model)["preprocessing"].nunique() > 1:
            yield f"chains-{slug}", partial(selection.chains_compared, findings, model)
    if len(findings.summary) > 1:
        yield "models", partial(comparison.models_compared, findings)
    if getattr(findings.results.study.folds, "repeats", 1) > 1:
        yield "repeats", partial(comparison.repeat_spread, findings)


def _performance(findings: Findings) -> Drawings:
    for source in findings.sources(findings.model)[::-1]:
        shown = _predicted(findings, findings.predictor(source), source)
        yield f"predicted-{source}", partial(errors.predicted_against_reference, shown)


def _diagnostics(findings: Findings) -> Drawings:
    shown = [_predicted(findings, findings.model, source) for source in findings.error_sources]
    fit = shown[-1].metrics
    if fit["RSS"]["value"] > 1e-20 * fit["TSS"]["value"]:  # an exact fit leaves only rounding error
        for name, plot in errors.ERROR_PLOTS.items():
            yield name, partial(plot, shown, findings.results.study.conventions)
    if findings.calibration.domain.q[-1] > 0:
        yield "distances", partial(diagnostics.distances, findings)
    if findings.rows("diagnostics", model=findings.model)["studentized_residual"].notna().any():
        yield "influence", partial(diagnostics.influence, findings)


def _model(findings: Findings) -> Drawings:
    if findings.is_blend:
        yield "blend-importance", partial(blend.importance, findings)
    if findings.calibration.design is None and len(terms := coefficients.terms(findings)):
        yield "coefficients", partial(coefficients.coefficients, findings)
        if terms["VIP"].notna().all() and len(terms) > 1:
            yield "vip", partial(coefficients.importance, findings)


def _predicted(findings: Findings, model: str, source: str) -> errors.Predicted:
    rows = findings.rows("predictions", model=model, source=source)
    remark = {
        "calibration": "The model was fitted on these samples, so this shows fit, not future error.",
        "cv": "Each sample is predicted with its fold left out.",
        "double-cv": "The whole choice was made again without each sample's fold.",
        "prediction": f"Of these samples, {findings.calibrated_earlier:,} calibrated an earlier version."
        if findings.calibrated_earlier
        else "These samples took no part in fitting or selection.",
    }[source]
    if rows["repeat"].nunique() > 1:
        rows = rows[rows["repeat"] == rows["repeat"].iloc[0]]
        remark += " The points are the first repeat, and the figures pool all repeats."
    by = "each fold's winner" if model == WHOLE_PROCEDURE and not findings.always_wins else findings.model
    about = findings.response, findings.unit, f"{findings.response}, {by}", source, SOURCES[source]
    return errors.Predicted(*about, rows, findings.metrics[model, source], remark)


SECTIONS: dict[str, Callable[[Findings], Drawings]] = {
    "surface": design.drawings,
    "data": _data,
    "selection": _selection,
    "performance": _performance,
    "samples": _diagnostics,
    "model": _model,
}
