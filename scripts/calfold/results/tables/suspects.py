"""suspects.csv: the rows that the review named, and which of them it set aside."""

from collections.abc import Iterator, Sequence

from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.designs.plan.models import is_experiment
from calfold.results.outcome import ResponseOutcome
from calfold.results.tables.records import Record
from calfold.validate.review.suspects import WITHOUT_CAUSE, Suspect


def suspect_rows(response: ResponseOutcome) -> Iterator[Record]:
    """Yield a row for each suspect of either block."""
    for name, reviewed in response.reviewed_blocks().items():
        block = reviewed.whole
        suspects = _calibration_suspects(response) if name == "calibration" else reviewed.review.suspects
        for suspect in suspects:
            index = int(block.rows.searchsorted(suspect.row))
            yield {
                **vars(suspect),
                "sample": block.samples[index],
                "block": name,
                "reference": block.references[response.name][index],
            }


def _calibration_suspects(response: ResponseOutcome) -> Sequence[Suspect]:
    """Return the review's suspects. In an experiment, the surface knows better which runs stand out."""
    reviewed = response.reviewed_calibration.review.suspects
    analysis = response.models[response.winner.model or next(iter(response.models))].fit.analysis
    if not isinstance(analysis, SurfaceAnalysis):
        return reviewed
    runs = response.calibration
    if not is_experiment(runs.predictors, runs.X, is_only_model=len(response.models) == 1):
        return reviewed
    by_row = {suspect.row: suspect for suspect in analysis.outlying}
    by_row |= {each.row: each for each in reviewed if each.set_aside or each.cause not in WITHOUT_CAUSE}
    return [by_row[row] for row in sorted(by_row)]
