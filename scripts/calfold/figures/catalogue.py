"""Which figures a study gets, in the order of its report. To add one, yield it from its section below."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from calfold.base.format import slugs
from calfold.config.study import WHOLE_PROCEDURE
from calfold.figures import blend, blocks, coefficients, comparison, diagnostics, learning, selection, spectra
from calfold.figures.designs.catalogue import MAIN_OF_A_SURFACE, design_drawings
from calfold.figures.plot import Drawings, Plot
from calfold.figures.predictions import ERROR_PLOTS, Predicted, predicted_against_reference
from calfold.results.results import Results
from calfold.results.verdict.findings import Findings, all_findings
from calfold.results.wording import SOURCES

_REMARKS = {
    "calibration": "The model was fitted on these samples, so this shows fit, not future error.",
    "cv": "Each sample is predicted with its fold left out.",
    "double-cv": "The whole choice was made again without each sample's fold.",
    "prediction": "These samples took no part in fitting or selection.",
}


@dataclass(frozen=True)
class CatalogueEntry:
    """A figure that can be drawn."""

    findings: Findings
    section: str  # of the report
    name: str  # of its files
    draw: Callable[[], Plot]
    main: bool  # whether it is kept in a study of many responses


def catalogue(results: Results) -> Iterator[CatalogueEntry]:
    """Yield every figure of a study, response by response. Nothing is drawn yet."""
    for findings in all_findings(results):
        yield from _response_entries(findings)


def _response_entries(findings: Findings) -> Iterator[CatalogueEntry]:
    """Yield one response's figures. Only here do the general sections depend on the kind of its winner."""
    best_source = findings.sources(findings.model)[-1]
    main: tuple[str, ...] = ("overlay", f"predicted-{best_source}", "errors", "distances")
    chain = findings.summary[findings.model]["preprocessing"]
    compare_blocks = True
    model: Drawings = ()
    if findings.is_surface:  # its coefficients are among the design's figures
        main = MAIN_OF_A_SURFACE
        compare_blocks = findings.results.study.split.method != "none"
    elif findings.is_blend:
        chain = blend.describe_chain(findings)
        model = _for_each_spectrum(findings, "blend-importance", partial(blend.importance, findings))
    else:
        model = _linear_model(findings)

    sections = {
        "surface": design_drawings(findings),
        "data": _data(findings, chain, compare_blocks),
        "selection": _selection(findings),
        "performance": _performance(findings),
        "samples": _samples(findings),
        "model": model,
    }
    for section, drawings in sections.items():
        for name, draw in drawings:
            is_main = any(fnmatchcase(name, pattern) for pattern in main)
            yield CatalogueEntry(findings, section, name, draw, is_main)


def _data(findings: Findings, chain: str, compare_blocks: bool) -> Drawings:
    """Yield the figures of the data. `chain` is the winner's preprocessing, in words."""
    if findings.has_spectra:
        for number in range(len(findings.calibration.predictors.spectra)):
            yield _numbered("spectra-raw", number), partial(spectra.raw_spectra, findings, number)
        if findings.calibration.preprocessing.steps:
            draw = partial(spectra.preprocessed_spectra, findings, chain)
            yield from _for_each_spectrum(findings, "spectra-preprocessed", draw)
    if compare_blocks:
        yield "blocks-references", partial(blocks.reference_spread, findings)
        if findings.results.tables.scores["PC2"].notna().any():
            yield "blocks-scores", partial(blocks.block_scores, findings)
    if len(findings.rows("learning", model=findings.model)) > 1:
        yield "learning", partial(learning.learning_curve, findings)


