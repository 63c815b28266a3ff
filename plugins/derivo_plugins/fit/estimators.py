"""scikit-learn's interface."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from derivo.native import Floats
from derivo_plugins import tables
from derivo_plugins.fit.model import Model
from derivo_plugins.fit.options import FitOptions
from derivo_plugins.fit.splitting import fingerprints, shuffled
from derivo_plugins.fit.tasks import REFITTING_ROWS
from derivo_plugins.fit.training import train

try:
    from joblib import effective_n_jobs  # type: ignore[import-untyped]
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import assert_all_finite, check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        _check_sample_weight,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError as error:
    raise ImportError("The estimators need scikit-learn: pip install 'derivo[sklearn]'") from error

_DEFAULTS = FitOptions()


class _GrammarEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        categories: Sequence[str] = (),
        keep: Sequence[str] = (),
        grammar: Any = None,
        functions: Sequence[str] = _DEFAULTS.functions,
        primitives: Any = None,
        scaling: str | None = None,
        tune_constants: bool = _DEFAULTS.tune_constants,
        iterations: int = _DEFAULTS.iterations,
        max_size: int = _DEFAULTS.max_size,
        parsimony: float = _DEFAULTS.parsimony,
        rises: Sequence[str] = (),
        falls: Sequence[str] = (),
        relative: bool | None = None,
        search_rows: int = _DEFAULTS.search_rows,
        tuning_rows: int = _DEFAULTS.tuning_rows,
        edits: int = _DEFAULTS.edits,
        population: int | None = None,
        generations: int | None = None,
        seconds: float | None = None,
        search: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.categories = categories
        self.keep = keep
        self.grammar = grammar
        self.functions = functions
        self.primitives = primitives
        self.scaling = scaling
        self.tune_constants = tune_constants
        self.iterations = iterations
        self.max_size = max_size
        self.parsimony = parsimony
        self.rises = rises
        self.falls = falls
        self.relative = relative
        self.search_rows = search_rows
        self.tuning_rows = tuning_rows
        self.edits = edits
        self.population = population
        self.generations = generations
        self.seconds = seconds
        self.search = search
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, fitting: bool) -> pd.DataFrame:
        """A data frame is taken as it comes. Anything else must hold numbers."""
        as_it_comes = isinstance(X, pd.DataFrame)
        checks = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
        checks["ensure_min_samples"] = 1 + fitting
        X = validate_data(self, X, reset=fitting, skip_check_array=as_it_comes, **checks)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(X.shape[1])])
        return pd.DataFrame(X).set_axis(list(names), axis=1)

    def _checked(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[pd.DataFrame, NDArray[Any], Floats]:
        """Without the rows of no weight, nor those of a data frame that lack a target."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        frame, y = self._frame(X, True), column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        weights = _check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)
        usable = (weights > 0) & ~(pd.isna(y) & isinstance(X, pd.DataFrame))
        if not usable.any():
            raise ValueError("No row has both a target and a weight above zero.")
        assert_all_finite(y[usable], input_name="y")
        return frame[usable], y[usable], weights[usable]

    def _train(
        self, frame: pd.DataFrame, y: NDArray[Any], weights: Floats, classes: Sequence[Any] = ()
    ) -> Self:
        settings, target = self.get_params(deep=False), "y"
        seed = int(check_random_state(settings.pop("random_state")).randint(2**31 - 1))
        while target in frame:
            target += "_"
        given = {key: settings.pop(key) for key in ("categories", "keep")}
        roles = tables.ColumnRoles(target=target, classify=False, **given)
        table = tables.prepare_table(frame.assign(**{target: y}), roles)
        options = FitOptions.of(threads=effective_n_jobs(settings.pop("n_jobs")), **settings)
        # In scikit-learn a whole weight means a repeated row, and the rows' order has no say.
        rows = np.lexsort((weights, y, fingerprints(table.rows.cells)))
        are_counts = (weights % 1 == 0).all() and weights.sum() <= max(REFITTING_ROWS, len(y))
        rows = rows.repeat(weights[rows].astype(np.int64)) if are_counts else rows
        rows = rows[shuffled(len(rows), y[rows] if classes else None, np.random.default_rng(seed))]
        weighted = attrs.evolve(table.rows, weights=None if are_counts else weights)
        table = attrs.evolve(table, classes=tuple(classes), rows=weighted)
        found = train(table, rows, options, seed)
        if found.interrupted:
            raise KeyboardInterrupt
        self.model_: Model = found.recommended
        self.front_, self.formula_ = found.front, found.recommended.formula
        self.notes_ = table.notes(self.model_.encodings)
        return self

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.model_.outputs_on(self._frame(X, False))


class GrammarRegressor(RegressorMixin, _GrammarEstimator):  # type: ignore[misc]
    """Symbolic regression. The parameters are the settings of `derivo fit`.

    Once fitted, `model_` is the recommended model, `formula_` its text, `front_` the models of all
    sizes, and `notes_` says what was done with the columns.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, y, weights = self._checked(X, y, sample_weight)
        return self._train(frame, y.astype(np.float64), weights)

    def predict(self, X: Any) -> Floats:
        return self._outputs(X)[:, 0]


class GrammarClassifier(ClassifierMixin, _GrammarEstimator):  # type: ignore[misc]
    """As `GrammarRegressor`, with formulas for the log odds of classes."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, y, weights = self._checked(X, y, sample_weight)
        y = pd.Series(y).infer_objects().to_numpy() if y.dtype == object else y
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        return self._train(frame, numbers, weights, self.classes_.tolist())

    def predict(self, X: Any) -> NDArray[Any]:
        outputs = self._outputs(X)
        return np.asarray(self.model_.predictions(outputs), self.classes_.dtype)

    def predict_proba(self, X: Any) -> Floats:
        outputs = self._outputs(X)
        return np.exp(self.model_.log_chances(outputs))
