"""The table of methods, and a declared model bound to one response's calibration rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.config.models import LatentModel, ModelConfig, SurfaceModel
from calfold.config.split import FoldsConfig
from calfold.config.steps import expand_chains
from calfold.errors import InputError
from calfold.models.linear import Latent, LeastSquares, Ridge
from calfold.models.regressor import Regressor
from calfold.models.sklearn_grid import SklearnGrid, grid_points
from calfold.models.surface import declare_design
from calfold.predict.design import Design
from calfold.predict.transforms import TRANSFORMS, Transform
from calfold.preprocessing.axis import Axis, axis_of
from calfold.preprocessing.step import SELECTORS, Chain
from calfold.read.dataset import Predictors
from calfold.read.names import find_name, label_key
from calfold.split.block import Block
from calfold.split.folds import FoldScheme, fold_scheme

METHODS: dict[str, Callable[[Any, int], Regressor]] = {
    "pls": lambda config, seed: Latent("pls", config.counts(), config.scale),
    "pcr": lambda config, seed: Latent("pcr", config.counts(), config.scale),
    "ridge": lambda config, seed: Ridge(config.penalties, config.scale),
    "ols": lambda config, seed: LeastSquares(config.scale),
    "surface": lambda config, seed: LeastSquares(),
    "sklearn": lambda config, seed: SklearnGrid(
        config.estimator, grid_points(config.grid), config.scale, seed
    ),
}


class TooManyComponents(InputError):
    def __init__(self, cause: str, config: LatentModel, most: int) -> None:
        key = "components" if config.components else "max_components"
        super().__init__(f"{cause} Lower {key} to {most}{' or fewer' * (most > 1)}.")
        self.most = most


@dataclass(frozen=True)
class Model:
    """Its candidates are each of `chains` with each of the regressor's settings."""

    config: ModelConfig
    regressor: Regressor
    chains: tuple[Chain, ...]
    transform: Transform
    design: Design | None
    predictors: Predictors
    block: Block
    inputs: Floats  # (n, len(predictors.names))
    X: Floats  # the inputs, or the design's terms
    axis: Axis
    y: Floats
    folds: FoldScheme

    @property
    def units(self) -> Ints:
        return self.block.units


def bind_model(
    calibration: Block, response: str, config: ModelConfig, folds: FoldsConfig, seed: int
) -> Model:
    """Refuses, without fitting, a model that these rows cannot support."""
    block = calibration.measured(response)
    y = block.references[response]
    if len(np.unique(y)) < 2:
        raise InputError(
            f"the calibration block has {len(y)} references and no two differ, so there is nothing to fit. "
            "Check the column and the split."
        )
    transform = TRANSFORMS[config.transform]
    with np.errstate(all="ignore"):
        if len(outside := np.flatnonzero(~np.isfinite(transform.forward(y)))):
            raise InputError(
                f"{block.place(outside[0])}: {y[outside[0]]:g} has no {config.transform}. "
                "Use another transform, or list the sample under data.exclude."
            )
    scheme = fold_scheme(block, folds, seed)
    smallest = len(y) - max(int(np.bincount(labels).max()) for labels in scheme.assign())
    predictors = _predictors(block, config)
    X = inputs = model_inputs(block, predictors)
    design, axis = None, axis_of(predictors)
    chains: tuple[Chain, ...] = ((),)
    if isinstance(config, SurfaceModel):
        design = declare_design(config, predictors, inputs)
        X, axis = design.expand(inputs), axis_of(Predictors(design.column_names(), "named"))
    else:
        chains = expand_chains(config.preprocessing)
        _refuse_unsuited_predictors(predictors, chains)
    if isinstance(config, LatentModel):
        _refuse_too_many_components(config, smallest, X.shape[1])
    regressor = METHODS[config.method](config, seed)
    return Model(config, regressor, chains, transform, design, predictors, block, inputs, X, axis, y, scheme)


def _refuse_too_many_components(config: LatentModel, rows: int, p: int) -> None:
    if rows < 2:
        raise InputError("a fold leaves one row to train on, which is too few. Add samples or folds.")
    if config.counts()[-1] > (most := min(rows - 1, p)):
        key = "components" if config.components else "max_components"
        cause = f"the predictors number {p}" if p == most else f"a fold has only {rows} training rows"
        raise TooManyComponents(f"{key} is {config.counts()[-1]}, but {cause}.", config, most)


def _predictors(block: Block, config: ModelConfig) -> Predictors:
    """The data's predictors and a surface's block, with just the levels that calibrate."""
    predictors, categorical = block.predictors, list(block.predictors.levels)
    if isinstance(config, SurfaceModel) and config.block:
        categorical.append(find_name(config.block, block.metadata, "block"))
        predictors = replace(predictors, names=(*predictors.names, categorical[-1]), kind="named", axis=None)
    levels = {name: {label_key(cell): cell for cell in _cells(block, name)[::-1]} for name in categorical}
    return replace(predictors, levels={name: tuple(sorted(levels[name].values())) for name in categorical})


def _cells(block: Block, name: str) -> tuple[str, ...]:
    if name not in block.predictors.levels:
        return block.metadata[name]
    codes = block.X[:, block.predictors.names.index(name)].astype(int)
    return tuple(block.predictors.levels[name][code] for code in codes)


def model_inputs(block: Block, predictors: Predictors) -> Floats:
    """The block's X as a model with these predictors takes it."""
    if not predictors.levels:
        return block.X
    X = np.pad(block.X, ((0, 0), (0, len(predictors.names) - block.X.shape[1])))
    for name, levels in predictors.levels.items():
        codes = {label_key(level): code for code, level in enumerate(levels) if level}
        for row, cell in enumerate(_cells(block, name)):
            if label_key(cell) not in codes:
                fault = f'no calibration row has the level "{cell}"' if cell else "the cell is empty"
                raise InputError(
                    f"{block.place(row)}, column {name}: {fault}. Correct it, or change the split."
                )
            X[row, predictors.names.index(name)] = codes[label_key(cell)]
    return X


def _refuse_unsuited_predictors(predictors: Predictors, chains: tuple[Chain, ...]) -> None:
    if predictors.levels:
        raise InputError(
            f"{next(iter(predictors.levels))} is categorical. Use method: surface, or remove it."
        )
    by_wavelength = {step.name for chain in chains for step in chain} - {
        *SELECTORS,
        "snv",
        "msc",
        "absorbance",
    }
    if predictors.axis is None and by_wavelength:
        raise InputError(
            f"{min(by_wavelength)} needs columns headed by wavelengths, and these have names. Remove it."
        )
