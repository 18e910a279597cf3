"""The table in which a sample is looked up."""

import math

import pandas as pd

from calfold.base.rounding import UNDEFINED, decimals_for, number
from calfold.base.wording import labelled
from calfold.figures.gallery import ALL_SHOWN
from calfold.report.parts import PageTable, SampleFinder
from calfold.report.traces import describe_spectra
from calfold.results.tables.records import records
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.worst import listed, ranked_samples
from calfold.results.wording import SOURCES, difference

_FLAGS = (
    "T² is a sample's distance from the centre of the calibration, and Q its distance from what the model "
    "describes. Both are multiples of their 99% limit, so over 1 is flagged. Other flags: residual "
    "(studentized, beyond ±3), influence (Cook's distance over 1), range (outside the design's region), "
    "prediction and covariate (well beyond their range in the calibration), spike, shift and signal (in the "
    "raw spectrum). "
    "A flag removes no sample. Those that were set aside are in the table of suspects."
)


def sample_finder(findings: Findings) -> SampleFinder:
    """List a response's samples, the largest error first, with the spectra of the worst."""
    every = _with_causes(findings, ranked_samples(findings))
    shown = listed(findings, every)
    distances = _distances(shown)
    if findings.error_sources == ["calibration"]:
        outcome = ["Fitted", "Residual"]
    else:
        outcome = ["Predicted", "Error"]
    table = PageTable(
        f"Samples of {labelled(findings.response, findings.unit)}, the largest error first",
        ["Sample", "Used for", "Flags", "Reference", *outcome, *distances],
        _lines(shown, every, distances),
        text_columns=3,
        notes=_notes(findings, len(shown), len(every)),
    )
    few_responses = len(findings.results.study.data.responses) <= ALL_SHOWN
    spectra = describe_spectra(findings, preprocessed=few_responses)
    return SampleFinder(table, list(map(str, shown["row"])), spectra)


def _with_causes(findings: Findings, ranked: pd.DataFrame) -> pd.DataFrame:
    """Put the review's cause before the flags of each suspect."""
    suspects = findings.rows("suspects")
    causes = dict(zip(suspects["row"], suspects["cause"], strict=True))
    flags = []
    for row, flag in zip(ranked["row"], ranked["flag"], strict=True):
        flags.append(", ".join(filter(None, [causes.get(row), flag])))
    return ranked.assign(flag=flags)


def _distances(shown: pd.DataFrame) -> dict[str, list[float]]:
    """Return T² and Q as multiples of their limits, by header. One that no sample has is left out."""
    distances = {}
    for column, header in {"T2": "T² / limit", "Q": "Q / limit"}.items():
        ratios = shown[column] / shown[f"{column}_limit"]
        if ratios.max() > 0:
            distances[header] = ratios.tolist()
    return distances


def _lines(shown: pd.DataFrame, every: pd.DataFrame, distances: dict[str, list[float]]) -> list[list[str]]:
    """Return the cells of each sample that is shown."""
    repeated_ids = set(every["sample"][every["sample"].duplicated()])
    rmse = float(every["error"].pow(2).mean() ** 0.5)
    decimals = decimals_for(rmse, 3)
    lines = []
    for row, *ratios in zip(records(shown), *distances.values(), strict=True):
        used_for = row["source"]
        if row["sample"] in repeated_ids:
            used_for += f", row {row['row']}"
        line = [row["sample"], used_for, row["flag"].replace("T2", "T²")]
        line += [number(row[column], decimals) for column in ("reference", "prediction", "error")]
        line += [UNDEFINED if math.isnan(ratio) else f"{ratio:.2f}" for ratio in ratios]
        lines.append(line)
    return lines


def _notes(findings: Findings, n_shown: int, n: int) -> list[str]:
    """Say where the errors are from, what the flags mean, and whether samples are left out."""
    source = findings.error_sources[0]
    origin = f"the {SOURCES[source]}" if source == "calibration" else SOURCES[source]
    error = difference(findings.results.study.conventions)
    notes = [f"An error is {error}. Those of calibration samples are from {origin}.", _FLAGS]
    if n_shown < n:
        notes.append(
            f"These are the {n_shown:,} worst of {n:,}, by error or by distance. "
            "The tables in the version's folder have them all."
        )
    return notes
