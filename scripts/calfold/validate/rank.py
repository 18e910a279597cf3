"""Refuse, before any search, a model that its calibration rows have too few dimensions for."""

import numpy as np

from calfold.arrays import Ints
from calfold.config.models import LatentModel
from calfold.engine.least_squares import aliased_columns
from calfold.errors import InputError
from calfold.models.catalogue import Model, TooManyComponents
from calfold.models.linear import Latent, LeastSquares
from calfold.preprocessing.chain import SELECTING, fit_chains
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import Chain, describe_chain
from calfold.randomness import generator
from calfold.read.names import list_names
from calfold.split.units import number_by_first_row, rows_by_label

_ROWS_TRIED = 200


def check_rank(model: Model) -> None:
    """Also tries every step. Rank found in some of the rows is there in all, so most tables need few."""
    n = len(model.y)
    if n > 2 * _ROWS_TRIED:
        try:
            return _check_rows(model, np.sort(generator(0, "rank").choice(n, _ROWS_TRIED, replace=False)))
        except InputError:
            pass
    return _check_rows(model, np.arange(n))


def _check_rows(model: Model, rows: Ints) -> None:
    regressor, y = model.regressor, model.transform.forward(model.y[rows])
    chains = list(model.chains)
    if not isinstance(regressor, LeastSquares):  # a selector may keep few variables: that is no fault
        chains = [tuple(step for step in chain if step.name not in SELECTING) for chain in chains]
    usable: dict[Chain, int] = {}
    with naming_rows(lambda row: model.block.place(rows[row])):
        fits = fit_chains(chains, model.X[rows], model.axis, y, model.units[rows], regressor.scale)
        for chain, declared, (steps, X) in zip(chains, model.chains, fits, strict=True):
            if isinstance(regressor, LeastSquares) and (aliased := aliased_columns(X)):
                columns = model.axis.columns
                for step in steps:
                    columns = columns if step.columns is None else columns[step.columns]
                raise _aliased(model, columns[aliased])
            if isinstance(regressor, Latent):
                count = regressor.counts[-1 if chain == declared else 0]
                trial = Latent(regressor.method, range(1, count + 1), regressor.scale)
                for labels in model.folds.assign():
                    folds = rows_by_label(number_by_first_row(labels[rows].tolist()))
                    found = trial.cross_validate(X, y[:, None], folds) if len(folds) > 1 else np.nan
                    if (most := int(np.isfinite(np.atleast_3d(found)).all(axis=(0, 1)).sum())) < count:
                        usable[chain] = min(most, usable.get(chain, most))
    if usable:
        raise _too_many(model, *min(usable.items(), key=lambda item: item[1]))


def _aliased(model: Model, columns: Ints) -> InputError:
    names = model.design.column_names() if model.design else model.predictors.names
    return InputError(
        f"least squares needs full rank on the {len(model.y)} calibration rows, but these terms are aliased "
        f"with the intercept and the terms before them: {list_names([names[j] for j in columns])}. "
        + ("Remove them, or add runs." if model.design else "Remove them, or use pls.")
    )


def _too_many(model: Model, chain: Chain, most: int) -> InputError:
    after = f"after {describe_chain(chain)}, " * bool(chain)
    if not most:
        return InputError(
            f"{after}the predictors do not vary among a fold's training rows. Add samples that differ"
            + (", or change the preprocessing." if chain else ".")
        )
    assert isinstance(model.config, LatentModel)
    cause = f"{after}a fold's training rows have only {most} independent dimension{'s' * (most > 1)}."
    return TooManyComponents(cause, model.config, most)