def _selection(findings: Findings) -> Drawings:
    """Yield the figures that show how the settings and the winner were chosen."""
    if findings.winner is None:
        return
    study = findings.results.study
    validated = {model: slug for model, slug in slugs(findings.summary).items() if findings.rmse(model, "cv")}
    for model, slug in validated.items():
        if findings.rows("candidates", model=model)["setting"].nunique() > 1:
            ordered = study.models[model].order in ("components", "penalty")
            draw = selection.selection_curve if ordered else selection.grid_settings
            yield f"selection-{slug}", partial(draw, findings, model)
    if findings.summary[findings.winner]["permutations"]:
        yield "permutations", partial(comparison.permutation_test, findings)
    for model, slug in validated.items():
        if findings.rows("candidates", model=model)["preprocessing"].nunique() > 1:
            yield f"chains-{slug}", partial(selection.chains_compared, findings, model)
    if len(findings.summary) > 1:
        yield "models", partial(comparison.models_compared, findings)
    if getattr(study.folds, "repeats", 1) > 1:
        yield "repeats", partial(comparison.repeat_spread, findings)


def _performance(findings: Findings) -> Drawings:
    """Yield prediction against reference for each source, the best held out first."""
    for source in filter(findings.is_shown, reversed(findings.sources(findings.model))):
        predicted = _predicted(findings, findings.predictor(source), source)
        yield f"predicted-{source}", partial(predicted_against_reference, predicted)


def _samples(findings: Findings) -> Drawings:
    """Yield the figures of each sample's error, distance and influence."""
    predicted = [_predicted(findings, findings.model, source) for source in findings.error_sources]
    metrics = predicted[-1].metrics
    if metrics["RSS"]["value"] > 1e-20 * metrics["TSS"]["value"]:  # an exact fit leaves only rounding error
        for name, draw in ERROR_PLOTS.items():
            yield name, partial(draw, predicted, findings.results.study.conventions)
    if findings.calibration.domain.q[-1] > 0:
        yield "distances", partial(diagnostics.distances, findings)
    if findings.rows("diagnostics", model=findings.model)["studentized_residual"].notna().any():
        yield "influence", partial(diagnostics.influence, findings)


def _linear_model(findings: Findings) -> Drawings:
    """Yield the figures of the winner's coefficients, if it has any."""
    terms = coefficients.terms(findings, "natural")
    if len(terms):
        yield from _for_each_spectrum(
            findings, "coefficients", partial(coefficients.coefficients, findings, "natural")
        )
    if len(terms) > 1 and terms["VIP"].notna().all():
        yield from _for_each_spectrum(findings, "vip", partial(coefficients.importance, findings))


def _for_each_spectrum(findings: Findings, name: str, draw: Callable[[int], Plot]) -> Drawings:
    """Yield a figure, and one more for each further spectrum of which the preprocessing leaves anything."""
    calibration = findings.calibration
    for number, (_, axis) in enumerate(calibration.preprocessing.axis(calibration.predictors).spectra()):
        if len(axis.columns):
            yield _numbered(name, number), partial(draw, number)


def _numbered(name: str, number: int) -> str:
    return f"{name}-{number + 1}" if number else name


def _predicted(findings: Findings, model: str, source: str) -> Predicted:
    """Gather a model's predictions from one source, with the words that a figure says of them."""
    remark = _REMARKS[source]
    if source == "prediction" and findings.calibrated_earlier:
        remark = f"Of these samples, {findings.calibrated_earlier:,} calibrated an earlier version."
    rows = findings.rows("predictions", model=model, source=source)
    if rows["repeat"].nunique() > 1:
        rows = rows[rows["repeat"] == rows["repeat"].iloc[0]]
        remark += " The points are the first repeat, and the figures pool all repeats."
    predictor = findings.model
    if model == WHOLE_PROCEDURE and not findings.always_wins:
        predictor = "each fold's winner"
    return Predicted(
        response=findings.response,
        unit=findings.unit,
        subject=f"{findings.response}, {predictor}",
        source=source,
        label=SOURCES[source],
        rows=rows,
        metrics=findings.metrics[model, source],
        remark=remark,
        suspects=findings.rows("suspects", block="prediction" if source == "prediction" else "calibration"),
    )
