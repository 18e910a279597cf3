"""calfold's models and preprocessing steps, as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from calfold.api.inputs import study_of
from calfold.api.messages import reworded
from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.row_order import check_row_order
from calfold.config.loading import as_plain_values, validate_document
from calfold.config.strict_yaml import Document
from calfold.methods.latent import TooManyComponents
from calfold.methods.ols import Ols
from calfold.methods.study import Study
from calfold.methods.transforms import TRANSFORMS
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import apply_chain, fit_chains
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import Chain
from calfold.preprocessing.table import STEPS
from calfold.procedure.stages import ReviewSettings
from calfold.read.cells.same_ids import number_key
from calfold.read.in_memory import predictors_of
from calfold.read.tables.beside import in_order_of
from calfold.read.tables.data_frame import has_numbered_columns
from calfold.split.block import Block
from calfold.validate.binding import bind_model
from calfold.validate.cross_validation import choose, cross_validate
from calfold.validate.dry_run import split_study, try_model
from calfold.validate.review.suspects import ReviewedBlock

_in_estimators_terms = reworded(
    {
        "config, models.model": "method",
        "config, seed": "random_state",
        "config, folds": "folds",
        "config, selection": "selection",
        "y, model model: ": "",
        "list the sample under data.exclude": "drop its row",
        "list that text under data.missing": "drop such rows",
        "list it under data.measured": "use calibrate, which takes data.measured",
        "Name the column under data.group": "Give groups to fit",
        "data.group": "groups",
        "under data.predictors": "in X",
    }
)


def _name_row(row: int) -> str:
    return f"row {row + 1}"


def _has_headers(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and not has_numbered_columns(X)


def _with_columns_as(X: pd.DataFrame, headers: pd.Index) -> pd.DataFrame:
    """Return X with these columns, in their order, or refuse it. 850, 850.0 and "850" are one header."""
    wanted = _header_keys(headers)
    found = _header_keys(X.columns)
    if found != wanted:
        if sorted(found) != sorted(wanted) or len(set(found)) < len(found):
            differing = sorted(set(found) ^ set(wanted)) or ["the order of repeated headers"]
            raise InputError(
                f"X must have the columns that it had in fit. They differ in {list_names(differing)}."
            )
        X = X.iloc[:, pd.Index(found).get_indexer(pd.Index(wanted))]
    return X.set_axis(headers, axis="columns")


def _header_keys(headers: pd.Index) -> list[str]:
    return [number_key(str(header)) for header in headers]


class _OnSpectra(BaseEstimator):
    """An estimator that matches a DataFrame's columns by header, in any order of wavelength."""

    headers_: pd.Index | None  # of the DataFrame that it was fitted on
    order_: Ints  # of the columns, so that the wavelengths rise

    def _learn_columns(self, X: Any, values: Floats) -> pd.DataFrame:
        """Remember the columns of X, and return its checked `values` under its headers and labels."""
        self.headers_ = X.columns if _has_headers(X) else None
        frame = pd.DataFrame(values, columns=self.headers_)
        self.order_, self.predictors_ = predictors_of(frame).rising()
        return frame.set_axis(X.index) if isinstance(X, pd.DataFrame) else frame

    def _inputs(self, X: Any) -> Floats:
        """Check new samples as scikit-learn does, and put their wavelengths in rising order."""
        check_is_fitted(self)
        if self.headers_ is not None and _has_headers(X):
            X = _with_columns_as(X, self.headers_)
        return validate_data(self, X, dtype=np.float64, reset=False)[:, self.order_]


