"""Bind a declared method to one response's calibration rows."""

from dataclasses import replace

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import find_name, label_key, matching_names
from calfold.config.split import FoldsConfig
from calfold.methods.blend import Blend
from calfold.methods.design import term_predictors
from calfold.methods.method import Method
from calfold.methods.regressor import Regressor, SpectralMethod
from calfold.methods.surface import Surface
from calfold.methods.transforms import TRANSFORMS
from calfold.preprocessing.chain import with_block_weights
from calfold.preprocessing.table import STEPS
from calfold.read.dataset import Predictors
from calfold.split.block import Block
from calfold.split.folds import FoldScheme, fold_scheme
from calfold.validate.blend_model import BlendModel
from calfold.validate.model import Model
from calfold.validate.regressor_model import RegressorModel


def bind_model(
    calibration: Block,
    response: str,
    method: Method,
    folds: FoldsConfig,
    seed: int,
    kept: Bools | None = None,
) -> Model:
    """Bind a method to the rows that have a reference, or to the `kept` ones among those.

    Refuse, without fitting, what they cannot support.
    """
    measured = calibration.measured(response)
    block = measured if kept is None else measured.take(np.flatnonzero(kept))
    y = block.references[response]
    if len(np.unique(y)) < 2:
        raise InputError(
            f"the calibration block has {len(y)} references and no two differ, so there is nothing to fit. "
            "Check the column and the split."
        )
    taken = TRANSFORMS[method.transform].takes(y)
    if not taken.all():
        row = np.flatnonzero(~taken)[0]
        raise InputError(
            f"{block.place(row)}: {y[row]:g} has no {method.transform} transform. "
            "Use another transform, or list the sample under data.exclude."
        )
    scheme = fold_scheme(measured, folds, seed)
    if block is not measured:
        scheme = replace(scheme, kept=kept)
    if isinstance(method, Blend):
        return _bind_blend(block, y, method, scheme)
    assert isinstance(method, Regressor)
    return _bind_regressor(block, y, method, scheme)


def _bind_regressor(block: Block, y: Floats, method: Regressor, folds: FoldScheme) -> RegressorModel:
    rows = _fewest_training_rows(folds)
    predictors = _predictors(block, method.block if isinstance(method, Surface) else None)
    if isinstance(method, Surface) and method.block and len(predictors.levels[predictors.names[-1]]) == 1:
        method = method.model_copy(update={"block": None})  # a second block may be waiting for its results
        predictors = _predictors(block, None)
    if isinstance(method, Surface) and method.block and method.predict_for == "last":
        predictors = _with_last_block_first(block, predictors)
    inputs = model_inputs(block, predictors)
    method = method.bind(predictors, folds.seed)
    design = None
    if isinstance(method, Surface):
        design = replace(method.design(predictors, inputs), constraints=predictors.constraints)
        method = method.with_design(design)
    chains = method.chains()
    spectral = {step.name for chain in chains for step in chain if STEPS[step.name].needs_wavelengths}
    if spectral and not predictors.spectra:
        raise InputError(
            f"{min(spectral)} needs columns headed by wavelengths, and these have names. Remove it."
        )
    if predictors.blocks and isinstance(method, SpectralMethod) and not method.least_squares:
        # Autoscaling afterwards would undo the weights, so their step does it first.
        chains = tuple(with_block_weights(chain, method.scale) for chain in chains)
        method = method.model_copy(update={"scale": False})
    method.check_size(rows, len(term_predictors(predictors, design).names))
    return RegressorModel(method, method.settings(), chains, design, predictors, block, inputs, y, folds)


def _bind_blend(block: Block, y: Floats, method: Blend, folds: FoldScheme) -> BlendModel:
    rows = _fewest_training_rows(folds)
    predictors = _predictors(block, None)
    inputs = model_inputs(block, predictors)
    method = method.bind(predictors, folds.seed)
    members = {}
    passed_over = {}
    for name, member in method.members(predictors, rows).items():
        on_same_scale = member.model_copy(update={"transform": method.transform})
        try:
            members[name] = _bind_regressor(block, y, on_same_scale, folds)
        except InputError as error:
            passed_over[name] = str(error)
    if not members:
        raise InputError(next(iter(passed_over.values())))
    return BlendModel(
        method=method,
        settings=method.settings(),
        chains=method.chains(),
        design=None,
        predictors=predictors,
        block=block,
        inputs=inputs,
        y=y,
        folds=folds,
        members=members,
        passed_over=passed_over,
    )


def _fewest_training_rows(folds: FoldScheme) -> int:
    """Count the rows that are left to train on when the largest fold is held out.

    Rows that were set aside count, since a held-out reference must not decide which candidates there are.
    """
    labels = folds.deal()
    return labels.shape[1] - max(int(np.bincount(repeat).max()) for repeat in labels)


def _predictors(block: Block, block_column: str | None) -> Predictors:
    """Return the data's predictors and any column of a design's blocks, with the levels that calibrate."""
    block = block.whole()
    predictors = block.predictors
    categorical = list(predictors.levels)
    if block_column:
        if matching_names(block_column, predictors.names):
            raise InputError(
                f"block: {block_column} is also a predictor. Take it out of data.predictors and "
                "data.categorical, or remove block to test it as a factor."
            )
        name = find_name(block_column, block.metadata, "block")
        categorical.append(name)
        predictors = replace(predictors, names=(*predictors.names, name), kind="named", axis=None, blocks=())
    levels = {}
    for name in categorical:
        first_spellings = {label_key(cell): cell for cell in reversed(_cells(block, name))}
        levels[name] = tuple(sorted(first_spellings.values()))
    return replace(predictors, levels=levels)


def _with_last_block_first(block: Block, predictors: Predictors) -> Predictors:
    """Put the last run's block first among the levels, since the first is the one that is predicted for."""
    name = predictors.names[-1]
    last = label_key(_cells(block, name)[-1])
    levels = sorted(predictors.levels[name], key=lambda level: label_key(level) != last)
    return replace(predictors, levels={**predictors.levels, name: tuple(levels)})


def _cells(block: Block, name: str) -> tuple[str, ...]:
    """Return each row's level of a categorical predictor, or of a column of labels."""
    if name not in block.predictors.levels:
        return block.metadata[name]
    codes = block.X[:, block.predictors.names.index(name)].astype(int)
    return tuple(block.predictors.levels[name][code] for code in codes)


def model_inputs(block: Block, predictors: Predictors) -> Floats:
    """Return the block's X as a model with these predictors takes it, with the model's codes for levels."""
    block = block.whole()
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
