"""Made-up rows to check an export with. They come from the model file alone, and so give away no sample."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.calibration.assessment import Calibration, Domain
from calfold.calibration.stored import ModelFile
from calfold.methods.design import Design, term_predictors
from calfold.methods.projection import Projection
from calfold.preprocessing.faults import RowError
from calfold.service.export.outputs import Outputs, input_columns, predict_outputs

_ROWS = 120
_REACH = np.geomspace(0.2, 3, _ROWS)[:, None]  # of each row, against a usual calibration sample's
_MOST_DIRECTIONS = 700  # in which a spectrum is varied
_NEWTON_STEPS = 3
_LEAST_GAIN = 0.02  # of the largest: to undo what the steps damp more would make a spectrum rough


@dataclass(frozen=True)
class Examples:
    """Rows in the order of `input_names`, from usual to faulty, with what `predict` gives for them."""

    x: Floats
    outputs: Outputs


def make_examples(model: ModelFile) -> Examples:
    """Make up rows within and beyond the calibration, then one with a value missing and one of zeros."""
    calibration = model.calibration
    predictors = calibration.takes
    rng = np.random.default_rng(0)
    X = _raw_rows(calibration, rng)
    for name, (low, high) in zip(predictors.covariates, calibration.domain.covariates, strict=True):
        X[:, predictors.names.index(name)] = (low + high) / 2 + (high - low) * rng.uniform(-0.52, 0.52, _ROWS)
    for name, levels in predictors.levels.items():
        X[:, predictors.names.index(name)] = rng.integers(len(levels), size=_ROWS)
    incomplete = X[0].copy()
    incomplete[-1] = np.nan
    x = np.vstack([X, incomplete, np.zeros(X.shape[1])])[:, input_columns(model)]
    return Examples(x, predict_outputs(model, x))


def _deviations(projection: Projection, rng: np.random.Generator) -> Floats:
    """Draw scores in the space of T², and return them as scaled, preprocessed rows less their centre."""
    scores = _REACH * rng.normal(size=(_ROWS, projection.rotations.shape[1]))
    if projection.loadings is None:
        return scores @ np.linalg.pinv(projection.rotations)
    return scores @ projection.loadings.T


def _settings(design: Design, terms: Floats, rng: np.random.Generator) -> Floats:
    """Read each factor's setting from its own term. One without such a term is drawn from its range."""
    X = np.column_stack([rng.uniform(factor.low, factor.high, _ROWS) for factor in design.factors])
    for column, coded in zip(design.columns(), terms.T, strict=True):
        if len(column) == 1:
            index, _ = column[0]
            X[:, index] = design.factors[index].centre + design.factors[index].step * coded
    if design.mixture:
        first, *others = design.mixture.parts
        X[:, first] = design.mixture.total - X[:, others].sum(axis=1)
    return X


def _raw_rows(calibration: Calibration, rng: np.random.Generator) -> Floats:
    """Draw preprocessed rows, and find raw ones that come near them."""
    projection = calibration.domain.projection
    deviations = _deviations(projection, rng)
    terms = projection.centre + deviations * projection.scale
    predictors = calibration.takes
    if not calibration.preprocessing.steps and not calibration.transfers:
        if calibration.design is not None:
            return _settings(calibration.design, terms, rng)
        by_name = dict(zip(term_predictors(predictors, None).names, terms.T, strict=True))
        return np.column_stack([by_name.get(name, np.zeros(_ROWS)) for name in predictors.names])

    # Preprocessing cannot be undone, so Gauss and Newton's method finds a row that it takes to the centre.
    start = _first_guess(calibration)
    try:
        row = start
        for _ in range(_NEWTON_STEPS):
            inverse = _inverse_jacobian(calibration, row)
            row = row + (projection.centre - calibration.seen(row[None])[0]) / projection.scale @ inverse
        return row + deviations @ _inverse_jacobian(calibration, row)
    except (RowError, np.linalg.LinAlgError):  # rows far outside still check most of an export
        return start * (1 + 0.01 * _REACH * rng.normal(size=(_ROWS, len(start))))


def _first_guess(calibration: Calibration) -> Floats:
    """Return a likely row: a guess at each spectrum, and the middle of each covariate's range."""
    domain = calibration.domain
    predictors = calibration.takes
    spectra = [_guess_spectrum(domain, len(each.names)) for each in predictors.spectra or (predictors,)]
    return np.concatenate([*spectra, list(map(np.mean, domain.covariates))])


def _guess_spectrum(domain: Domain, points: int) -> Floats:
    """Return the mean raw spectrum or, if the model lacks it, a positive curve of the usual size."""
    places = np.linspace(0, 1, points)
    if domain.artefacts is not None:
        mean = domain.artefacts.mean
        return np.interp(places, np.linspace(0, 1, len(mean)), mean)
    wave = np.sin(9 * places)
    if domain.signal is None:
        return 1 + wave / 2
    return np.mean(domain.signal.mean) + wave * domain.signal.sd[1] / 2


def _inverse_jacobian(calibration: Calibration, row: Floats) -> Floats:
    """Return the matrix that turns a small change in the scaled, preprocessed row into one of the raw row."""
    p = len(row)
    knots = np.linspace(0, p - 1, min(p, _MOST_DIRECTIONS))
    directions = np.array([np.interp(np.arange(p), knots, peak) for peak in np.eye(len(knots))])
    directions[:, p - len(calibration.takes.covariates) :] = 0  # they are drawn on their own
    directions *= 1e-6 * np.abs(row).max()
    changes = calibration.seen(row + directions) - calibration.seen(row[None])
    return np.linalg.pinv(changes / calibration.domain.projection.scale, rtol=_LEAST_GAIN) @ directions