class Calibrator(RegressorMixin, _OnSpectra):
    """Choose a model's preprocessing and setting by cross-validation, and fit that choice.

    `method` is a method's name, or a whole entry of the study file's `models`. `folds` and `selection` take
    what those sections take. After `fit`, `preprocessing_`, `setting_` and `rmsecv_` give the choice.
    For a blend, `members_` lists each candidate with its weight. Rows with an evident fault are set aside, as
    in a study, unless `suspects` is "keep". `suspects_` lists them, and those that are only named.
    """

    __metadata_request__fit: ClassVar = {"groups": True}  # so that routing reaches the inner folds unasked

    def __init__(
        self,
        method: str | Mapping[str, Any] = "auto",
        folds: Mapping[str, Any] | None = None,
        selection: Mapping[str, Any] | None = None,
        random_state: int = 0,
        suspects: str = "set-aside",
    ) -> None:
        self.method = method
        self.folds = folds
        self.selection = selection
        self.random_state = random_state
        self.suspects = suspects

    @_in_estimators_terms
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose by cross-validation, and fit that choice. Rows with equal `groups` stay in one fold."""
        y = in_order_of(X, y, "y")
        groups = in_order_of(X, groups, "groups")
        if not isinstance(X, pd.DataFrame):
            check_row_order(y=y, groups=groups)
        values, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=3)
        frame = self._learn_columns(X, values)
        study, calibration = self._set_up(frame, y, None if groups is None else np.asarray(groups))
        [response] = study.data.responses
        review = ReviewSettings(response, study.data.suspects, False, None, study.seed).review(calibration)
        kept = ReviewedBlock(calibration, review).kept
        model = bind_model(calibration, response, study.models["model"], study.folds, study.seed, kept)
        chosen = choose(model, [cross_validate(model, study.selection.leading)], study.selection)
        self.fitted_ = model.fit(chosen.choice)
        self.response_transform_ = model.method.transform
        self.preprocessing_ = chosen.chains[chosen.choice.chain]
        self.rmsecv_ = chosen.choice.rmsecv
        self.setting_ = model.settings[chosen.choice.setting].values
        self.members_ = tuple(member.row() for member in chosen.choice.members)
        self.suspects_ = review.suspects
        return self

    def predict(self, X: Any) -> Floats:
        """Predict each row, in the response's unit."""
        X = self._inputs(X)
        with naming_rows(_name_row):
            z_hat = self.fitted_.predict(X, self.predictors_)
        return TRANSFORMS[self.response_transform_].inverse(z_hat)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R², with labelled references and weights matched to the rows of X."""
        return super().score(X, in_order_of(X, y, "y"), in_order_of(X, sample_weight, "sample_weight"))

    def _set_up(self, frame: pd.DataFrame, y: Floats, groups: Any) -> tuple[Study, Block]:
        """Make a study of this one model with no prediction block, and try the model on its rows."""
        declared: Mapping[str, Any] = {"method": self.method} if isinstance(self.method, str) else self.method
        while True:
            sections = {
                "data": {"suspects": self.suspects},
                "split": {"method": "none"},
                "folds": self.folds,
                "selection": self.selection,
                "seed": self.random_state,
                "models": {"model": declared},
            }
            study, dataset = study_of(frame, y, groups, sections, all_predictors=True)
            try:
                [response] = study.data.responses
                split = split_study(study, dataset)
                try_model(study, split, response, "model")
                return study, split.calibration
            except TooManyComponents as error:
                if not isinstance(self.method, str):  # only a count that nobody asked for may be lowered
                    raise
                declared = {**declared, "max_components": error.most}


class Preprocessor(TransformerMixin, _OnSpectra):
    """One chain of steps, written as in a study file: `Preprocessor(["snv", {"savgol": {"derivative": 1}}])`.

    A DataFrame's column names are the wavelengths. An array's columns count from 1.
    """

    def __init__(self, steps: Sequence[Any] | str = ()) -> None:
        self.steps = steps

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what the steps need. Only those that learn from the references need y."""
        values = validate_data(self, X, dtype=np.float64)
        chain = self._chain()
        if y is None and any(STEPS[step.name].select or STEPS[step.name].uses_references for step in chain):
            raise InputError("These steps learn from the references. Give y to fit.")
        self._learn_columns(X, values)
        rows = np.arange(len(values))
        z = np.zeros(len(values)) if y is None else np.asarray(in_order_of(X, y, "y"))
        axis = axis_of(self.predictors_)
        with naming_rows(_name_row):
            self.steps_, _ = next(fit_chains([chain], values[:, self.order_], axis, z, rows, False))
        return self

    def transform(self, X: Any) -> Floats | pd.DataFrame:
        """Return the preprocessed rows, with their wavelengths in rising order.

        A DataFrame stays one, so that the next step of a Pipeline knows its wavelengths and its samples.
        """
        values = self._inputs(X)
        with naming_rows(_name_row):
            preprocessed, _ = apply_chain(self.steps_, values, axis_of(self.predictors_))
        if self.headers_ is None or not isinstance(X, pd.DataFrame):
            return preprocessed
        return pd.DataFrame(preprocessed, index=X.index, columns=self.get_feature_names_out(), copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns that the steps keep."""
        no_rows = np.empty((0, len(self.order_)))
        _, axis = apply_chain(self.steps_, no_rows, axis_of(self.predictors_))
        return np.array(self.predictors_.names, dtype=object)[axis.columns]

    def _chain(self) -> Chain:
        """Check the steps as a study file's are checked, by giving them to the simplest method."""
        steps = [self.steps] if isinstance(self.steps, str) else as_plain_values(list(self.steps))
        method = validate_document(Document("steps", {"method": "ols", "preprocessing": [steps]}), None, Ols)
        chains = method.chains()
        if len(chains) > 1:
            raise InputError("steps: a list of values gives several chains. Give each parameter one value.")
        return chains[0]
