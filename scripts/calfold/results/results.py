"""What figures, the report and the files of a version are made from."""

from dataclasses import dataclass, field

from calfold.base.arrays import Floats
from calfold.methods.study import Study
from calfold.read.dataset import Predictors
from calfold.results.tables.result_tables import ResultTables
from calfold.service.model import StoredModel


@dataclass(frozen=True)
class Shown:
    """Some of one response's calibration rows, for drawing: all of a design's, up to 60 spectra."""

    samples: tuple[str, ...]
    inputs: dict[str, Floats]  # by model: (rows, its predictors)
    references: Floats


@dataclass(frozen=True)
class Results:
    """All that a study found."""

    study: Study
    version: str
    libraries: dict[str, str]
    predictors: Predictors  # of predictors in blocks, the first spectrum
    all_predictors: Predictors
    tables: ResultTables
    models: dict[tuple[str, str], StoredModel]  # by response and model
    shown: dict[str, Shown]  # by response
    for_service: dict[str, StoredModel] = field(default_factory=dict)  # by response; none if sealed
    worst: dict[str, dict[int, Floats]] = field(default_factory=dict)  # by response: spectra, by row
