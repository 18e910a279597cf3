"""The table in which a sample is looked up."""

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
    "prediction (well beyond the calibration references), spike, shift and signal (in the raw spectrum). "
    "No flagged sample was removed."
)


def sample_list(findings: Findings) -> SampleFinder:
    every, source = ranked_samples(findings), findings.error_sources[0]
    spectra = describe_spectra(findings, len(findings.results.study.data.responses) <= ALL_SHOWN)
    rows = listed(findings, every)
    repeated = set(every["sample"][every["sample"].duplicated()])
    decimals = decimals_for(float(every["error"].pow(2).mean() ** 0.5), 3)
    distances = {
        f"{name} / limit": rows[column] / rows[f"{column}_limit"]
        for column, name in {"T2": "T²", "Q": "Q"}.items()
        if (rows[column] / rows[f"{column}_limit"]).max() > 0
    }
    lines = [
        [
            row["sample"],
            row["source"] + f", row {row['row']}" * (row["sample"] in repeated),
            row["flag"].replace("T2", "T²"),
            *(number(row[column], decimals) for column in ("reference", "prediction", "error")),
            *(f"{ratio:.2f}" if ratio == ratio else UNDEFINED for ratio in ratios),
        ]
        for row, *ratios in zip(records(rows), *distances.values(), strict=True)
    ]
    notes = [
        f"An error is {difference(findings.results.study.conventions)}. "
        f"Those of calibration samples are from {'the ' * (source == 'calibration')}{SOURCES[source]}.",
        _FLAGS,
    ]
    if len(rows) < len(every):
        notes.append(
            f"These are the {len(rows):,} worst of {len(every):,}, by error or by distance. "
            "predictions.csv and diagnostics.csv have them all."
        )
    names = ["Fitted", "Residual"] if findings.error_sources == ["calibration"] else ["Predicted", "Error"]
    table = PageTable(
        f"Samples of {labelled(findings.response, findings.unit)}, the largest error first",
        ["Sample", "Used for", "Flags", "Reference", *names, *distances],
        lines,
        3,
        notes,
    )
    return SampleFinder(table, list(map(str, rows["row"])), spectra)
