"""A declared method, bound to one response's calibration rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import find_name, label_key
from calfold.config.split import FoldsConfig
from calfold.methods.design import Design, model_terms, term_predictors
from calfold.methods.method import Method, Setting
from calfold.methods.transforms import TRANSFORMS, Transform
from calfold.preprocessing.axis import Axis, axis_of
from calfold.preprocessing.chain import FittedChain, fit_chains
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import Chain
from calfold.preprocessing.table import STEPS
from calfold.read.dataset import Predictors
from calfold.split.block import Block
from calfold.split.folds import FoldScheme, fold_scheme

P = ParamSpec("P")
T = TypeVar("T")
Rows = Ints | slice
EVERY = slice(None)


@dataclass(frozen=True)
class Model:
    """Its candidates are each of `chains` with each of `settings`."""

    method: Method
    settings: tuple[Setting, ...]
    chains: tuple[Chain, ...]
    design: Design | None
    predictors: Predictors
    block: Block
    inputs: Floats  # (n, len(predictors.names))
    y: Floats
    folds: FoldScheme
    members: dict[str, "Model"]
    passed_over: dict[str, str]  # the members that these rows cannot support, and why

    @property
    def specimens(self) -> Ints:
        return self.block.specimens

    @property
    def transform(self) -> Transform:
        return TRANSFORMS[self.method.transform]

    @cached_property
    def z(self) -> Floats:
        """The references on the fitted scale."""
        return self.transform.forward(self.y)

    @cached_property
    def X(self) -> Floats:
        """The design's terms, or else the inputs with their levels as indicators."""
        return model_terms(self.inputs, self.predictors, self.design)

    @cached_property
    def axis(self) -> Axis:
        return axis_of(term_predictors(self.predictors, self.design))

    @property
    def terms(self) -> tuple[str, ...]:
        return term_predictors(self.predictors, self.design).names

    def count_candidates(self) -> int:
        own = len(self.chains) * len(self.settings)
        return sum(member.count_candidates() for member in self.members.values()) or own

    def fit_chains(self, chains: Sequence[Chain], rows: Rows = EVERY) -> Iterator[FittedChain]:
        scale = self.method.autoscales
        return fit_chains(chains, self.X[rows], self.axis, self.z[rows], self.specimens[rows], scale)

    def fit_chain(self, chain: int, rows: Rows = EVERY) -> FittedChain:
        return next(self.fit_chains([self.chains[chain]], rows))


def naming_samples(stage: Callable[Concatenate[Model, P], T]) -> Callable[Concatenate[Model, P], T]:
    """A step knows a faulty spectrum by its row alone."""

    @wraps(stage)
    def named(model: Model, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with naming_rows(model.block.place):
            return stage(model, *args, **kwargs)

    return named


def bind_model(calibration: Block, response: str, method: Method, folds: FoldsConfig, seed: int) -> Model:
    """Refuses, without fitting, a model that these rows cannot support."""
    block = calibration.measured(response)
    y = block.references[response]
    if len(np.unique(y)) < 2:
        raise InputError(
            f"the calibration block has {len(y)} references and no two differ, so there is nothing to fit. "
            "Check the column and the split."
        )
    transform = TRANSFORMS[method.transform]
    with np.errstate(all="ignore"):
        if len(outside := np.flatnonzero(~np.isfinite(transform.forward(y)))):
            raise InputError(
                f"{block.place(outside[0])}: {y[outside[0]]:g} has no {method.transform}. "
                "Use another transform, or list the sample under data.exclude."
            )
    return _bind(block, y, method, fold_scheme(block, folds, seed))


def _bind(block: Block, y: Floats, method: Method, scheme: FoldScheme) -> Model:
    smallest = len(y) - max(int(np.bincount(labels).max()) for labels in scheme.assign())
    predictors = _predictors(block, method)
    inputs, method = model_inputs(block, predictors), method.bind(predictors, scheme.seed)
    design, chains = method.design(predictors, inputs), method.chains()
    spectral = {step.name for chain in chains for step in chain if STEPS[step.name].needs_wavelengths}
    if predictors.axis is None and spectral:
        raise InputError(
            f"{min(spectral)} needs columns headed by wavelengths, and these have names. Remove it."
        )
    method.check_size(smallest, len(term_predictors(predictors, design).names))
    members, passed_over = {}, {}
    for name, member in method.members(predictors, smallest).items():
        try:
            members[name] = _bind(block, y, member.model_copy(update={"transform": method.transform}), scheme)
        except InputError as error:
            passed_over[name] = str(error)
    if passed_over and not members:
        raise InputError(next(iter(passed_over.values())))
    settings = method.settings()
    return Model(method, settings, chains, design, predictors, block, inputs, y, scheme, members, passed_over)


def _predictors(block: Block, method: Method) -> Predictors:
    """The data's predictors and the method's label columns, with just the levels that calibrate."""
    predictors, categorical = block.predictors, list(block.predictors.levels)
    for column in method.label_columns():
        categorical.append(find_name(column, block.metadata, "block"))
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
